//! Model access.

mod settings;

pub use self::settings::ModelSettings;
