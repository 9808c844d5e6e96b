//! Signing in through an OpenID Connect provider. It proves an email; it makes no account.

use std::error::Error;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};

use super::pages::Visit;
use super::{enter, set_cookie, then_to};
use crate::App;
use crate::extract::Query;
use crate::page::{Page, PageResult};

pub(super) const CALLBACK_PATH: &str = "/login/sso/callback";
const TRIP_COOKIE: &str = "tapwright_sso";
const TRIP_TTL_MS: u64 = 10 * 60_000;
const PATIENCE: Duration = Duration::from_secs(15);

type Failure = Box<dyn Error + Send + Sync>;
type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct IdentityProvider {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    http: reqwest::Client,
}

/// What the browser keeps while it is away. It ties the answer to that browser, on any node.
#[derive(Serialize, Deserialize)]
struct Trip {
    state: CsrfToken,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    next: String,
}

impl IdentityProvider {
    pub fn new(issuer: &str, client_id: String, client_secret: Option<String>) -> std::io::Result<Self> {
        let issuer = IssuerUrl::new(issuer.trim().into()).map_err(std::io::Error::other)?;
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE);
        let (client_id, client_secret) = (ClientId::new(client_id), client_secret.map(ClientSecret::new));
        Ok(Self { issuer, client_id, client_secret, http: http.build().map_err(std::io::Error::other)? })
    }

    async fn fetch(http: reqwest::Client, request: HttpRequest) -> Result<HttpResponse, reqwest::Error> {
        let response = http.execute(request.try_into()?).await?;
        let mut copy = HttpResponse::default();
        (*copy.status_mut(), *copy.headers_mut()) = (response.status(), response.headers().clone());
        *copy.body_mut() = response.bytes().await?.into();
        Ok(copy)
    }

    /// Discovered for each sign-in, so that the provider's rotating keys are never stale.
    async fn client(&self, app: &App) -> Result<Client, Failure> {
        let http = |request| Self::fetch(self.http.clone(), request);
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &http).await?;
        let client =
            CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone());
        Ok(client.set_redirect_uri(RedirectUrl::new(format!("{}{CALLBACK_PATH}", app.config.origin()))?))
    }

    /// The person's email, and whether the provider has verified it.
    async fn email(&self, app: &App, code: String, trip: Trip) -> Result<(String, bool), Failure> {
        let (client, http) = (self.client(app).await?, |request| Self::fetch(self.http.clone(), request));
        let exchange = client.exchange_code(AuthorizationCode::new(code))?.set_pkce_verifier(trip.verifier);
        let tokens = exchange.request_async(&http).await?;
        let claims = tokens
            .id_token()
            .ok_or("it gave no ID token")?
            .claims(&client.id_token_verifier(), &trip.nonce)?;
        if let Some((email, is_verified)) = claims.email().zip(claims.email_verified()) {
            return Ok((email.to_string(), is_verified));
        }
        let request = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))?;
        let info: CoreUserInfoClaims = request.request_async(&http).await?;
        Ok((info.email().ok_or("it gave no email")?.to_string(), info.email_verified() == Some(true)))
    }
}

fn refused(status: StatusCode, reason: impl AsRef<str>) -> Page {
    Page::problem(status, "Single sign-on did not work", reason)
}

fn provider(app: &App) -> PageResult<&IdentityProvider> {
    app.config
        .identity_provider
        .as_ref()
        .ok_or_else(|| refused(StatusCode::NOT_FOUND, "This server has no identity provider"))
}

fn provider_failed(error: Failure) -> Page {
    tracing::warn!(?error, "the identity provider failed");
    refused(
        StatusCode::BAD_GATEWAY,
        format!("The identity provider could not be used: {error}. The server's log has more"),
    )
}

pub(super) async fn depart(
    State(app): State<App>,
    headers: HeaderMap,
    Query(visit): Query<Visit>,
) -> PageResult {
    // The provider sends people back to the public name, and a cookie set under another would not follow.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if app.config.is_local() && host != app.config.public_url.authority() {
        return Ok(Redirect::to(&then_to(&format!("{}/login/sso", app.config.origin()), &visit.next))
            .into_response());
    }
    let client = provider(&app)?.client(&app).await.map_err(provider_failed)?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let request = client.authorize_url(
        CoreAuthenticationFlow::AuthorizationCode,
        CsrfToken::new_random,
        Nonce::new_random,
    );
    let (url, state, nonce) =
        request.add_scope(Scope::new("email".into())).set_pkce_challenge(challenge).url();
    let trip = BASE64_URL_SAFE_NO_PAD
        .encode(serde_json::json!(Trip { state, nonce, verifier, next: visit.next }).to_string());
    Ok(([set_cookie(&app, TRIP_COOKIE, CALLBACK_PATH, &trip, TRIP_TTL_MS)], Redirect::to(url.as_str()))
        .into_response())
}

#[derive(Deserialize)]
pub(super) struct Callback {
    #[serde(default)]
    state: String,
    code: Option<String>,
    #[serde(default)]
    error: String,
}

pub(super) async fn arrive(
    State(app): State<App>,
    cookies: CookieJar,
    Query(callback): Query<Callback>,
) -> PageResult {
    let kept = cookies.get(TRIP_COOKIE).and_then(|cookie| BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok());
    let trip = kept
        .and_then(|bytes| serde_json::from_slice::<Trip>(&bytes).ok())
        .filter(|trip| *trip.state.secret() == callback.state);
    let lost = || {
        refused(
            StatusCode::BAD_REQUEST,
            format!(
                "This browser did not start that sign-in, or it took too long. Start again at {}/login",
                app.config.origin()
            ),
        )
    };
    let trip = trip.ok_or_else(lost)?;
    let code = callback.code.ok_or_else(|| {
        refused(StatusCode::FORBIDDEN, format!("The identity provider answered {:?}", callback.error))
    })?;
    let next = trip.next.clone();
    let (email, is_verified) = provider(&app)?.email(&app, code, trip).await.map_err(provider_failed)?;
    if !is_verified {
        return Err(refused(
            StatusCode::FORBIDDEN,
            format!("The identity provider has not verified {email}"),
        ));
    }
    let unknown = || {
        refused(
            StatusCode::FORBIDDEN,
            format!("There is no account here for {email}. Ask an admin to add you"),
        )
    };
    let token = app.auth.sign_in_by_verified_email(&email).await?.ok_or_else(unknown)?;
    let forget = AppendHeaders([set_cookie(&app, TRIP_COOKIE, CALLBACK_PATH, "", 0)]);
    Ok((forget, enter(&app, token, &next)).into_response())
}
