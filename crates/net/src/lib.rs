//! Where devices may go: the address policy, and the egress proxy that enforces it.

mod allowed_host;
mod dial;
mod inward;
mod policy;
mod proxy;

pub use allowed_host::AllowedHost;
pub use dial::{Destination, Failure};
pub use policy::AddressPolicy;
pub use proxy::EgressProxy;
