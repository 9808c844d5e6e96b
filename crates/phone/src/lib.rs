//! Phone drivers. `android` and `ios` each supply a handset, which reads a screen and sends input.
//! `tree` turns either kind of screen into what an agent reads, and `driver` aims, settles and proves.

pub mod android;
mod driver;
mod names;
mod tree;
