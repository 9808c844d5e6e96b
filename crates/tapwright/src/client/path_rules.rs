//! Which local files a tool's `path` may name. A page can steer the agent that chooses it, so it
//! stays beneath the folders that the person chose, whatever links and dots it holds.

use std::path::{Component, Path, PathBuf};

pub struct PathRules {
    roots: Vec<PathBuf>,
    data_folder: PathBuf,
}

impl PathRules {
    pub fn new(allowed: &[PathBuf], data_folder: &Path) -> Self {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).unwrap_or_default();
        let working =
            Path::new(".").canonicalize().ok().filter(|it| it.parent().is_some() && !home.starts_with(it));
        let roots = allowed.iter().filter_map(|folder| folder.canonicalize().ok()).chain(working).collect();
        Self { roots, data_folder: data_folder.canonicalize().unwrap_or_else(|_| data_folder.into()) }
    }

    /// Where `path` really leads. The end of it need not exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf, String> {
        let from_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let whole = std::path::absolute(from_home.unwrap_or_else(|| path.into()))
            .map_err(|error| format!("{path:?}: {error}."))?;
        let existing = whole.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&whole);
        let real = existing.canonicalize().map_err(|error| format!("{path:?}: {error}."))?;
        let rest = whole.strip_prefix(existing).unwrap_or(Path::new(""));
        let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
        let real: PathBuf = real.components().chain(rest.components()).collect();
        if real.starts_with(&self.data_folder) {
            return Err(format!("{path:?} is in Tapwright's data folder, which no tool may touch."));
        }
        if !is_plain || !self.roots.iter().any(|root| real.starts_with(root)) {
            return Err(format!(
                "{path:?} is outside the folders that tools may use. Start Tapwright's client with --allow-path FOLDER."
            ));
        }
        Ok(real)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn no_link_or_dots_lead_out_of_the_allowed_folder() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path().canonicalize().unwrap();
        let project = top.join("project");
        std::fs::create_dir_all(project.join("data")).unwrap();
        symlink(&top, project.join("out")).unwrap();
        symlink(top.join("missing"), project.join("dangling")).unwrap();
        let rules = PathRules::new(std::slice::from_ref(&project), &project.join("data"));
        let resolve = |path: &str| rules.resolve(&format!("{}/{path}", project.display()));
        assert_eq!(resolve("new/folder/a.pdf"), Ok(project.join("new/folder/a.pdf")));
        assert_eq!(resolve("out/project/b.pdf"), Ok(project.join("b.pdf")));
        for path in ["../x", "out/x", "dangling", "new/../../x", "data/master.key", "../project-2/x"] {
            assert!(resolve(path).is_err(), "{path}");
        }
    }
}
