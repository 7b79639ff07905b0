//! Python: pytest, or unittest for a project that does without it, and ruff and mypy where they are configured.

use super::{Ecosystem, Name, UserCache, is_manifest};
use super::proposal::{Folder, Proposals, ProposedCheck, split};
use crate::document::foreign::{in_toml, toml};
use crate::wit::types::Platform;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: MANIFESTS,
    is_surveyed: is_test,
    propose,
    watched: &["{.venv,venv}/lib/*/site-packages/*.dist-info/RECORD", "{.venv,venv}/pyvenv.cfg", ".python-version"],
    tools: &["python", "python3", "pytest", "mypy", "tox", "nox", "poetry", "pdm", "hatch"],
    version_command: &["python3", "--version"],
    location_variables: &["VIRTUAL_ENV", "UV_PYTHON_INSTALL_DIR", "PYENV_ROOT"],
    toolchain_variables: &["CONDA_PREFIX", "UV_PYTHON", "PYENV_VERSION"],
    user_caches: &[UserCache::at("UV_CACHE_DIR"), UserCache::at("PIP_CACHE_DIR")],
    user_tools: &[".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx", ".local/pipx", ".local/share/pypoetry", ".local/share/virtualenvs", ".local/share/hatch", ".local/share/pdm", ".virtualenvs", ".rye", ".pixi", ".conda/envs", ".conda/pkgs", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".local/share/mamba", ".config/ruff"],
    user_settings: &[".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".config/pypoetry/config.toml", ".condarc", ".python-version"],
    dependencies: &[Name::Folder(&[".venv", "venv", "__pypackages__", ".eggs", ".tox", ".nox", ".pixi", ".conda"]), Name::FolderEnding(&[".egg-info", ".dist-info"]), Name::Marker(&["pyvenv.cfg", "conda-meta"])],
    project_caches: &[Name::Folder(&["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".pytype", ".pyre", ".ipynb_checkpoints", "htmlcov"]), Name::File(&[".coverage", ".dmypy.json"]), Name::FileEnding(&[".pyc", ".pyo"]), Name::FileStart(&[".coverage."])],
    excludes: &[".venv", "venv", ".tox", ".coverage", "**/__pycache__", "**/*.pyc", "**/*.egg-info", "**/.pytest_cache", "**/.mypy_cache", "**/.ruff_cache"],
};

const PYPROJECT: &str = "pyproject.toml";
const MANIFESTS: &[&str] = &[PYPROJECT, "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
const MAX_SAMPLED_TESTS: usize = 64;

fn is_test(name: &str) -> bool {
    name.ends_with("_test.py") || name.starts_with("test_") && name.ends_with(".py")
}

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    let is_bare = folder.name.is_empty() && !folder.files.iter().any(|path| is_manifest(path));
    if !folder.has_any(MANIFESTS) && !is_bare {
        return;
    }
    let has_venv = folder.upwards().any(|above| above.holds(".venv"));
    let python = match () {
        () if folder.platform == Platform::Windows => "python",
        () if !has_venv && folder.holds("venv/bin/python") => "venv/bin/python",
        () if !has_venv && folder.holds("poetry.lock") => "poetry run python",
        () => "python3",
    };
    if is_bare {
        return proposals.checks.extend(bare_tests(folder, python));
    }
    proposals.checks.extend(tests(folder, python, has_venv));
    // On PATH, a tool may have been installed apart from any Python there.
    let start = if python.starts_with("python") { String::new() } else { format!("{python} -m ") };
    let check = |purpose, command: &str, generated| ProposedCheck {
        purpose,
        generated,
        ..ProposedCheck::test(folder, &format!("{start}{command}"))
    };
    // One run of ruff covers the folders below, each by its own settings. Those may say `fix = true`.
    let is_linted = |above: Folder<'_, '_>| above.has_any(MANIFESTS) && has_ruff(&above);
    if has_ruff(folder) && !folder.upwards().skip(1).any(is_linted) {
        proposals.checks.push(check("lint", "ruff check --no-fix", &["**/.ruff_cache"]));
    }
    proposals.checks.extend(mypy(folder).map(|command| check("typecheck", &command, &["**/.mypy_cache"])));
}

fn has_ruff(folder: &Folder<'_, '_>) -> bool {
    let text = folder.read(PYPROJECT).unwrap_or_default();
    ["ruff.toml", ".ruff.toml"].map(|name| folder.holds(name)).contains(&true)
        || toml(&text).is_some_and(|root| in_toml(&root, &["tool", "ruff"]).is_some())
}

/// The command, if mypy has settings here. They may say what to check, and otherwise the package does.
fn mypy(folder: &Folder<'_, '_>) -> Option<String> {
    const TARGET_KEYS: [&str; 3] = ["files", "packages", "modules"];
    let text = folder.read(PYPROJECT).unwrap_or_default();
    let pyproject = toml(&text);
    let at = |keys: &[&str]| in_toml(pyproject.as_ref()?, keys);
    let in_ini = |name: &str| {
        let text = folder.read(name)?.replace('\r', "\n").to_lowercase();
        let section = text.split_once("[mypy]")?.1.split("\n[").next()?;
        let mut keys = section.lines().filter_map(|line| line.split(['=', ':']).next());
        Some(keys.any(|key| TARGET_KEYS.contains(&key.trim_end())))
    };
    let in_pyproject = at(&["tool", "mypy"]).map(|table| TARGET_KEYS.iter().any(|key| table.get(*key).is_some()));
    // The first of these counts.
    let found = [in_ini("mypy.ini"), in_ini(".mypy.ini"), in_pyproject, in_ini("setup.cfg")];
    if found.into_iter().flatten().next()? {
        return Some("mypy".to_owned());
    }
    let name = at(&["project", "name"]).or(at(&["tool", "poetry", "name"])).and_then(|name| name.as_str());
    let package = name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_");
    let is_package = |name: &&str| !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let target = [&package, "src"].into_iter().filter(is_package).find(|name| folder.holds(name));
    Some(format!("mypy {}", target.unwrap_or(".")))
}

fn tests(folder: &Folder<'_, '_>, python: &str, has_venv: bool) -> Option<ProposedCheck> {
    let tests = folder.own_files(MANIFESTS, is_test);
    tests.first()?;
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
    Some(test_check(folder, &command))
}

/// With no manifest at the top, nothing says that a runner other than Python's own is installed.
fn bare_tests(top: &Folder<'_, '_>, python: &str) -> Option<ProposedCheck> {
    let files = top.files.iter().map(String::as_str);
    let tests = Vec::from_iter(files.filter(|path| path.starts_with("tests/") && is_test(split(path).1)));
    let start = unittest_folder(top, &tests)?;
    (start == "tests").then(|| test_check(top, &format!("{python} -m unittest discover -s {start}")))
}

fn test_check(folder: &Folder<'_, '_>, command: &str) -> ProposedCheck {
    ProposedCheck {
        generated: &["**/__pycache__", "**/.pytest_cache", "**/.venv"],
        ..ProposedCheck::test(folder, command)
    }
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
