//! Runs the `console` blocks of the README and the manual.
//!
//! A page's commands run in order, each in its own shell, in one scratch copy of `fixtures/`. Only
//! the directory and `$?` carry over. What a command prints, on both streams, must equal the lines
//! below it, where `…` stands for anything. `<!-- needs: node -->` skips the rest of a page on a
//! machine without that program, and `needs: confinement` on one that cannot confine a check.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::{BINARY, Ran, Scratch, say_skipped};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Example {
    line: usize,
    command: String,
    expected: String,
}

/// Runs `script` with the binary on PATH, and both streams as stdout.
pub fn shell(scratch: &Scratch, script: &str) -> Ran {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = Path::new(BINARY).parent().map(PathBuf::from).into_iter();
    let path = env::join_paths(folders.chain(env::split_paths(&inherited))).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec 2>&1\n{script}")]).env("PATH", path);
    // Trust, evidence, the user's own rules and the agents' settings must not be the developer's.
    command.env("HOME", scratch.path(".home"));
    command.env_remove("CLAUDE_PROJECT_DIR").env_remove("GEMINI_PROJECT_DIR");
    command.env("XDG_STATE_HOME", scratch.path(".state"));
    command.env("XDG_CONFIG_HOME", scratch.path(".config"));
    command.env_remove("CLAUDE_CONFIG_DIR").env_remove("CODEX_HOME").env_remove("GEMINI_CLI_HOME");
    command.env("GIT_CONFIG_GLOBAL", scratch.path(".gitconfig"));
    command.current_dir(scratch.root()).stdin(Stdio::null()).output().unwrap().into()
}

fn is_here(need: &str) -> bool {
    #[cfg(target_os = "linux")]
    if need == "confinement" {
        return crate::confine::is_possible();
    }
    shell(&Scratch::new(), &format!("command -v {need}")).status == 0
}

fn examples(page: &str) -> Vec<Example> {
    let mut found: Vec<Example> = Vec::new();
    let (mut block_indent, mut started) = (None, false);
    for (index, line) in page.lines().enumerate() {
        let Some(indent) = block_indent else {
            let needed =
                line.trim().strip_prefix("<!-- needs: ").and_then(|it| it.strip_suffix(" -->"));
            if needed.is_some_and(|it| !is_here(it)) {
                say_skipped(&format!("the rest of a page: {line}"));
                break;
            }
            (block_indent, started) = (line.trim_end().strip_suffix("```console"), false);
            continue;
        };
        let line = line.strip_prefix(indent).unwrap_or(line);
        if line.trim_end() == "```" {
            block_indent = None;
        } else if let Some(command) = line.strip_prefix("$ ") {
            found.push(Example {
                line: index + 1,
                command: command.into(),
                expected: String::new(),
            });
            started = true;
        } else {
            assert!(started, "line {}: a console block starts with `$ `", index + 1);
            let example = found.last_mut().unwrap();
            if example.command.ends_with('\\') {
                example.command += &format!("\n{line}");
            } else {
                example.expected += &format!("{line}\n");
            }
        }
    }
    found
}

fn fits(expected: &str, printed: &str) -> bool {
    let mut pieces = expected.trim_end().split('…');
    let Some(mut rest) = printed.trim_end().strip_prefix(pieces.next().unwrap()) else {
        return false;
    };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The first example of `page` that prints something else, or fails and shows no output.
fn first_failure(page: &str) -> Option<String> {
    let (scratch, state) = (Scratch::new(), Scratch::new());
    let mut copy = Command::new("cp");
    assert!(
        copy.arg("-R")
            .arg(format!("{ROOT}/fixtures/."))
            .arg(scratch.root())
            .status()
            .unwrap()
            .success()
    );
    state.write("cwd", ".");
    let (home, cwd, mut status) = (state.root(), state.path("cwd"), 0);
    for Example { line, command, expected } in examples(page) {
        let script = format!(
            "export HOME={home:?}\ncd \"$(cat {cwd:?})\"\n(exit {status})\n{command}\nstatus=$?\npwd > {cwd:?}\nexit $status"
        );
        let ran = shell(&scratch, &script);
        status = ran.status;
        let is_silent_failure = status != 0 && matches!(expected.trim(), "" | "…");
        // The pages are written for a machine that gives the best confinement.
        let lines = ran.stdout.split_inclusive('\n');
        let printed = String::from_iter(lines.filter(|it| !it.starts_with("note: this machine")));
        if is_silent_failure || !fits(&expected, &printed) {
            return Some(format!(
                "{line}: $ {command}\nexpected:\n{expected}exit {status}, and:\n{printed}"
            ));
        }
    }
    None
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { pages(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

#[test]
fn the_manuals_examples_print_what_it_says() {
    let (mut count, mut failures) = (0, Vec::new());
    for path in
        pages(&Path::new(ROOT).join("docs")).into_iter().chain([Path::new(ROOT).join("README.md")])
    {
        let page = fs::read_to_string(&path).unwrap();
        count += examples(&page).len();
        failures
            .extend(first_failure(&page).map(|failure| format!("{}:{failure}", path.display())));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(count > 0);
}

#[test]
fn a_wrong_example_is_caught() {
    let passes = |block: &str| first_failure(&format!("```console\n{block}\n```\n")).is_none();
    assert!(passes("$ cd actions\n$ ls \\\n  policy.json missing\n…policy.json\n$ test $? != 0"));
    assert!(!passes("$ echo one two\none"));
    assert!(!passes("$ echo one two\n…one"));
    assert!(!passes("$ echo one two\n…two…one…"));
    assert!(!passes("$ echo one"));
    assert!(!passes("$ holdshort no-such-command\n…"));
    let needing = |name| format!("<!-- needs: {name} -->\n```console\n$ false\n```\n");
    assert!(first_failure(&needing("sh")).is_some());
    assert!(first_failure(&needing("no-such-program")).is_none());
}
