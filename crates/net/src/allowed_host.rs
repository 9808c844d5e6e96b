//! One `--allow-host` value: a name, a family of names or a range of addresses, and its ports.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::inward::is_localhost;

const EVERY_PORT: RangeInclusive<u16> = 1..=u16::MAX;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct AllowedHost {
    hosts: Hosts,
    ports: RangeInclusive<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Name(String),
    /// Every name that ends in this, which starts with a dot.
    Below(String),
    Range(IpNet),
}

impl AllowedHost {
    /// Whether this admits the name, wherever it leads.
    pub(crate) fn admits_name(&self, name: &str, port: u16) -> bool {
        self.ports.contains(&port)
            && match &self.hosts {
                Hosts::Name(own) => own == name || own == "localhost" && is_localhost(name),
                Hosts::Below(ending) => name.ends_with(ending),
                Hosts::Range(_) => false,
            }
    }

    /// `localhost` stands for its addresses only where they are spelled out. Otherwise any site
    /// could point a name of its own at them, and read the answers as its own.
    pub(crate) fn admits_address(&self, address: IpAddr, port: u16, spelled_out: bool) -> bool {
        self.ports.contains(&port)
            && match &self.hosts {
                Hosts::Range(range) => range.contains(&address),
                Hosts::Name(name) if name == "localhost" && spelled_out => {
                    address == Ipv4Addr::LOCALHOST || address == Ipv6Addr::LOCALHOST
                }
                _ => false,
            }
    }
}

fn parse_range(text: &str) -> Option<IpNet> {
    let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let bare = match bracketed.filter(|(_, after)| !after.contains(':')) {
        Some((address, bits)) => format!("{address}{bits}"),
        None => text.to_owned(),
    };
    let single = || bare.parse::<IpAddr>().ok().map(|address| address.to_canonical().into());
    bare.parse::<IpNet>().ok().map(|range| range.trunc()).or_else(single)
}

fn parse_hosts(text: &str) -> Option<Hosts> {
    if let Some(range) = parse_range(text) {
        return Some(Hosts::Range(range));
    }
    let below = text.strip_prefix("*.");
    let is_plain = |name: &str| {
        name.split('.').all(|label| {
            !label.is_empty()
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        })
    };
    match Host::parse(below.unwrap_or(text).trim_end_matches('.')).ok()? {
        Host::Domain(name) if is_plain(&name) => {
            Some(if below.is_some() { Hosts::Below(format!(".{name}")) } else { Hosts::Name(name) })
        }
        _ => None,
    }
}

fn parse_ports(text: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ports = first.trim().parse().ok()?..=last.trim().parse().ok()?;
    (*ports.start() > 0 && !ports.is_empty()).then_some(ports)
}

fn parse(text: &str) -> Option<AllowedHost> {
    if text.contains("://") {
        let url = Url::parse(text).ok()?;
        let port = url.port_or_known_default()?;
        return Some(AllowedHost { hosts: parse_hosts(url.host_str()?)?, ports: port..=port });
    }
    let text = text.trim_end_matches('/');
    if let Some(hosts) = parse_hosts(text) {
        return Some(AllowedHost { hosts, ports: EVERY_PORT });
    }
    let (hosts, ports) = text.rsplit_once(':')?;
    Some(AllowedHost { hosts: parse_hosts(hosts)?, ports: parse_ports(ports.split('/').next()?)? })
}

impl FromStr for AllowedHost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse(text.trim()).ok_or_else(|| {
            format!(
                "{text:?} is not a host; write one such as localhost, localhost:3000, \
                 *.corp.example, 10.0.0.0/8 or 192.168.1.5:8000-8099"
            )
        })
    }
}

impl fmt::Display for AllowedHost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::Name(name) => out.write_str(name)?,
            Hosts::Below(ending) => write!(out, "*{ending}")?,
            Hosts::Range(range) => {
                match range.addr() {
                    IpAddr::V4(address) => write!(out, "{address}")?,
                    IpAddr::V6(address) => write!(out, "[{address}]")?,
                }
                if range.prefix_len() < range.max_prefix_len() {
                    write!(out, "/{}", range.prefix_len())?;
                }
            }
        }
        match (self.ports.start(), self.ports.end()) {
            _ if self.ports == EVERY_PORT => Ok(()),
            (first, last) if first == last => write!(out, ":{first}"),
            (first, last) => write!(out, ":{first}-{last}"),
        }
    }
}

impl TryFrom<String> for AllowedHost {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<AllowedHost> for String {
    fn from(host: AllowedHost) -> Self {
        host.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_usual_spelling_is_understood() {
        for (typed, clean) in [
            (" LocalHost ", "localhost"),
            ("HTTP://localhost:3000/app?x=1", "localhost:3000"),
            ("https://dev.test/", "dev.test:443"),
            ("localhost:3000/app", "localhost:3000"),
            ("*.Corp.Example.:8000-8099", "*.corp.example:8000-8099"),
            ("10.1.2.3/8", "10.0.0.0/8"),
            ("10.0.0.0/8:443", "10.0.0.0/8:443"),
            ("::1", "[::1]"),
            ("[::1]:80", "[::1]:80"),
            ("fd00::/8", "[fd00::]/8"),
            ("bücher.test", "xn--bcher-kva.test"),
        ] {
            assert_eq!(typed.parse::<AllowedHost>().unwrap().to_string(), clean);
        }
        for wrong in ["", "*", "a b", "a,b", "localhost:0", "localhost:9-1", "a:70000", "10.0.0.0/33", "3000"]
        {
            assert!(wrong.parse::<AllowedHost>().unwrap_err().contains("such as"), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_reads_back_the_same(text in r"(\*\.|\[)?[a-fA-F0-9.:]{1,12}\]?(/[0-9]{1,2})?(:[0-9-]{1,6})?") {
            if let Ok(host) = text.parse::<AllowedHost>() {
                prop_assert_eq!(host.to_string().parse(), Ok(host));
            }
        }
    }
}
