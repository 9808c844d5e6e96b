//! The copilot's threads.
