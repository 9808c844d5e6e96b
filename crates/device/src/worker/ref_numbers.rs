//! Keeps refs unique across restarts. Numbers are reserved on disk in blocks, ahead of their use.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const BLOCK: u64 = 1000;

pub(super) struct RefNumbers {
    file: PathBuf,
    /// No ref at or above this has been given out.
    ceiling: u64,
}

impl RefNumbers {
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let file = folder.join("refs");
        let ceiling = match fs::read_to_string(&file) {
            Ok(text) => {
                text.trim().parse().map_err(|_| io::Error::other(format!("{} is damaged", file.display())))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => 1,
            Err(error) => return Err(error),
        };
        Ok(Self { file, ceiling })
    }

    pub fn first_unused(&self) -> u64 {
        self.ceiling
    }

    pub async fn reserve_below(&mut self, number: u64) -> io::Result<()> {
        if number > self.ceiling {
            let (file, ceiling) = (self.file.clone(), number.next_multiple_of(BLOCK));
            tokio::task::spawn_blocking(move || replace(&file, ceiling)).await??;
            self.ceiling = ceiling;
        }
        Ok(())
    }
}

fn replace(path: &Path, ceiling: u64) -> io::Result<()> {
    let draft = path.with_extension("new");
    let mut file = File::create(&draft)?;
    writeln!(file, "{ceiling}")?;
    file.sync_all()?;
    fs::rename(draft, path)?;
    path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}
