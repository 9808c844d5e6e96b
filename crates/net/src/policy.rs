//! Which addresses a page may reach.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use tapwright_core::{Fault, FaultCode};
use url::{Host, Url};

use crate::inward::{is_private_name, is_public, is_this_machine};
use crate::{AllowedHost, Destination};

const MOST_ADDRESS_BYTES: usize = 64 * 1024;

/// The public internet, and what the operator has added to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddressPolicy {
    pub allowed_hosts: Vec<AllowedHost>,
    /// Besides `http` and `https`, such as an app's deep links.
    pub allowed_schemes: Vec<String>,
    /// Never reachable on this machine's addresses, even where the host is allowed.
    pub forbidden_ports: Vec<u16>,
}

impl AddressPolicy {
    /// Reads an address as people type it, and holds it to the policy. A public name that leads
    /// nowhere passes, since opening it will say so.
    pub async fn admit(&self, address: &str) -> Result<Url, Fault> {
        let blocked = |reason: String| FaultCode::UrlBlocked.because(reason);
        let url = read_address(address).map_err(blocked)?;
        let scheme = url.scheme();
        if let Some(destination) = Destination::of(&url).filter(|_| is_web(&url)) {
            self.screen(&destination, destination.resolve().await).map_err(blocked)?;
        } else if !self.allows_scheme(scheme) {
            return Err(blocked(format!(
                "Only http and https addresses can be opened. If this is an app's own link, start \
                 Tapwright with --allow-scheme {scheme}"
            )));
        }
        Ok(url)
    }

    /// As [`Self::admit`], for a browser, where other schemes would reach files and its own pages.
    pub async fn admit_web(&self, address: &str) -> Result<Url, Fault> {
        if read_address(address).is_ok_and(|url| !is_web(&url)) {
            return Err(FaultCode::UrlBlocked.because("A browser opens only http and https addresses."));
        }
        self.admit(address).await
    }

    fn allows_scheme(&self, scheme: &str) -> bool {
        let is_it =
            |allowed: &String| allowed.trim().trim_end_matches([':', '/']).eq_ignore_ascii_case(scheme);
        self.allowed_schemes.iter().any(is_it)
    }

    /// Those of a destination's addresses that may be dialled, or the reason why none may.
    pub(crate) fn screen(&self, to: &Destination, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, String> {
        if self.forbidden_ports.contains(&to.port) && addresses.iter().copied().any(is_this_machine) {
            return Err(format!("{to} is Tapwright's own port or adb's, which no page may reach."));
        }
        let hosts = || self.allowed_hosts.iter();
        if to.name().is_some_and(|name| hosts().any(|host| host.admits_name(name, to.port))) {
            return Ok(addresses);
        }
        let may_be_public = !to.name().is_some_and(is_private_name);
        let leads_nowhere = addresses.is_empty();
        addresses.retain(|&address| {
            may_be_public && is_public(address)
                || hosts().any(|host| host.admits_address(address, to.port, to.name().is_none()))
        });
        if addresses.is_empty() && !(leads_nowhere && may_be_public) {
            return Err(format!(
                "{to} is not a public address. To admit it, start Tapwright with --allow-host {to}"
            ));
        }
        Ok(addresses)
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn read_address(address: &str) -> Result<Url, String> {
    let address = address.trim();
    if address.len() > MOST_ADDRESS_BYTES {
        return Err(format!("The address is longer than {MOST_ADDRESS_BYTES} bytes."));
    }
    let unreadable = |why: &dyn std::fmt::Display| {
        format!("This is not a web address ({why}). Give one such as https://example.com/page")
    };
    if has_scheme(address) {
        return Url::parse(address).map_err(|error| unreadable(&error));
    }
    let address = address.strip_prefix("//").unwrap_or(address);
    if address.starts_with(['/', '\\', '.']) {
        return Err(unreadable(&"it names no host"));
    }
    let mut url = Url::parse(&format!("http://{address}")).map_err(|error| unreadable(&error))?;
    // Development servers seldom have a certificate, and public sites nearly always do.
    let is_public_name = matches!(url.host(), Some(Host::Domain(name)) if !is_private_name(name));
    let secure = Url::parse(&format!("https://{address}")).map_err(|error| unreadable(&error))?;
    if url.port() == Some(443) || is_public_name && secure.port().is_none() {
        url = secure;
    }
    Ok(url)
}

/// `localhost:3000` has a port and `tel:5550100` a scheme, though they look alike.
fn has_scheme(address: &str) -> bool {
    let Some((start, rest)) = address.split_once(':') else { return false };
    let is_word = start.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && start.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    let is_port = rest.split(['/', '?', '#']).next().is_some_and(|port| port.parse::<u16>().is_ok());
    is_word && (!is_port || ["tel", "sms", "smsto"].iter().any(|scheme| start.eq_ignore_ascii_case(scheme)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowing(hosts: &[&str]) -> AddressPolicy {
        let allowed_hosts = hosts.iter().map(|host| host.parse().unwrap()).collect();
        AddressPolicy { allowed_hosts, forbidden_ports: vec![7411], ..AddressPolicy::default() }
    }

    /// Judges a name as if it resolved to `address`, with no lookup and no connection.
    fn passes(policy: &AddressPolicy, name: &str, port: u16, address: &str) -> bool {
        policy.screen(&Destination::new(name, port).unwrap(), vec![address.parse().unwrap()]).is_ok()
    }

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, meant) in [
            (" Example.com ", "https://example.com/"),
            ("example.com/a?b=c:d", "https://example.com/a?b=c:d"),
            ("example.com:8080", "http://example.com:8080/"),
            ("example.com:80", "http://example.com/"),
            ("localhost:3000/x", "http://localhost:3000/x"),
            ("[::1]:3000", "http://[::1]:3000/"),
            ("HTTP://0x7f.1/", "http://127.0.0.1/"),
            ("tel:112", "tel:112"),
        ] {
            assert_eq!(read_address(typed).unwrap().as_str(), meant);
        }
        for wrong in ["", "/etc/passwd", "two words", "http://"] {
            assert!(read_address(wrong).unwrap_err().contains("not a web address"), "{wrong}");
        }
    }

    #[test]
    fn only_public_addresses_pass_by_default() {
        let inward = "0.0.0.0 10.1.1.1 100.64.0.1 127.8.8.8 169.254.0.1 172.31.0.1 192.168.0.1 224.0.0.1 \
                      255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1";
        for address in inward.split(' ') {
            assert!(!passes(&allowing(&[]), "shop.example", 80, address), "{address}");
        }
        for address in ["1.2.3.4", "172.32.0.1", "2600::1", "64:ff9b::102:304"] {
            assert!(passes(&allowing(&[]), "shop.example", 80, address), "{address}");
        }
        let mixed = vec!["10.0.0.1".parse().unwrap(), "1.2.3.4".parse().unwrap()];
        let kept = allowing(&[]).screen(&Destination::new("shop.example", 80).unwrap(), mixed.clone());
        assert_eq!(kept.unwrap(), mixed[1..]);
    }

    #[test]
    fn an_allowance_admits_what_it_names_and_no_more() {
        let policy = allowing(&["localhost:3000-3010", "*.corp.example", "10.1.0.0/16:443"]);
        for (name, port, address, admitted) in [
            ("localhost", 3000, "127.0.0.1", true),
            ("app.localhost", 3010, "::1", true),
            ("127.0.0.1", 3000, "127.0.0.1", true),
            ("localhost", 3011, "127.0.0.1", false),
            ("rebound.example", 3000, "127.0.0.1", false),
            ("wiki.corp.example", 80, "10.9.9.9", true),
            ("evilcorp.example", 80, "10.9.9.9", false),
            ("wiki", 443, "10.1.2.3", true),
            ("wiki", 80, "10.1.2.3", false),
        ] {
            assert_eq!(passes(&policy, name, port, address), admitted, "{name}:{port}");
        }
    }

    #[tokio::test]
    async fn a_refusal_names_the_flag_that_lifts_it() {
        let refusal =
            async |policy: &AddressPolicy, address| policy.admit(address).await.unwrap_err().message;
        assert!(refusal(&allowing(&[]), "localhost:3000").await.ends_with("--allow-host localhost:3000"));
        assert!(refusal(&allowing(&[]), "shop://cart").await.ends_with("--allow-scheme shop"));
        let open = AddressPolicy {
            allowed_schemes: vec!["Shop://".into()],
            ..allowing(&["localhost", "0.0.0.0/0"])
        };
        assert!(open.admit("shop://cart").await.is_ok());
        for own in ["localhost:7411", "127.0.0.2:7411", "0.0.0.0:7411", "[::ffff:127.0.0.1]:7411"] {
            assert!(refusal(&open, own).await.contains("own port"), "{own}");
        }
    }
}
