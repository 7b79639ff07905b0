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
use holdshort_fuzz::draw::Draw;
use holdshort_fuzz::shell_model;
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

/// The shortest input that fails, or else too few that got anywhere.
fn fault(target: &Target) -> Option<String> {
    let (seeds, words) = (seeds(target.name), words());
    let mut rng = Rng::with_seed(setting("HOLDSHORT_FUZZ_SEED", 1));
    let count = target.mutations * setting("HOLDSHORT_FUZZ_TIMES", 1);
    let mutations = (0..count).map(|_| mutation(&mut rng, &seeds, &words));
    let (mut deep, mut failed) = (0, Vec::new());
    for input in seeds.iter().cloned().chain(mutations) {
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
