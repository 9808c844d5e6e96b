//! A phone's apps and text messages.

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::{ArtifactId, Fault, FaultCode};
use tapwright_device::{Input, Operation, Query};

use super::NoArguments;
use super::files::stage;
use crate::call::Call;
use crate::tool::Needs;
use crate::{Kinds, Tier, Tool, ToolResult};

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        Tool::input(
            "open_app",
            "Open an app on a phone by its name, such as \"Settings\", or its package id.",
            |it: App| Ok(Input::OpenApp { app: it.app }),
        ),
        Tool::input("close_app", "Stop an app on a phone.", |it: App| Ok(Input::CloseApp { app: it.app })),
        Tool::reading("list_apps", "List the apps that can be opened on a phone.", |_: NoArguments| {
            Ok(Operation::Query { query: Query::Apps, offset: 0 })
        }),
        Tool::new(
            "install_app",
            Tier::Asks,
            Needs::Lease,
            "Install an APK from an artifact. Answers with a job to wait_for.",
            install,
        ),
        Tool::input("remove_app", "Uninstall an app, or erase only its data.", |it: RemoveApp| {
            Ok(Input::RemoveApp { app: it.app, data_only: it.data_only })
        })
        .in_tier(Tier::Dangerous),
        Tool::input(
            "send_sms",
            "Send a text message. It is confirmed only once the message is seen sent.",
            |it: SendSms| Ok(Input::SendSms { to: it.to, text: it.text }),
        ),
    ];
    tools.map(|tool| tool.only_for(Kinds::Phone)).into()
}

#[derive(Deserialize, JsonSchema)]
struct App {
    app: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Install {
    artifact_id: ArtifactId,
    /// The other parts of a split APK
    #[serde(default)]
    #[schemars(length(max = 64))]
    splits: Vec<ArtifactId>,
}

async fn install(call: Call, it: Install) -> Result<ToolResult, Fault> {
    if !call
        .engine
        .store
        .has_room_for_job(&call.caller.person().org_id, call.engine.limits().max_running_jobs)
        .await?
    {
        return Err(FaultCode::JobQuota.because("Too many jobs are running. Wait for one to end."));
    }
    let mut files = Vec::new();
    for artifact in std::iter::once(&it.artifact_id).chain(&it.splits) {
        files.push(stage(&call, artifact).await?);
    }
    call.act(Input::InstallApp { files }).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RemoveApp {
    app: String,
    #[serde(default)]
    data_only: bool,
}

#[derive(Deserialize, JsonSchema)]
struct SendSms {
    /// A phone number
    to: String,
    text: String,
}
