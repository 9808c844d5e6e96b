//! This computer as a Machine.
