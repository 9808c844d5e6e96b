//! Enough of a shell to show what a command line would really run: quotes, `;`, `&&` and `|`.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::transport::Host;
use super::{Device, commands, resident};

const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const EXIT: u8 = 3;
/// Stands for `$?` until the command runs.
const LAST_CODE: char = '\0';

#[derive(Default)]
pub(super) struct Output {
    pub out: Vec<u8>,
    pub err: String,
    pub code: u8,
}

impl Output {
    pub fn ok(out: impl Into<Vec<u8>>) -> Self {
        Self { out: out.into(), ..Self::default() }
    }

    pub fn failed(code: u8, err: impl Into<String>) -> Self {
        Self { err: err.into() + "\n", code, ..Self::default() }
    }
}

pub(super) struct Terminal {
    pub pipe: DuplexStream,
    /// It speaks the second version of the shell protocol.
    pub framed: bool,
    pub has_tty: bool,
}

impl Terminal {
    /// The next piece of stdin, which is empty at its end.
    pub async fn read(&mut self) -> io::Result<Vec<u8>> {
        if !self.framed {
            let mut piece = Vec::with_capacity(65_536);
            self.pipe.read_buf(&mut piece).await?;
            return Ok(piece);
        }
        let id = self.pipe.read_u8().await?;
        let mut piece = vec![0; self.pipe.read_u32_le().await? as usize];
        self.pipe.read_exact(&mut piece).await?;
        Ok(if id == STDIN { piece } else { Vec::new() })
    }

    pub async fn print(&mut self, output: &Output) -> io::Result<()> {
        self.write(STDERR, output.err.as_bytes()).await?;
        self.write(STDOUT, &output.out).await
    }

    async fn write(&mut self, id: u8, bytes: &[u8]) -> io::Result<()> {
        if !self.framed {
            return self.pipe.write_all(bytes).await;
        }
        for chunk in bytes.chunks(32 * 1024) {
            self.pipe.write_all(&[&[id][..], &(chunk.len() as u32).to_le_bytes(), chunk].concat()).await?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Then {
    Always,
    OnSuccess,
    Pipe,
}

/// Each command's words, and how the next follows it. Expansions and redirections are refused, so
/// that text which reached the shell unquoted fails a test.
fn parse(line: &str) -> Option<Vec<(Vec<String>, Then)>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let mut letters = line.chars().chain([';']).peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => {
                let word = word.get_or_insert_default();
                loop {
                    match letters.next()? {
                        end if end == letter => break,
                        '$' | '`' if letter == '"' => return None,
                        inside => word.push(inside),
                    }
                }
            }
            '\\' => word.get_or_insert_default().push(letters.next()?),
            '$' if letters.next_if_eq(&'?').is_some() => word.get_or_insert_default().push(LAST_CODE),
            '$' | '`' | '(' | ')' | '<' | '>' | '*' => return None,
            ' ' | '\t' => words.extend(word.take()),
            ';' | '\n' | '|' | '&' => {
                words.extend(word.take());
                let then = match letter {
                    '|' => Then::Pipe,
                    '&' => letters.next_if_eq(&'&').map(|_| Then::OnSuccess)?,
                    _ => Then::Always,
                };
                commands.extend((!words.is_empty()).then(|| (std::mem::take(&mut words), then)));
            }
            _ => word.get_or_insert_default().push(letter),
        }
    }
    Some(commands)
}

pub(super) async fn run(line: String, mut terminal: Terminal, device: Device, host: Host) -> io::Result<()> {
    device.dawdle().await;
    let (mut code, mut piped) = (0, Vec::new());
    let commands = parse(&line).unwrap_or_else(|| vec![(vec!["syntax-error".to_owned()], Then::Always)]);
    for (words, then) in commands {
        let words: Vec<_> = words.iter().map(|word| word.replace(LAST_CODE, &code.to_string())).collect();
        device.state.lock().record.commands.push(words.clone());
        let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| *word != "exec").collect();
        let mut output = match words[..] {
            [class_path, "app_process", _, class] => {
                resident::run(class_path, class, &mut terminal, &device).await?
            }
            _ => {
                let mut stdin = std::mem::take(&mut piped);
                let size =
                    words.windows(2).find(|pair| pair[0] == "-S").and_then(|pair| pair[1].parse().ok());
                while !words.contains(&"install-create") && size.is_some_and(|size| stdin.len() < size) {
                    match terminal.read().await? {
                        piece if piece.is_empty() => return Ok(()),
                        piece => stdin.extend(piece),
                    }
                }
                let output = device.change(|state| commands::run(state, &words, stdin, terminal.has_tty));
                load_page(&device, &host).await;
                output
            }
        };
        if then == Then::Pipe {
            piped = std::mem::take(&mut output.out);
        }
        terminal.print(&output).await?;
        code = output.code;
        if then == Then::OnSuccess && code != 0 {
            break;
        }
    }
    if terminal.framed { terminal.write(EXIT, &[code]).await } else { Ok(()) }
}

/// The phone has no network. Its browser reaches only ports that are reversed to the host.
async fn load_page(device: &Device, host: &Host) {
    let Some((target, path)) = device.change(|state| {
        let url = state.loading.take()?;
        let rest = url.strip_prefix("http://localhost:").or(url.strip_prefix("http://127.0.0.1:"))?;
        let (port, path) = rest.split_once('/')?;
        Some((state.record.reversed.get(&format!("tcp:{port}"))?.clone(), path.to_owned()))
    }) else {
        return;
    };
    let (mut stream, mut response) = (host.dial(&target), String::new());
    let _ = stream.write_all(format!("GET /{path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes()).await;
    let _ = stream.read_to_string(&mut response).await;
    device.change(|state| state.page_text = response.split_once("\r\n\r\n").map(|(_, body)| body.to_owned()));
}
