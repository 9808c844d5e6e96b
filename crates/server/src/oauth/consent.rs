//! The consent page. Nothing here redirects to an address that the client did not register, or before
//! a person has signed in.

use axum::Form;
use axum::extract::{OriginalUri, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::html;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tapwright_auth::Identity;
use tapwright_auth::oauth::{Client, Refusal, resolve_redirect};
use tapwright_core::ClientId;
use url::Url;

use super::is_our_resource;
use crate::App;
use crate::extract::Query;
use crate::page::{Page, PageResult};
use crate::sign_in;

#[derive(Deserialize)]
pub(super) struct Asked {
    client_id: Option<ClientId>,
    redirect_uri: Option<String>,
    response_type: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    resource: Option<String>,
    state: Option<String>,
}

/// A request from a registered client, for an address of its own.
struct Authorization {
    client: Client,
    redirect: Url,
    asked: Asked,
}

fn cannot_connect(reason: impl AsRef<str>) -> Page {
    Page::problem(StatusCode::BAD_REQUEST, "This client cannot connect", reason)
}

impl Authorization {
    async fn find(app: &App, asked: Asked) -> PageResult<Self> {
        let client = match &asked.client_id {
            Some(id) => app.auth.client(id).await?,
            None => None,
        };
        let client = client.ok_or_else(|| {
            cannot_connect("It is not registered here. Remove the server from the client and add it again")
        })?;
        let redirect = resolve_redirect(&client.redirect_uris, asked.redirect_uri.as_deref());
        let redirect = redirect
            .ok_or_else(|| cannot_connect("It asked to send you to an address that it did not register"))?;
        let gets_cookie = sign_in::COOKIE_PATHS.iter().any(|path| redirect.path().starts_with(path));
        if gets_cookie && redirect.host() == app.config.public_url.host() {
            return Err(cannot_connect(
                "It asked to send you to an address that would be given your sign-in",
            ));
        }
        Ok(Self { client, redirect, asked })
    }

    /// The PKCE challenge, if the rest of the request is in order too.
    fn challenge(&self, app: &App) -> Result<&str, Refusal> {
        let asked = &self.asked;
        let is_digest = |text: &&str| {
            text.len() == 43 && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        match asked.response_type.as_deref() {
            Some("code") => {}
            Some(_) => return Err(Refusal::new("unsupported_response_type", "response_type must be code")),
            None => return Err(Refusal::new("invalid_request", "response_type is missing")),
        }
        if asked.resource.as_ref().is_some_and(|resource| !is_our_resource(app, resource)) {
            return Err(Refusal::new("invalid_target", "resource is not this server"));
        }
        let challenge = asked
            .code_challenge
            .as_deref()
            .filter(is_digest)
            .filter(|_| asked.code_challenge_method.as_deref() == Some("S256"));
        challenge.ok_or_else(|| Refusal::new("invalid_request", "PKCE is required, with the method S256"))
    }

    /// Sends the browser back. The status is 303, since 307 would post our form to the client.
    fn answer(&self, app: &App, outcome: Result<String, Refusal>) -> Response {
        let mut url = self.redirect.clone();
        let mut query = url.query_pairs_mut();
        match &outcome {
            Ok(code) => query.append_pair("code", code),
            Err(refusal) => query
                .append_pair("error", refusal.code)
                .append_pair("error_description", &refusal.description),
        };
        query
            .extend_pairs(self.asked.state.iter().map(|state| ("state", state)))
            .append_pair("iss", &app.config.origin());
        drop(query);
        Redirect::to(url.as_str()).into_response()
    }

    fn page(&self, identity: &Identity, form_token: &str) -> Page {
        let place = match self.redirect.scheme() {
            "http" => format!("an app on this computer ({})", self.redirect.authority()),
            "https" => self.redirect.authority().to_owned(),
            _ => self.redirect.to_string(),
        };
        let body = html! {
            p { "A client that calls itself " b { bdi { (self.client.name) } } " asks to use Tapwright as " b { (identity.person.email) } "." }
            p { "It will be able to see your devices, their screens, your files and receipts (" code { "mcp:read" } ")." }
            form method="post" {
                input type="hidden" name="form_token" value=(form_token);
                label {
                    input type="checkbox" name="scope" value="mcp:write" disabled[!identity.may_write()];
                    "Also let it act: tap, type and open pages in your accounts (" code { "mcp:write" } ")"
                }
                @if identity.may_write() {
                    small { "Without this it can only watch, and cannot open a page or an app." }
                } @else {
                    small { "As a viewer, you cannot let a client act." }
                }
                small { "You will be sent to " b { (place) } ". Allow this only if you started it there." }
                div.buttons {
                    button name="decision" value="deny" { "Deny" }
                    button.main name="decision" value="allow" { "Allow" }
                }
            }
        };
        Page::new("Connect a client?", body)
    }
}

/// Proves that a decision came from our own page, which alone can know this.
fn form_token(app: &App, cookies: &CookieJar) -> String {
    let sign_in = sign_in::cookie_token(app, cookies).unwrap_or_default();
    hex::encode(Sha256::digest(format!("consent {sign_in}")))
}

pub(super) async fn ask(
    State(app): State<App>,
    cookies: CookieJar,
    OriginalUri(uri): OriginalUri,
    Query(asked): Query<Asked>,
) -> PageResult {
    let request = Authorization::find(&app, asked).await?;
    Ok(match (sign_in::current(&app, &cookies).await?, request.challenge(&app)) {
        (Some(identity), Ok(_)) => request.page(&identity, &form_token(&app, &cookies)).into_response(),
        (Some(_), Err(refusal)) => request.answer(&app, Err(refusal)),
        (None, Ok(_)) => {
            Redirect::to(&sign_in::then_to("/login", uri.path_and_query().map_or("/", |it| it.as_str())))
                .into_response()
        }
        (None, Err(refusal)) => {
            cannot_connect(format!("Its request is wrong ({}): {}", refusal.code, refusal.description))
                .into_response()
        }
    })
}

#[derive(Deserialize)]
pub(super) struct Decision {
    #[serde(default)]
    form_token: String,
    #[serde(default)]
    decision: String,
    scope: Option<String>,
}

pub(super) async fn decide(
    State(app): State<App>,
    cookies: CookieJar,
    Query(asked): Query<Asked>,
    Form(form): Form<Decision>,
) -> PageResult {
    let request = Authorization::find(&app, asked).await?;
    let identity =
        sign_in::current(&app, &cookies).await?.filter(|_| form.form_token == form_token(&app, &cookies));
    let stale = || {
        Page::problem(
            StatusCode::FORBIDDEN,
            "Nothing was granted",
            "Your sign-in has changed since that page was shown. Go back and reload it",
        )
    };
    let person = identity.ok_or_else(stale)?.person;
    let outcome = match request.challenge(&app) {
        Ok(challenge) if form.decision == "allow" => {
            let may_write = form.scope.as_deref() == Some("mcp:write");
            Ok(app.auth.grant(&person, &request.client, &request.redirect, challenge, may_write).await?)
        }
        Ok(_) => Err(Refusal::new("access_denied", "the person said no")),
        Err(refusal) => Err(refusal),
    };
    Ok(request.answer(&app, outcome))
}
