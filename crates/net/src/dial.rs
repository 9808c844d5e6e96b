//! Finding and reaching a host. The policy sits between the two, so what is checked is what is dialled.

use std::collections::HashMap;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, timeout};
use url::{Host, Url};

use crate::inward::is_localhost;

/// A page opens many connections to one host, and the system's resolver often has no cache.
const NAME_LASTS: Duration = Duration::from_secs(30);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one address may stay silent before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

/// Why a connection was not made, as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Blocked(String),
    Unreachable(String),
}

impl Destination {
    pub fn of(url: &Url) -> Option<Self> {
        Self::new(url.host_str()?, url.port_or_known_default()?)
    }

    pub(crate) fn new(host: &str, port: u16) -> Option<Self> {
        let host = match host.parse() {
            Ok(address) => Host::Ipv6(address),
            Err(_) => Host::parse(host.trim_end_matches('.')).ok()?,
        };
        Some(Self { host, port })
    }

    pub(crate) fn name(&self) -> Option<&str> {
        if let Host::Domain(name) = &self.host { Some(name) } else { None }
    }

    /// Empty when the name leads nowhere.
    pub(crate) async fn resolve(&self) -> Vec<IpAddr> {
        match &self.host {
            Host::Ipv4(address) => vec![(*address).into()],
            Host::Ipv6(address) => vec![address.to_canonical()],
            Host::Domain(name) if is_localhost(name) => {
                vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
            }
            Host::Domain(name) => look_up(name).await,
        }
    }

    /// Connects to whichever of `addresses` answers first.
    pub(crate) async fn dial(&self, addresses: &[IpAddr]) -> Result<(TcpStream, IpAddr), Failure> {
        let mut reason = "no such host".to_owned();
        let (mut untried, mut attempts) = (addresses.iter(), FuturesUnordered::new());
        loop {
            attempts.extend(untried.next().map(|&address| async move {
                Ok::<_, std::io::Error>((TcpStream::connect((address, self.port)).await?, address))
            }));
            let is_last = untried.len() == 0;
            match timeout(if is_last { CONNECT_TIMEOUT } else { HEAD_START }, attempts.next()).await {
                Ok(Some(Ok(connected))) => return Ok(connected),
                Ok(Some(Err(error))) => reason = error.kind().to_string(),
                Err(_) if !is_last => {}
                Err(_) => return Err(Failure::Unreachable(format!("{self} did not answer"))),
                Ok(None) => return Err(Failure::Unreachable(format!("{self} cannot be reached: {reason}"))),
            }
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.host, self.port)
    }
}

async fn look_up(name: &str) -> Vec<IpAddr> {
    type Known = HashMap<String, (Instant, Vec<IpAddr>)>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    if let Some((_, addresses)) = KNOWN.lock().get(name).filter(|(since, _)| since.elapsed() < NAME_LASTS) {
        return addresses.clone();
    }
    let Ok(Ok(found)) = timeout(LOOKUP_TIMEOUT, lookup_host((name, 0))).await else { return Vec::new() };
    let addresses: Vec<IpAddr> = found.map(|socket| socket.ip().to_canonical()).collect();
    let mut known = KNOWN.lock();
    known.retain(|_, (since, _)| since.elapsed() < NAME_LASTS);
    known.insert(name.to_owned(), (Instant::now(), addresses.clone()));
    addresses
}
