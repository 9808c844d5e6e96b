//! Where a request comes from, for limits that cannot go by who is calling.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::request::Parts;
use ipnet::IpNet;

use crate::App;

/// An IPv4 address, or an IPv6 network of the size that one customer is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source(IpAddr);

impl Source {
    /// Each proxy appends its own peer, so the list is believed from its end for as long as the
    /// address that wrote the entry is trusted.
    fn of(peer: IpAddr, forwarded_for: &str, trusted: &[IpNet]) -> Self {
        let parse =
            |hop: &str| hop.trim().parse().ok().or_else(|| Some(hop.trim().parse::<SocketAddr>().ok()?.ip()));
        let mut address = peer.to_canonical();
        for hop in forwarded_for.rsplit(',').map_while(parse) {
            if trusted.iter().any(|network| network.contains(&address)) {
                address = hop.to_canonical();
            }
        }
        Self(match address {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

impl FromRequestParts<App> for Source {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Infallible> {
        let peer = parts
            .extensions
            .get::<ConnectInfo<SocketAddr>>()
            .map_or(Ipv4Addr::UNSPECIFIED.into(), |it| it.ip());
        let hops: Vec<_> = parts
            .headers
            .get_all("x-forwarded-for")
            .iter()
            .map(|it| it.to_str().unwrap_or_default())
            .collect();
        Ok(Self::of(peer, &hops.join(","), &app.config.trusted_proxies))
    }
}

impl aide::OperationInput for Source {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forwarded_address_counts_only_from_a_trusted_proxy() {
        let trusted = ["192.0.2.0/24".parse().unwrap()];
        for (peer, forwarded_for, source) in [
            ("203.0.113.1", "198.51.100.7", "203.0.113.1"),
            ("192.0.2.1", "", "192.0.2.1"),
            ("::ffff:192.0.2.1", "198.51.100.7:4000", "198.51.100.7"),
            ("192.0.2.1", "192.0.2.9, 203.0.113.1, 192.0.2.2", "203.0.113.1"),
            ("192.0.2.1", "2001:db8::5", "2001:db8::"),
        ] {
            assert_eq!(Source::of(peer.parse().unwrap(), forwarded_for, &trusted).0.to_string(), source);
        }
    }
}
