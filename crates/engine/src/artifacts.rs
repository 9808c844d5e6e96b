//! Artifacts and frames: files that belong to the person who uploaded, downloaded or took them.

use bytes::Bytes;
use schemars::JsonSchema;
use serde::Serialize;
use tapwright_core::{ArtifactId, DeviceId, Fault, FaultCode, FrameId, Timestamp};
use tapwright_device::{ByteStream, safe_file_name};
use tapwright_screen::quoted;
use tapwright_store::{Artifact, Blob, Frame, Page, Paged, Person};

use crate::{Caller, Engine, Error, Output, ToolResult};

/// A device's download, or an upload.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Artifact")]
pub struct ArtifactView {
    pub id: ArtifactId,
    pub name: String,
    pub media_type: String,
    pub bytes: u64,
    /// The device that downloaded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device_id: Option<DeviceId>,
    pub created_at: Timestamp,
}

impl From<Artifact> for ArtifactView {
    fn from(artifact: Artifact) -> Self {
        let Artifact { id, name, media_type, bytes, device_id, created_at, .. } = artifact;
        Self { id, name, media_type, bytes, device_id, created_at }
    }
}

impl Engine {
    pub async fn upload_artifact(
        &self,
        caller: &Caller,
        name: &str,
        bytes: ByteStream,
    ) -> Result<ArtifactView, Error> {
        caller.check_may_change()?;
        Ok(self.store_artifact(caller.person(), None, name, bytes).await?.into())
    }

    pub async fn artifacts(
        &self,
        caller: &Caller,
        device: Option<DeviceId>,
        page: &Page,
    ) -> Result<Paged<ArtifactView>, Fault> {
        Ok(self.store.artifacts(&caller.person().id, device, page).await?.map(Into::into))
    }

    pub async fn artifact(&self, caller: &Caller, id: &ArtifactId) -> Result<ArtifactView, Fault> {
        let missing = || {
            FaultCode::ArtifactMissing
                .because(format!("You have no artifact {}. list_artifacts names them.", quoted(id.as_str())))
        };
        Ok(self.store.artifact(&caller.person().id, id).await?.ok_or_else(missing)?.into())
    }

    pub async fn open_artifact(
        &self,
        caller: &Caller,
        id: &ArtifactId,
    ) -> Result<(ArtifactView, ByteStream), Fault> {
        Ok((self.artifact(caller, id).await?, self.store.blobs().stream(Blob::Artifact(id)).await?))
    }

    pub async fn delete_artifact(&self, caller: &Caller, id: &ArtifactId) -> Result<(), Error> {
        caller.check_may_change()?;
        self.erase_artifact(&self.artifact(caller, id).await?.id).await
    }

    pub(crate) async fn delete_artifacts_of(&self, person: &Person) -> Result<(), Error> {
        let newest = Page { limit: 1, before: None };
        while let Some(artifact) = self.store.artifacts(&person.id, None, &newest).await?.rows.pop() {
            self.erase_artifact(&artifact.id).await?;
        }
        Ok(())
    }

    async fn erase_artifact(&self, id: &ArtifactId) -> Result<(), Error> {
        self.store.remove_artifact(id).await?;
        Ok(self.store.blobs().delete(Blob::Artifact(id)).await?)
    }

    pub(crate) async fn store_artifact(
        &self,
        owner: &Person,
        device_id: Option<DeviceId>,
        name: &str,
        bytes: ByteStream,
    ) -> Result<Artifact, Fault> {
        let (most, quota) = (self.limits().max_artifact_bytes, self.limits().artifact_quota_bytes);
        let room = quota.saturating_sub(self.store.artifact_bytes(&owner.org_id).await?);
        let too_big = |is_over_quota| {
            FaultCode::ArtifactQuota.because(match is_over_quota {
                true => format!(
                    "Artifacts may take {quota} bytes in all. Delete some, or raise --artifact-quota-bytes."
                ),
                false => format!(
                    "One artifact may take {most} bytes. Raise --max-artifact-bytes for a larger one."
                ),
            })
        };
        let (id, name) = (ArtifactId::generate(), safe_file_name(name));
        let stored = self.store.blobs().put_stream(Blob::Artifact(&id), bytes, most.min(room)).await?;
        let artifact = Artifact {
            id: id.clone(),
            org_id: owner.org_id.clone(),
            person_id: owner.id.clone(),
            device_id,
            media_type: mime_guess::from_path(&name).first_or_octet_stream().to_string(),
            name,
            bytes: stored.ok_or_else(|| too_big(room < most))?,
            created_at: self.now(),
        };
        let added = self.store.add_artifact(artifact.clone(), quota).await;
        if !matches!(added, Ok(true)) {
            self.store.blobs().delete(Blob::Artifact(&id)).await?;
        }
        if added? { Ok(artifact) } else { Err(too_big(true)) }
    }

    /// A result as REST and chat carry it. Its picture is stored as a frame; if that fails, the text
    /// says so, since the result may be an action's and must still reach the caller.
    pub async fn output(&self, caller: &Caller, result: &ToolResult) -> Output {
        let mut output = Output { summary: result.summary(), text: result.text(), frame_id: None };
        let Some(image) = &result.image else { return output };
        let (id, person_id) = (FrameId::generate(), caller.person().id.clone());
        let frame =
            Frame { id: id.clone(), person_id, media_type: image.media_type.clone(), created_at: self.now() };
        let stored = async {
            self.store.blobs().put(Blob::Frame(&id), image.bytes.clone().into()).await?;
            self.store.add_frame(frame).await
        };
        match stored.await {
            Ok(()) => output.frame_id = Some(id),
            Err(error) => output.text += &format!("\n… the picture was not kept, because {error}"),
        }
        output
    }

    /// A frame's media type and bytes.
    pub async fn frame(&self, caller: &Caller, id: &FrameId) -> Result<(String, Bytes), Error> {
        let frame = self.store.frame(&caller.person().id, id).await?.ok_or(Error::NotFound("frame"))?;
        Ok((frame.media_type, self.store.blobs().read(Blob::Frame(id)).await?))
    }
}
