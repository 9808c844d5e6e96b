//! The `path` argument. The client reads and writes the file itself, so the server never sees a path.

use std::collections::HashMap;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::ImageFormat;
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use tapwright_core::{Effect, Fault, FaultCode};
use tapwright_engine::ToolResult;
use tapwright_screen::Notice;
use tempfile::NamedTempFile;
use tokio_util::io::ReaderStream;

use super::Client;
use super::bridge::answer_with;
use super::path_rules::PathRules;

const SENDS: &str = "A local file, instead of artifactId";
const SAVES: &str = "Save it to this new local file instead";
const TOOLS: [(&str, &str); 4] =
    [("upload_file", SENDS), ("install_app", SENDS), ("read_artifact", SAVES), ("screenshot", SAVES)];
const CHUNK_BYTES: usize = 256 * 1024;

/// Adds `path` to the schemas in an answer to `tools/list`.
pub fn offer_path(answer: &mut Value) {
    for tool in answer.pointer_mut("/result/tools").and_then(Value::as_array_mut).into_iter().flatten() {
        let Some((_, meaning)) = TOOLS.iter().find(|(name, _)| tool["name"] == *name) else { continue };
        let schema = &mut tool["inputSchema"];
        schema["properties"]["path"] = json!({"type": "string", "description": meaning});
        if let Some(required) =
            schema.get_mut("required").and_then(Value::as_array_mut).filter(|_| *meaning == SENDS)
        {
            required.retain(|name| name != "artifactId");
        }
    }
}

pub fn take_path(message: &mut Value) -> Option<String> {
    let takes_path =
        message["method"] == "tools/call" && TOOLS.iter().any(|(name, _)| message["params"]["name"] == *name);
    let arguments = message.pointer_mut("/params/arguments")?.as_object_mut().filter(|_| takes_path)?;
    let path = arguments.get("path")?.as_str().map(str::to_owned);
    if path.is_some() || arguments["path"].is_null() {
        arguments.shift_remove("path");
    }
    path
}

pub struct LocalFiles {
    rules: PathRules,
    /// An unchanged file keeps its artifact, so that the server can tell a repeated call.
    uploaded: Mutex<HashMap<(PathBuf, u64, SystemTime), String>>,
}

impl LocalFiles {
    pub fn new(client: &Client) -> Self {
        Self {
            rules: PathRules::new(&client.settings.flags.allow_path, client.folder.path()),
            uploaded: Mutex::default(),
        }
    }

    /// Makes a call that came with a `path`. A fault from here means that no input was sent.
    pub async fn call(
        &self,
        client: &Client,
        mut message: Value,
        path: &str,
        forward: impl AsyncFn(&Value) -> Value,
    ) -> Result<Value, Fault> {
        if client.settings.flags.read_only {
            return Err(FaultCode::ReadOnlyMode.because("With --read-only, no tool takes a path."));
        }
        let path = self.rules.resolve(path).map_err(|reason| FaultCode::ToolFailed.because(reason))?;
        let failed =
            |error: anyhow::Error| FaultCode::ToolFailed.because(format!("{}: {error:#}", path.display()));
        client.session().await.map_err(failed)?;
        let id = message["id"].clone();
        if message["params"]["name"] == "screenshot" {
            let mut answer = forward(&message).await;
            save_picture(&mut answer, &path).map_err(failed)?;
            return Ok(answer);
        }
        let is_saving = message["params"]["name"] == "read_artifact";
        let arguments = &mut message["params"]["arguments"];
        match arguments["artifactId"].as_str() {
            Some(artifact) if is_saving => {
                Ok(answer_with(&id, save_artifact(client, artifact, &path).await.map_err(failed)??))
            }
            Some(_) => Err(FaultCode::ToolFailed.because("Give path or artifactId, not both.")),
            None if is_saving => Ok(forward(&message).await),
            None => {
                arguments["artifactId"] = self.upload(client, &path).await.map_err(failed)??.into();
                Ok(forward(&message).await)
            }
        }
    }

    async fn upload(&self, client: &Client, path: &Path) -> Result<Result<String, Fault>> {
        let facts = path.metadata()?;
        ensure!(facts.is_file(), "it is not a file");
        let version = (path.to_owned(), facts.len(), facts.modified()?);
        if let Some(id) = self.uploaded.lock().get(&version) {
            return Ok(Ok(id.clone()));
        }
        let bytes = ReaderStream::with_capacity(tokio::fs::File::open(path).await?, CHUNK_BYTES);
        let request = client
            .request(Method::POST, "/v1/artifacts")
            .query(&[("name", path.file_name().unwrap_or_default().to_string_lossy())]);
        let response = request
            .header(reqwest::header::CONTENT_LENGTH, facts.len())
            .body(reqwest::Body::wrap_stream(bytes))
            .send()
            .await?;
        let (status, body) = (response.status().as_u16(), response.json::<Value>().await?);
        let Some(id) = body["id"].as_str() else {
            let code = match status {
                403 => FaultCode::ReadOnlyMode,
                409 => FaultCode::ArtifactQuota,
                _ => FaultCode::ToolFailed,
            };
            return Ok(Err(code.because(body["message"].as_str().unwrap_or_default())));
        };
        self.uploaded.lock().insert(version, id.into());
        Ok(Ok(id.into()))
    }
}

/// A file that appears at `path` only when it is whole, and never in place of another.
struct Draft<'a>(NamedTempFile, &'a Path);

impl<'a> Draft<'a> {
    fn new(path: &'a Path) -> Result<Self> {
        ensure!(!path.exists(), "it exists already, and is never overwritten; give a new name");
        let folder = path.parent().context("it has no folder")?;
        std::fs::create_dir_all(folder)?;
        Ok(Self(
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?,
            path,
        ))
    }

    fn finish(self) -> Result<Notice> {
        let bytes = self.0.persist_noclobber(self.1)?.metadata()?.len();
        Ok(Notice::new("saved", &self.1.to_string_lossy()).with("bytes", bytes.to_string()))
    }
}

async fn save_artifact(client: &Client, id: &str, path: &Path) -> Result<Result<ToolResult, Fault>> {
    let route =
        format!("/v1/artifacts/{}", url::form_urlencoded::byte_serialize(id.as_bytes()).collect::<String>());
    let about: Value = client.request(Method::GET, &route).send().await?.json().await?;
    let Some(name) = about["name"].as_str() else {
        return Ok(Err(FaultCode::ArtifactMissing
            .because(about["message"].as_str().unwrap_or("You have no such artifact."))));
    };
    let path = if path.is_dir() { &path.join(name) } else { path };
    let mut draft = Draft::new(path)?;
    let mut content = Client::send(client.request(Method::GET, &format!("{route}/content"))).await?;
    while let Some(chunk) = content.chunk().await? {
        draft.0.write_all(&chunk)?;
    }
    Ok(Ok(ToolResult::new(Effect::None, draft.finish()?.to_string())
        .with("artifactId", id)
        .with("path", path.display())))
}

/// Moves an answer's picture into a file, in the format that the file's name says.
fn save_picture(answer: &mut Value, path: &Path) -> Result<()> {
    let Some([text, picture]) =
        answer.pointer_mut("/result/content").and_then(Value::as_array_mut).map(Vec::as_mut_slice)
    else {
        return Ok(());
    };
    let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap_or_default())?;
    let format = ImageFormat::from_path(path)
        .ok()
        .filter(ImageFormat::writing_enabled)
        .context("name it .png or .jpg")?;
    let mut draft = Draft::new(path)?;
    if image::guess_format(&bytes)? == format {
        draft.0.write_all(&bytes)?;
    } else {
        image::load_from_memory(&bytes)?
            .into_rgb8()
            .write_to(&mut std::io::BufWriter::new(&mut draft.0), format)?;
    }
    let said = format!("{}\n{}", text["text"].as_str().unwrap_or_default(), draft.finish()?);
    answer["result"]["content"] = json!([{"type": "text", "text": said}]);
    Ok(())
}
