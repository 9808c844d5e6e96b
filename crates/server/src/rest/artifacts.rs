//! Artifacts and frames. Their bytes are streamed both ways.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::NoContent;
use futures_util::{StreamExt, TryStreamExt};
use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::{ArtifactId, FrameId};
use tapwright_engine::ArtifactView;

use super::{File, Paging, listing};
use crate::App;
use crate::error::ApiResult;
use crate::extract::{Authed, Id, Path, Query};

pub(super) fn routes() -> ApiRouter<App> {
    ApiRouter::new()
        .api_route(
            "/v1/artifacts",
            get_with(list, |it| it.summary("List your files"))
                .post_with(upload, |it| it.summary("Upload the request's body as a file")),
        )
        .api_route(
            "/v1/artifacts/{id}",
            get_with(describe, |it| it.summary("One file's details"))
                .delete_with(delete, |it| it.summary("Delete a file")),
        )
        .api_route("/v1/artifacts/{id}/content", get_with(content, |it| it.summary("Download a file")))
        .api_route("/v1/frames/{id}", get_with(frame, |it| it.summary("A screenshot that you took")))
}

listing!(Artifacts { artifacts: ArtifactView });

async fn list(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(paging): Query<Paging>,
) -> ApiResult<Json<Artifacts>> {
    Ok(Artifacts::of(app.engine.artifacts(&caller, None, &paging.page()?).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    /// The file's name. Its extension gives the media type.
    name: String,
}

async fn upload(
    State(app): State<App>,
    Authed(caller): Authed,
    Query(file): Query<Named>,
    body: Body,
) -> ApiResult<Json<ArtifactView>> {
    let bytes = body.into_data_stream().map_err(std::io::Error::other).boxed();
    Ok(Json(app.engine.upload_artifact(&caller, &file.name, bytes).await?))
}

async fn describe(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<ArtifactId>>,
) -> ApiResult<Json<ArtifactView>> {
    Ok(Json(app.engine.artifact(&caller, &it.id).await?))
}

async fn content(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<ArtifactId>>,
) -> ApiResult<File> {
    let (artifact, bytes) = app.engine.open_artifact(&caller, &it.id).await?;
    Ok(File {
        media_type: artifact.media_type,
        body: Body::from_stream(bytes),
        download: Some((artifact.name, artifact.bytes)),
    })
}

async fn delete(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<ArtifactId>>,
) -> ApiResult<NoContent> {
    app.engine.delete_artifact(&caller, &it.id).await?;
    Ok(NoContent)
}

async fn frame(
    State(app): State<App>,
    Authed(caller): Authed,
    Path(it): Path<Id<FrameId>>,
) -> ApiResult<File> {
    let (media_type, bytes) = app.engine.frame(&caller, &it.id).await?;
    Ok(File { media_type, body: bytes.into(), download: None })
}
