//! The phone's end of the adb transport: packets, the handshake, and streams with flow control.

use std::collections::HashMap;
use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};

use super::{Device, services};

const VERSION: u32 = 0x0100_0001;
const MOST_PAYLOAD: usize = 256 * 1024;
const BANNER: &str = "device::ro.product.name=test;ro.product.model=Test Phone;ro.product.device=test;\
                      features=shell_v2,cmd";
const AUTH_TOKEN: u32 = 1;
const AUTH_PUBLIC_KEY: u32 = 3;

struct Packet {
    command: [u8; 4],
    from: u32,
    to: u32,
    data: Vec<u8>,
}

impl Packet {
    fn new(command: &[u8; 4], from: u32, to: u32, data: &[u8]) -> Self {
        Self { command: *command, from, to, data: data.to_vec() }
    }

    async fn read(from: &mut (impl AsyncReadExt + Unpin)) -> io::Result<Self> {
        let mut header = [0; 24];
        from.read_exact(&mut header).await?;
        let words = header.as_chunks::<4>().0;
        let mut data = vec![0; u32::from_le_bytes(words[3]) as usize];
        from.read_exact(&mut data).await?;
        Ok(Self {
            command: words[0],
            from: u32::from_le_bytes(words[1]),
            to: u32::from_le_bytes(words[2]),
            data,
        })
    }

    fn bytes(&self) -> Vec<u8> {
        let command = u32::from_le_bytes(self.command);
        // This version of the protocol has no checksum.
        let header = [command, self.from, self.to, self.data.len() as u32, 0, !command];
        [header.map(u32::to_le_bytes).as_flattened(), &self.data].concat()
    }
}

enum Event {
    Received(Packet),
    Dial(String, DuplexStream),
}

/// Opens streams from the phone to the host, as a reversed port does.
#[derive(Clone)]
pub(super) struct Host(UnboundedSender<Event>);

impl Host {
    pub fn dial(&self, target: &str) -> DuplexStream {
        let (ours, theirs) = tokio::io::duplex(MOST_PAYLOAD);
        let _ = self.0.send(Event::Dial(target.to_owned(), theirs));
        ours
    }
}

pub(super) async fn serve(listener: TcpListener, device: Device) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        connections.spawn(converse(socket, device.clone()));
    }
}

async fn converse(mut socket: TcpStream, device: Device) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (reader, mut writer) = socket.split();
    let (events, inbox) = unbounded_channel();
    let (out, mut outbox) = unbounded_channel::<Packet>();
    let host = Host(events.clone());
    let read = async {
        let mut reader = BufReader::new(reader);
        loop {
            let packet = Packet::read(&mut reader).await?;
            if spend(&device, 24 + packet.data.len()) < 24 + packet.data.len() {
                return Ok(());
            }
            let _ = events.send(Event::Received(packet));
        }
    };
    let write = async {
        while let Some(packet) = outbox.recv().await {
            let bytes = packet.bytes();
            writer.write_all(&bytes[..spend(&device, bytes.len())]).await?;
        }
        Ok(())
    };
    tokio::select! {
        biased;
        () = device.until(|state| state.conditions.unplugged) => Ok(()),
        ended = read => ended,
        () = route(inbox, out, host, &device) => Ok(()),
        ended = write => ended,
    }
}

/// How many of these bytes cross the cable before it is pulled.
fn spend(device: &Device, bytes: usize) -> usize {
    if device.state.lock().conditions.cut_after_bytes.is_none() {
        return bytes;
    }
    device.change(|state| {
        let left = state.conditions.cut_after_bytes.unwrap_or(bytes);
        state.conditions.cut_after_bytes = Some(left.saturating_sub(bytes));
        state.conditions.unplugged |= left < bytes;
        left.min(bytes)
    })
}

async fn route(
    mut inbox: UnboundedReceiver<Event>,
    out: UnboundedSender<Packet>,
    host: Host,
    device: &Device,
) {
    let mut streams: HashMap<u32, (UnboundedSender<Packet>, Option<AbortHandle>)> = HashMap::new();
    let mut tasks = JoinSet::new();
    let welcome = || Packet::new(b"CNXN", VERSION, MOST_PAYLOAD as u32, BANNER.as_bytes());
    for id in 1.. {
        while tasks.try_join_next().is_some() {}
        let (sender, packets) = unbounded_channel();
        let packet = match inbox.recv().await {
            None => return,
            Some(Event::Received(packet)) => packet,
            Some(Event::Dial(target, pipe)) => {
                let _ = out.send(Packet::new(b"OPEN", id, 0, format!("{target}\0").as_bytes()));
                tasks.spawn(pump(pipe, id, None, packets, out.clone()));
                streams.insert(id, (sender, None));
                continue;
            }
        };
        let reply = match &packet.command {
            b"AUTH" if packet.from == AUTH_PUBLIC_KEY => {
                device.until(|state| !state.conditions.unauthorized).await;
                welcome()
            }
            b"CNXN" | b"AUTH" if device.state.lock().conditions.unauthorized => {
                Packet::new(b"AUTH", AUTH_TOKEN, 0, &[7; 20])
            }
            b"CNXN" | b"AUTH" => welcome(),
            b"OPEN" => {
                let name = String::from_utf8_lossy(&packet.data);
                let (ours, theirs) = tokio::io::duplex(MOST_PAYLOAD);
                match services::open(name.trim_end_matches('\0'), theirs, device.clone(), host.clone()) {
                    None => Packet::new(b"CLSE", 0, packet.from, &[]),
                    Some(service) => {
                        let _ = out.send(Packet::new(b"OKAY", id, packet.from, &[]));
                        tasks.spawn(pump(ours, id, Some(packet.from), packets, out.clone()));
                        streams.insert(id, (sender, Some(tasks.spawn(service))));
                        continue;
                    }
                }
            }
            b"CLSE" => {
                // A hang-up ends the command.
                streams
                    .remove(&packet.to)
                    .and_then(|(_, service)| service)
                    .inspect(|service| service.abort());
                continue;
            }
            _ => {
                let _ = streams.get(&packet.to).map(|(stream, _)| stream.send(packet));
                continue;
            }
        };
        let _ = out.send(reply);
    }
}

/// Carries one stream. Each `WRTE` waits for the `OKAY` of the one before.
async fn pump(
    mut pipe: DuplexStream,
    id: u32,
    mut peer: Option<u32>,
    mut packets: UnboundedReceiver<Packet>,
    out: UnboundedSender<Packet>,
) {
    let mut may_write = peer.is_some();
    let mut buffer = Vec::with_capacity(MOST_PAYLOAD);
    loop {
        tokio::select! {
            packet = packets.recv() => match packet {
                None => return,
                Some(packet) if &packet.command == b"OKAY" => (peer, may_write) = (Some(packet.from), true),
                Some(packet) => {
                    let _ = out.send(Packet::new(b"OKAY", id, packet.from, &[]));
                    let _ = pipe.write_all(&packet.data).await;
                }
            },
            read = pipe.read_buf(&mut buffer), if may_write => {
                let command = if read.unwrap_or(0) == 0 { b"CLSE" } else { b"WRTE" };
                let _ = out.send(Packet::new(command, id, peer.unwrap_or(0), &buffer));
                if buffer.is_empty() {
                    return;
                }
                buffer.clear();
                may_write = false;
            }
        }
    }
}
