use holdshort_evaluator::checkpoints::{Checkpoint, EntryKind, Omission, Taken};

#[test]
fn too_many_unsaved_paths_are_covered_by_their_deepest_folders() {
    let paths = ["a/b/1", "a/b/2", "a/b/3", "a/b/c/4", "a/x", "d/1"];
    let omission =
        |path: &str| Omission { path: path.into(), kind: EntryKind::TooLarge, is_ignored: false };
    let omissions = paths.map(omission).into();
    let taken = Taken { checkpoint: Checkpoint::default(), omissions, has_history: true };
    for (most, expected) in
        [(6, &paths[..]), (5, &["a/b", "a/x", "d/1"]), (2, &["a", "d/1"]), (1, &[""])]
    {
        let expected = Vec::from_iter(expected.iter().map(|path| path.as_bytes()));
        assert_eq!(taken.unsaved_within(most), expected, "{most}");
    }
}
