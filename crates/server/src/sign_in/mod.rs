//! Signing a browser in: by link, by password, by invitation or through an identity provider.

mod pages;
mod provider;

use axum::Router;
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::get;
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use sha2::{Digest, Sha256};
use tapwright_auth::{Identity, Proof, plain_email};
use tapwright_core::RestCode;
use url::Url;

pub use self::provider::IdentityProvider;
use crate::App;
use crate::error::{ApiError, ApiResult};
use crate::source::Source;

/// Cookies go to every port of a host, so on one's own machine a cookie for `/` would reach each dev
/// server and each OAuth client's callback. Ours goes only to the paths that read it.
pub(crate) const COOKIE_PATHS: [&str; 2] = ["/v1", "/api/mcp/oauth"];
/// A minute's worth from one address, for all emails and registrations together.
pub(crate) const MOST_FROM_A_STRANGER: u64 = 120;

pub(crate) fn routes() -> Router<App> {
    Router::new()
        .route("/login", get(pages::show_login).post(pages::log_in))
        .route("/invitation", get(pages::show_invitation).post(pages::accept_invitation))
        .route("/login/sso", get(provider::depart))
        .route(provider::CALLBACK_PATH, get(provider::arrive))
}

pub fn login_link(public_url: &Url, secret: &str) -> String {
    format!("{}/login?token={secret}", public_url.origin().ascii_serialization())
}

pub fn invitation_link(public_url: &Url, secret: &str) -> String {
    format!("{}/invitation?token={secret}", public_url.origin().ascii_serialization())
}

/// `path`, with where to go on to after signing in.
pub(crate) fn then_to(path: &str, next: &str) -> String {
    format!("{path}?next={}", url::form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>())
}

/// A cookie that scripts cannot read and other sites cannot send with a form. With no time, it is deleted.
fn set_cookie(app: &App, name: &str, path: &str, value: &str, ttl_ms: u64) -> (HeaderName, String) {
    let lifetime = std::time::Duration::from_millis(ttl_ms).try_into().unwrap_or_default();
    let cookie = Cookie::build((name, value)).path(path).http_only(true).same_site(SameSite::Lax);
    (
        header::SET_COOKIE,
        cookie.secure(app.config.public_url.scheme() == "https").max_age(lifetime).to_string(),
    )
}

pub(crate) type SetCookies = AppendHeaders<Vec<(HeaderName, String)>>;

/// Signs the browser in or, with no token, out.
pub(crate) fn sign_in_cookies(app: &App, token: Option<&str>) -> SetCookies {
    let ttl_ms = token.map_or(0, |_| app.engine.limits().sign_in_ttl_ms);
    AppendHeaders(
        COOKIE_PATHS
            .map(|path| set_cookie(app, &app.cookie_name, path, token.unwrap_or_default(), ttl_ms))
            .into(),
    )
}

pub(crate) fn cookie_token<'a>(app: &App, cookies: &'a CookieJar) -> Option<&'a str> {
    cookies.get(&app.cookie_name).map(Cookie::value)
}

/// Who the browser is signed in as.
pub(crate) async fn current(app: &App, cookies: &CookieJar) -> ApiResult<Option<Identity>> {
    let Some(token) = cookie_token(app, cookies) else { return Ok(None) };
    Ok(app.auth.identify(token).await?.filter(|identity| matches!(identity.proof, Proof::SignIn(_))))
}

/// Where a request asks to go on to, but never another site.
fn own_path(app: &App, next: &str) -> String {
    let own =
        app.config.public_url.join(next).ok().filter(|url| url.origin() == app.config.public_url.origin());
    let path =
        own.as_ref().map(|url| &url[url::Position::BeforePath..]).filter(|path| !path.starts_with("//"));
    path.unwrap_or("/").into()
}

fn enter(app: &App, token: String, next: &str) -> Response {
    (sign_in_cookies(app, Some(&token)), Redirect::to(&own_path(app, next))).into_response()
}

/// Runs a check of `email`'s password, unless too many from this source have just failed.
pub(crate) async fn throttled<T>(
    app: &App,
    source: Source,
    email: &str,
    check: impl Future<Output = ApiResult<T>>,
) -> ApiResult<T> {
    let (key, now) = ((source, Sha256::digest(plain_email(email)).into()), app.engine.now());
    let mut usage = app.rates.strangers.admit(&source, 1, MOST_FROM_A_STRANGER, now);
    if usage.admitted {
        usage = app.rates.passwords.admit(&key, 1, app.engine.limits().password_attempts, now);
    }
    if !usage.admitted {
        return Err(ApiError::new(
            StatusCode::TOO_MANY_REQUESTS,
            format!("too many wrong passwords; wait {} seconds", usage.wait_seconds),
        ));
    }
    check.await.inspect(|_| {
        app.rates.strangers.refund(&source);
        app.rates.passwords.refund(&key);
    })
}

pub(crate) async fn by_password(
    app: &App,
    source: Source,
    email: &str,
    password: String,
) -> ApiResult<String> {
    let wrong = || ApiError::numbered(RestCode::Unauthenticated, "the email or the password is wrong");
    throttled(app, source, email, async {
        app.auth.sign_in_by_password(email, password).await?.ok_or_else(wrong)
    })
    .await
}
