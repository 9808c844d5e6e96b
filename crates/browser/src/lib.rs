//! The Chromium driver.
