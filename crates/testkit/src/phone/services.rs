//! What adbd offers on a stream: the shell in its three forms, file sync and reversed ports.

use std::io;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::Device;
use super::shell::{self, Terminal};
use super::transport::Host;

pub(super) fn open(
    name: &str,
    pipe: DuplexStream,
    device: Device,
    host: Host,
) -> Option<BoxFuture<'static, ()>> {
    device.state.lock().record.streams += 1;
    let (service, argument) = name.split_once(':')?;
    let argument = argument.to_owned();
    let options: Vec<_> = service.split(',').collect();
    let served = match options[0] {
        "shell" | "exec" => {
            let framed = options.contains(&"v2");
            let has_tty = !framed || options.contains(&"pty");
            shell::run(argument, Terminal { pipe, framed, has_tty }, device, host).boxed()
        }
        "sync" => sync(pipe, device).boxed(),
        "reverse" => reverse(argument, pipe, device).boxed(),
        _ => return None,
    };
    Some(served.map(drop).boxed())
}

async fn reverse(request: String, mut pipe: DuplexStream, device: Device) -> io::Result<()> {
    let counted = |text: &str| format!("{:04x}{text}", text.len());
    let reply = device.change(|state| {
        let reversed = &mut state.record.reversed;
        let (verb, rest) = request.split_once(':').unwrap_or((&request, ""));
        let (local, remote) = rest.trim_start_matches("norebind:").split_once(';').unwrap_or((rest, ""));
        match verb {
            "list-forward" => counted(
                &reversed
                    .iter()
                    .map(|(local, remote)| format!("host {local} {remote}\n"))
                    .collect::<String>(),
            ),
            "forward" if rest.starts_with("norebind:") && reversed.contains_key(local) => {
                format!("FAIL{}", counted("cannot rebind existing socket"))
            }
            "forward" => {
                reversed.insert(local.to_owned(), remote.to_owned());
                "OKAY".to_owned()
            }
            "killforward" if reversed.remove(local).is_some() => "OKAY".to_owned(),
            _ => format!("FAIL{}", counted("not a reverse forwarding command")),
        }
    });
    pipe.write_all(reply.as_bytes()).await
}

fn message(id: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [id, &(data.len() as u32).to_le_bytes(), data].concat()
}

async fn read_message(pipe: &mut DuplexStream) -> io::Result<([u8; 4], Vec<u8>)> {
    let mut id = [0; 4];
    pipe.read_exact(&mut id).await?;
    let length = pipe.read_u32_le().await? as usize;
    if &id == b"DATA" && length > 65_536 {
        return Err(io::Error::other("oversize data message"));
    }
    // `DONE` carries a time where the others have their length.
    let mut data = vec![0; if &id == b"DONE" { 0 } else { length }];
    pipe.read_exact(&mut data).await?;
    Ok((id, data))
}

async fn sync(mut pipe: DuplexStream, device: Device) -> io::Result<()> {
    let is_writable = |path: &str| ["/sdcard/", "/data/local/tmp/"].iter().any(|root| path.starts_with(root));
    loop {
        let (id, path) = read_message(&mut pipe).await?;
        let path = String::from_utf8_lossy(&path).into_owned();
        let file = device.state.lock().files.get(&path).cloned();
        let reply = match (&id, file) {
            (b"STAT", file) => {
                let fields = file.map_or([0; 3], |file| [0o100_644, file.len() as u32, 1_700_000_000]);
                [b"STAT", fields.map(u32::to_le_bytes).as_flattened()].concat()
            }
            (b"RECV", None) => message(b"FAIL", b"open failed: No such file or directory"),
            (b"RECV", Some(file)) => file
                .chunks(65_536)
                .flat_map(|chunk| message(b"DATA", chunk))
                .chain(message(b"DONE", &[]))
                .collect(),
            (b"SEND", _) => {
                let path = path.rsplit_once(',').map_or(path.as_str(), |(path, _mode)| path);
                let mut content = Vec::new();
                while let ([b'D', b'A', b'T', b'A'], chunk) = read_message(&mut pipe).await? {
                    content.extend_from_slice(&chunk);
                }
                if is_writable(path) {
                    device.change(|state| state.write_file(path, content));
                    message(b"OKAY", &[])
                } else {
                    message(b"FAIL", b"couldn't create file: Read-only file system")
                }
            }
            _ => return Ok(()),
        };
        pipe.write_all(&reply).await?;
    }
}
