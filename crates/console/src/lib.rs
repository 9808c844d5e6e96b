//! The web console's built files. They are committed, so that building Tapwright needs no Node.

pub use rust_embed::EmbeddedFile;

#[derive(rust_embed::Embed)]
#[folder = "dist"]
struct Files;

pub fn file(path: &str) -> Option<EmbeddedFile> {
    Files::get(path)
}
