//! A person's threads.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, NoContent, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_agent::{Error, ThreadList, ThreadPage, ThreadQuery, ThreadView, ThreadsQuery};
use tapwright_core::{MessageId, ThreadId};

use super::Events;
use crate::App;
use crate::error::ApiResult;
use crate::extract::{Body, Id, Path, Query, SignedIn};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/copilot/threads",
            get_with(list, |it| it.summary("List your threads, newest activity first")),
        )
        .api_route(
            "/v1/copilot/threads/{id}",
            get_with(read, |it| it.summary("One thread, with a page of its messages"))
                .patch_with(rename, |it| it.summary("Rename a thread"))
                .delete_with(delete, |it| it.summary("Delete a thread, with its screenshots")),
        )
        .api_route(
            "/v1/copilot/threads/{id}/stream",
            get_with(replay, |it| it.summary("Replay a stored reply").response::<200, Events>()),
        )
        .api_route(
            "/v1/copilot/{id}/stream",
            get_with(resume, |it| {
                it.summary(
                    "The same replay, where the AI SDK looks for it; 204 for a thread that is not there",
                )
                .response::<200, Events>()
            }),
        )
}

async fn list(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Query(query): Query<ThreadsQuery>,
) -> ApiResult<Json<ThreadList>> {
    Ok(Json(app.copilot.threads(&caller, query).await?))
}

async fn read(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<ThreadId>>,
    Query(query): Query<ThreadQuery>,
) -> ApiResult<Json<ThreadPage>> {
    Ok(Json(app.copilot.thread(&caller, &it.id, query).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewTitle {
    title: String,
}

async fn rename(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<ThreadId>>,
    Body(new): Body<NewTitle>,
) -> ApiResult<Json<ThreadView>> {
    Ok(Json(app.copilot.rename_thread(&caller, &it.id, &new.title).await?))
}

async fn delete(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<ThreadId>>,
) -> ApiResult<NoContent> {
    app.copilot.delete_thread(&caller, &it.id).await?;
    Ok(NoContent)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Place {
    /// The `messageId` of the `start` chunk that you were reading. By default, the newest reply.
    since: Option<MessageId>,
    /// How many of its parts you hold.
    #[serde(default)]
    after_part: usize,
}

async fn replay(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<ThreadId>>,
    Query(place): Query<Place>,
) -> ApiResult<Events> {
    Ok(Events(app.copilot.replay(&caller, &it.id, place.since, place.after_part).await?))
}

/// A client that resumes on loading also asks about chats in which nothing has been said yet.
async fn resume(
    State(app): State<App>,
    SignedIn(caller): SignedIn,
    Path(it): Path<Id<ThreadId>>,
    Query(place): Query<Place>,
) -> ApiResult<Response> {
    match app.copilot.replay(&caller, &it.id, place.since, place.after_part).await {
        Err(Error::NotFound(_)) => Ok(NoContent.into_response()),
        events => Ok(Events(events?).into_response()),
    }
}
