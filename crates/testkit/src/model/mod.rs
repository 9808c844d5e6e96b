//! The test model.
