//! What `serve` tells the person who started it.

use std::borrow::Cow;

use tapwright_agent::ModelSettings;

use crate::data_folder::DataFolder;

pub const NO_MODEL: &str = "Chat is off, as there is no model. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or \
                            OPENROUTER_API_KEY, pass --model, or run scripts/start --local-model. Everything else works.";

pub fn welcome(folder: &DataFolder, login_link: Option<&str>, model: Option<&ModelSettings>) -> String {
    let program = std::env::current_exe()
        .map_or("tapwright".into(), |path| shell_word(&path.to_string_lossy()).into_owned());
    let data_dir = if folder.is_default {
        String::new()
    } else {
        format!(" --data-dir {}", shell_word(&folder.path().to_string_lossy()))
    };
    let sign_in = match login_link {
        Some(link) => format!("Sign in to the console (the link works once):\n  {link}"),
        None => format!("For a link that signs in to the console:\n  {program} login-link{data_dir}"),
    };
    let chat = model.map_or(NO_MODEL.into(), |model| format!("Chat uses {model}."));
    format!(
        "\n{sign_in}\n\nAdd Tapwright to an MCP client; --allow-host localhost is for testing your own app:\n  \
         claude mcp add tapwright -- {program} mcp{data_dir} --allow-host localhost\n\n{chat}\n"
    )
}

fn shell_word(text: &str) -> Cow<'_, str> {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}
