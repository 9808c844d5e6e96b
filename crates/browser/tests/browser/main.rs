//! Drives a real Chromium through the device worker. What a page did is judged by its own record.

mod afterwards;
mod aiming;
mod dying;
mod exit;
mod files;
mod pages;
mod rig;
mod seeing;
mod typing;
