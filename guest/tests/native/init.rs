//! Git's answer as paths.

use holdshort_evaluator::checks::git::GitPaths;
use holdshort_evaluator::wit::git::{Listing, Repository};

fn listing(repositories: &[(&str, &str)]) -> Listing {
    let repository = |&(folder, files): &(&str, &str)| Repository {
        folder: folder.into(),
        files: files.into(),
        ignored: Vec::new(),
        outer_ignore_files: Vec::new(),
    };
    let repositories = repositories.iter().map(repository).collect();
    Listing { is_top: true, repositories, worktrees: vec!["tree/".into()] }
}

#[test]
fn each_record_goes_to_its_list() {
    let top = "? new\0? tree/\0? lost/\0M 100644 1 1\ta\tb\0M 100644 2 2\ta\tb\0\
               H 160000 3 0\tsub\0H 160000 4 0\tabsent\0";
    let listing = listing(&[("", top), ("sub/", "? 160000 \0S 120000 5 0\tlink\0")]);
    let paths = GitPaths::of(&listing).ok().unwrap();
    assert_eq!(paths.tracked, [&b"a\tb"[..], b"sub/link"]);
    assert_eq!(paths.untracked, [&b"new"[..], b"sub/160000 "]);
    assert_eq!(paths.unlisted, [&b"absent"[..], b"lost"]);
    assert_eq!(paths.worktrees, [&b"tree"[..]]);
}

#[test]
fn a_list_that_is_cut_short_or_malformed_is_refused() {
    for files in ["? a\0? b", "a\0", "H 100644 1 0 a\0"] {
        assert!(GitPaths::of(&listing(&[("", files)])).is_err(), "{files:?}");
    }
}
