//! A client of the adb server. Its faults say how far a request got: `device_offline` before the
//! phone could have seen it, and `effect_unknown` after.

use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::task::{Context, Poll};

use tapwright_core::{Fault, FaultCode};
use tapwright_screen::quoted;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, ReadBuf};
use tokio::net::TcpStream;

use crate::driver::unknown;

/// A request's length is four hex digits.
const MOST_REQUEST_BYTES: usize = 0xffff;
/// More than any screenshot or dump.
pub(super) const MOST_OUTPUT_BYTES: usize = 64 << 20;
const SYNC_CHUNK_BYTES: usize = 64 * 1024;

/// One connection to the server, which carries one service.
pub(super) struct Stream(BufReader<Socket>);

/// The server holds back each small write until the one before is acknowledged, and the system holds
/// back acknowledgements for 40 ms. This sends them whenever it has to wait.
struct Socket(TcpStream);

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        into: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.0).poll_read(context, into);
        #[cfg(target_os = "linux")]
        if read.is_pending() {
            self.0.set_quickack(true)?;
        }
        read
    }
}

pub(super) enum Frame {
    Out(Vec<u8>),
    Err(Vec<u8>),
    Exit(u8),
}

impl Stream {
    pub async fn connect(port: u16) -> io::Result<Self> {
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        socket.set_nodelay(true)?;
        Ok(Self(BufReader::with_capacity(SYNC_CHUNK_BYTES, Socket(socket))))
    }

    fn writer(&mut self) -> &mut TcpStream {
        &mut self.0.get_mut().0
    }

    /// Asks the server itself for something that it answers with text.
    pub async fn ask(port: u16, request: &str) -> io::Result<String> {
        let mut stream = Self::connect(port).await?;
        stream.request(request).await?;
        stream.counted().await
    }

    pub async fn request(&mut self, service: &str) -> io::Result<()> {
        self.writer().write_all(format!("{:04x}{service}", service.len()).as_bytes()).await?;
        self.status().await
    }

    pub async fn status(&mut self) -> io::Result<()> {
        match &self.word().await? {
            b"OKAY" => Ok(()),
            b"FAIL" => Err(io::Error::other(self.counted().await?)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    /// Text that follows its length in hex.
    pub async fn counted(&mut self) -> io::Result<String> {
        let length =
            str::from_utf8(&self.word().await?).ok().and_then(|hex| usize::from_str_radix(hex, 16).ok());
        let bytes = self.bytes(length.ok_or(io::ErrorKind::InvalidData)?).await?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    async fn word(&mut self) -> io::Result<[u8; 4]> {
        Ok(self.0.read_u32().await?.to_be_bytes())
    }

    async fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        if length > MOST_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).await?;
        Ok(bytes)
    }

    /// The next piece of a shell's output. The end of the stream is an error, since it is not an exit.
    pub async fn frame(&mut self) -> io::Result<Frame> {
        let (id, length) = (self.0.read_u8().await?, self.0.read_u32_le().await?);
        let payload = self.bytes(length as usize).await?;
        match (id, payload.first()) {
            (1, _) => Ok(Frame::Out(payload)),
            (2, _) => Ok(Frame::Err(payload)),
            (3, Some(&code)) => Ok(Frame::Exit(code)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    pub async fn write_stdin(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Old versions of adbd take no larger frame.
        let frame = |chunk: &[u8]| [&[0][..], &(chunk.len() as u32).to_le_bytes(), chunk].concat();
        self.writer().write_all(&bytes.chunks(4000).map(frame).collect::<Vec<_>>().concat()).await
    }

    pub async fn close_stdin(&mut self) -> io::Result<()> {
        self.writer().write_all(&[4, 0, 0, 0, 0]).await
    }

    async fn write_sync(&mut self, id: &[u8; 4], data: &[u8]) -> io::Result<()> {
        self.writer().write_all(&[id, &(data.len() as u32).to_le_bytes(), data].concat()).await
    }
}

pub(super) fn broke(error: io::Error) -> Fault {
    unknown(format!("The connection to the phone broke in the middle of a command ({error})"))
}

/// A command line in which every word is data.
pub(super) fn command(words: &[&str]) -> String {
    let quote = |word: &&str| match !word.is_empty()
        && word.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-/:,".contains(&it))
    {
        true => (*word).to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// What a command that ran to its end printed.
#[derive(Default)]
pub(super) struct Output {
    pub out: Vec<u8>,
    pub err: Vec<u8>,
    pub code: u8,
}

impl Output {
    /// Both streams, since Android's commands differ between versions in which they use.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.out[..], &self.err].concat()).into_owned()
    }
}

/// The line of a command's output that best says what went wrong, in quotes.
pub(super) fn complaint(text: &str) -> String {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = lines
        .clone()
        .find(|line| ["Exception:", "Error", "ERROR", "Failure"].iter().any(|word| line.contains(word)));
    quoted(telling.or(lines.next_back()).unwrap_or("no output"))
}

/// One attachment of one phone. A serial could come to mean another phone, and a transport id cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub port: u16,
    pub transport: u64,
}

impl Link {
    pub async fn open(self, service: &str) -> Result<Stream, Fault> {
        if service.len() > MOST_REQUEST_BYTES || service.contains('\0') {
            return Err(FaultCode::ValueRefused
                .because("The text is too long for the phone, or has a NUL character."));
        }
        let offline = |error: io::Error| {
            let reason = error.to_string();
            let reason = reason.lines().next().unwrap_or_default();
            FaultCode::DeviceOffline
                .because(format!("adb cannot reach the phone ({reason}). Check its cable or Wi-Fi."))
        };
        let mut stream = Stream::connect(self.port).await.map_err(offline)?;
        stream.request(&format!("host:transport-id:{}", self.transport)).await.map_err(offline)?;
        stream.request(service).await.map_err(broke)?;
        Ok(stream)
    }

    pub async fn run(self, words: &[&str]) -> Result<Output, Fault> {
        self.script(&command(words)).await
    }

    /// Runs a whole command line. Anything in it that is not ours must come from [`command`].
    pub async fn script(self, line: &str) -> Result<Output, Fault> {
        let (mut stream, mut output) = (self.open(&format!("shell,v2,raw:{line}")).await?, Output::default());
        while output.out.len() + output.err.len() < MOST_OUTPUT_BYTES {
            match stream.frame().await.map_err(broke)? {
                Frame::Out(bytes) => output.out.extend(bytes),
                Frame::Err(bytes) => output.err.extend(bytes),
                Frame::Exit(code) => return Ok(Output { code, ..output }),
            }
        }
        Err(broke(io::ErrorKind::FileTooLarge.into()))
    }

    /// Runs a command that has a terminal and raw input. Only its own output can show that it finished.
    pub async fn exec(self, words: &[&str], mut input: impl AsyncRead + Unpin) -> Result<String, Fault> {
        let mut stream = self.open(&format!("exec:{}", command(words))).await?;
        let mut output = Vec::new();
        tokio::io::copy_buf(&mut BufReader::with_capacity(SYNC_CHUNK_BYTES, &mut input), stream.writer())
            .await
            .map_err(broke)?;
        stream.0.take(MOST_OUTPUT_BYTES as u64).read_to_end(&mut output).await.map_err(broke)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// The low 32 bits of a file's size, if it exists.
    pub async fn size_of(self, path: &str) -> Result<Option<u32>, Fault> {
        let mut stream = self.open("sync:").await?;
        let stat = async {
            stream.write_sync(b"STAT", path.as_bytes()).await?;
            let (_id, mode, size) =
                (stream.word().await?, stream.0.read_u32_le().await?, stream.0.read_u32_le().await?);
            Ok((mode != 0).then_some(size))
        };
        stat.await.map_err(broke)
    }

    /// `Ok` is adbd's word that it has written the whole file. It deletes one that it could not finish.
    pub async fn push(self, path: &str, mut content: impl AsyncRead + Unpin) -> Result<(), Fault> {
        const FILE_MODE: u32 = 0o100_644;
        let mut stream = self.open("sync:").await?;
        let send = async {
            stream.write_sync(b"SEND", format!("{path},{FILE_MODE}").as_bytes()).await?;
            let mut chunk = vec![0; SYNC_CHUNK_BYTES];
            while let length @ 1.. = content.read(&mut chunk).await? {
                stream.write_sync(b"DATA", &chunk[..length]).await?;
            }
            let now = (tapwright_core::Timestamp::now().millis() / 1000) as u32;
            stream.writer().write_all(&[*b"DONE", now.to_le_bytes()].concat()).await?;
            let (id, length) = (stream.word().await?, stream.0.read_u32_le().await?);
            Ok((id, stream.bytes(length as usize).await?))
        };
        match send.await.map_err(broke)? {
            (id, _) if &id == b"OKAY" => Ok(()),
            (_, why) => Err(FaultCode::ToolFailed
                .because(format!("The phone refused the file: {}", quoted(&String::from_utf8_lossy(&why))))),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn a_real_shell_gets_each_word_back_unchanged(words in prop::collection::vec("[q'\"\\\\$`;&|*~#(){} \n=%é-]{0,12}", 1..4)) {
            let line = command(&["printf", "%s\\0"].into_iter().chain(words.iter().map(String::as_str)).collect::<Vec<_>>());
            let printed = std::process::Command::new("sh").args(["-c", &line]).output().unwrap().stdout;
            prop_assert_eq!(String::from_utf8(printed).unwrap(), words.join("\0") + "\0");
        }
    }
}
