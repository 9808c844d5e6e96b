//! Where devices may go: the address policy, and the egress proxy that enforces it.

mod policy;

pub use policy::AddressPolicy;
