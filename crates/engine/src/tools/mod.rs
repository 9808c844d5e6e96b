//! Every tool, in a file for each family. A field's doc comment is what a model reads about it.

mod apps;
mod devices;
mod files;
mod pages;
mod pointer;
mod reading;
pub(crate) mod runs;
mod steps;
mod typing;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;
use tapwright_screen::Phrase;
use tapwright_store::{Page, Paged};

use crate::{Tool, ToolResult};

pub fn all() -> &'static [Tool] {
    static ALL: LazyLock<Vec<Tool>> = LazyLock::new(|| {
        let families = [
            devices::tools,
            reading::tools,
            pointer::tools,
            typing::tools,
            pages::tools,
            apps::tools,
            files::tools,
            steps::tools,
            runs::tools,
        ];
        families.into_iter().flat_map(|family| family()).collect()
    });
    &ALL
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u64>,
    /// nextBefore from the last page
    before: Option<String>,
}

impl Paging {
    fn page(self) -> Page {
        Page { limit: self.limit.unwrap_or(20), before: self.before }
    }
}

fn page_listing<T: serde::Serialize>(found: Paged<T>, if_empty: &str) -> ToolResult {
    found
        .next_before
        .iter()
        .fold(ToolResult::listing(&found.rows, if_empty), |result, next| result.with("nextBefore", next))
}

/// Refuses text that cannot be looked for, by the name of its argument.
fn findable(name: &str, text: Option<String>) -> Result<Option<String>, String> {
    text.as_deref().map_or(Ok(()), Phrase::check).map(|()| text).map_err(|reason| format!("{name}: {reason}"))
}
