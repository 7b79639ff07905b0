//! Whether a script can be a check.

use super::Command;
use crate::ecosystems::proposal::{is_in, split};

const WATCHING: &str = "--watch --watchAll --watch=true --watchAll=true --watch-all --ui watch nodemon \
    watchexec entr ptw pytest-watch cargo-watch";
const RUNS_ONCE: &str = "--watch=false --watchAll=false --no-watch --single-run --singleRun";
const REWRITING: &str = "--fix --fix=true --fix-only --write --write=true --apply --apply-unsafe \
    --in-place --update-snapshots --updateSnapshot --snapshot-update \
    --fix-suggestions --fix-dangerously --autocorrect --autocorrect-all";
/// With one of these, a formatter only reports.
const CHECKING: &str = "--check --check-only -check --diff --list-different --verify-no-changes";

/// Why a script that reaches these commands would not end, not pass, or pass whatever the code does.
pub fn unfit(commands: &[Command]) -> Option<&'static str> {
    let working: Vec<&Command> = commands.iter().filter(|command| !command.only_prints()).collect();
    let mut programs = working.iter().filter(|command| !command.is_followed);
    if programs.clone().next().is_none() {
        Some("it runs no test")
    } else if programs.clone().any(|command| Words::of(command).watch()) {
        Some("it would not end by itself")
    } else if working.iter().any(|command| Words::of(command).rewrite()) {
        Some("it rewrites the files that it checks")
    } else if programs.any(|command| is_in("docker docker-compose", command.program())) {
        Some("a confined check cannot reach Docker")
    } else {
        None
    }
}

/// A command's words, with those of any command that it is given in quotes.
struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn of(command: &'a Command) -> Self {
        let arguments = command.arguments().iter().flat_map(|word| word.split_whitespace());
        let program = command.words.first().map(|word| split(word).1);
        Self(program.into_iter().chain(arguments).collect())
    }

    fn has(&self, any: &str) -> bool {
        self.0.iter().any(|word| is_in(any, word))
    }

    fn follows(&self, first: &str, second: &str) -> bool {
        self.0.windows(2).any(|pair| matches!(pair, [a, b] if is_in(first, a) && is_in(second, b)))
    }

    fn runs(&self, programs: &str) -> bool {
        self.0.first().is_some_and(|program| is_in(programs, program))
            || self.follows("-m", programs)
    }

    fn watch(&self) -> bool {
        let by_default = self.follows("ng", "test") || self.follows("karma", "start");
        (self.has(WATCHING) || by_default)
            && !self.has(RUNS_ONCE)
            && !self.follows(WATCHING, "false")
            || self.follows("cypress", "open")
            || self.follows("vitest", "dev")
            || self.has("tsc mocha vitest ava") && self.has("-w")
    }

    fn rewrite(&self) -> bool {
        let formats = self.runs("black isort oxfmt sort-package-json")
            || self.follows("dotnet", "format")
            || self.follows("ruff", "format")
            || self.follows("cargo go deno dprint terraform", "fmt");
        self.has(REWRITING)
            || formats && !self.has(CHECKING)
            || self.runs("prettier gofmt gofumpt goimports shfmt") && self.has("-w")
            || self.follows("vue-cli-service", "lint") && !self.has("--no-fix")
            || self.follows("gts ultracite", "fix")
            || self.has("rubocop") && self.has("-a -A")
            || self.runs("clang-format yapf autopep8") && self.has("-i")
            || self.runs("jest vitest") && self.has("-u --update")
    }
}

#[cfg(test)]
mod tests {
    use super::super::shell::commands;

    fn unfit(text: &str) -> Option<&'static str> {
        super::unfit(&commands("", text, true))
    }

    #[test]
    fn a_script_must_end_test_something_and_leave_the_files_alone() {
        for text in ["tsc && jest --watch=false", "echo use --fix; black --check .", "jest -w 2"] {
            assert_eq!(unfit(text), None, "{text}");
        }
        assert_eq!(unfit("echo 'no test' && exit 1"), Some("it runs no test"));
        assert_eq!(unfit("tsc -w"), Some("it would not end by itself"));
        for text in ["eslint --fix .", "python -m black .", "ruff format", "prettier -w ."] {
            assert_eq!(unfit(text), Some("it rewrites the files that it checks"), "{text}");
        }
    }

    #[test]
    fn a_tool_may_rewrite_by_default_or_by_an_option_of_its_own() {
        for (rewrites, reports) in [
            ("vue-cli-service lint", "vue-cli-service lint --no-fix"),
            ("dotnet format", "dotnet format --verify-no-changes"),
            ("oxfmt", "oxfmt --check"),
            ("oxlint --fix-suggestions", "oxlint"),
            ("gts fix", "gts lint"),
            ("bundle exec rubocop -A", "bundle exec rubocop"),
            ("clang-format -i a.c", "clang-format --dry-run a.c"),
        ] {
            assert_eq!(unfit(rewrites), Some("it rewrites the files that it checks"), "{rewrites}");
            assert_eq!(unfit(reports), None, "{reports}");
        }
    }
}
