//! Phone drivers. `android` and `ios` each supply a handset, which reads a screen and sends input.
//! `tree` turns either kind of screen into what an agent reads, and `driver` aims, settles and proves.

pub mod android;
mod driver;
pub mod ios;
mod names;
mod tree;

/// Replaces a file in one step, so that a crash leaves the old one or the new.
fn save(folder: &std::path::Path, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    std::io::Write::write_all(&mut draft, bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(folder.join(name)).map(drop)?)
}
