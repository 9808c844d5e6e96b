//! Signing in and out.

use aide::NoApi;
use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, NoContent, Redirect};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_auth::Role;
use tapwright_core::{PersonId, RestCode};

use crate::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Authed, Body, Query, SIGN_IN_COOKIE, SignedIn};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/auth/login",
            post_with(log_in, |it| it.summary("Sign in with a password").response::<200, Json<Token>>()),
        )
        .api_route(
            "/v1/auth/logout",
            post_with(log_out, |it| it.summary("End this sign-in").response::<204, ()>()),
        )
        .api_route(
            "/v1/auth/token",
            post_with(mint, |it| it.summary("Make a bearer token for your own client")),
        )
        .api_route("/v1/auth/me", get_with(me, |it| it.summary("Who you are")))
}

fn cookie(app: &App, token: String, ttl_ms: u64) -> CookieJar {
    let cookie = Cookie::build((SIGN_IN_COOKIE, token)).path("/").http_only(true).same_site(SameSite::Lax);
    let lifetime = std::time::Duration::from_millis(ttl_ms).try_into().unwrap_or_default();
    CookieJar::new().add(cookie.secure(app.config.public_url.scheme() == "https").max_age(lifetime))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Login {
    email: String,
    password: String,
    /// Answer with a token instead of setting the cookie.
    #[serde(default)]
    bearer: bool,
}

#[derive(Serialize, JsonSchema)]
struct Token {
    /// Send it as `Authorization: Bearer TOKEN`.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

async fn log_in(State(app): State<App>, Body(login): Body<Login>) -> ApiResult<NoApi<impl IntoResponse>> {
    let wrong = || ApiError::numbered(RestCode::Unauthenticated, "the email or the password is wrong");
    let token = app.auth.sign_in_by_password(&login.email, login.password).await?.ok_or_else(wrong)?;
    Ok(NoApi(match login.bearer {
        true => (CookieJar::new(), Json(Token { token: Some(token) })),
        false => (cookie(&app, token, app.engine.limits().sign_in_ttl_ms), Json(Token { token: None })),
    }))
}

async fn log_out(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
) -> ApiResult<NoApi<impl IntoResponse + use<>>> {
    app.auth.sign_out(&caller.identity).await?;
    Ok(NoApi((cookie(&app, String::new(), 0), NoContent)))
}

async fn mint(State(app): State<App>, SignedIn(caller): SignedIn) -> ApiResult<Json<Token>> {
    Ok(Json(Token { token: app.auth.sign_in(caller.person()).await? }))
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Me {
    id: PersonId,
    email: String,
    role: Role,
    /// Whether the tools that act are open to you here.
    may_act: bool,
}

async fn me(Authed(caller): Authed) -> Json<Me> {
    let may_act = caller.identity.may_write() && !caller.read_only;
    let person = caller.identity.person;
    Json(Me { id: person.id, email: person.email, role: person.role, may_act })
}

#[derive(Deserialize)]
pub(crate) struct LoginLink {
    #[serde(default)]
    token: String,
}

/// Spends a sign-in link and goes on to the console, which explains a spent one.
pub(crate) async fn open_login_link(
    State(app): State<App>,
    Query(link): Query<LoginLink>,
) -> ApiResult<impl IntoResponse> {
    let (cookies, next) = match app.auth.sign_in_by_link(&link.token).await? {
        Some(token) => (cookie(&app, token, app.engine.limits().sign_in_ttl_ms), "/"),
        None => (CookieJar::new(), "/?link=spent"),
    };
    Ok((cookies, [(header::REFERRER_POLICY, "no-referrer")], Redirect::to(next)))
}
