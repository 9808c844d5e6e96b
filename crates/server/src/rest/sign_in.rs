//! Signing in and out, and one's own password.

use aide::NoApi;
use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, NoContent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tapwright_auth::Role;
use tapwright_core::PersonId;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Authed, Body, SignedIn};
use crate::sign_in::{SetCookies, by_password, sign_in_cookies, throttled};
use crate::source::Source;

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/auth/options",
            get_with(options, |it| it.summary("The ways to sign in; it needs no sign-in")),
        )
        .api_route(
            "/v1/auth/login",
            post_with(log_in, |it| it.summary("Sign in with a password").response::<200, Json<Token>>()),
        )
        .api_route(
            "/v1/auth/logout",
            post_with(log_out, |it| it.summary("End this sign-in").response::<204, ()>()),
        )
        .api_route(
            "/v1/auth/logout-everywhere",
            post_with(log_out_everywhere, |it| it.summary("End all of your sign-ins").response::<204, ()>()),
        )
        .api_route(
            "/v1/auth/password",
            post_with(change_password, |it| it.summary("Set your password, and end your other sign-ins")),
        )
        .api_route(
            "/v1/auth/token",
            post_with(mint, |it| it.summary("Make a bearer token for your own client")),
        )
        .api_route("/v1/auth/me", get_with(me, |it| it.summary("Who you are")))
}

#[derive(Serialize, JsonSchema)]
struct SignInOptions {
    /// Whether `/login/sso` leads to an identity provider.
    sso: bool,
}

async fn options(State(app): State<App>) -> Json<SignInOptions> {
    Json(SignInOptions { sso: app.config.identity_provider.is_some() })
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

async fn log_in(
    State(app): State<App>,
    source: Source,
    Body(login): Body<Login>,
) -> ApiResult<NoApi<impl IntoResponse>> {
    let token = by_password(&app, source, &login.email, login.password).await?;
    Ok(NoApi(match login.bearer {
        true => (None, Json(Token { token: Some(token) })),
        false => (Some(sign_in_cookies(&app, Some(&token))), Json(Token { token: None })),
    }))
}

type SignedOut = ApiResult<NoApi<(SetCookies, NoContent)>>;

async fn sign_out(app: App, SignedIn(caller): SignedIn, everywhere: bool) -> SignedOut {
    app.auth.sign_out(&caller.identity, everywhere).await?;
    Ok(NoApi((sign_in_cookies(&app, None), NoContent)))
}

async fn log_out(State(app): State<App>, caller: SignedIn) -> SignedOut {
    sign_out(app, caller, false).await
}

async fn log_out_everywhere(State(app): State<App>, caller: SignedIn) -> SignedOut {
    sign_out(app, caller, true).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewPassword {
    /// Needed if you have one.
    current: Option<String>,
    password: String,
}

async fn change_password(
    State(app): State<App>,
    source: Source,
    SignedIn(caller): SignedIn,
    Body(new): Body<NewPassword>,
) -> ApiResult<NoContent> {
    caller.check_not_read_only()?;
    let change = async { Ok(app.auth.change_password(&caller.identity, new.current, new.password).await?) };
    throttled(&app, source, &caller.person().email, change).await.map(|()| NoContent)
}

async fn mint(State(app): State<App>, SignedIn(caller): SignedIn) -> ApiResult<Json<Token>> {
    Ok(Json(Token { token: Some(app.auth.sign_in(caller.person()).await?) }))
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
    let may_act = caller.check_may_change().is_ok();
    let person = caller.identity.person;
    Json(Me { id: person.id, email: person.email, role: person.role, may_act })
}
