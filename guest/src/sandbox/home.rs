//! The user's home folder, and all else that is neither the system nor the project.
//!
//! All of it is hidden, and then the toolchains are shown again. No link that lies where a command can
//! write is followed for that, or the command would choose what the next one sees.

use super::{LINUX, Occupant, Places, access_at, caches, found, git};
use crate::base::path::{self, below, contains, join};
use crate::document::variables::PATH;
use crate::ecosystems;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::wit::confinement::Access;
use crate::wit::queries::FileKind;

/// In `/`. So is any name that starts with `lib`.
const SYSTEM_FOLDERS: [&str; 15] = [
    "bin", "boot", "dev", "etc", "gnu", "nix", "opt", "ostree", "proc", "run", "sbin", "snap",
    "sys", "tmp", "usr",
];
/// In `/var`, which is otherwise the system's.
const DOCUMENTS_IN_VAR: [&str; 9] =
    ["backups", "home", "mail", "mnt", "roothome", "spool", "srv", "www", "lib/docker"];
/// Below HOME, besides what the ecosystems name.
const TOOLS: [&str; 7] = [
    ".local/bin",
    ".local/lib",
    ".local/include",
    ".config/git",
    ".gitignore",
    ".terminfo",
    ".editorconfig",
];
/// The variable that moves an agent's folder, where that is in HOME otherwise, and what is shown of it.
const AGENTS: [(Option<&str>, &str, &[&str]); 6] = [
    (
        Some("CLAUDE_CONFIG_DIR"),
        ".claude",
        &["skills", "plugins", "commands", "agents", "shell-snapshots", "local"],
    ),
    (Some("CODEX_HOME"), ".codex", &["skills", "plugins"]),
    (Some("GEMINI_CLI_HOME"), ".", &[".gemini/skills", ".gemini/extensions", ".gemini/tmp/bin"]),
    (None, ".agents", &["skills", "plugins"]),
    (None, ".copilot", &["skills"]),
    (Some("XDG_CONFIG_HOME"), ".config", &["opencode/skills", "opencode/skill"]),
];
/// What is private in `~/.cache`.
const PRIVATE_CACHES: [&str; 11] = [
    "BraveSoftware",
    "chromium",
    "claude-cli-nodejs",
    "evolution",
    "google-chrome",
    "huggingface/stored_tokens",
    "huggingface/token",
    "microsoft-edge",
    "mozilla",
    "thumbnails",
    "thunderbird",
];
/// By a cache's variable, the folder in it that holds the user's other projects.
const PROJECTS_IN_CACHE: (&str, &str) = ("GOPATH", "src");
/// In the project.
const PYTHON_ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
/// The variable that moves each of these folders of HOME.
const XDG: [(&str, &str); 3] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];
const MAX_NAMES: u32 = 2_000;

/// Whether a path below HOME is there without any rule or variable.
pub fn is_shown(path: &str) -> bool {
    let of_agents = AGENTS.iter().any(|(_, folder, names)| {
        let rest = if *folder == "." { Some(path) } else { below(folder, path) };
        rest.is_some_and(|rest| names.iter().any(|name| contains(name, rest)))
    });
    let caches = caches::user_caches().filter_map(|cache| cache.in_home);
    of_agents
        || usual()
            .chain(settings())
            .chain(caches)
            .chain([".gitconfig"])
            .any(|shown| contains(shown, path))
}

/// The same for a real path that is in no home folder.
pub fn is_of_the_system(path: &str) -> bool {
    let first = path.split('/').nth(1).unwrap_or_default();
    let is_a_document = |rest: &str| DOCUMENTS_IN_VAR.iter().any(|name| contains(name, rest));
    (first.is_empty() || is_system(first)) && !below("/var", path).is_some_and(is_a_document)
}

/// Of a name in `/`.
fn is_system(name: &str) -> bool {
    name == "var" || name.starts_with("lib") || SYSTEM_FOLDERS.contains(&name)
}

fn usual() -> impl Iterator<Item = &'static str> {
    TOOLS.into_iter().chain(ecosystems::all(|ecosystem| ecosystem.user_tools))
}

fn settings() -> impl Iterator<Item = &'static str> {
    ecosystems::all(|ecosystem| ecosystem.user_settings)
}

/// Its real path.
pub fn real<'a>(queries: &Queries<'a>) -> Option<&'a str> {
    Some(&found(queries, &folders::home(queries, LINUX).ok()??)?.path)
}

/// Where a path that is usually below HOME lies.
pub fn located(queries: &Queries<'_>, usual: &str) -> Option<String> {
    let moved = XDG.iter().find_map(|(variable, folder)| {
        let rest = below(folder, usual)?;
        Some(join(&folders::folder_variable(queries, LINUX, variable).ok()??, rest))
    });
    moved.or_else(|| Some(join(&folders::home(queries, LINUX).ok()??, usual)))
}

pub fn hide(places: &mut Places, queries: &Queries<'_>) {
    let names = queries.list("/", MAX_NAMES).unwrap_or_default().iter();
    let others = names.filter(|entry| entry.kind == FileKind::Directory && !is_system(&entry.name));
    let mut hidden = Vec::from_iter(others.map(|entry| join("/", &entry.name)));
    let in_var = DOCUMENTS_IN_VAR.iter().filter_map(|name| found(queries, &join("/var", name)));
    hidden.extend(in_var.filter(|real| real.links.is_empty()).map(|real| real.path.clone()));
    // A service's account can have `/` or `/usr` for its home.
    let is_users =
        |home: &&str| below("/", home).is_some_and(|name| !name.is_empty() && !is_system(name));
    hidden.extend(real(queries).filter(is_users).map(str::to_owned));
    for path in hidden {
        places.entry(path).or_insert(Access::Hidden);
    }
}

/// Once the caches and all that is writable are among the places. Gives the files of settings, by their
/// real paths.
pub fn show_tools(
    places: &mut Places,
    queries: &Queries<'_>,
    occupant: &Occupant<'_>,
) -> Vec<String> {
    let (top, home) = (occupant.top, real(queries));
    let mut paths = Vec::from_iter(usual().filter_map(|path| located(queries, path)));
    paths.extend(folders::home(queries, LINUX).ok().flatten());
    for (cache, folder) in caches::folders(queries, occupant) {
        let (variable, name) = PROJECTS_IN_CACHE;
        let projects = Some(join(&folder, name)).filter(|_| cache.variable == Some(variable));
        let projects = projects.and_then(|folder| reachable(places, queries, top, &folder));
        if let Some(projects) = projects.filter(|projects| !contains(top, projects)) {
            places.entry(projects.to_owned()).or_insert(Access::Hidden);
        }
        paths.push(folder);
    }
    paths.extend(agents_folders(queries));
    let locates = |name: &str| {
        ecosystems::is_toolchain_variable(name) && !name.starts_with("XDG_") && name != "TMPDIR"
    };
    let variables = occupant.launch.env.iter().filter(|(name, _)| locates(name));
    paths.extend(variables.flat_map(|(_, value)| value.split(':')).map(str::to_owned));
    let of_git = git::named(queries, git::own_files(queries, LINUX, home), home, top);
    paths.extend(of_git.hooks.into_iter().chain(of_git.read));
    let files = Vec::from_iter(tools_settings(queries).into_iter().chain(of_git.files));
    for path in paths.iter().chain(&files) {
        show(places, queries, top, path);
    }
    for folder in occupant.variable(PATH).unwrap_or_default().split(':') {
        show_programs(places, queries, top, folder);
    }
    for name in PYTHON_ENVIRONMENTS {
        show_python(places, queries, top, &join(top, name));
    }
    // Skills are often links into a checkout of their own.
    let holds_links = |path: &&String| path.ends_with("/skills") || path.ends_with("/.local/bin");
    for folder in paths
        .iter()
        .filter(holds_links)
        .filter_map(|path| reachable(places, queries, top, path))
        .collect::<Vec<_>>()
    {
        let entries = queries.list(folder, MAX_NAMES).unwrap_or_default().iter();
        for link in entries.filter(|entry| entry.kind == FileKind::Link) {
            show_program(places, queries, top, &join(folder, &link.name));
        }
    }
    if let Some(cache) = caches::shared(queries, occupant) {
        let private = PRIVATE_CACHES.iter().filter_map(|name| found(queries, &join(&cache, name)));
        places.extend(
            private
                .filter(|real| real.links.iter().all(|link| *link == cache))
                .map(|real| (real.path.clone(), Access::Hidden)),
        );
    }
    Vec::from_iter(
        files.iter().filter_map(|file| reachable(places, queries, top, file)).map(str::to_owned),
    )
}

/// Where the agents' skills, plugins and the like would lie.
pub fn agents_folders(queries: &Queries<'_>) -> Vec<String> {
    let mut all = Vec::new();
    for (variable, usual, names) in AGENTS {
        let moved =
            variable.and_then(|name| folders::folder_variable(queries, LINUX, name).ok()?);
        let folder = moved.or_else(|| Some(join(real(queries)?, usual)));
        all.extend(folder.iter().flat_map(|folder| names.iter().map(|name| join(folder, name))));
    }
    all
}

/// Where the toolchains' files of settings would lie.
pub fn tools_settings(queries: &Queries<'_>) -> Vec<String> {
    settings().filter_map(|path| located(queries, path)).collect()
}

pub fn has_claude(queries: &Queries<'_>) -> bool {
    let moved = folders::folder_variable(queries, LINUX, "CLAUDE_CONFIG_DIR").ok().flatten();
    let folder = moved.or_else(|| located(queries, ".claude"));
    folder.is_some_and(|folder| found(queries, &folder).is_some())
}

/// The Python that an environment was made from. A command can write the file that names it, so that
/// must be an installation of Python, and no project.
fn show_python(places: &mut Places, queries: &Queries<'_>, top: &str, environment: &str) {
    let settings = git::text(queries, &join(environment, "pyvenv.cfg")).unwrap_or_default();
    let mut settings = settings.lines().filter_map(|line| line.split_once('='));
    let Some((_, programs)) = settings.find(|(name, _)| name.trim() == "home") else { return };
    let real = reachable(places, queries, top, programs.trim());
    let prefix =
        real.filter(|real| is_absent(places, real)).and_then(|real| real.strip_suffix("/bin"));
    let Some(prefix) = prefix.filter(|prefix| !prefix.ends_with("/.local")) else { return };
    let has = |name: &str| found(queries, &join(prefix, name)).is_some();
    let mut libraries = queries.list(&join(prefix, "lib"), MAX_NAMES).unwrap_or_default().iter();
    let has_library = libraries.any(|entry| {
        entry.name.starts_with("python3") && has(&format!("lib/{}/os.py", entry.name))
    });
    if has_library && !has(".git") {
        show(places, queries, top, prefix);
        show(places, queries, top, programs.trim());
    }
}

/// A program, with the installation that it belongs to.
pub fn show_program(places: &mut Places, queries: &Queries<'_>, top: &str, program: &str) {
    let folder = reachable(places, queries, top, program).and_then(path::parent);
    if let Some(folder) = folder.filter(|folder| folder.ends_with("/bin")) {
        show_programs(places, queries, top, folder);
    }
    show(places, queries, top, program);
}

/// A folder of programs. The one above it comes too if that is an installation, and no project.
fn show_programs(places: &mut Places, queries: &Queries<'_>, top: &str, folder: &str) {
    let real = reachable(places, queries, top, folder).filter(|real| is_absent(places, real));
    if let Some((real, prefix)) = real.and_then(|real| Some((real, path::parent(real)?))) {
        let [lib, libexec, git] =
            ["lib", "libexec", ".git"].map(|name| found(queries, &join(prefix, name)).is_some());
        if !prefix.ends_with("/.local") && (real.ends_with("/shims") || (lib || libexec) && !git) {
            show(places, queries, top, prefix);
        }
    }
    show(places, queries, top, folder);
}

/// Makes a path readable where it would be absent. A place that is hidden by name stays so.
pub fn show(places: &mut Places, queries: &Queries<'_>, top: &str, path: &str) {
    let Some(real) = reachable(places, queries, top, path) else { return };
    let links = found(queries, path).into_iter().flat_map(|found| &found.links);
    for path in links.map(String::as_str).chain([real]) {
        if is_absent(places, path) {
            places.entry(path.to_owned()).or_insert(Access::ReadOnly);
        }
    }
}

/// Opens a path that a trusted document names: from `top`, from `~` or absolute. Gives its real path.
pub fn open<'a>(
    places: &mut Places,
    queries: &Queries<'a>,
    top: &str,
    entry: &str,
    access: Access,
) -> Option<&'a str> {
    let path = expanded(queries, top, entry)?;
    let real = reachable(places, queries, top, &path)?;
    show(places, queries, top, &path);
    if real != "/" && (access == Access::Writable || is_absent(places, real)) {
        places.insert(real.to_owned(), access);
    }
    Some(real)
}

pub fn expanded(queries: &Queries<'_>, top: &str, entry: &str) -> Option<String> {
    match below("~", entry) {
        Some(rest) => Some(join(real(queries)?, rest)),
        None => Some(path::absolute(LINUX, top, entry)),
    }
}

pub fn is_absent(places: &Places, path: &str) -> bool {
    matches!(access_at(places, path), Access::Hidden | Access::Private)
}

/// The real path, if something is there and no command could have chosen it.
fn reachable<'a>(places: &Places, queries: &Queries<'a>, top: &str, path: &str) -> Option<&'a str> {
    let real = found(queries, Some(path).filter(|path| path.starts_with('/'))?)?;
    let is_open =
        |link: &String| contains(top, link) || access_at(places, link) == Access::Writable;
    (real.kind != FileKind::Special && !real.links.iter().any(is_open)).then_some(&real.path)
}
