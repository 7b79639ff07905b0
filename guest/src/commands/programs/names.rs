//! Roles whose words must have a certain shape: packages, and the names of git and GitHub.

use super::files::own_pattern;
use super::reader::Reader;
use super::vocabulary::Role;
use super::{Access, Condition, GapKind, Whole};
use crate::commands::word::Word;

impl<'a> Reader<'a, '_> {
    pub fn name(&mut self, word: &Word<'a>, at: Option<usize>) {
        let is_name = |text: &str| {
            is_made_of(text, "-_.@/") && !text.contains("..") && !text.starts_with('/')
        };
        if !word.text().is_some_and(is_name) {
            self.fault(GapKind::Unlisted, at, "is not a plain name for");
        }
    }

    pub fn go_package(&mut self, word: &Word<'a>, at: Option<usize>) {
        let Some(text) = word.text() else {
            return self.touch_all(word, at, &[Access::Read, Access::Run]);
        };
        if text.starts_with('-') {
            self.fault(GapKind::Unlisted, at, "is handed on as an option by");
        } else if text.contains('@') {
            self.fault(GapKind::Unlisted, at, "would be downloaded by");
        }
        // `...` stands for any text, so `./a/...` lies in `./a`, and `.../x` in `.`.
        let folder = match text.split_once("...") {
            Some((start, _)) => start.rfind('/').and_then(|end| start.get(..=end)).unwrap_or("."),
            None => text,
        };
        self.touch_all(&Word::Known(folder.to_owned().into()), at, &[Access::Read, Access::Run]);
    }

    /// Git may take the word for a path, and what follows a colon for a path in a commit.
    pub fn revision(&mut self, word: Word<'a>, at: Option<usize>, whole: Whole) {
        let path = self.touch(word.clone(), at, Access::Read);
        (path.recursive, path.whole) = (true, whole);
        let Some(text) = word.text() else { return };
        let excludes = [":!", ":^", ":(exclude)"].iter().any(|magic| text.starts_with(magic));
        if text.starts_with(":(") && !excludes {
            return self.fault(
                GapKind::Unknown,
                at,
                "is pathspec magic, which could name any file, for",
            );
        }
        if excludes {
            return;
        }
        // The path follows the first colon, or the last in `:1:a` and `HEAD@{10:00}:a`.
        let first = text.split_once(':').map(|(_, path)| path);
        let last = text.rsplit_once(':').map(|(_, path)| path).filter(|path| Some(*path) != first);
        for path in first.into_iter().chain(last) {
            let path = path.trim_start_matches('/');
            let from_top = !path.starts_with("./") && !path.starts_with("../");
            let path = own_pattern(if path.is_empty() { "." } else { path });
            self.touch(path, at, Access::Read).from_top = from_top;
        }
        if let Word::Glob(glob) = own_pattern(text) {
            // In a pathspec `**` is no wider than `*`.
            self.touch(own_pattern(&glob.pattern.replace("**", "*")), at, Access::Read);
        }
    }

    pub fn git_name(&mut self, role: Role, word: &Word<'a>, at: Option<usize>) {
        let is_plain = |text: &&str| {
            !text.starts_with(['.', '/', '+', '~', '^'])
                && !text.contains("..")
                && is_made_of(text, "-_./@+~^#")
        };
        self.effects.replaces_tree |= matches!(role, Role::CheckedOut | Role::BranchNotPath);
        match (word.text().filter(is_plain), role) {
            (None, _) if word.may_be_option() && word.text().is_none() => {
                self.fault(GapKind::Unknown, at, "could be an option of");
            }
            (None, _) => self.fault(GapKind::Unlisted, at, "is not a plain name for"),
            (Some(name), Role::Remote) => {
                self.effects.conditions.push(Condition::GitRemote(name.to_owned()))
            }
            (Some(name), Role::BranchNotPath) => {
                self.effects.conditions.push(Condition::Absent(name.to_owned()))
            }
            (Some(_), _) => {}
        }
    }

    pub fn git_format(&mut self, word: &Word<'a>, at: Option<usize>) {
        let verifies = |field: &str| {
            let field = field.trim_start_matches(['+', '-', ' ', '(', '*']);
            field.starts_with('G') || field.starts_with("signature")
        };
        if word.text().is_none_or(|text| text.split('%').any(verifies)) {
            self.fault(GapKind::Unlisted, at, "could check signatures, which starts gpg, in");
        }
    }

    /// `gh` takes a URL or `HOST/OWNER/REPO`, and then talks to that host.
    pub fn github(&mut self, word: &Word<'a>, at: Option<usize>) {
        let text = word.prefix();
        let is_github = ["https://github.com/", "https://api.github.com/"]
            .iter()
            .any(|it| text.starts_with(it));
        let names_no_host = match text.strip_prefix('/').unwrap_or(text).split_once('/') {
            Some((first, _)) => {
                !first.is_empty() && is_made_of(first, "-_{}") && !text.contains("://")
            }
            None => word.text().is_some() && !text.contains('@'),
        };
        // A host needs no dot, but then it comes before an owner and a repository.
        let is_repository = self.words.first().and_then(Word::text) != Some("api");
        let has_host = is_repository && (word.text().is_none() || text.matches('/').count() > 1);
        if !is_github && (!names_no_host || has_host) {
            self.fault(GapKind::Unlisted, at, "could name another host than github.com to");
        }
    }
}

pub fn is_made_of(text: &str, marks: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}
