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

    /// `unittest` imports a dotted name from anywhere, and calls what it finds.
    pub fn python_test(&mut self, word: Word<'a>, at: Option<usize>) {
        match word.text() {
            // To `unittest discover`, these are a folder.
            Some("." | "discover") => {}
            Some(name) => self.effects.conditions.push(Condition::PythonModule(name.to_owned())),
            None if word.prefix().contains('/') => {}
            None => self.fault(GapKind::Unlisted, at, "could be any module for"),
        }
        self.code(word, at, &[Access::Read, Access::Run]);
    }

    /// A wildcard in a pathspec matches at any depth, so it could name a protected file.
    pub fn stashed(&mut self, word: Word<'a>, at: Option<usize>) {
        if at.is_none() {
            let does = "takes away every untracked file, and one may be protected";
            return self.excluded(GapKind::Unlisted, None, does);
        }
        if word
            .text()
            .is_some_and(|text| text.starts_with(':') || text.contains(['*', '?', '[', '\\']))
        {
            self.fault(GapKind::Unlisted, at, "could name a protected file to");
        }
        self.touch(word.clone(), at, Access::Write);
        self.revision(word, at, Whole::Never);
    }

    /// Notes which of git's settings are printed.
    pub fn git_settings(&mut self, role: Role, word: Word<'a>, at: Option<usize>) {
        let shown = match role {
            Role::GitKey => word.text().and_then(|key| key.rsplit('.').next()).unwrap_or_default(),
            Role::GitUrls => "url",
            _ => "",
        };
        let conditions = &mut self.effects.conditions;
        if !conditions.iter().any(|condition| matches!(condition, Condition::NoGitCredential(_))) {
            conditions.push(Condition::NoGitCredential(shown.to_ascii_lowercase()));
        }
        if role != Role::GitKey {
            self.touch(word, at, Access::Read);
        }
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
            .any(|start| text.starts_with(start));
        let names_no_host = match text.strip_prefix('/').unwrap_or(text).split_once('/') {
            Some((first, _)) => {
                !first.is_empty() && is_made_of(first, "-_{}") && !text.contains("://")
            }
            None => word.text().is_some() && !text.contains('@'),
        };
        // A host needs no dot, but then it comes before an owner and a repository.
        let is_repository = self.words.first().and_then(Word::text) != Some("api");
        let has_host = is_repository && (word.text().is_none() || text.matches('/').count() > 1);
        // An operand of `gh pr` is a number, a URL or a branch, such as `feature/a/b`.
        let is_branch = self.words.first().and_then(Word::text) == Some("pr")
            && at.is_some_and(|at| !self.is_option_value(at))
            && word.text().is_some_and(|text| is_made_of(text, "-_./"));
        if !is_github && !is_branch && (!names_no_host || has_host) {
            self.fault(GapKind::Unlisted, at, "could name another host than github.com to");
        }
    }

    /// Whether the word at `at` is an option or follows one.
    fn is_option_value(&self, at: usize) -> bool {
        self.words.iter().take(at + 1).skip(at.saturating_sub(1)).any(Word::may_be_option)
    }

    /// A GraphQL document changes something only if it has the keyword `mutation`.
    pub fn graphql(&mut self, role: Role, word: &Word<'a>, at: Option<usize>) {
        // Fields before the endpoint were not looked at.
        let follows_endpoint = self.words.get(1).and_then(Word::text) == Some("graphql");
        let is_query =
            word.prefix().split_once('=').is_none_or(|(key, _)| key.starts_with("query"));
        let only_reads = if role == Role::GraphqlVariable {
            self.request(word, at);
            !is_query && !word.prefix().contains("=@")
        } else {
            !is_query || word.text().is_some_and(|text| !text.contains("mutation"))
        };
        if !follows_endpoint || !only_reads {
            self.fault(GapKind::Unlisted, at, "could change something, or send a file, in");
        }
    }
}

pub fn is_made_of(text: &str, marks: &str) -> bool {
    !text.is_empty()
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}
