//! The rules for commands that the user has given an agent which otherwise runs anything unasked.
//!
//! The agent applies them itself. They are read only to learn where the user has had a say.

use crate::commands::shell::{self, Context, Kind, Part};
use crate::commands::verdict::{Judged, Verdict};
use crate::wit::commands::CommandDecision as Decision;

/// Each pattern, and whether it allows. Of those that match a command's text, the last counts.
pub struct Permissions(pub Vec<(String, bool)>);

impl Permissions {
    /// Whether they would refuse this command, or ask about it.
    pub fn object_to(&self, command: &str) -> bool {
        self.last_for(command) == Some(false)
    }

    /// Whether they speak of each command that `verdict` leaves to the agent.
    pub fn cover(&self, verdict: &Verdict<'_>) -> bool {
        // The agent does not look into `bash -c` or other wrappers, so only these texts reach its rules.
        let seen = shell::read(verdict.text, &Context::new(None, "/"));
        let is_covered = |judged: &Judged<'_>| {
            let span = judged.part.span;
            let holds =
                |part: &&Part<'_>| part.span.start <= span.start && span.end <= part.span.end;
            let part = seen.iter().filter(holds).min_by_key(|part| part.span.end - part.span.start);
            let part = part.filter(|part| part.kind == Kind::Program);
            let text = part.and_then(|part| verdict.text.get(part.span.start..part.span.end));
            // Only a rule for every command matches the empty text.
            self.last_for(text.unwrap_or_default()).is_some()
        };
        // An allowed string is left to the agent as a whole, as when it is for another shell.
        let is_whole = verdict.decision() == Decision::Allow;
        let mut left = verdict
            .parts
            .iter()
            .filter(|part| is_whole || part.findings.decision == Decision::Defer);
        left.all(is_covered)
    }

    fn last_for(&self, command: &str) -> Option<bool> {
        self.0.iter().rfind(|(pattern, _)| matches(pattern, command)).map(|(_, allows)| *allows)
    }
}

/// `*` stands for any text and `?` for one character. A last ` *` may also stand for nothing.
pub fn matches(pattern: &str, text: &str) -> bool {
    /// A glob's `*` would stop at a slash.
    const SLASH: &str = "\u{1}";
    let glob = |pattern: &str| -> String {
        let escape = |character: char| match character {
            '/' | '\\' => SLASH.to_owned(),
            '[' | ']' | '{' | '}' | '!' | ',' => format!("\\{character}"),
            _ => character.into(),
        };
        pattern.chars().map(escape).collect()
    };
    let text = text.replace(['/', '\\'], SLASH);
    let mut forms = [pattern].into_iter().chain(pattern.strip_suffix(" *"));
    forms.any(|form| fast_glob::glob_match(glob(form), &text))
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn only_the_two_wildcards_are_special() {
        let fitting = [
            ("*", ""),
            ("git *", "git"),
            ("rm *", "rm a/b\nc"),
            ("l?", "ls"),
            ("[ {a,b}*", "[ {a,b} ]"),
        ];
        for (pattern, text) in fitting {
            assert!(matches(pattern, text), "{pattern}");
        }
        for (pattern, text) in
            [("git *", "gitk"), ("git", "git push"), ("!ls", "rm"), ("[a-z]*", "ls")]
        {
            assert!(!matches(pattern, text), "{pattern}");
        }
    }
}
