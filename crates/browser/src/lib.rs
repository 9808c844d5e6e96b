//! The Chromium driver. It speaks the DevTools protocol over pipes, and runs the scripts of `page/` in
//! every frame: they read the document, guard each input, and follow what it causes.

mod act;
mod chromium;
mod driver;
mod executable;
mod see;
mod visit;

pub use self::driver::Browser;
pub use self::executable::{Config, find_chromium};
