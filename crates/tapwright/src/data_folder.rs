//! The data folder, and the files in it that are not the store's or a device's.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::Mode;
use sha2::{Digest, Sha256};
use tapwright_store::Store;

#[derive(Clone)]
pub struct DataFolder {
    path: PathBuf,
    pub is_default: bool,
}

impl DataFolder {
    pub fn locate(given: Option<PathBuf>) -> Result<Self> {
        let default = || {
            directories::ProjectDirs::from("", "", "tapwright").map(|folders| folders.data_dir().to_owned())
        };
        let is_default = given.is_none();
        let path =
            given.or_else(default).context("you have no home folder; name a data folder with --data-dir")?;
        Ok(Self { path: std::path::absolute(path)?, is_default })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn settings_file(&self) -> PathBuf {
        self.path.join("tapwright.toml")
    }

    /// Holds the address at which `serve` last ran.
    pub fn url_file(&self) -> PathBuf {
        self.path.join("url")
    }

    pub fn unusable(&self) -> String {
        format!(
            "cannot write to the data folder {}; mend that, or name another with --data-dir",
            self.path.display()
        )
    }

    pub fn create(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path).with_context(|| self.unusable())
    }

    /// Opens one of our own small files for appending, making it and the folder if need be.
    pub fn open(&self, name: &str) -> Result<File> {
        self.create()?;
        File::options().create(true).append(true).open(self.path.join(name)).with_context(|| self.unusable())
    }

    /// From here on, whatever this process makes is for its own user alone.
    pub fn keep_new_files_private(&self) {
        rustix::process::umask(Mode::RWXG | Mode::RWXO);
    }

    pub async fn open_store(&self) -> Result<Store> {
        self.keep_new_files_private();
        self.create()?;
        tempfile::tempfile_in(&self.path).with_context(|| self.unusable())?;
        Store::open(&self.path)
            .await
            .with_context(|| format!("cannot open the data in {}", self.path.display()))
    }

    /// The private link's socket. Systems limit its path, so a deep folder's lives among temporary files.
    pub fn socket(&self) -> Result<PathBuf> {
        const MOST_BYTES: usize = 100;
        self.create()?;
        let socket = self.path.canonicalize()?.join("link.sock");
        if socket.as_os_str().len() <= MOST_BYTES {
            return Ok(socket);
        }
        let user = rustix::process::getuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/tapwright-{user}"));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let made = fs::symlink_metadata(&folder)?;
        ensure!(
            made.uid() == user && made.mode() & 0o077 == 0,
            "{} is not private to you; remove it",
            folder.display()
        );
        Ok(folder.join(hex::encode(&Sha256::digest(socket.as_os_str().as_encoded_bytes())[..12])))
    }

    /// From `TAPWRIGHT_MASTER_KEY`, or else from a file made on first use.
    pub fn master_key(&self) -> Result<[u8; 32]> {
        let decode = |text: &str, source: &str| {
            let mut key = [0; 32];
            hex::decode_to_slice(text.trim(), &mut key)
                .ok()
                .map(|()| key)
                .with_context(|| format!("{source} must hold 64 hex digits"))
        };
        if let Ok(text) = std::env::var("TAPWRIGHT_MASTER_KEY") {
            return decode(&text, "TAPWRIGHT_MASTER_KEY");
        }
        let path = self.path.join("master.key");
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let (key, mut draft) = (rand::random(), tempfile::NamedTempFile::new_in(&self.path)?);
                writeln!(draft, "{}", hex::encode(key))?;
                draft.as_file().sync_all()?;
                draft.persist_noclobber(&path)?;
                Ok(key)
            }
            text => decode(&text.with_context(|| path.display().to_string())?, &path.display().to_string()),
        }
    }
}
