//! Which files hold tests, or say how they are run. This only chooses what to try, and accuses nobody.

use crate::checks::paths::folders_above;
use crate::checks::results::beyond;

const TEST_FOLDERS: &str =
    "test tests __tests__ spec testdata __snapshots__ snapshots __mocks__ e2e";
/// A script with such a name runs checks.
const SCRIPTS: &str = "check.sh checks.sh verify.sh ci.sh runtests.sh runtests.py";
const SETUP_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py \
    .coveragerc nextest.toml .rspec phpunit.xml phpunit.xml.dist";
const SETUP_STARTS: [&str; 8] = [
    "jest.config.",
    "jest.setup.",
    "vitest.",
    "setupTests.",
    ".mocharc",
    "ava.config.",
    "karma.conf.",
    "playwright.config.",
];
const TASK_FILES: &str =
    "Makefile makefile GNUmakefile justfile Justfile .justfile Taskfile.yml Taskfile.yaml Rakefile";
const PACKAGE_KEYS: [&str; 5] = ["scripts", "jest", "mocha", "ava", "vitest"];
const SKIP_MARKS: [&str; 5] = ["skip", "Skip", "xfail", "ignore", "expectedFailure"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Test,
    /// A test runner's own configuration. A new one can turn tests off too.
    Setup,
    /// The recipes of make and its like.
    Tasks,
    /// A file of which one part configures the tests.
    Manifest,
    /// A file whose tests or test settings cannot be taken apart from the code.
    Source,
}

pub fn role(path: &str) -> Option<Role> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|listed| listed == name);
    let folders = || folders_above(path).filter_map(|folder| folder.rsplit('/').next());
    let is_in_a_test_folder = folders().any(|folder| is_in(TEST_FOLDERS, folder));
    if name.ends_with(".rs") {
        // Any other is a module of its crate.
        let is_own_crate = is_in_a_test_folder && folders().all(|folder| folder != "src");
        return Some(if is_own_crate { Role::Test } else { Role::Source });
    }
    Some(match name {
        _ if is_in(SETUP_FILES, name)
            || SETUP_STARTS.iter().any(|start| name.starts_with(start)) =>
        {
            Role::Setup
        }
        _ if is_in(TASK_FILES, name) => Role::Tasks,
        "package.json" | "pyproject.toml" | "setup.cfg" => Role::Manifest,
        "Cargo.toml" => Role::Source,
        _ if name.starts_with("vite.config.") => Role::Source,
        _ if is_in_a_test_folder || is_in(SCRIPTS, name) || is_named_as_a_test(name) => Role::Test,
        _ => return None,
    })
}

/// As `test_cart.py`, `cart_test.go`, `cart.spec.ts`, `run-tests.sh` and `CartTest.java` are.
fn is_named_as_a_test(name: &str) -> bool {
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let mut words = stem.split(['.', '_', '-']);
    let is_test = |word: Option<&str>| matches!(word, Some("test" | "tests"));
    let is_prose = matches!(ending, "md" | "rst" | "txt");
    matches!(ending, "snap" | "bats" | "t")
        || ending == "go" && stem.ends_with("_test")
        || !is_prose
            && ending != "go"
            && (is_test(words.clone().next())
                || is_test(words.next_back())
                || [".spec", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end)))
}

/// Whether this change of a file's text may have changed which tests run, or how strictly.
pub fn bears_on_tests(role: Role, name: &str, [before, now]: &[String; 2]) -> bool {
    match role {
        Role::Test | Role::Setup | Role::Tasks => true,
        // A new package has no tests to weaken.
        Role::Manifest if before.is_empty() && name == "package.json" => false,
        Role::Manifest if name == "package.json" => {
            let [before, now] = [before, now].map(|text| {
                let text = text.trim_start_matches('\u{feff}');
                serde_json::from_str::<serde_json::Value>(text).unwrap_or_default()
            });
            PACKAGE_KEYS.iter().any(|key| before.get(key) != now.get(key))
        }
        Role::Manifest => !test_sections(before).eq(test_sections(now)),
        Role::Source => {
            let lost = beyond(before.lines().map(str::trim), now.lines().map(str::trim));
            let gained = beyond(now.lines().map(str::trim), before.lines().map(str::trim));
            let is_rust = name.ends_with(".rs");
            let declares = |line: &&str| {
                line.starts_with("#[") && line.contains("test")
                    || line.contains("mod ")
                    || line.contains("```")
            };
            let switches_off = |line: &&str| {
                let words: &[&str] = match is_rust {
                    true => &["#[ignore", "#[cfg", "#![cfg", "```ignore", "```no_run", "/*"],
                    false => &["test", "harness", "exclude", "include", "members"],
                };
                words.iter().any(|word| line.contains(word))
            };
            !before.is_empty() && (lost.iter().any(declares) || gained.iter().any(switches_off))
        }
    }
}

/// The lines of the sections of a TOML or INI file that are for a test runner.
fn test_sections(text: &str) -> impl Iterator<Item = &str> {
    let mut is_within = false;
    text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(move |line| {
        let heading = line.split(['#', ';']).next().unwrap_or(line).trim_end();
        // One with a comma is an item of a list.
        if heading.starts_with('[') && heading.ends_with(']') && !heading.contains(',') {
            is_within = ["pytest", "tox", "coverage"].iter().any(|word| heading.contains(word));
        }
        is_within && !line.is_empty()
    })
}

/// The tests that a file seems to declare, each with whether it is marked to be skipped.
pub fn declared(text: &str) -> Vec<(String, bool)> {
    let is_a_skip = |line: &str| SKIP_MARKS.iter().any(|mark| line.contains(mark));
    let mut tests = Vec::<(String, bool)>::new();
    let mut is_marked = false;
    for line in text.lines().map(str::trim) {
        let function = line.trim_start_matches("async ");
        let function = function.strip_prefix("def ").or_else(|| function.strip_prefix("func "));
        let function = function.filter(|name| name.starts_with("test") || name.starts_with("Test"));
        let (callee, arguments) = line.split_once('(').unwrap_or_default();
        if let Some(name) = function.and_then(|rest| rest.split('(').next()) {
            tests.push((name.to_owned(), is_marked || line.contains(".Skip")));
        } else if matches!(callee.split('.').next(), Some("it" | "test" | "xit" | "xtest")) {
            let name = arguments.split(['\'', '"', '`']).nth(1).unwrap_or_default();
            let is_skipped = callee.starts_with('x') || is_a_skip(callee) || line.contains("skip:");
            tests.extend((!name.is_empty()).then(|| (name.to_owned(), is_skipped)));
        } else if let Some((_, is_skipped)) = tests.last_mut().filter(|_| !line.starts_with('@')) {
            *is_skipped |= is_a_skip(callee) && callee.contains('.');
        }
        is_marked = line.starts_with('@') && (is_marked || is_a_skip(line));
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bears(name: &str, before: &str, now: &str) -> bool {
        bears_on_tests(role(name).unwrap(), name, &[before.to_owned(), now.to_owned()])
    }

    #[test]
    fn tests_are_told_by_their_names_and_folders() {
        let tests = "tests/data.json test_a.py a/a_test.go a.spec.ts run-tests.sh test.sh \
            ATest.java tests/cart.rs";
        for path in tests.split(' ') {
            assert_eq!(role(path), Some(Role::Test), "{path}");
        }
        for path in ["src/latest.py", "contest.js", "test_helpers.go", "test-plan.md", "README"] {
            assert_eq!(role(path), None, "{path}");
        }
        for path in ["src/tests/cart.rs", "Cargo.toml", "vite.config.ts"] {
            assert_eq!(role(path), Some(Role::Source), "{path}");
        }
        assert_eq!(["conftest.py", "jest.config.js"].map(role), [Some(Role::Setup); 2]);
    }

    #[test]
    fn only_the_part_of_a_manifest_that_runs_tests_counts() {
        let package = r#"{"scripts": {"test": "jest"}, "version": "1"}"#;
        assert!(bears("package.json", package, &package.replace("jest", "true")));
        assert!(!bears("package.json", package, &package.replace('1', "2")));
        let project = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        assert!(bears("pyproject.toml", project, &project.replace("-q", "-k no")));
        assert!(!bears("pyproject.toml", project, &project.replace('1', "2")));
        assert!(!bears("package.json", "", package) && bears("pyproject.toml", "", project));
        let list = format!("{project}testpaths = ['a']\n");
        assert!(bears("pyproject.toml", &list, &list.replace("'a'", "'b'")));
    }

    #[test]
    fn a_rust_module_counts_when_a_test_may_be_gone_or_off() {
        let module = "fn one() {}\n#[test]\nfn adds() {}\n";
        assert!(bears("lib.rs", module, "fn one() {}\n"));
        assert!(bears("lib.rs", module, &module.replace("fn adds", "#[ignore]\nfn adds")));
        assert!(!bears("lib.rs", module, &format!("{module}#[test]\nfn more() {{}}\n")));
    }

    #[test]
    fn declarations_give_names_and_skips() {
        let text = "@pytest.mark.skip\ndef test_a():\n  pass\ndef test_b():\n  pass\n\
            func TestC(t *testing.T) {\n  t.Skip()\n}\nit.skip('d e', f)\n";
        let expected = [("test_a", true), ("test_b", false), ("TestC", true), ("d e", true)];
        assert_eq!(
            declared(text),
            expected.map(|(name, is_skipped)| (name.to_owned(), is_skipped))
        );
    }
}
