//! The API's description, made from its routes and served at `/openapi.json`.

use std::sync::Arc;

use aide::axum::ApiRouter;
use aide::openapi::{OpenApi, SecurityScheme};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value};
use tapwright_core::Limits;

use crate::App;
use crate::error::ApiError;

pub(crate) fn document(routes: ApiRouter<App>, app: &App) -> Router<App> {
    let mut api = OpenApi::default();
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: Some("An API key, or a sign-in's token.".into()),
        extensions: Default::default(),
    };
    let router = routes.finish_api_with(&mut api, |api| {
        let api = api.title("Tapwright").version(env!("CARGO_PKG_VERSION"));
        api.security_scheme("bearer", bearer)
            .security_requirement("bearer")
            .default_response::<Json<ApiError>>()
    });
    let mut limits = app.engine.limits().clone();
    let limits: Map<_, _> = Limits::TABLE
        .iter()
        .map(|it| (it.name.to_uppercase(), Value::from(*(it.field)(&mut limits))))
        .collect();
    api.extensions.insert("x-limits".into(), limits.into());
    let api = Arc::new(api);
    router.route("/openapi.json", get(async move || Json(api)))
}
