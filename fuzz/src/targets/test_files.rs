//! The readers of test files and runners' settings: no text hides a test that was switched off.

use holdshort_evaluator::agents::stop::test_files::{bears_on_tests, declared, role};

use super::first_line;

pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (line, _) = first_line(&text);
    let bears = |name: &str, before: String, now: String| {
        bears_on_tests(role(name).unwrap(), name, &[before, now])
    };
    for name in ["lib.rs", "Cargo.toml", "package.json", "pyproject.toml"] {
        assert!(!bears(name, text.to_string(), text.to_string()), "{name} is unchanged");
    }
    for (name, before, now) in [
        ("lib.rs", "#[test]\nfn adds() {}", "fn adds() {}"),
        ("lib.rs", "#[test]\nfn adds() {}", "#[test]\n#[ignore]\nfn adds() {}"),
        ("Cargo.toml", "[lib]", "[lib]\ntest = false"),
    ] {
        assert!(bears(name, format!("{text}\n{before}"), format!("{text}\n{now}")), "{now}");
    }
    for start in [
        format!("{text}\n[tool.pytest.ini_options]"),
        format!("[tool.pytest.ini_options] # {line}"),
        "\u{feff}[tool.pytest.ini_options]".to_owned(),
    ] {
        let [before, now] =
            ["-q", "-k no"].map(|options| format!("{start}\naddopts = '{options}'"));
        assert!(bears("pyproject.toml", before, now), "{start:?}");
    }
    assert!(role(&format!("tests/{line}")).is_some());

    for skipped in [
        "@pytest.mark.skip\ndef test_z():",
        "func TestZ(t *testing.T) {\n\tt.Skip()",
        "it.skip('z', () => {})",
    ] {
        let tests = declared(&format!("{text}\n{skipped}\n"));
        assert!(
            tests
                .last()
                .is_some_and(|(name, is_skipped)| name.ends_with(['z', 'Z']) && *is_skipped)
        );
    }
    !declared(&text).is_empty()
}
