//! Tapwright's HTTP surface.
