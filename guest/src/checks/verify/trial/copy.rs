//! A copy of the working tree for a trial, where the machine has no overlays.
//!
//! Installed packages are linked, not copied. Some of them lead back into the project, and would have
//! the check test the present code after all, so those are pointed at the copy. Where nothing keeps a
//! check from writing through a link, `node_modules` is copied too, since generators write there.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{self, join};
use crate::base::platform::path_separator;
use crate::checkpoints::Checkpoints;
use crate::checks::confine::Level;
use crate::checks::verify::checkouts::exists;
use crate::checks::verify::project_state::PreparedCheck;
use crate::document::variables::PATH;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::left_out::{self, Reason};
use crate::wit::effects::{Effect, Link};
use crate::wit::queries::FileKind;

const NODE_MODULES: &str = "node_modules";
const MAX_PACKAGES: u32 = 100_000;
/// Tools write these, and make them again.
const WRITTEN: [&str; 6] = [".cache", ".vite", ".vite-temp", ".tmp", ".tox", ".nox"];

/// The paths of the working tree, and those that stand for them in the copy.
struct Mirror<'a> {
    root: &'a str,
    copy: &'a str,
    copies_packages: bool,
    /// Real paths of the folders that are not copied.
    skipped: Vec<String>,
}

/// Writes the present files to `copy`, and has `prepared` start there.
pub async fn make(
    session: &Session,
    checkpoints: &Checkpoints,
    copy: &str,
    prepared: &mut PreparedCheck<'_>,
    level: Level,
) -> Result<()> {
    let now = checkpoints.look(session).await?;
    checkpoints.write_into(session, &now.checkpoint.tree, &[], copy).await?;
    let root = checkpoints.root.as_str();
    let skipped = now.skipped().filter_map(|path| Some(join(root, str::from_utf8(path).ok()?)));
    let mirror =
        Mirror { root, copy, copies_packages: level == Level::None, skipped: skipped.collect() };
    let links = session.observe(|queries| Ok(mirror.links(queries))).await?;
    // In a worktree this is a file, which would lead git to the real index.
    let unlinked = Effect::Remove(vec![join(copy, ".git")]);
    for effect in [unlinked, Effect::Link(links)] {
        session.perform(effect).await.map_err(|cause| {
            Error::new(copy, cause, "see that it can be written").of_kind(ErrorKind::Environment)
        })?;
    }

    let is_cargo = prepared.check.tool() == "cargo";
    let start = &mut prepared.start;
    start.executable = mirror.counterpart(&start.executable).unwrap_or(start.executable.clone());
    start.folder = mirror.counterpart(&start.folder).ok_or_else(Error::protocol)?;
    let mut set = |name: &str, value: &dyn Fn(Option<String>) -> Option<String>| {
        let old = start.env.extract_if(.., |(other, _)| other == name).last();
        start.env.extend(value(old.map(|(_, old)| old)).map(|value| (name.to_owned(), value)));
    };
    let sources = start.editable.iter().filter_map(|folder| mirror.counterpart(folder));
    let sources = Vec::from_iter(sources.flat_map(|folder| [join(&folder, "src"), folder]));
    let separator = path_separator(session.platform()).to_string();
    set(PATH, &|old| {
        let old = path::with_slashes(session.platform(), &old?);
        let folders = old
            .split(&separator)
            .map(|folder| mirror.counterpart(folder).unwrap_or(folder.to_owned()));
        Some(Vec::from_iter(folders).join(&separator))
    });
    set("PYTHONPATH", &|old| {
        let folders = Vec::from_iter(sources.iter().cloned().chain(old));
        (!folders.is_empty()).then(|| folders.join(&separator))
    });
    // A build of the copy in a shared folder would pass for one of the working tree.
    set("CARGO_TARGET_DIR", &|old| (is_cargo || old.is_some()).then(|| join(copy, "target")));
    // uv would install the copy into the linked environment.
    set("UV_NO_SYNC", &|_| Some("1".to_owned()));
    set("GIT_CEILING_DIRECTORIES", &|_| path::parent(copy).map(str::to_owned));
    Ok(())
}

impl Mirror<'_> {
    /// Nothing for a path that is not copied.
    fn counterpart(&self, real: &str) -> Option<String> {
        let is_copied = |folder: &str| self.copies_packages && folder.ends_with(NODE_MODULES);
        let is_skipped =
            self.skipped.iter().any(|folder| path::contains(folder, real) && !is_copied(folder));
        self.place_of(real).filter(|_| !is_skipped)
    }

    fn place_of(&self, real: &str) -> Option<String> {
        Some(path::normal(self.copy, path::below(self.root, real)?))
    }

    fn links(&self, queries: &Queries<'_>) -> Vec<Link> {
        let mut links = Vec::new();
        for folder in &self.skipped {
            let name = folder.rsplit('/').next().unwrap_or_default();
            let is_installed = left_out::why(name.as_bytes(), true) == Some(Reason::Dependencies)
                || exists(queries, &join(folder, "pyvenv.cfg"));
            if name == NODE_MODULES {
                self.link_packages(queries, folder, &mut links);
            } else if is_installed && !WRITTEN.contains(&name) {
                links.extend(self.link(folder, folder.clone()));
            }
        }
        links
    }

    /// A workspace's own packages are links among the installed ones.
    fn link_packages(&self, queries: &Queries<'_>, folder: &str, links: &mut Vec<Link>) {
        let listed = queries.list(folder, MAX_PACKAGES).unwrap_or_default();
        for package in listed.iter().filter(|package| !WRITTEN.contains(&package.name.as_str())) {
            let real = join(folder, &package.name);
            match package.kind {
                FileKind::Directory if package.name.starts_with('@') => {
                    self.link_packages(queries, &real, links);
                }
                FileKind::Link => {
                    let found = queries.resolve(&real).ok();
                    let own = found.and_then(|found| self.counterpart(&found.path));
                    links.extend(self.link(&real, own.unwrap_or(real.clone())));
                }
                _ => {
                    let link = self.link(&real, real.clone());
                    links.extend(link.map(|link| Link { is_copy: self.copies_packages, ..link }));
                }
            }
        }
    }

    fn link(&self, real: &str, target: String) -> Option<Link> {
        Some(Link { path: self.place_of(real)?, target, is_copy: false })
    }
}
