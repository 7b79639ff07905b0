//! How far an `allow` pattern reaches: whether to any code, and how to widen it to a subcommand.

use crate::commands::pattern::{Outline, Pattern, base_name, spell};
use crate::commands::programs::{self, Access, GapKind};
use crate::commands::word::Word;

/// Whether a command that the pattern matches can choose the code that runs.
pub fn allows_any_code(pattern: &str) -> bool {
    let outlines = Pattern::parse(pattern).map(|pattern| pattern.outlines()).unwrap_or_default();
    outlines.iter().any(|Outline { words, is_open }| {
        programs::leaves_code_open(&Vec::from_iter(words.iter().map(String::as_str)), *is_open)
    })
}

/// The pattern for every use of this one's program and subcommand. Where that would allow any code, it
/// goes on to the script or task, as in `npm run dev *`. Nothing for a removal, whose paths matter.
pub fn generalised(narrowest: &str) -> Option<String> {
    let pattern = Pattern::parse(narrowest).ok()?;
    let outline = pattern.outlines().pop()?;
    let words = Vec::from_iter(outline.words.iter().map(String::as_str));
    let (program, arguments) = words.split_first()?;
    let read = Vec::from_iter(arguments.iter().copied().map(Word::from));
    let effects = programs::effects(base_name(program), &read);
    if effects.paths.iter().any(|path| path.access == Access::Remove) {
        return None;
    }
    // No wildcard covers an option that launches something.
    let launching = effects.gaps.iter().filter(|gap| gap.kind == GapKind::Launches);
    let needed = launching.filter_map(|gap| gap.at).chain(effects.subcommand.iter().copied());
    let least = match effects.described {
        true => needed.max().map_or(0, |at| at + 1),
        false => usize::from(arguments.first().is_some_and(|word| may_be_a_subcommand(word))),
    };
    let rest = arguments.get(least..)?;
    let names = rest.iter().take_while(|word| spell(word) == **word).count();
    // If nothing closes it, it ends with the option that takes the code, as in `uv run python -c *`.
    let takes_code = |word: &&str| matches!(word.strip_prefix('-'), Some("" | "c" | "e" | "p"));
    let options = rest.iter().take(names).position(takes_code).map_or(0, |at| at + 1);
    let is_closed = |count: &usize| {
        words.get(..=*count).is_some_and(|start| !programs::leaves_code_open(start, true))
    };
    let count = (least..=least + names).find(is_closed).unwrap_or(least + options);
    Some(pattern.open_after(count))
}

/// Whether `wide` plainly covers all that `narrow` does, as `frob *` covers `frob sync *`. A described
/// program may have a subcommand that no wildcard covers.
pub fn includes(wide: &str, narrow: &str) -> bool {
    let has_one_word_more = |program: &str| {
        let added = narrow
            .strip_prefix(program)
            .and_then(|rest| rest.strip_prefix(' ')?.strip_suffix(" *"));
        added.is_some_and(may_be_a_subcommand)
            && !program.contains(' ')
            && !programs::effects(base_name(program), &[]).described
    };
    wide == narrow || wide.strip_suffix(" *").is_some_and(has_one_word_more)
}

fn may_be_a_subcommand(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && word.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_:".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_patterns_that_allow_any_code() {
        let open = "python *;python3.8 *;python3 -;python3;python3 -u -c *;python3 -m *;bash *;\
            sh -c *;npx *;node -e *;node -e 1 *;xargs *;env A=1 *;sudo -u root *;uv run *;uv *;\
            uv run python -c *;A=1 ./.venv/bin/python *;{ruby,frob} *;npm {ci,run} *;make *;git *;\
            npm install a *;python3 -m pip install *;perl -e *;perl;docker *;docker run a *;* -h;\
            awk *;source *;cargo run *;deno eval *;java -jar *;python3 *.py";
        let closed = "python3 a.py *;python3 --version;python3 -m http.server *;python3 -c 'f()';\
            node -e 1;bash a.sh *;npx tsc *;xargs cat *;uv run frob *;npm run dev *;make docs;\
            npm run test:*;git push *;npm install;perl a.pl *;docker ps *;frob *;ls *;cargo run";
        for (patterns, expected) in [(open, true), (closed, false)] {
            let wrong = patterns.split(';').filter(|pattern| allows_any_code(pattern) != expected);
            assert_eq!(Vec::from_iter(wrong), [""; 0], "should be {expected}");
        }
    }

    #[test]
    fn widens_a_pattern_to_its_subcommand_or_script() {
        for (narrow, wide) in [
            ("git stash pop --index", "git stash pop *"),
            ("terraform plan -out a", "terraform plan *"),
            ("frob a.txt *", "frob *"),
            ("MODE='a b' ./scripts/dev up 3", "MODE='a b' ./scripts/dev up *"),
            ("npm run dev -- --port 1", "npm run dev *"),
            ("npm install left-pad", "npm install *"),
            ("python3 tools/gen.py out", "python3 tools/gen.py *"),
            ("python3 -m http.server 80", "python3 -m http.server *"),
            ("python3 -c 'print(1)'", "python3 -c *"),
            ("uv run python -c 'print(1)'", "uv run python -c *"),
        ] {
            assert_eq!(generalised(narrow).as_deref(), Some(wide));
        }
        assert_eq!(generalised("rm -rf build"), None);
    }
}
