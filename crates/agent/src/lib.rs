//! Model access, the step loop and threads.
