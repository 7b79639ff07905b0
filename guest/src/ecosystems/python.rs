//! Python: pytest, or unittest for a project that does without it.

use super::{Ecosystem, Name, UserCache};
use super::proposal::{Folder, ProposedCheck, split};
use crate::wit::types::Platform;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: MANIFESTS,
    is_surveyed: is_test,
    propose: |folder, proposals| proposals.checks.extend(check(folder)),
    watched: &["{.venv,venv}/lib/*/site-packages/*.dist-info/RECORD", "{.venv,venv}/pyvenv.cfg", ".python-version"],
    tools: &["python", "python3", "pytest", "mypy", "tox", "nox", "poetry", "pdm", "hatch"],
    version_command: &["python3", "--version"],
    location_variables: &["VIRTUAL_ENV", "UV_PYTHON_INSTALL_DIR", "PYENV_ROOT"],
    toolchain_variables: &["CONDA_PREFIX", "UV_PYTHON", "PYENV_VERSION"],
    user_caches: &[UserCache::at("UV_CACHE_DIR"), UserCache::at("PIP_CACHE_DIR")],
    dependencies: &[Name::Folder(&[".venv", "venv", "__pypackages__", ".eggs", ".tox", ".nox", ".pixi", ".conda"]), Name::FolderEnding(&[".egg-info", ".dist-info"]), Name::Marker(&["pyvenv.cfg", "conda-meta"])],
    project_caches: &[Name::Folder(&["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pytype", ".pyre", ".ipynb_checkpoints", "htmlcov"]), Name::File(&[".coverage", ".dmypy.json"]), Name::FileEnding(&[".pyc", ".pyo"]), Name::FileStart(&[".coverage."])],
    excludes: &[".venv", "venv", ".tox", ".coverage", "**/__pycache__", "**/*.pyc", "**/*.egg-info", "**/.pytest_cache", "**/.mypy_cache", "**/.ruff_cache"],
};

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
const MAX_SAMPLED_TESTS: usize = 64;

fn is_test(name: &str) -> bool {
    name.ends_with("_test.py") || name.starts_with("test_") && name.ends_with(".py")
}

fn check(folder: &Folder<'_, '_>) -> Option<ProposedCheck> {
    let tests = folder.has_any(MANIFESTS).then(|| folder.own_files(MANIFESTS, is_test))?;
    tests.first()?;
    let is_windows = folder.platform == Platform::Windows;
    let has_venv = folder.upwards().any(|above| above.holds(".venv"));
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
    Some(ProposedCheck {
        generated: &["**/__pycache__", "**/.pytest_cache", "**/.venv"],
        ..ProposedCheck::test(folder, &command)
    })
}

fn names_pytest(folder: &Folder<'_, '_>) -> bool {
    let files = MANIFESTS.iter().copied().chain(["requirements-dev.txt"]);
    // Collected first, so that one round asks for them all.
    let texts = Vec::from_iter(files.filter_map(|name| folder.read(name)));
 texts.iter().any(|text| text.contains("pytest"))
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
