//! What a word does in each role.

use super::reader::Reader;
use super::table::Value;
use super::vocabulary::Role;
use super::{Access, GapKind, PathUse, Whole, scripts};
use crate::commands::word::{Source, Word};

impl<'a> Reader<'a, '_> {
    pub fn value(&mut self, value: Value, word: Word<'a>, at: Option<usize>) {
        if !is_chosen(value.choices.get(), &word) {
            self.fault(GapKind::Unlisted, at, "is not a covered value in");
        }
        // Any program may print an argument, if only in an error.
        if word.may_be_secret() {
            self.secret(at);
        }
        match value.role {
            Role::Text | Role::AnyText => self.text(word, at),
            Role::Number if is_digits(&word) || is_number(&word) && word.prefix().is_empty() => {}
            Role::Number => self.fault(GapKind::Unlisted, at, "is not a number, for"),
            Role::List => drop(self.touch(word, at, Access::List)),
            Role::ListTree => self.touch(word, at, Access::List).recursive = true,
            Role::Read => drop(self.touch(word, at, Access::Read)),
            Role::ReadTree => self.touch(word, at, Access::Read).recursive = true,
            Role::ReadAll => {
                let path = self.touch(word, at, Access::Read);
                (path.recursive, path.whole) = (true, Whole::Always);
            }
            Role::Name => self.name(&word, at),
            Role::Object | Role::Archive | Role::AwkInput => self.input(value.role, word, at),
            Role::Gzipped => self.gzipped(word, at),
            Role::Zip => self.zip(word, at),
            Role::Request => self.request(&word, at),
            Role::Sourced => self.sourced(&word, at),
            Role::Write => drop(self.touch(word, at, Access::Write)),
            Role::WriteTree => self.touch(word, at, Access::Write).recursive = true,
            Role::Edit => self.touch_all(&word, at, &[Access::Read, Access::Write]),
            Role::Remove => self.touch(word, at, Access::Remove).replaces = true,
            Role::Link => self.touch(word, at, Access::Write).replaces = true,
            Role::Code => self.code(word, at, &[Access::Read, Access::Run]),
            Role::Formatted => self.code(word, at, &[Access::Read, Access::Run, Access::Write]),
            Role::Folder => self.folder(word, at),
            Role::Copied => {
                self.touch(word.clone(), at, Access::Read);
                self.sources.push(word);
            }
            Role::Contents => {
                self.touch(word.clone(), at, Access::Read);
                let inside = word.text().map(|text| Word::Known(format!("{text}/.").into()));
                self.sources.push(inside.unwrap_or(Word::unknown(Source::Output, false)));
            }
            Role::Moved => {
                self.touch(word.clone(), at, Access::Read).recursive = true;
                let path = self.touch(word.clone(), at, Access::Write);
                (path.recursive, path.replaces) = (true, true);
                self.sources.push(word);
            }
            Role::Target => self.targets.push((word, at)),
            Role::Sed => self.script(scripts::sed, &word, at),
            Role::Awk => self.script(scripts::awk, &word, at),
            Role::Jq => self.script(scripts::jq, &word, at),
            Role::Yq => self.yq_filter(word, at),
            Role::Task => self.task(&word, at),
            Role::GradleTask => self.gradle_task(&word, at),
            Role::TaskArgument => self.task_argument(&word, at),
            Role::GoPackage => self.go_package(&word, at),
            Role::Revision => self.revision(word, at, Whole::Never),
            Role::Compared => self.revision(word, at, Whole::OutsideGit),
            Role::PythonTest => self.python_test(word, at),
            Role::Stashed => self.stashed(word, at),
            Role::GitKey | Role::GitSettings | Role::GitUrls => {
                self.git_settings(value.role, word, at);
            }
            Role::GraphqlField | Role::GraphqlVariable => self.graphql(value.role, &word, at),
            Role::Setting => {
                self.excluded(
                    GapKind::Guarded,
                    at,
                    "writes git's configuration, which is protected",
                );
            }
            Role::GitFormat => self.git_format(&word, at),
            Role::Branch | Role::CheckedOut | Role::BranchNotPath | Role::Remote => {
                self.git_name(value.role, &word, at)
            }
            Role::Github => self.github(&word, at),
            Role::Placeholder => self.placeholder(&word, at),
            Role::Script => self.shell_script(word.text().map(str::to_owned), at),
            Role::ScriptFile => self.script_file(word, at),
            // These take all the remaining words, and `inner` reads them.
            Role::Command
            | Role::EnvCommand
            | Role::XargsCommand
            | Role::NodeCommand
            | Role::Module
            | Role::JoinedScript
            | Role::Rest => {}
        }
    }

    pub fn secret(&mut self, at: Option<usize>) {
        self.gap(GapKind::Unknown, at, |reader| {
            format!("`{}` could print an inherited variable, which may be a secret", reader.title())
        });
    }

    pub fn touch(&mut self, path: Word<'a>, at: Option<usize>, access: Access) -> &mut PathUse<'a> {
        let recursive = access != Access::Run && self.whens().any(|when| when.recursive);
        self.effects.paths.push_mut(PathUse {
            path,
            at,
            access,
            recursive,
            whole: Whole::Never,
            replaces: false,
            entry_named_after: None,
            from_top: false,
        })
    }

    pub fn touch_all(&mut self, path: &Word<'a>, at: Option<usize>, accesses: &[Access]) {
        for access in accesses {
            self.touch(path.clone(), at, *access);
        }
    }

    pub fn text(&mut self, word: Word<'a>, at: Option<usize>) {
        // The shell lists a glob for any program.
        if matches!(word, Word::Glob(_)) {
            self.touch(word, at, Access::List).recursive = false;
        }
    }

    fn folder(&mut self, word: Word<'a>, at: Option<usize>) {
        // Some programs enter each folder in turn, and others only the last.
        if !self.effects.folders.is_empty() && !word.prefix().starts_with('/') {
            self.fault(GapKind::Unknown, at, "is a second folder for");
        }
        self.effects.folders.push(word);
    }

    /// Notes what `cp` or `mv` writes, now that its sources are known.
    pub fn transfer(&mut self) {
        let sources = std::mem::take(&mut self.sources);
        let moves = self.has_role(Role::Moved);
        let mut targets = std::mem::take(&mut self.targets).into_iter();
        let Some((target, at)) = targets.next() else { return };
        if let Some((_, at)) = targets.next() {
            self.fault(GapKind::Unknown, at, "is a second target for");
        }
        for source in sources {
            let path = self.touch(target.clone(), at, Access::Write);
            // A link is moved as it is, and so is one that is copied with its folder.
            path.recursive |= moves;
            path.replaces = path.recursive;
            path.entry_named_after = Some(source);
        }
    }
}

pub fn is_digits(word: &Word<'_>) -> bool {
    word.text()
        .is_some_and(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether it is a known prefix, then digits that are not known.
pub fn is_number(word: &Word<'_>) -> bool {
    matches!(word, Word::Unknown(it) if it.source == Source::Number)
}

/// Whether a value is one of the `choices` `a|b`, or a list of the `choices` `a,b`. A last `*` is any text.
pub fn is_chosen(choices: &str, word: &Word<'_>) -> bool {
    let is_one = |text: &str| {
        choices.split(['|', ',']).any(|choice| match choice.strip_suffix('*') {
            Some(start) => text.starts_with(start),
            None => text == choice,
        })
    };
    let is_list = choices.contains(',');
    choices.is_empty()
        || word
            .text()
            .is_some_and(|text| if is_list { text.split(',').all(is_one) } else { is_one(text) })
}
