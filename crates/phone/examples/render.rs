//! Prints the snapshot of saved screens, with its size and the time that it took:
//!
//!     cargo run --release -p tapwright-phone --example render -- window_dump.xml
//!
//! It takes `uiautomator dump` files, Appium's page sources and WebDriverAgent's.

use std::error::Error;
use std::time::Instant;

use tapwright_phone::{android, ios};
use tapwright_screen::{Reader, Refs, Scope};

fn main() -> Result<(), Box<dyn Error>> {
    let budget = tapwright_core::Limits::default().snapshot_bytes as usize;
    for path in std::env::args().skip(1) {
        let xml = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let parse =
            if xml.contains("<XCUIElementType") { ios::screen_from_xml } else { android::screen_from_xml };
        let start = Instant::now();
        let screen = parse(&xml).map_err(|reason| format!("{path}: {reason}"))?;
        let snapshot = Refs::starting_at(1).snapshot(&screen, Reader::Holder, &Scope::default(), budget);
        let (millis, share) = (start.elapsed().as_secs_f64() * 1000.0, snapshot.len() * 100 / xml.len());
        println!("# {path}: {} bytes, {share}% of its XML, {millis:.2} ms\n{snapshot}", snapshot.len());
    }
    Ok(())
}
