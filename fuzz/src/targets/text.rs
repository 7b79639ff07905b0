//! The small parsers: exclude patterns, paths, digests, `.gitignore` and `#!` lines.

use holdshort_evaluator::base::digest::Digest;
use holdshort_evaluator::checks::approval::init::ignore_files::Guesses;
use holdshort_evaluator::checks::approval::init::overlap::overlap;
use holdshort_evaluator::checks::exclude::{self, Matcher};
use holdshort_evaluator::checks::format::Format;
use holdshort_evaluator::checks::{paths, shebang};
use holdshort_evaluator::wit::types::Platform;

pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (first, second) = text.split_once('\n').unwrap_or((&text, "a"));
    let (second, third) = second.split_once('\n').unwrap_or((second, "*"));
    script(bytes);
    digest(first);
    action_path(first);
    let is_a_path = check_path(second);
    if is_a_path {
        pattern(first, second);
        ignored(&format!("{first}\n!{third}"), second);
    }
    is_a_path
}

fn digest(text: &str) {
    let is_hex =
        |hex: &str| hex.len() == 64 && hex.chars().all(|it| "0123456789abcdef".contains(it));
    let expected = text.strip_prefix("sha256:").is_some_and(is_hex).then_some(text);
    assert_eq!(Digest::parse(text).as_ref().map(Digest::as_str), expected);
}

fn action_path(path: &str) {
    let [linux, windows] = [Platform::Linux, Platform::Windows].map(|platform| {
        let absolute = holdshort_evaluator::base::platform::is_absolute(platform, path);
        assert!(!absolute || holdshort_evaluator::base::platform::may_open(platform, path));
        absolute
    });
    assert!(!(linux && windows));
}

/// Whether format 2 admits the path. Then it stays below the target and names no secret.
fn check_path(path: &str) -> bool {
    let [one, two] = [Format::One, Format::Two].map(|format| paths::check(format, path).is_ok());
    assert!(two || !one);
    if two {
        for name in path.split('/') {
            assert!(!matches!(name, "" | "." | ".."), "{name:?} is admitted");
            assert!(!name.eq_ignore_ascii_case(".git") && !name.eq_ignore_ascii_case(".env"));
        }
    }
    two
}

fn pattern(glob: &str, path: &str) {
    // Far below the real budget, so that a slow input means that the cost is underestimated.
    let finds = |glob: &str| {
        let mut work = exclude::MAX_WORK - (1 << 22);
        Matcher::new(&[glob.to_owned()]).find(path, &mut work).ok().map(|found| found.is_some())
    };
    let literal = exclude::literal(path);
    assert_eq!(exclude::check(&literal), Ok(()));
    assert_ne!(finds(&literal), Some(false));

    let admitted = exclude::check(glob).is_ok() && !glob.contains(char::is_control);
    // A pattern that the prefilter rules out is never costed, so the plain match needs its own bound.
    let cheap = glob.matches(',').count() <= 12;
    if admitted
        && let Some(found) = finds(glob)
        && cheap
    {
        assert_eq!(found, fast_glob::glob_match(glob, path), "the prefilter disagrees");
    }
}

fn script(head: &[u8]) {
    let Ok(found) = shebang::parse(head) else { return };
    let line = head[2..].split(|&byte| byte == b'\n').next().unwrap();
    let mut words = str::from_utf8(line).unwrap().split_ascii_whitespace();
    assert!(found.interpreter.starts_with('/') && words.next() == Some(found.interpreter));
    assert!(found.through_env.is_none_or(|name| words.find(|&word| word != "-S") == Some(name)));
}

/// A guessed pattern overlaps each `!` line that keeps a path of its own.
fn ignored(text: &str, path: &str) {
    // The `./` keeps fast_glob from reading a leading `!` as a negation.
    let matches = |glob: &str| {
        fast_glob::validate(glob).is_ok()
            && fast_glob::glob_match(format!("./{glob}"), format!("./{path}"))
    };
    let mut guesses = Guesses::default();
    guesses.add(text.as_bytes(), "", "");
    let usable = guesses.ignored.iter().map(|it| &it.glob).filter(|it| exclude::check(it).is_ok());
    for glob in usable.take(4) {
        for kept in guesses.kept.iter().take(4) {
            assert!(
                overlap(glob, kept) || !(matches(glob) && matches(kept)),
                "{glob:?} {kept:?} {path:?}"
            );
        }
    }
}
