//! Artifacts as an agent uses them: listed, read, and handed to a page or a phone.

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::{ArtifactId, Fault, FaultCode, FileId};
use tapwright_device::{Image, Input};
use tapwright_screen::{Ref, page_of_text};
use tapwright_store::Blob;

use super::{Paging, page_listing};
use crate::call::Call;
use crate::devices::address;
use crate::tool::Needs;
use crate::{ArtifactView, Tier, Tool, ToolResult};

/// Reading holds the file in memory. A larger one can still be saved or uploaded.
const MOST_READ_BYTES: u64 = 32 * 1024 * 1024;
/// Models take no larger picture.
const MOST_IMAGE_BYTES: u64 = 3 * 1024 * 1024;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "list_artifacts",
            Tier::Look,
            Needs::MaybeDevice,
            "List your downloaded and uploaded files, newest first.",
            list,
        ),
        Tool::new(
            "read_artifact",
            Tier::Look,
            Needs::MaybeDevice,
            "Read a file: its text, a PDF's text, or a picture.",
            read,
        ),
        Tool::new(
            "upload_file",
            Tier::Act,
            Needs::Lease,
            "Give a file to the file input, upload button or drop zone at ref. On a phone, put it in Downloads.",
            upload,
        ),
    ]
}

async fn list(call: Call, paging: Paging) -> Result<ToolResult, Fault> {
    let device = call.device.map(|device| device.id);
    Ok(page_listing(call.engine.artifacts(&call.caller, device, &paging.page()).await?, "no artifacts"))
}

/// Profiles keep identities apart, so one's downloads are not for another. A phone may have them.
async fn usable(call: &Call, id: &ArtifactId) -> Result<ArtifactView, Fault> {
    let artifact = call.engine.artifact(&call.caller, id).await?;
    match (&artifact.device_id, &call.device) {
        (Some(source), Some(device)) if *source != device.id && !device.kind.is_phone() => {
            Err(FaultCode::ArtifactMissing.because(format!(
                "{source} downloaded this artifact, so {} cannot use it. Save it and upload it anew.",
                device.id
            )))
        }
        _ => Ok(artifact),
    }
}

/// Copies an artifact to the device's machine.
pub(super) async fn stage(call: &Call, id: &ArtifactId) -> Result<FileId, Fault> {
    let artifact = usable(call, id).await?;
    let bytes = call.engine.store.blobs().stream(Blob::Artifact(id)).await?;
    call.engine.machine.put_file(&address(call.device()?), &artifact.name, bytes).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Upload {
    r#ref: Option<Ref>,
    artifact_id: ArtifactId,
}

async fn upload(call: Call, it: Upload) -> Result<ToolResult, Fault> {
    call.act(Input::Upload { target: it.r#ref, file: stage(&call, &it.artifact_id).await? }).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Read {
    artifact_id: ArtifactId,
    /// Go on where the last answer left off
    #[serde(default)]
    offset: usize,
}

async fn read(call: Call, it: Read) -> Result<ToolResult, Fault> {
    let artifact = usable(&call, &it.artifact_id).await?;
    let mut result =
        ToolResult::listing(std::slice::from_ref(&artifact), "").with("artifactId", &artifact.id);
    let unreadable = |why: &str| {
        FaultCode::ToolFailed
            .because(format!("{why} Get the file from /v1/artifacts/{}/content, or with path.", artifact.id))
    };
    if artifact.bytes > MOST_READ_BYTES {
        result.fail(unreadable(&format!("Files over {MOST_READ_BYTES} bytes are not read as text.")));
        return Ok(result);
    }
    let bytes = call.engine.store.blobs().read(Blob::Artifact(&artifact.id)).await?;
    let is_picture =
        ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(&artifact.media_type.as_str());
    if is_picture && artifact.bytes <= MOST_IMAGE_BYTES {
        result.image =
            Some(Image { media_type: artifact.media_type, bytes: bytes.into(), width: 0, height: 0 });
        return Ok(result);
    }
    match call.engine.text_of(&bytes).await {
        Ok(text) => {
            result.observation +=
                &page_of_text(&text, it.offset, call.caller.budget.saturating_sub(result.observation.len()))
        }
        Err(why) => result.fail(unreadable(why)),
    }
    Ok(result)
}
