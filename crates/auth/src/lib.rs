//! Organisations, people, sign-ins and keys.
