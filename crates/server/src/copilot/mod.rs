//! The copilot's routes: a turn, a command, and what the model has cost.

mod threads;

use std::convert::Infallible;

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::generate::GenContext;
use aide::openapi::Operation;
use aide::{OperationInput, OperationOutput};
use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::StreamExt;
use serde_json::{Map, Value};
use tapwright_agent::{
    Allowance, ChatRequest, CommandAnswer, CommandQuestion, CommandRequest, CommandResult, Error, EventStream,
};

use crate::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::{Authed, Body, SignedIn, json_bytes};

pub(crate) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/copilot",
            post_with(chat, |it| {
                it.summary("Send a message, or answer an approval, and read the reply as it is written")
                    .response::<200, Events>()
            }),
        )
        .api_route(
            "/v1/copilot/commands",
            post_with(command, |it| {
                it.summary("Run one tool, with no model")
                    .input::<Json<CommandRequest>>()
                    .response::<200, Json<CommandResult>>()
                    .response::<202, Json<CommandQuestion>>()
            }),
        )
        .api_route(
            "/v1/allowance",
            get_with(allowance, |it| it.summary("Your organisation's use of the model")),
        )
        .api_route("/metrics", get_with(metrics, |it| it.summary("Counters for Prometheus; for admins")))
        .merge(threads::routes())
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(problems) => Self::invalid(problems),
            Error::NotFound(what) => Self::not_found(what),
            Error::Conflict(why) => Self::new(StatusCode::CONFLICT, why),
            Error::NoModel => Self::new(StatusCode::SERVICE_UNAVAILABLE, error),
            Error::Rejected(rejection) => rejection.into(),
            Error::Fault(fault) => fault.into(),
            Error::Store(_) | Error::Broken(_) => Self::internal(error),
        }
    }
}

/// The AI SDK's UI message stream.
struct Events(EventStream);

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        let headers = [
            ("content-type", "text/event-stream"),
            ("cache-control", "no-store"),
            ("x-vercel-ai-ui-message-stream", "v1"),
            // nginx would otherwise hold the chunks back.
            ("x-accel-buffering", "no"),
        ];
        (headers, axum::body::Body::from_stream(self.0.map(Ok::<_, Infallible>))).into_response()
    }
}

impl OperationOutput for Events {
    type Inner = ();

    fn operation_response(_: &mut GenContext, _: &mut Operation) -> Option<aide::openapi::Response> {
        Some(aide::openapi::Response {
            description: "The AI SDK's UI message stream, ending with `data: [DONE]`".into(),
            content: [("text/event-stream".to_owned(), Default::default())].into_iter().collect(),
            ..Default::default()
        })
    }
}

/// A chat request, left unparsed because it carries the client's whole transcript.
struct Transcript(Bytes);

impl FromRequest<App> for Transcript {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> ApiResult<Self> {
        json_bytes(request, app.engine.limits().max_copilot_body_bytes).await.map(Self)
    }
}

impl OperationInput for Transcript {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Json::<ChatRequest>::operation_input(context, operation);
    }
}

/// A command, which the copilot checks itself so as to name wrong fields and wrong devices together.
struct Unchecked(Value);

impl FromRequest<App> for Unchecked {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &App) -> ApiResult<Self> {
        Ok(Self(Body::<Map<String, Value>>::from_request(request, app).await?.0.into()))
    }
}

impl OperationInput for Unchecked {}

async fn chat(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Transcript(body): Transcript,
) -> ApiResult<Events> {
    Ok(Events(app.copilot.chat(&caller, body).await?))
}

async fn command(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Unchecked(body): Unchecked,
) -> ApiResult<Response> {
    Ok(match app.copilot.command(&caller, body).await? {
        CommandAnswer::Ran(result) => Json(result).into_response(),
        CommandAnswer::Asks(question) => (StatusCode::ACCEPTED, Json(question)).into_response(),
    })
}

async fn allowance(State(app): State<App>, Authed(caller): Authed) -> ApiResult<Json<Allowance>> {
    app.copilot.allowance(&caller.person().org_id).await.map(Json).map_err(ApiError::internal)
}

async fn metrics(State(app): State<App>, Authed(caller): Authed) -> ApiResult<String> {
    app.engine.check_machine_admin(&caller)?;
    Ok(app.copilot.metrics())
}
