//! Where a bare name is looked for.

use holdshort_evaluator::search_path::candidates;
use holdshort_evaluator::wit::types::Platform;

#[test]
fn every_entry_but_an_empty_one_is_searched_in_order() {
    let found = candidates(Platform::Linux, b":/a//::b:/\xff:/:", b"x");
    assert_eq!(found, [&b"/a/x"[..], b"b/x", b"/\xff/x", b"/x"]);
    assert!(candidates(Platform::Linux, b"", b"x").is_empty());
}

#[test]
fn windows_drops_quotes_and_looks_for_an_exe() {
    for (name, file) in [("py3.1", "py3.1.exe"), ("GIT.EXE", "GIT.EXE")] {
        let found = candidates(Platform::Windows, br#"C:\a;"D:\b c""#, name.as_bytes());
        assert_eq!(
            found,
            [format!(r"C:\a/{file}"), format!(r"D:\b c/{file}")].map(String::into_bytes)
        );
    }
}
