//! Pages, tabs, dialogs, scripts and the device's own settings.

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_core::Fault;
use tapwright_device::{History, Input, Settings};

use super::devices::no_scripts;
use super::typing::withhold;
use crate::call::Call;
use crate::tool::Needs;
use crate::{Kinds, Tier, Tool, ToolResult};

pub(super) fn tools() -> Vec<Tool> {
    let browser_tools = [
        Tool::input("navigate", "Go back or forward in the tab's history, or reload.", |it: Navigate| {
            Ok(Input::Navigate(it.to))
        }),
        Tool::input(
            "switch_tab",
            "Work in another tab. Snapshots and notices give the tabs' ids.",
            |it: SwitchTab| Ok(Input::SwitchTab { tab: it.tab }),
        ),
        Tool::input("close_tab", "Close a tab, by default the current one.", |it: CloseTab| {
            Ok(Input::CloseTab { tab: it.tab })
        }),
        Tool::new(
            "run_script",
            Tier::Dangerous,
            Needs::Lease,
            "Run JavaScript in the page and get its value. It works only on a profile made with scripts: true.",
            run_script,
        ),
    ];
    let mut tools = vec![
        Tool::input("open_page", "Open a web address and read the page.", |it: OpenPage| {
            Ok(Input::OpenPage { url: it.url, new_tab: it.new_tab })
        }),
        Tool::input(
            "answer_dialog",
            "Accept or dismiss the open alert, confirmation or prompt.",
            |it: AnswerDialog| Ok(Input::AnswerDialog { accept: it.accept, text: it.text }),
        )
        .withholding(|arguments| withhold(arguments, "text")),
        Tool::input(
            "set_device",
            "Set the viewport, touch input, colour scheme, orientation or location.",
            |it: Settings| {
                if it == Settings::default() {
                    Err("give at least one setting".into())
                } else {
                    Ok(Input::Set(it))
                }
            },
        ),
    ];
    tools.extend(browser_tools.map(|tool| tool.only_for(Kinds::Browser)));
    tools
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenPage {
    url: String,
    #[serde(default)]
    new_tab: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Navigate {
    to: History,
}

#[derive(Deserialize, JsonSchema)]
struct SwitchTab {
    tab: String,
}

#[derive(Deserialize, JsonSchema)]
struct CloseTab {
    tab: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct AnswerDialog {
    accept: bool,
    /// The answer to a prompt
    text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct RunScript {
    script: String,
}

async fn run_script(call: Call, it: RunScript) -> Result<ToolResult, Fault> {
    let device = call.device()?;
    if !device.scripts && !device.kind.is_phone() {
        return Err(no_scripts(device));
    }
    call.act(Input::RunScript { script: it.script }).await
}
