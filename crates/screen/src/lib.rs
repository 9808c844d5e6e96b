//! What an agent reads: any device's screen as lines of text, the changes between two screens, and
//! the refs that name elements. It is pure, and knows no kind of device.

mod around;
mod diff;
mod line;
mod meaning;
mod outline;
mod prose;
mod reference;
mod refs;
mod render;
mod search;
mod ticking;
mod tree;
mod view;

#[cfg(test)]
mod tests;

pub use line::{Notice, quoted};
pub use meaning::Since;
pub use prose::page_of_text;
pub use reference::{Cursor, Ref};
pub use refs::{Refs, Unresolved};
pub use render::Scope;
pub use search::Phrase;
pub use tree::{Bounds, Key, Node, Screen, States};
pub use view::Reader;
