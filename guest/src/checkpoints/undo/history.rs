//! Mending git's folders from the checkpoints that hold them.
//!
//! An undo is of files, so a commit that was made stays made, and a sound ref, `HEAD` or index is never
//! moved. Only what is missing or damaged is put back:
//!
//! - A ref that has gone since the target gets the last value that it had.
//! - If the folder is wrecked, it gets back what it held just before that, with every object that any
//!   checkpoint since the target has seen. Objects also vanish rightly, by `gc`, so git has the last
//!   word on whether any is lacking.
//! - A commit that some ref led to, and that none leads to now, gets a ref below [`RECOVERED`].

use std::collections::{BTreeMap, BTreeSet};

use super::refs::{self, HEAD, PACKED, Refs, STASH_LOG};
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::path::join;
use crate::checkpoints::{
    Change, Checkpoint, Checkpoints, Entry, EntryKind, contains, folders_above,
};
use crate::io::session::Session;
use crate::sandbox::placeholders::IN_GIT;
use crate::wit::checkpoints::PathFailure;
use crate::wit::queries::FileKind;

pub const RECOVERED: &str = "refs/holdshort/recovered";
/// A folder that loses one of these is wrecked.
const ESSENTIAL: [&[u8]; 6] = [HEAD, b"config", b"index", b"objects", b"refs", b"logs/HEAD"];
/// So that git's arguments fit on every platform.
const IDS_AT_ONCE: usize = 400;

type Files = BTreeMap<Vec<u8>, Entry>;

pub struct Repair {
    pub git_folder: String,
    /// Where git finds that folder.
    working_tree: String,
    pub is_wrecked: bool,
    /// The names of the refs that come back.
    pub refs: Vec<Vec<u8>>,
    /// In a wrecked folder this is known only afterwards.
    pub has_lost_commits: bool,
    pub changes: Vec<Change>,
    contents: Vec<Vec<u8>>,
    /// Commits that a ref led to, and that none names now.
    old_tips: Vec<String>,
}

/// What the saved states of one git folder say, taken together.
#[derive(Default)]
struct Past {
    first: Files,
    /// The last state before any harm.
    sound: Files,
    /// The first copy of each.
    objects: Files,
    /// The last copy of each reflog.
    logs: Files,
    /// The last value of each ref.
    refs: Refs,
    first_refs: BTreeSet<Vec<u8>>,
    sound_refs: BTreeSet<Vec<u8>>,
    tips: BTreeSet<String>,
}

/// Reads saved git folders, and keeps the contents that have been read so far.
struct Reader<'a> {
    session: &'a Session,
    store: &'a Checkpoints,
    contents: BTreeMap<String, Vec<u8>>,
}

/// One for each git folder that needs it, on the way back to the checkpoint at `target`.
pub async fn repairs(
    session: &Session,
    store: &Checkpoints,
    checkpoints: &[Checkpoint],
    target: usize,
    present: &Checkpoint,
) -> Result<Vec<Repair>> {
    let (earlier, since) = checkpoints.split_at(target.min(checkpoints.len()));
    // A repository that was made after the target is not brought back.
    let first = since.iter().chain(earlier.iter().rev()).find(|one| !one.repositories.is_empty());
    let folders = first.iter().flat_map(|first| &first.repositories);
    let own = join(&store.root, ".git");
    let mut repairs = Vec::new();
    for folder in BTreeSet::from_iter(folders.map(|saved| &saved.git_folder).chain([&own])) {
        let tree_of = |checkpoint: &Checkpoint| {
            let saved = checkpoint.repositories.iter().find(|saved| saved.git_folder == *folder);
            saved.map(|saved| saved.tree.clone())
        };
        let mut reader = Reader { session, store, contents: BTreeMap::new() };
        let mut trees = Vec::from_iter(since.iter().filter_map(tree_of));
        let now = match tree_of(present) {
            Some(tree) => reader.files(&tree).await?,
            None if is_missing(session, folder).await? => Files::new(),
            // It is too large to save, so nothing in it may be replaced.
            None => continue,
        };
        if *folder == own && !reader.has_head(&now).await? {
            // Whatever wrecked it may have run where no checkpoint came first.
            let mut earlier = earlier.iter().rev().filter_map(tree_of);
            while !reader.starts_sound(&trees).await?
                && let Some(tree) = earlier.next()
            {
                trees.insert(0, tree);
            }
        }
        trees.dedup();
        if !trees.is_empty() {
            let past = reader.past(&trees).await?;
            repairs.extend(reader.repair(folder, &past, &now).await?);
        }
    }
    Ok(repairs)
}

async fn is_missing(session: &Session, folder: &str) -> Result<bool> {
    session
        .observe(|queries| {
            let found = queries.resolve(folder);
            Ok(found.is_ok_and(|found| found.kind == FileKind::Missing && found.path == folder))
        })
        .await
}

impl Reader<'_> {
    async fn files(&self, tree: &str) -> Result<Files> {
        let listed = self.store.compare_within(self.session, None, tree, &[]).await?;
        let saved = listed.into_iter().filter_map(|found| Some((found.path, found.after?)));
        Ok(saved.filter(|(_, entry)| entry.is_saved()).collect())
    }

    /// Reads those of `files` whose paths are wanted.
    async fn read(&mut self, files: &Files, is_wanted: impl Fn(&[u8]) -> bool) -> Result<()> {
        let wanted = files.iter().filter(|(path, entry)| {
            entry.kind == EntryKind::File
                && is_wanted(path)
                && !self.contents.contains_key(&entry.digest)
        });
        let digests = Vec::from_iter(wanted.map(|(_, entry)| entry.digest.clone()));
        let contents = self.store.contents(self.session, digests.clone()).await?;
        self.contents.extend(digests.into_iter().zip(contents));
        Ok(())
    }

    fn content(&self, files: &Files, path: &[u8]) -> &[u8] {
        let content = files.get(path).and_then(|entry| self.contents.get(&entry.digest));
        content.map_or(&[], Vec::as_slice)
    }

    async fn has_head(&mut self, files: &Files) -> Result<bool> {
        self.read(files, |path| path == HEAD).await?;
        Ok(refs::value(self.content(files, HEAD)).is_some())
    }

    async fn starts_sound(&mut self, trees: &[String]) -> Result<bool> {
        let Some(first) = trees.first() else { return Ok(false) };
        let head = self.store.read(self.session, first, HEAD).await?;
        Ok(head.is_some_and(|head| refs::value(&head).is_some()))
    }

    /// A state's refs, and every commit that it names: those, a detached `HEAD`, and each stash.
    async fn refs(&mut self, files: &Files) -> Result<(Refs, BTreeSet<String>)> {
        self.read(files, |path| refs::is_loose(path) || [HEAD, PACKED, STASH_LOG].contains(&path))
            .await?;
        let mut all = refs::packed(self.content(files, PACKED)).unwrap_or_default();
        let loose = files
            .iter()
            .filter(|(path, entry)| refs::is_loose(path) && entry.kind == EntryKind::File);
        for (name, _) in loose {
            match refs::value(self.content(files, name)) {
                Some(value) => all.insert(name.clone(), value.to_owned()),
                None => all.remove(name),
            };
        }
        let own = all.iter().filter(|(name, _)| !contains(b"refs/remotes", name));
        let tips = (own.map(|(_, value)| value.as_str()))
            .chain(refs::value(self.content(files, HEAD)))
            .chain(refs::logged(self.content(files, STASH_LOG)));
        let tips = tips.filter(|tip| refs::is_id(tip)).map(str::to_owned).collect();
        Ok((all, tips))
    }

    async fn past(&mut self, trees: &[String]) -> Result<Past> {
        let (mut past, mut files) = (Past::default(), Files::new());
        let (mut previous, mut is_harmed) = (None, false);
        for tree in trees {
            let changes = self.store.compare_within(self.session, previous, tree, &[]).await?;
            if !is_harmed && previous.is_some() && self.is_harm(&changes).await? {
                is_harmed = true;
                past.sound = files.clone();
            }
            for Change { path, after, .. } in changes {
                let Some(entry) = after.filter(Entry::is_saved) else {
                    files.remove(&path);
                    continue;
                };
                if refs::is_object(&path) {
                    past.objects.entry(path.clone()).or_insert_with(|| entry.clone());
                } else if contains(b"logs", &path) && entry.size > 0 {
                    past.logs.insert(path.clone(), entry.clone());
                }
                files.insert(path, entry);
            }
            let (refs, tips) = self.refs(&files).await?;
            if previous.replace(tree.as_str()).is_none() {
                past.first = files.clone();
                past.first_refs = refs.keys().cloned().collect();
            }
            // After `git init` over a wreck, a name would stand for another history.
            if !is_harmed {
                past.sound_refs = refs.keys().cloned().collect();
                past.refs.extend(refs);
            }
            past.tips.extend(tips);
        }
        if !is_harmed {
            past.sound = files;
        }
        Ok(past)
    }

    async fn repair(&mut self, folder: &str, past: &Past, now: &Files) -> Result<Option<Repair>> {
        let (live_refs, live_tips) = self.refs(now).await?;
        let mut repair = Repair {
            git_folder: folder.to_owned(),
            working_tree: folder.strip_suffix("/.git").unwrap_or(&self.store.root).to_owned(),
            is_wrecked: false,
            refs: Vec::new(),
            has_lost_commits: false,
            changes: Vec::new(),
            contents: Vec::new(),
            old_tips: past.tips.difference(&live_tips).cloned().collect(),
        };
        let damaged = self.damaged(past, now).await?;
        let is_lost = |path: &&[u8]| past.sound.contains_key(*path) && !now.contains_key(*path);
        let is_broken = !damaged.is_empty() || ESSENTIAL.iter().any(is_lost);
        let objects = repair.lost_objects(self.session, past, now, is_broken).await;
        repair.is_wrecked = is_broken || !objects.is_empty();

        let mut wanted = objects;
        let is_missing =
            |(path, _): &(&Vec<u8>, &Entry)| !now.contains_key(*path) && !refs::is_unfinished(path);
        let owned = |(path, entry): (&Vec<u8>, &Entry)| (path.clone(), entry.clone());
        if repair.is_wrecked {
            let is_emptied = |(path, entry): &(&Vec<u8>, &Entry)| {
                entry.size > 0 && now.get(*path).is_some_and(|now| now.size == 0)
            };
            let lost = (past.sound.iter())
                .filter(|file| is_missing(file) || is_emptied(file) || damaged.contains(file.0));
            // Refs come back by their values, since a loose one would hide a newer packed one.
            let is_ref = |(path, entry): &(&Vec<u8>, &Entry)| {
                entry.kind == EntryKind::File && (refs::is_loose(path) || *path == PACKED)
            };
            wanted.extend(lost.filter(|file| !is_ref(file) && !refs::is_object(file.0)).map(owned));
            if damaged.contains(PACKED) {
                wanted.insert(PACKED.to_vec(), repair.file(Vec::new()));
            }
        }
        // The files of a worktree that was removed come back, so what ties it to the repository must too.
        let is_of_lost_worktree = |(path, _): &(&Vec<u8>, &Entry)| {
            let mut upwards = folders_above(path).chain([path.as_slice()]);
            let own = upwards.find(|folder| {
                folder.strip_prefix(b"worktrees/").is_some_and(|name| !name.contains(&b'/'))
            });
            own.is_some_and(|own| !now.contains_key(own))
        };
        for (path, entry) in
            past.first.iter().filter(is_missing).filter(is_of_lost_worktree).map(owned)
        {
            wanted.entry(path).or_insert(entry);
        }
        for (name, value) in past.refs.iter().filter(|(name, _)| !live_refs.contains_key(*name)) {
            let was_there = past.first_refs.contains(name) && !contains(b"refs/remotes", name);
            if was_there || repair.is_wrecked && past.sound_refs.contains(name) {
                repair.refs.push(name.clone());
                wanted.insert(name.clone(), repair.file(format!("{value}\n").into_bytes()));
                let log = [b"logs/", name.as_slice()].concat();
                if let Some(entry) = past.logs.get(&log).filter(|_| !now.contains_key(&log)) {
                    wanted.entry(log).or_insert_with(|| entry.clone());
                }
            }
        }
        wanted.retain(|path, entry| !is_placeholder(path, entry));
        let change = |(path, entry): (Vec<u8>, Entry)| Change {
            before: now.get(&path).cloned(),
            after: Some(entry),
            path,
        };
        repair.changes = wanted.into_iter().map(change).collect();
        // While `HEAD` is missing, an undo that was cut short here is seen to be unfinished.
        repair.changes.sort_by_key(|change| change.path == HEAD);
        if repair.changes.is_empty() {
            repair.has_lost_commits = !repair.unreachable(self.session).await.is_empty();
        }
        Ok((repair.has_lost_commits || !repair.changes.is_empty()).then_some(repair))
    }

    /// Whether a step from one state to the next looks like destruction, and not like git's own work.
    async fn is_harm(&self, changes: &[Change]) -> Result<bool> {
        let checked = changes.iter().filter_map(|Change { path, after, .. }| {
            let is_vital = ESSENTIAL.contains(&path.as_slice()) || path == PACKED;
            let file = after.as_ref().filter(|entry| is_vital && entry.kind == EntryKind::File)?;
            Some((refs::check_for(path)?, file.digest.clone()))
        });
        let (checks, digests): (Vec<_>, Vec<_>) = checked.unzip();
        // Each may hold another index, so these are not kept.
        let contents = self.store.contents(self.session, digests).await?;
        Ok(loses_files(changes)
            || checks.iter().zip(&contents).any(|(check, content)| !check(content)))
    }

    /// The files that git could read once, and cannot now.
    async fn damaged(&mut self, past: &Past, now: &Files) -> Result<BTreeSet<Vec<u8>>> {
        let is_suspect = |path: &[u8]| {
            let was = past.sound.get(path);
            refs::check_for(path).is_some()
                && (was.is_some() || path == PACKED)
                && was != now.get(path)
        };
        self.read(now, is_suspect).await?;
        let suspects =
            now.iter().filter(|(path, entry)| entry.kind == EntryKind::File && is_suspect(path));
        let paths = suspects.map(|(path, _)| path);
        let is_damaged = |path: &&Vec<u8>| {
            refs::check_for(path).is_some_and(|check| !check(self.content(now, path)))
        };
        Ok(paths.filter(is_damaged).cloned().collect())
    }
}

fn is_placeholder(path: &[u8], entry: &Entry) -> bool {
    IN_GIT.iter().any(|(name, content)| {
        path.ends_with(name.as_bytes()) && entry.digest == file_of(content.as_bytes()).digest
    })
}

fn loses_files(changes: &[Change]) -> bool {
    let objects = || changes.iter().filter(|change| refs::is_object(&change.path));
    let is_repacked =
        objects().any(|change| change.before.is_none() && change.path.ends_with(b".pack"));
    let loses_essential =
        |change: &Change| ESSENTIAL.contains(&change.path.as_slice()) && change.after.is_none();
    changes.iter().any(loses_essential) || !is_repacked && objects().any(is_spoilt)
}

fn is_spoilt(change: &Change) -> bool {
    let digest = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.digest.clone());
    change.before.is_some() && digest(&change.before) != digest(&change.after)
}

impl Repair {
    /// The objects to put back, if git lacks any. A broken folder is past asking.
    async fn lost_objects(
        &self,
        session: &Session,
        past: &Past,
        now: &Files,
        is_broken: bool,
    ) -> Files {
        let differs = |(path, entry): &(&Vec<u8>, &Entry)| {
            now.get(*path).is_none_or(|now| now.digest != entry.digest)
        };
        let lost = past.objects.iter().filter(differs);
        let lost = Files::from_iter(lost.map(|(path, entry)| (path.clone(), entry.clone())));
        if is_broken || lost.is_empty() {
            return lost;
        }
        let walk = ["rev-list", "--objects", "--quiet"];
        let mut checks = vec![[&walk[..], &["--all", "--indexed-objects"]].concat()];
        for tips in self.old_tips.chunks(IDS_AT_ONCE) {
            let tips = tips.iter().map(String::as_str);
            checks.push(walk.into_iter().chain(tips).chain(["--not", "--all"]).collect());
        }
        if lost.keys().any(|path| now.contains_key(path)) {
            checks.push(vec!["fsck", "--no-dangling", "--no-progress"]);
        }
        for check in checks {
            if session.git(&self.working_tree, &check).await.is_err() {
                return lost;
            }
        }
        // Git has looked at its own objects, and not at a submodule's or at those of Git LFS.
        let is_unchecked = |path: &Vec<u8>| {
            let folder = memchr::memmem::rfind(path, b"/objects/").and_then(|end| path.get(..end));
            folder.is_some_and(|folder| {
                !now.keys().any(|other| contains(folder, other) && refs::is_object(other))
            })
        };
        match lost.keys().find(|path| !contains(b"objects", path)).is_some_and(is_unchecked) {
            true => lost,
            false => Files::new(),
        }
    }

    fn file(&mut self, content: Vec<u8>) -> Entry {
        let entry = file_of(&content);
        self.contents.push(content);
        entry
    }

    /// The newest of the old tips that no ref leads to.
    async fn unreachable(&self, session: &Session) -> Vec<&str> {
        let mut listed = Vec::new();
        for tips in self.old_tips.chunks(IDS_AT_ONCE) {
            let start = ["rev-list", "--parents", "--ignore-missing"].into_iter();
            let arguments = Vec::from_iter(
                start.chain(tips.iter().map(String::as_str)).chain(["--not", "--all"]),
            );
            listed.extend(session.git(&self.working_tree, &arguments).await.unwrap_or_default());
        }
        let stashes =
            session.git(&self.working_tree, &["rev-list", "--walk-reflogs", "refs/stash", "--"]);
        let stashes =
            if listed.is_empty() { Vec::new() } else { stashes.await.unwrap_or_default() };
        let (listed, stashes) =
            (String::from_utf8_lossy(&listed), String::from_utf8_lossy(&stashes));
        let commits = BTreeSet::from_iter(listed.lines().filter_map(|line| line.split(' ').next()));
        let parents = listed.lines().flat_map(|line| line.split(' ').skip(1));
        let held = BTreeSet::from_iter(parents.chain(stashes.lines()));
        let tips = self.old_tips.iter().map(String::as_str);
        tips.filter(|tip| commits.contains(tip) && !held.contains(tip)).collect()
    }

    pub async fn put_back(
        &self,
        session: &Session,
        store: &Checkpoints,
    ) -> Result<Vec<PathFailure>> {
        self.write(session, store, &self.changes, self.contents.clone()).await
    }

    /// Returns the names of the new refs.
    pub async fn recover_commits(
        &self,
        session: &Session,
        store: &Checkpoints,
    ) -> Result<(Vec<String>, Vec<PathFailure>)> {
        let (mut names, mut changes, mut contents) = (Vec::new(), Vec::new(), Vec::new());
        for tip in self.unreachable(session).await {
            let name = format!("{RECOVERED}/{}", tip.get(..12).unwrap_or(tip));
            let content = format!("{tip}\n").into_bytes();
            changes.push(Change {
                path: name.clone().into(),
                before: None,
                after: Some(file_of(&content)),
            });
            names.push(name);
            contents.push(content);
        }
        Ok((names, self.write(session, store, &changes, contents).await?))
    }

    async fn write(
        &self,
        session: &Session,
        store: &Checkpoints,
        changes: &[Change],
        contents: Vec<Vec<u8>>,
    ) -> Result<Vec<PathFailure>> {
        let mut failures = store.restore(session, &self.git_folder, changes, contents).await?;
        for failure in &mut failures {
            failure.path = [self.git_folder.as_bytes(), b"/", &failure.path].concat();
        }
        Ok(failures)
    }
}

fn file_of(content: &[u8]) -> Entry {
    Entry {
        kind: EntryKind::File,
        is_ignored: false,
        mode: 0o644,
        size: content.len() as u64,
        digest: Digest::of(content).hex().to_owned(),
    }
}
