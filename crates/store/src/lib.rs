//! Tapwright's rows and blobs.
