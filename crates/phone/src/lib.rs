//! Phone drivers.
