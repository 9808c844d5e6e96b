//! The drivers through a worker and a real adb server, judged by the test phone's own record.

mod apps;
mod attachment;
mod input;
mod iphone;
// Its tools are Debian's.
#[cfg(target_os = "linux")]
mod launcher;
mod other_clients;
mod reading;
mod resident;
mod rig;
mod truth;
