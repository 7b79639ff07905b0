//! Where a bare name is looked for.

use holdshort_evaluator::base::search_path::candidates;
use holdshort_evaluator::wit::types::Platform;

#[test]
fn every_entry_but_an_empty_one_is_searched_in_order() {
    let found = candidates(Platform::Linux, b":/a//::b:/\xff:/:", b"x");
    assert_eq!(found, [&b"/a/x"[..], b"b/x", b"/\xff/x", b"/x"]);
    assert!(candidates(Platform::Linux, b"", b"x").is_empty());
}

#[test]
fn windows_drops_quotes_and_tries_each_ending_in_each_folder() {
    let every = ["py3.1.com", "py3.1.exe", "py3.1.bat", "py3.1.cmd"];
    for (name, files) in [("py3.1", &every[..]), ("GIT.EXE", &["GIT.EXE"]), ("a.Cmd", &["a.Cmd"])] {
        let found = candidates(Platform::Windows, br#"C:\a;"D:\b c""#, name.as_bytes());
        let inside = |folder| files.iter().map(move |it| format!("{folder}/{it}").into_bytes());
        assert_eq!(found, Vec::from_iter([r"C:\a", r"D:\b c"].into_iter().flat_map(inside)));
    }
}
