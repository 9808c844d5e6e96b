//! What a model is shown. It changes as little as it can from step to step and from turn to turn, since
//! providers charge far less for a beginning that they have seen.

mod fit;
mod history;
mod instructions;
mod transcript;

pub(crate) use self::fit::Fit;
pub(crate) use self::history::Past;
pub(crate) use self::instructions::{Situation, offers};
