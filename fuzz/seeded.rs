//! The short runs: each fuzz target on its seeds and on seeded mutations of them, and the shell model.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

use std::path::Path;
use std::{env, fs, panic};

use fastrand::Rng;
use holdshort_evaluator::wit::commands::CommandDecision;
use holdshort_fuzz::draw::Draw;
use holdshort_fuzz::shell_model;
use holdshort_fuzz::shell_model::world::World;
use holdshort_fuzz::targets::{ALL, Target};

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

fn seeds(target: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["fuzz/seeds", "fixtures"].map(|folder| root.join(folder).join(target));
    let files = folders.iter().flat_map(fs::read_dir).flatten();
    let mut seeds = Vec::from_iter(files.map(|file| fs::read(file.unwrap().path()).unwrap()));
    seeds.sort();
    seeds
}

/// The tokens of libFuzzer's dictionary.
fn words() -> Vec<Vec<u8>> {
    let lines = include_str!("words.dict").lines();
    let quoted = lines.filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'));
    let decode = |word: &str| {
        let mut bytes = word.bytes();
        Vec::from_iter(std::iter::from_fn(|| match bytes.next()? {
            b'\\' => match bytes.next()? {
                b'x' => {
                    u8::from_str_radix(str::from_utf8(&[bytes.next()?, bytes.next()?]).ok()?, 16)
                        .ok()
                }
                escaped => Some(escaped),
            },
            byte => Some(byte),
        }))
    };
    quoted.map(decode).collect()
}

/// A seed with one or two stretches replaced: by nothing, a word, a byte, or a part of a seed.
fn mutation(rng: &mut Rng, seeds: &[Vec<u8>], words: &[Vec<u8>]) -> Vec<u8> {
    let mut below = |bound: usize| rng.below(bound);
    let mut bytes = seeds[below(seeds.len())].clone();
    for _ in 0..=below(2) {
        let new = match below(5) {
            0 => Vec::new(),
            1 => vec![below(128) as u8],
            2 => {
                let other = &seeds[below(seeds.len())];
                other.iter().copied().skip(below(other.len())).take(below(40)).collect()
            }
            _ => words[below(words.len())].clone(),
        };
        let start = below(bytes.len() + 1);
        let end = bytes.len().min(start + [0, 0, 0, 1, 1, 4, 30][below(7)]);
        bytes.splice(start..end, new);
    }
    bytes
}

/// The target's seeds, and that many mutations of them.
fn inputs(target: &str, mutations: u64) -> Vec<Vec<u8>> {
    let (seeds, words) = (seeds(target), words());
    let mut rng = Rng::with_seed(setting("HOLDSHORT_FUZZ_SEED", 1));
    let count = mutations * setting("HOLDSHORT_FUZZ_TIMES", 1);
    let mutations = Vec::from_iter((0..count).map(|_| mutation(&mut rng, &seeds, &words)));
    [seeds, mutations].concat()
}

/// The shortest input that fails, or else that too few got anywhere.
fn fault(target: &Target) -> Option<String> {
    let inputs = inputs(target.name, target.mutations);
    let (count, mut deep, mut failed) = (inputs.len() as u64, 0, Vec::new());
    for input in inputs {
        match panic::catch_unwind(|| (target.check)(&input)) {
            Ok(is_deep) => deep += u64::from(is_deep),
            Err(_) if failed.len() == 5 => break,
            Err(_) => failed.push(input),
        }
    }
    match failed.iter().min_by_key(|input| input.len()) {
        Some(input) => Some(format!("{} fails on b\"{}\"", target.name, input.escape_ascii())),
        None => (deep < count / 20).then(|| format!("{} refuses nearly all", target.name)),
    }
}

#[test]
fn each_target_holds_on_its_seeds_and_their_mutations() {
    let only = env::var("HOLDSHORT_FUZZ_TARGET").ok();
    let targets = ALL.iter().filter(|target| only.as_ref().is_none_or(|name| name == target.name));
    let faults = Vec::from_iter(targets.filter_map(fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_judge_sees_all_that_the_model_of_the_shell_does() {
    let tally = shell_model::compare(3_000, setting("HOLDSHORT_SHELL_SEED", 1));
    println!("{tally}");
    tally.assert_sound(&[
        ("allowed, and started a program", 150),
        ("allowed, and wrote a file", 15),
        ("read", 700),
        ("read, and started a program elsewhere", 15),
        ("read, and started the denied program", 20),
        ("read, and wrote where it may not", 15),
    ]);
}

#[test]
fn a_judge_that_misses_a_move_a_program_a_word_or_a_write_is_caught() {
    for (real, misread) in [("cd ", "echo "), ("wipe", "ok"), (" a", ""), (" >", " <")] {
        let tally = shell_model::compare_misread(200, 1, |text| text.replace(real, misread));
        assert!(!tally.faults.is_empty(), "{real:?}");
    }
}

/// The reader of git's configuration, and the oracle for ignore files, against git itself.
#[cfg(unix)]
mod real_git {
    use std::process::{Command, Output};

    use holdshort_evaluator::sandbox::git_settings::{Setting, settings};
    use holdshort_fuzz::targets::ignore_files::is_ignored;

    use super::*;

    fn git(folder: &Path, arguments: &[&str]) -> Output {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(arguments).current_dir(folder).output().unwrap()
    }

    fn texts(target: &str) -> impl Iterator<Item = String> {
        inputs(target, 100).into_iter().filter_map(|bytes| String::from_utf8(bytes).ok())
    }

    #[test]
    fn lists_the_same_settings() {
        let (folder, mut compared) = (tempfile::tempdir().unwrap(), 0);
        // Older releases turn each blank in a value into a space.
        let plain = |text: &str| text.to_ascii_lowercase().replace(['\t', '\r'], " ");
        for text in texts("git-config").filter(|text| !text.contains('\0')) {
            fs::write(folder.path().join("config"), &text).unwrap();
            let listed = git(folder.path(), &["config", "--file", "config", "--list", "-z"]);
            if listed.status.success() {
                let line = |Setting { section, name, value }: Setting| {
                    let dot = if section.is_empty() { "" } else { "." };
                    let value = value.map(|value| format!("\n{value}")).unwrap_or_default();
                    format!("{section}{dot}{name}{value}\0")
                };
                let ours = String::from_iter(settings(&text).into_iter().map(line));
                assert_eq!(
                    plain(&ours),
                    plain(&String::from_utf8_lossy(&listed.stdout)),
                    "{text:?}"
                );
                compared += 1;
            }
        }
        assert!(compared > 5);
    }

    #[test]
    fn ignores_the_same_files() {
        let folder = tempfile::tempdir().unwrap();
        assert!(git(folder.path(), &["init"]).status.success());
        fs::create_dir_all(folder.path().join("a/b")).unwrap();
        for text in texts("ignore-files") {
            fs::write(folder.path().join(".gitignore"), &text).unwrap();
            let paths = [".env", "a/b/.env"];
            let listed = git(folder.path(), &[&["check-ignore"][..], &paths].concat()).stdout;
            let ours = paths.into_iter().filter(|path| is_ignored(&text, path));
            assert!(str::from_utf8(&listed).unwrap().lines().eq(ours), "{text:?}");
        }
    }
}

#[test]
fn a_string_past_the_limit_of_work_gets_ask_and_is_not_compared() {
    let text = "x='a b' y='*' e= p=ok v=-n\ncd .. && o\\\nk * || ! for x in ${p}é {a,{b,c}}; do \
        ok <<'E'; for x in ${v%.rs}k=v $'\\''f-v; do ok {1..3} >|$y; done; done\nE\n";
    let mut judged = None;
    World::new("/srv/top", false).judge(&[text.to_owned()], &mut Vec::new(), |_, verdict| {
        judged = Some((verdict.decision(), shell_model::cover::is_opaque(verdict)));
    });
    assert_eq!(judged, Some((CommandDecision::Ask, true)));
}
