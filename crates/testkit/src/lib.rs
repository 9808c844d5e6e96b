//! Stand-ins for Tapwright's tests: a phone, a site and a model. The product never links this crate.

pub mod model;
pub mod phone;
pub mod site;
