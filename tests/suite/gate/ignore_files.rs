//! The excludes that `init` proposes, against what real git tracks and ignores.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::repository::Repository;

#[test]
fn no_tracked_file_is_left_out() {
    for (lines, files) in [
        ("Icon\r\r\n", &["src/Icon/index.tsx"][..]),
        ("build*/\n", &["build.rs", "src/builder.rs"]),
        ("out/\n", &["bin/out"]),
        ("Cargo.lock\n*.log\n", &["Cargo.lock", "tests/a.log"]),
        ("", &["target/a.rs", "build/b.sh", "web/node_modules/patched/i.js", "a.pyc"]),
    ] {
        let repository = Repository::new();
        repository.touch(files).write(".gitignore", lines);
        repository.git(&["add", "-Af"]);
        assert_eq!(repository.init(".").stderr, "");
        assert_eq!(repository.planned("."), repository.listed(&[]), "{lines:?}");
    }
}

#[test]
fn source_that_comes_later_is_covered() {
    let repository = Repository::new();
    repository
        .touch(&["new/a.log", "build-1/x"])
        .write(".gitignore", "build*/\nlib/\n*.log\n*.tmp\n!keep*\n");
    repository.write("web/.gitignore", "!src/lib/\n");
    let ran = repository.init(".");
    assert!(
        ran.stdout.contains("not used  **/lib: an ignore file's `!` line keeps web/src/lib\n"),
        "{ran:?}"
    );
    repository.touch(&[
        "build.rs",
        "web/src/lib/a.ts",
        "new/a.rs",
        "keep.tmp",
        "lib/a",
        "build-1/y",
    ]);
    assert_eq!(
        repository.planned("."),
        &repository.listed(&["-o", "--exclude-standard"]) - &own_files()
    );
}

#[test]
fn what_any_ignore_file_names_can_appear_without_changing_the_digest() {
    let repository = Repository::new();
    repository
        .touch(&["app/src/a", "app/pkg/a", "app/env/lib/a"])
        .write("app/env/.gitignore", "*\n");
    repository.write(".gitignore", "*.above\n/*/anchored\n/src\n");
    repository.write("app/.gitignore", "\u{feff}/out/\r\n# a\r\n*.py[cod]  \r\n\\#notes\r\n{a}");
    repository.write("app/pkg/.gitignore", "made\n").write(".git/info/exclude", "*.local\n");
    repository.home.write(".config/git/ignore", "*.swp\n");
    repository.commit().init("app");
    assert_eq!(
        Vec::from_iter(repository.planned("app")),
        [".gitignore", "pkg/.gitignore", "pkg/a", "src/a"]
    );
    let before = repository.source_digest("app");
    for name in [
        "a.above",
        "anchored",
        "out/a",
        "src/a.pyo",
        "#notes",
        "{a}",
        "pkg/made",
        "a.local",
        "src/a.swp",
        "env/b",
    ] {
        repository.write(&format!("app/{name}"), "x");
        assert_eq!(repository.source_digest("app"), before, "{name}");
    }
    repository.write("app/src/made", "x");
    assert_ne!(repository.source_digest("app"), before);
}

#[test]
fn a_tracked_file_that_no_plan_reads_is_named_loudly() {
    let repository = Repository::new();
    repository.touch(&["tests/.env", ".env.ci", ".env.example", "a"]).commit().touch(&[".env"]);
    let warning = "warning: NOT COVERED, though git tracks it: .env.ci, tests/.env. ";
    assert!(repository.init(".").stderr.starts_with(warning));
    assert_eq!(Vec::from_iter(repository.planned(".")), [".env.example", "a"]);
}

fn own_files() -> BTreeSet<String> {
    [super::project::POLICY, super::project::SETTINGS].map(String::from).into()
}

const FOLDERS: [&str; 7] = ["src", "lib", "build", "build2", "Icon", "target", "a b"];
const FILES: [&str; 9] =
    ["a.rs", "a.log", "keep.log", "build.rs", "out", "lib.js", "{x}", "#n", "\u{e9}"];
const GLOBS: [&str; 10] =
    ["*", "**", "*.log", "build*", "*.rs", "?ib", "[a-l]*", "keep*", "\\#n", "??"];

fn pick(rng: &mut Rng, words: &[&'static str]) -> &'static str {
    rng.choice(words).unwrap()
}

fn folder(rng: &mut Rng) -> String {
    (0..rng.usize(0..3)).map(|_| format!("{}/", pick(rng, &FOLDERS))).collect()
}

fn line(rng: &mut Rng) -> String {
    let words = [&FOLDERS[..], &FILES, &GLOBS].concat();
    let parts =
        Vec::from_iter((0..rng.choice([1, 1, 1, 2, 3]).unwrap()).map(|_| pick(rng, &words)));
    let start = pick(rng, &["", "", "", "/", "!", "!", "!/"]);
    let end = pick(rng, &["\n", "\n", "/\n", "/\n", "\r\n", "/\r\n", "\r\r\n", " \n", "\r"]);
    format!("{start}{}{end}", parts.join("/"))
}

/// Returns how many files git ignored, and how many were tracked in spite of that.
fn compare_with_git(seed: u64) -> (usize, usize) {
    let (repository, rng) = (Repository::new(), &mut Rng::with_seed(seed));
    for _ in 0..30 {
        repository.write(&(folder(rng) + pick(rng, &FILES)), "x");
    }
    for folder in [String::new(), folder(rng), folder(rng), ".git/info/".to_owned()] {
        let name = if folder.starts_with(".git") { "exclude" } else { ".gitignore" };
        repository
            .write(&(folder + name), String::from_iter((0..rng.usize(1..6)).map(|_| line(rng))));
    }
    let all_ignored = || repository.listed(&["-o", "-i", "--exclude-standard"]);
    let forced = Vec::from_iter(all_ignored().into_iter().filter(|_| rng.u8(0..5) == 0));
    repository.git(&["add", "-A"]);
    repository.git(
        &[
            vec!["--literal-pathspecs", "add", "-f", "--"],
            forced.iter().map(String::as_str).collect(),
        ]
        .concat(),
    );
    let (tracked, ignored) = (repository.listed(&[]), all_ignored().len());
    repository.init(".");
    assert_eq!(repository.planned("."), tracked, "seed {seed}");
    (ignored, forced.len())
}

#[test]
fn generated_ignore_files_leave_exactly_the_tracked_files_in() {
    let counts = Vec::from_iter((0..60).map(compare_with_git));
    assert!(
        counts.iter().filter(|(ignored, forced)| *ignored > 0 && *forced > 0).count() > 20,
        "{counts:?}"
    );
}
