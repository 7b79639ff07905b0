//! What git and ripgrep leave out: their ignore files, and what git's index tracks regardless.

use std::rc::Rc;

use super::Visit;
use crate::base::path::{self, join};
use crate::commands::selection::IgnoreFiles;
use crate::commands::work::Work;
use crate::io::folders;
use crate::io::queries::{NoFact, Queries};
use crate::project::checkout::Checkout;
use crate::sandbox::git_settings::settings;
use crate::wit::types::ReadFailure;

const MAX_FILE_BYTES: u32 = 1 << 20;
const SPLIT_INDEX: &[u8] = b"\0link\0\0";
const MAX_INDEX_BYTES: u32 = 64 << 20;
/// The ignore files that a folder can hold, each with its rank.
pub const NAMES: [(&str, Rank); 3] =
    [(".gitignore", Rank::Git), (".ignore", Rank::Ignore), (".rgignore", Rank::Ripgrep)];

/// A later kind of file beats an earlier one, and within a kind the deeper file wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Global,
    Exclude,
    Git,
    Ignore,
    Ripgrep,
}

/// The ignore files that apply in one folder.
#[derive(Clone, Default)]
pub struct Ignores {
    /// Outside a working tree, `.gitignore` does not count.
    pub top: Option<Rc<str>>,
    files: Vec<Rc<IgnoreFile>>,
}

struct IgnoreFile {
    rank: Rank,
    folder: String,
    lines: Vec<Line>,
}

struct Line {
    glob: String,
    /// It has a `/`, and so is matched against the path from the file's folder, not against a name.
    is_anchored: bool,
    folders_only: bool,
    /// It does not start with `!`.
    ignores: bool,
}

impl Ignores {
    /// Whether a line ignores the entry at `path`, or keeps it. Nothing if none matches.
    pub fn ignores(&self, path: &str, is_folder: bool, work: &Work) -> Option<bool> {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.files.iter().rev().find_map(|file| {
            let below = path::below(&file.folder, path)?;
            let mut lines = file.lines.iter().rev().filter(|line| is_folder || !line.folders_only);
            let matching = lines.find(|line| {
                work.spend(16 + line.glob.len())
                    && fast_glob::glob_match(
                        &line.glob,
                        if line.is_anchored { below } else { name },
                    )
            });
            matching.map(|line| line.ignores)
        })
    }

    /// For what lies in an ignored folder, which no `!` line can keep.
    pub fn with_all_ignored(&self, folder: &str) -> Self {
        let mut ignores = self.clone();
        ignores.add(Rank::Ripgrep, folder, "**");
        ignores
    }

    fn add(&mut self, rank: Rank, folder: &str, text: &str) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let lines = text.lines().filter_map(Line::parse).collect();
        let place = self.files.partition_point(|file| file.rank <= rank);
        self.files.insert(place, Rc::new(IgnoreFile { rank, folder: folder.to_owned(), lines }));
    }
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        let line = line.trim_end_matches(' ');
        // Git drops a last carriage return too, and ripgrep any white space.
        let (ignores, line) =
            line.strip_prefix('!').map_or((true, line), |rest| (false, rest.trim_end()));
        let pattern = line.strip_suffix('/').unwrap_or(line);
        if pattern.is_empty() || ignores && pattern.starts_with('#') {
            return None;
        }
        let glob = pattern.strip_prefix('/').unwrap_or(pattern);
        // A line that the matcher would misread ignores nothing, or keeps everything.
        let is_plain = is_plain(glob);
        let glob = if is_plain { glob } else { (!ignores).then_some("**")? };
        let (is_anchored, folders_only) = (pattern.contains('/'), is_plain && pattern != line);
        Some(Self { glob: glob.to_owned(), is_anchored, folders_only, ignores })
    }
}

/// Whether the matcher reads it as git does. Its classes can match a `/`, and git's cannot.
fn is_plain(glob: &str) -> bool {
    let is_a_plain_class = |members: &str| {
        let is_in_order = |range: &[u8]| match *range {
            [low, b'-', high] => low.is_ascii_alphanumeric() && low <= high,
            _ => true,
        };
        !members.is_empty()
            && members.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-$~".contains(&byte))
            && members.as_bytes().windows(3).all(is_in_order)
    };
    let mut classes = glob.split('[').skip(1).map(|rest| rest.split_once(']'));
    !glob.contains(['{', '\\', '!', '\0'])
        && classes.all(|class| class.is_some_and(|(members, _)| is_a_plain_class(members)))
}

impl Visit<'_, '_, '_> {
    /// What applies in `folder` from the folders above it.
    pub(super) fn ignores_above(&mut self, folder: &str, kinds: IgnoreFiles) -> Ignores {
        let mut ignores = Ignores::default();
        if kinds == IgnoreFiles::Unread {
            return ignores;
        }
        let top = self.working_tree_top(folder).filter(|top| *top != folder);
        let above = std::iter::successors(path::parent(folder), |inner| path::parent(inner));
        for folder in Vec::from_iter(above).into_iter().rev() {
            self.enter(&mut ignores, folder, kinds, |name| name != ".git" || Some(folder) == top);
        }
        ignores
    }

    /// Adds the ignore files of `folder`. `may_hold` says which names are worth looking for there.
    pub(super) fn enter(
        &mut self,
        ignores: &mut Ignores,
        folder: &str,
        kinds: IgnoreFiles,
        may_hold: impl Fn(&str) -> bool,
    ) {
        if kinds == IgnoreFiles::Unread {
            return;
        }
        let (queries, platform) = (self.paths.queries, self.paths.shell_context.platform);
        let mut files = Vec::new();
        if may_hold(".git") {
            ignores.top = Some(folder.into());
            ignores.files.retain(|file| file.rank > Rank::Git);
            files.extend(self.global_ignore_file().map(|path| (Rank::Global, path)));
            let checkout = Checkout::at(queries, platform, folder).ok();
            files.extend(checkout.map(|git| (Rank::Exclude, join(&git.common, "info/exclude"))));
        }
        for (name, rank) in NAMES {
            let counts = if rank == Rank::Git {
                ignores.top.is_some()
            } else {
                kinds == IgnoreFiles::Ripgrep
            };
            let path = join(folder, name);
            if counts && (may_hold(name) || self.prior_writes.may_have_touched(&path)) {
                files.push((rank, path));
            }
        }
        for (rank, path) in files {
            if self.prior_writes.may_have_touched(&path) {
                // By then it could keep anything.
                ignores.add(rank, folder, "!**");
            } else if let Some(text) = text_of(queries, &path) {
                self.paths.work.spend(text.len());
                ignores.add(rank, folder, &text);
            }
        }
    }

    fn global_ignore_file(&self) -> Option<String> {
        let (queries, shell_context) = (self.paths.queries, self.paths.shell_context);
        let home = shell_context.real_home()?;
        let named =
            folders::folder_variable(queries, shell_context.platform, "XDG_CONFIG_HOME").ok()?;
        let folder = join(&named.unwrap_or_else(|| join(home, ".config")), "git");
        let configs =
            [join(&folder, "config"), join(home, ".gitconfig")].map(|path| text_of(queries, &path));
        let all = configs.iter().flatten().flat_map(|text| settings(text));
        let mut named = all.filter(|one| &*one.section == "core" && one.name == "excludesfile");
        match named.next_back() {
            Some(setting) => self.paths.entry_path(&setting.value?),
            None => Some(join(&folder, "ignore")),
        }
    }

    /// Whether the index of the working tree at `top` may list `path`, or with a last `/`, a file below it.
    pub(super) fn may_be_tracked(&self, top: &str, path: &str) -> bool {
        self.index_may(top, |index| may_list(index, path::below(top, path).unwrap_or(path)))
    }

    /// Whether the index may list another repository. Other bytes can look like that entry's mode.
    pub fn may_have_submodules(&self, top: &str) -> bool {
        const GITLINK_MODE: [u8; 4] = 0o160_000_u32.to_be_bytes();
        let marks = [&GITLINK_MODE[..], SPLIT_INDEX];
        self.index_may(top, |index| {
            marks.iter().any(|mark| memchr::memmem::find(index, mark).is_some())
        })
    }

    /// A missing index lists nothing, and one that cannot be read may list anything.
    fn index_may(&self, top: &str, test: impl FnOnce(&[u8]) -> bool) -> bool {
        let queries = self.paths.queries;
        let dot_git = join(top, ".git");
        let pointer = text_of(queries, &dot_git);
        let own = pointer.as_deref().and_then(|text| text.strip_prefix("gitdir: "));
        let platform = self.paths.shell_context.platform;
        let own = own.map_or(dot_git, |own| path::absolute(platform, top, own.trim_end()));
        match queries.read(&join(&own, "index"), MAX_INDEX_BYTES).map(|index| index.bytes()) {
            Err(NoFact::Failed(ReadFailure::NotFound)) => false,
            Ok(Ok(index)) if self.paths.work.spend(index.len() / 256) => test(index),
            _ => true,
        }
    }
}

/// Versions 2 and 3 of the index spell each path out, with a NUL after it and its length before it.
/// Version 4 shortens the paths, and a split index keeps them in another file.
fn may_list(index: &[u8], path: &str) -> bool {
    let holds = |bytes: &[u8]| memchr::memmem::find(index, bytes).is_some();
    let listed_after = |before: u8| holds(&[&[before], path.as_bytes(), b"\0"].concat());
    // An entry with extended flags has those before its path, and their low byte is zero.
    !matches!(index, [b'D', b'I', b'R', b'C', 0, 0, 0, 2 | 3, ..])
        || holds(SPLIT_INDEX)
        || path.ends_with('/') && holds(path.as_bytes())
        || listed_after(path.len() as u8)
        || listed_after(0)
}

fn text_of(queries: &Queries<'_>, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(queries.read(path, MAX_FILE_BYTES).ok()?.bytes().ok()?).into())
}
