//! pytest, or unittest for a project that does without it.

use super::Check;
use super::survey::{Folder, split};
use crate::wit::types::Platform;

const MANIFESTS: &str = "pyproject.toml setup.py setup.cfg pytest.ini tox.ini requirements.txt";
const MAX_SAMPLED_TESTS: usize = 64;

pub fn check(folder: &Folder<'_, '_>) -> Option<Check> {
    let tests = folder.has(MANIFESTS).then(|| folder.python_tests(MANIFESTS))?;
    tests.first()?;
    let is_windows = folder.platform == Platform::Windows;
    let has_venv = folder.upwards().any(|it| it.holds(".venv"));
    let python = match () {
        () if is_windows => "python",
        () if !has_venv && folder.holds("venv/bin/python") => "venv/bin/python",
        () if !has_venv && folder.holds("poetry.lock") => "poetry run python",
        () => "python3",
    };
    let command = match unittest_folder(folder, &tests) {
        _ if folder.holds("manage.py") && !names_pytest(folder) => {
            format!("{python} manage.py test")
        }
        Some("") => format!("{python} -m unittest"),
        Some(start) => format!("{python} -m unittest discover -s {start}"),
        // Only so is a package at the top found without being installed.
        None if has_venv || python != "python3" || !folder.holds("src") => {
            format!("{python} -m pytest -q")
        }
        None => "pytest -q".to_owned(),
    };
    Some(Check {
        litter: &["**/__pycache__", "**/.pytest_cache", "**/.venv"],
        ..Check::test(folder, &command)
    })
}

fn names_pytest(folder: &Folder<'_, '_>) -> bool {
    let files = MANIFESTS.split(' ').chain(["requirements-dev.txt"]);
    Vec::from_iter(files.filter_map(|name| folder.read(name)))
        .iter()
        .any(|it| it.contains("pytest"))
}

/// unittest passes when it finds nothing, so it is proposed only where it is sure to find every test.
fn unittest_folder<'t>(folder: &Folder<'_, '_>, tests: &[&'t str]) -> Option<&'t str> {
    let start = split(tests.first()?).0;
    let is_found = |path: &&str| split(path).0 == start && split(path).1.starts_with("test_");
    if names_pytest(folder)
        || start.contains(' ')
        || tests.len() > MAX_SAMPLED_TESTS
        || !tests.iter().all(is_found)
    {
        return None;
    }
    let texts = Vec::from_iter(tests.iter().map(|path| folder.read(path).unwrap_or_default()));
    let is_plain = |text: &str| {
        text.contains("TestCase") && !text.contains("pytest") && !text.contains("\ndef test")
    };
    texts.iter().all(|text| is_plain(text)).then_some(start)
}
