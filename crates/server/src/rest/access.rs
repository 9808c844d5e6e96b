//! One's own API keys and connected clients. Revoking works on a read-only server too.

use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with};
use axum::Json;
use axum::extract::State;
use axum::response::NoContent;
use schemars::JsonSchema;
use serde::Serialize;
use tapwright_auth::oauth::GrantView;
use tapwright_auth::{KeyView, NewKey};
use tapwright_core::{CredentialId, GrantId};

use super::{Paging, listing};
use crate::App;
use crate::error::ApiResult;
use crate::extract::{Body, Id, Path, Query, SignedIn};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/keys",
            get_with(list_keys, |it| it.summary("List your API keys"))
                .post_with(create_key, |it| it.summary("Make an API key")),
        )
        .api_route(
            "/v1/keys/{id}",
            get_with(key, |it| it.summary("One key's details"))
                .delete_with(revoke_key, |it| it.summary("Revoke a key")),
        )
        .api_route(
            "/v1/grants",
            get_with(list_grants, |it| it.summary("List the MCP clients that you have connected")),
        )
        .api_route("/v1/grants/{id}", delete_with(revoke_grant, |it| it.summary("Disconnect a client")))
}

listing!(Keys { keys: KeyView });
listing!(Grants { grants: GrantView });

async fn list_keys(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Keys>> {
    Ok(Keys::of(app.auth.keys(caller.person(), &paging.page()?).await?))
}

#[derive(Serialize, JsonSchema)]
struct CreatedKey {
    /// The key itself, which is shown only now.
    key: String,
    #[serde(flatten)]
    details: KeyView,
}

async fn create_key(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Body(new): Body<NewKey>,
) -> ApiResult<Json<CreatedKey>> {
    caller.check_not_read_only()?;
    let (key, details) = app.auth.create_key(caller.person(), new).await?;
    Ok(Json(CreatedKey { key, details }))
}

async fn key(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<CredentialId>>,
) -> ApiResult<Json<KeyView>> {
    Ok(Json(app.auth.key(caller.person(), &it.id).await?))
}

async fn revoke_key(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<CredentialId>>,
) -> ApiResult<NoContent> {
    app.auth.revoke_key(caller.person(), &it.id).await?;
    Ok(NoContent)
}

async fn list_grants(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Grants>> {
    Ok(Grants::of(app.auth.grants(caller.person(), &paging.page()?).await?))
}

async fn revoke_grant(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<GrantId>>,
) -> ApiResult<NoContent> {
    app.auth.revoke_grant(caller.person(), &it.id).await?;
    Ok(NoContent)
}
