//! What a checkout of a commit would hold below the target, read from git's objects.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::conversion::{Conversion, READ_ATTRIBUTES, READ_SETTINGS};
use super::runs::{FETCH, Git, Halt, limited, meets};
use super::{OddNames, path_of};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::exclude::Matcher;
use crate::checks::paths::{self, ROOT, folders_above};
use crate::checks::plan::snapshot::{Input, InputKind, Tree};
use crate::checks::plan::walk::Walk;
use crate::checks::policy::{Policy, Source};
use crate::checks::scope::Scope;
use crate::wit::sources::{Commit, GitAnswer};
use crate::wit::tree::{Content, Entry, File, Node};
use crate::wit::types::Platform;

const SUBMODULE: &str = "160000";
const HASHING_MS: u32 = 3_600_000;
/// A sparse index would hide the attributes of the folders that are not checked out.
const WHOLE_INDEX: [&str; 4] = ["-c", "core.sparseCheckout=false", "-c", "index.sparse=false"];
const CHECK_OUT: &str = "run `git submodule update --init --recursive`, and `git fetch` in it";

/// An input that a checkout might convert has no digest, so it equals nothing that was checked.
pub fn admit<'a>(
    policy: &Policy,
    commit: &'a Commit,
    odd_names: OddNames,
) -> Result<Tree<'a>, Halt> {
    let scope = &policy.scope();
    let mut reader = Reader {
        scope,
        source: policy.source,
        odd_names: odd_names.under(policy),
        platform: commit.platform,
        matcher: Matcher::new(&scope.exclude),
        work: 0,
        walk: Walk::new(scope),
        git: Git::new(&commit.answers),
        folders: BTreeSet::new(),
        inputs: Vec::new(),
        pending: vec![(ROOT.into(), &commit.id)],
    };
    reader.folder(ROOT)?;
    let mut repositories = Vec::new();
    while let Some((folder, id)) = reader.pending.pop() {
        repositories.extend(reader.repository(&folder, id)?);
    }
    // No object is read before all are known to be within the bounds.
    reader.git.settle()?;
    repositories.into_iter().try_for_each(|repository| reader.read(repository))?;
    reader.git.settle()?;
    let mut inputs = reader.inputs;
    inputs.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(Tree { inputs, ..Tree::default() })
}

struct Reader<'a, 'p> {
    scope: &'p Scope,
    source: Source,
    odd_names: OddNames,
    platform: Platform,
    matcher: Matcher<'p>,
    work: u64,
    walk: Walk<'p>,
    git: Git<'a>,
    folders: BTreeSet<String>,
    inputs: Vec<Input<'a>>,
    /// The repositories still to list, each with its commit.
    pending: Vec<(Cow<'a, str>, &'a str)>,
}

struct Repository<'a> {
    settings: &'a GitAnswer,
    blobs: Vec<Blob<'a>>,
}

struct Blob<'a> {
    /// From its repository's folder.
    name: &'a [u8],
    id: &'a str,
    input: Input<'a>,
}

impl<'a> Reader<'a, '_> {
    fn repository(&mut self, folder: &str, id: &str) -> Result<Option<Repository<'a>>, Error> {
        if !matches!(id.len(), 40 | 64) || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::new(id, "not a full object id", "name a commit"));
        }
        let commit = &format!("{id}^{{commit}}");
        let list = limited(&["ls-tree", "-r", "-z", "-l", commit], folder, &self.scope.roots);
        let fill = [&WHOLE_INDEX[..], &["read-tree", "--no-recurse-submodules", commit]].concat();
        let answers = (
            self.git.place(folder),
            self.git.ask(folder, "tree", &list),
            self.git.ask_with(folder, "index", &fill, |run| run.scratch_index = true),
            self.git.ask(folder, "settings", &READ_SETTINGS),
        );
        let (Some(place), Some(tree), Some(index), Some(settings)) = answers else {
            return Ok(None);
        };
        if !place.is_top()? && folder != ROOT {
            return Err(Error::new(folder, "the commit's submodule is not checked out", CHECK_OUT));
        }
        let fix = if folder == ROOT { FETCH } else { CHECK_OUT };
        let mut blobs = Vec::new();
        for record in tree.records(fix)? {
            blobs.extend(self.record(tree, record)?);
        }
        index.printed(fix)?;
        Ok(Some(Repository { settings, blobs }))
    }

    fn record(&mut self, tree: &GitAnswer, record: &'a [u8]) -> Result<Option<Blob<'a>>, Error> {
        let mut parts = record.splitn(2, |byte| *byte == b'\t');
        let (fields, name) = parts.next().zip(parts.next()).ok_or_else(|| tree.unreadable())?;
        let mut words = str::from_utf8(fields).unwrap_or_default().split_ascii_whitespace();
        let [Some(mode), _, Some(id), Some(size)] = std::array::from_fn(|_| words.next()) else {
            return Err(tree.unreadable());
        };
        let path = path_of(&tree.folder, name);
        folders_above(&path).try_for_each(|folder| self.folder(folder))?;
        if !self.is_covered(&path)? {
            return Ok(None);
        }
        let odd_names = if mode == SUBMODULE { OddNames::Refused } else { self.odd_names };
        let path = odd_names.input(&tree.folder, name, path)?;
        if mode == SUBMODULE {
            self.check_path(&path, odd_names)?;
            self.folder(&path)?;
            self.git.enter(&path)?;
            self.pending.push((path, id));
            return Ok(None);
        }
        let size = size.parse().map_err(|_| Error::new(&path, "git lacks its bytes", FETCH))?;
        let executable = mode == "100755" && self.platform != Platform::Windows;
        let (node, kind) = match mode {
            "120000" => (Node::Link(Vec::new()), InputKind::Symlink),
            _ => (
                Node::File(File { size, executable, content: Content::Unread }),
                InputKind::of_file(self.scope.format, executable),
            ),
        };
        self.admit(&path, node)?;
        Ok(Some(Blob { name, id, input: Input { path, kind, digest: None } }))
    }

    /// Scope `files` lists folders too.
    fn folder(&mut self, path: &str) -> Result<(), Error> {
        let is_within = |root: &String| paths::is_within(path, root);
        if self.source == Source::Files
            && !self.folders.contains(path)
            && self.folders.insert(path.to_owned())
            && self.scope.roots.iter().any(is_within)
            && self.is_covered(path)?
        {
            self.admit(path, Node::Directory)?;
            let path = path.to_owned().into();
            self.inputs.push(Input { path, kind: InputKind::Directory, digest: None });
        }
        Ok(())
    }

    fn is_covered(&mut self, path: &str) -> Result<bool, Error> {
        Ok(meets(&self.scope.roots, path)
            && (self.source == Source::Git
                || self.matcher.covering(path, &mut self.work)?.is_none()))
    }

    fn check_path(&self, path: &str, odd_names: OddNames) -> Result<(), Error> {
        let format = self.scope.format;
        match self.source {
            Source::Files => paths::check_or_root(format, path).map_err(|fault| fault.error(path)),
            Source::Git => odd_names.check(format, path),
        }
    }

    fn admit(&mut self, path: &str, node: Node) -> Result<(), Error> {
        self.check_path(path, self.odd_names)?;
        self.walk.admit_listed(&Entry { path: path.to_owned(), node }).map(drop)
    }

    fn read(&mut self, Repository { settings, blobs }: Repository<'a>) -> Result<(), Error> {
        let folder = &settings.folder;
        let arguments = [&WHOLE_INDEX[..], &READ_ATTRIBUTES].concat();
        let attributes = self.git.ask_with(folder, "attributes", &arguments, |run| {
            run.scratch_index = true;
            run.input =
                blobs.iter().flat_map(|blob| [blob.name, b"\0"]).collect::<Vec<_>>().concat();
        });
        let digests =
            self.git.ask_with(folder, "digests", &["cat-file", "--batch", "--buffer"], |run| {
                (run.hash_objects, run.timeout_ms) = (true, HASHING_MS);
                run.input =
                    blobs.iter().flat_map(|blob| [blob.id, "\n"]).collect::<String>().into();
            });
        let (Some(attributes), Some(digests)) = (attributes, digests) else { return Ok(()) };
        let conversion = Conversion::of(self.platform, settings, attributes)?;
        let mut lines = str::from_utf8(digests.printed(FETCH)?).unwrap_or_default().lines();
        for Blob { name, input, .. } in blobs {
            let digest =
                lines.next().and_then(Digest::from_hex).ok_or_else(|| digests.unreadable())?;
            let is_kept = match input.kind {
                InputKind::Symlink => conversion.keeps_links,
                _ => conversion.keeps_file(name),
            };
            self.inputs.push(Input { digest: is_kept.then_some(digest), ..input });
        }
        Ok(())
    }
}
