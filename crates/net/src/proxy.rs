//! The one way out of a browser. It speaks SOCKS5, so that every kind of traffic is a plain tunnel to
//! a name that the browser has not resolved, and no HTTP is parsed here.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};

use crate::{AddressPolicy, Destination, Failure};

const MOST_FAILURES: usize = 64;
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
const BUFFER_BYTES: usize = 32 * 1024;

const VERSION: u8 = 5;
const CONNECT: u8 = 1;
const SUCCEEDED: u8 = 0;
const NOT_ALLOWED: u8 = 2;
const HOST_UNREACHABLE: u8 = 4;

struct Shared {
    policy: watch::Sender<AddressPolicy>,
    /// Newest first. SOCKS has no room for a reason, so the driver asks for it here.
    failures: Mutex<VecDeque<(Destination, Failure)>>,
}

/// Listens on loopback until it is dropped, which also closes its tunnels.
pub struct EgressProxy {
    port: u16,
    shared: Arc<Shared>,
    accepting: JoinHandle<()>,
}

impl EgressProxy {
    pub async fn start(policy: AddressPolicy) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let shared = Arc::new(Shared { policy: watch::Sender::new(policy), failures: Mutex::default() });
        Ok(Self { port, accepting: tokio::spawn(accept(listener, shared.clone())), shared })
    }

    /// As a client is told of it.
    pub fn url(&self) -> String {
        format!("socks5://127.0.0.1:{}", self.port)
    }

    pub fn policy(&self) -> AddressPolicy {
        self.shared.policy.borrow().clone()
    }

    /// Applies at once, and closes the open tunnels that it does not allow.
    pub fn set_policy(&self, policy: AddressPolicy) {
        self.shared.policy.send_replace(policy);
    }

    /// Why the last connection to `destination` failed, if it did.
    pub fn failure(&self, destination: &Destination) -> Option<Failure> {
        let failures = self.shared.failures.lock();
        failures.iter().find(|(other, _)| other == destination).map(|(_, failure)| failure.clone())
    }
}

impl Drop for EgressProxy {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut tunnels = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((client, _)) => drop(tunnels.spawn(tunnel(client, shared.clone()))),
                // Out of descriptors, and no event says when one is free again.
                Err(_) => sleep(Duration::from_millis(50)).await,
            },
            Some(_) = tunnels.join_next() => {}
        }
    }
}

async fn tunnel(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    client.set_nodelay(true)?;
    let destination = timeout(GREETING_TIMEOUT, read_request(&mut client)).await??;
    let mut policy = shared.policy.subscribe();
    let connected = connect(&destination, &policy).await;
    {
        let mut failures = shared.failures.lock();
        failures.retain(|(other, _)| *other != destination);
        if let Err(failure) = &connected {
            failures.truncate(MOST_FAILURES - 1);
            failures.push_front((destination.clone(), failure.clone()));
        }
    }
    let status = match &connected {
        Ok(_) => SUCCEEDED,
        Err(Failure::Blocked(_)) => NOT_ALLOWED,
        Err(Failure::Unreachable(_)) => HOST_UNREACHABLE,
    };
    client.write_all(&[VERSION, status, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    let Ok((mut server, address)) = connected else { return Ok(()) };
    server.set_nodelay(true)?;
    tokio::select! {
        biased;
        _ = policy.wait_for(|policy| policy.screen(&destination, vec![address]).is_err()) => Ok(()),
        copied = tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER_BYTES, BUFFER_BYTES) => {
            copied.map(drop)
        }
    }
}

/// The only place that opens a connection, and so the one that an upstream proxy would replace.
async fn connect(
    to: &Destination,
    policy: &watch::Receiver<AddressPolicy>,
) -> Result<(TcpStream, IpAddr), Failure> {
    let addresses = to.resolve().await;
    let allowed = policy.borrow().screen(to, addresses).map_err(Failure::Blocked)?;
    to.dial(&allowed).await
}

async fn read_bytes<const COUNT: usize>(client: &mut TcpStream) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

async fn read_counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// RFC 1928, with no authentication and only `CONNECT`.
async fn read_request(client: &mut TcpStream) -> io::Result<Destination> {
    let malformed = || io::Error::from(io::ErrorKind::InvalidData);
    if client.read_u8().await? != VERSION {
        return Err(malformed());
    }
    read_counted(client).await?;
    client.write_all(&[VERSION, 0]).await?;
    let host = match read_bytes(client).await? {
        [VERSION, CONNECT, _, 1] => Ipv4Addr::from(read_bytes::<4>(client).await?).to_string(),
        [VERSION, CONNECT, _, 3] => String::from_utf8_lossy(&read_counted(client).await?).into_owned(),
        [VERSION, CONNECT, _, 4] => Ipv6Addr::from(read_bytes::<16>(client).await?).to_string(),
        _ => return Err(malformed()),
    };
    Destination::new(&host, client.read_u16().await?).ok_or_else(malformed)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn ask(proxy: &EgressProxy, host: &str, port: u16) -> (TcpStream, u8) {
        let mut client = TcpStream::connect((Ipv4Addr::LOCALHOST, proxy.port)).await.unwrap();
        let start = [VERSION, 1, 0, VERSION, CONNECT, 0, 3, host.len() as u8];
        client.write_all(&[&start, host.as_bytes(), &port.to_be_bytes()].concat()).await.unwrap();
        let answers: [u8; 12] = read_bytes(&mut client).await.unwrap();
        (client, answers[3])
    }

    #[tokio::test]
    async fn a_tunnel_lasts_only_while_the_policy_allows_it() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let port = server.local_addr().unwrap().port();
        let destination = Destination::new("localhost", port).unwrap();
        let proxy = EgressProxy::start(AddressPolicy::default()).await.unwrap();
        for host in ["localhost", "LOCALHOST.", "127.0.0.1", "2130706433", "::ffff:127.0.0.1"] {
            assert_eq!(ask(&proxy, host, port).await.1, NOT_ALLOWED, "{host}");
        }
        assert!(matches!(proxy.failure(&destination), Some(Failure::Blocked(_))));

        let allowed_hosts = vec![format!("localhost:{port}").parse().unwrap()];
        proxy.set_policy(AddressPolicy { allowed_hosts, ..AddressPolicy::default() });
        let (mut client, status) = ask(&proxy, "localhost", port).await;
        assert_eq!((status, proxy.failure(&destination)), (SUCCEEDED, None));
        client.write_all(b"hi").await.unwrap();
        // Had a refused request been dialled, it would be first in the queue.
        let (mut accepted, _) = server.accept().await.unwrap();
        assert_eq!(&read_bytes(&mut accepted).await.unwrap(), b"hi");

        proxy.set_policy(AddressPolicy::default());
        assert!(accepted.read_u8().await.is_err() && client.read_u8().await.is_err());
    }
}
