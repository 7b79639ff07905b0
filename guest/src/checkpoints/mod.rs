//! Checkpoints of a project's files, kept in the state folder.
//!
//! [`Checkpoints`] is one project's store. The host holds each checkpoint as a tree of objects, so two
//! with the same [`Checkpoint::tree`] hold the same files, and comparing two costs only what differs.

mod prune;
mod record;
mod stakes;
mod take;
pub mod undo;

pub use self::record::{Checkpoint, Label, Why};
pub use self::stakes::save_stakes;
pub use self::take::{Extent, MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES, Taken};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible_bytes;
use crate::base::path::{self, RealPath};
use crate::io::session::Session;
use crate::project::Project;
use crate::project::store::{State, name_for};
pub use crate::wit::checkpoints::{Change, Entry, EntryKind, Omission};
use crate::wit::checkpoints::{
    CheckpointEffect, CompareRequest, ExtractRequest, StoreReply, StoreRequest,
};

const STORES: &str = "checkpoints";
const MAX_WAIT_MS: u32 = 60_000;

/// The checkpoints of one project. Every path in them counts from [`Self::root`].
#[derive(Clone)]
pub struct Checkpoints {
    /// The top of the working tree, or outside git, the project's folder.
    pub root: RealPath,
    /// The git folder that the repository's worktrees share.
    git_folder: Option<RealPath>,
    store: Store,
}

/// Where one project's checkpoints are kept.
#[derive(Clone)]
struct Store {
    state: State,
    name: String,
}

impl Checkpoints {
    /// It fails only for a user with no state folder.
    pub fn of(project: &Project) -> Result<Self> {
        let state = project.state.clone().ok_or_else(|| {
            let fix = "set HOME or XDG_STATE_HOME to an absolute path";
            Error::new("the state folder", "there is none, so there are no checkpoints", fix)
                .of_kind(ErrorKind::Environment)
        })?;
        Ok(Self {
            root: project.root.clone(),
            git_folder: project.checkout.as_ref().map(|checkout| checkout.common.clone()),
            store: Store::of(state, &project.root),
        })
    }

    /// Every checkpoint, the oldest first.
    pub async fn list(&self, session: &Session) -> Result<Vec<Checkpoint>> {
        Ok(self.store.list(session).await?.0)
    }

    /// What differs between two trees, a folder before what it holds. A path that git has only begun
    /// or ceased to ignore does not differ, and a folder differs only in its mode or by being there.
    /// A file that was too large to save differs if its size or times do. What lies in a folder that
    /// either tree has not saved is not compared.
    pub async fn compare(
        &self,
        session: &Session,
        before: &str,
        after: &str,
    ) -> Result<Vec<Change>> {
        self.compare_within(session, Some(before), after, &[]).await
    }

    /// As [`Self::compare`], for these paths, what lies below them and the folders above them. No
    /// paths means all. With no `before`, it lists the entries of `after`.
    pub async fn compare_within(
        &self,
        session: &Session,
        before: Option<&str>,
        after: &str,
        paths: &[Vec<u8>],
    ) -> Result<Vec<Change>> {
        if before == Some(after) {
            return Ok(Vec::new());
        }
        let before = before.map(str::to_owned);
        let request = CompareRequest { before, after: after.to_owned(), within: paths.to_vec() };
        match self.store.ask(session, StoreRequest::Compare(request)).await? {
            StoreReply::Changes(changes) => Ok(changes),
            _ => Err(Error::protocol()),
        }
    }

    /// One file's bytes. Nothing if the tree has saved no regular file at that path.
    pub async fn read(
        &self,
        session: &Session,
        tree: &str,
        path: &[u8],
    ) -> Result<Option<Vec<u8>>> {
        let found = self.compare_within(session, None, tree, &[path.to_vec()]).await?;
        let entry =
            found.into_iter().find(|found| found.path == path).and_then(|found| found.after);
        match entry.filter(|entry| entry.kind == EntryKind::File) {
            Some(file) => Ok(self.contents(session, vec![file.digest]).await?.pop()),
            None => Ok(None),
        }
    }

    /// The bytes of files and the targets of links, by their entries' digests.
    pub async fn contents(&self, session: &Session, digests: Vec<String>) -> Result<Vec<Vec<u8>>> {
        let count = digests.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        match self.store.ask(session, StoreRequest::Read(digests)).await? {
            StoreReply::Contents(contents) if contents.len() == count => Ok(contents),
            _ => Err(Error::protocol()),
        }
    }

    /// Writes a tree into a scratch folder, which is made if need be, and is private then.
    ///
    /// With no `paths` it writes all that is saved, and the folder must be empty. Otherwise each of
    /// `paths` becomes as it is in the tree: what the folder has there is removed first, so one that
    /// the tree lacks ends up absent.
    pub async fn write_into(
        &self,
        session: &Session,
        tree: &str,
        paths: &[Vec<u8>],
        folder: &str,
    ) -> Result<()> {
        let is_own = path::contains(&self.store.state.path(""), folder);
        if path::contains(folder, &self.root) || path::contains(&self.root, folder) && !is_own {
            return Err(Error::new(
                folder,
                "it is no scratch folder",
                "choose one outside the project",
            ));
        }
        let request = ExtractRequest {
            tree: tree.to_owned(),
            folder: folder.to_owned(),
            paths: paths.to_vec(),
        };
        match self.store.ask(session, StoreRequest::Extract(request)).await? {
            StoreReply::Failures(failures) => failures.first().map_or(Ok(()), |first| {
                let subject = path::join(folder, &visible_bytes(&first.path));
                let error = Error::new(subject, &first.cause, "see that it can be written");
                Err(error.of_kind(ErrorKind::Environment))
            }),
            _ => Err(Error::protocol()),
        }
    }
}

impl Store {
    fn of(state: State, root: &str) -> Self {
        Self { state, name: name_for(&[root]) }
    }

    fn folder(&self) -> String {
        self.state.path(&path::join(STORES, &self.name))
    }

    /// With the store's size.
    async fn list(&self, session: &Session) -> Result<(Vec<Checkpoint>, u64)> {
        match self.ask(session, StoreRequest::ListAll).await? {
            StoreReply::Listed(listing) => {
                Ok((listing.checkpoints.into_iter().map(Checkpoint::from).collect(), listing.bytes))
            }
            _ => Err(Error::protocol()),
        }
    }

    async fn ask(&self, session: &Session, request: StoreRequest) -> Result<StoreReply> {
        // A store can be removed, so its lock lies elsewhere. Projects share 256, so that none piles up.
        let lock = format!("checkpoint-locks/{}", self.name.get(..2).unwrap_or_default());
        let effect = CheckpointEffect {
            store: self.folder(),
            lock: self.state.path(&lock),
            max_wait_ms: MAX_WAIT_MS,
            request,
        };
        session.checkpoint(effect).await.map_err(|cause| {
            let fix = format!("see that {} can be written and has room", self.state.path(STORES));
            Error::new("the project's checkpoints", cause, fix).of_kind(ErrorKind::Environment)
        })
    }
}

impl Entry {
    /// Whether a checkpoint can bring it back.
    pub fn is_saved(&self) -> bool {
        matches!(self.kind, EntryKind::File | EntryKind::Link | EntryKind::Folder)
    }
}

impl Change {
    /// Whether git ignores the path in each tree that has it.
    pub fn is_ignored(&self) -> bool {
        self.entries().all(|entry| entry.is_ignored)
    }

    /// Whether a file or a link is added, changed or removed, and not just a folder or a socket.
    pub fn is_of_file(&self) -> bool {
        use EntryKind::{File, Link, PastTotal, TooLarge, Unreadable};
        self.entries()
            .any(|entry| matches!(entry.kind, File | Link | TooLarge | PastTotal | Unreadable))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.before.iter().chain(&self.after)
    }
}

/// Why a checkpoint has no copy of an entry.
fn why_unsaved(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::Skipped => "it is a dependency, cache or build folder",
        EntryKind::GitFolder => "it is a git repository",
        EntryKind::TooLarge => "it is too large to save",
        EntryKind::PastTotal => "it is past the total size that is saved",
        EntryKind::Crowded => "it holds too many paths to save",
        EntryKind::Unreadable => "it cannot be read",
        EntryKind::Special => "it is a socket, a FIFO or a device",
        EntryKind::Folder => "it holds something that is not saved",
        EntryKind::File | EntryKind::Link | EntryKind::NotAsked => "it is not saved",
    }
}

/// Whether the path is `folder` or lies below it. The empty path is the top.
fn contains(folder: &[u8], path: &[u8]) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.first().is_none_or(|byte| *byte == b'/'))
}

/// The folders above a path, the nearest first and without the top.
fn folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memrchr_iter(b'/', path).filter_map(|end| path.get(..end))
}
