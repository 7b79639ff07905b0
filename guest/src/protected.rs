//! The one table of the paths that are secret or protected by their names alone. The command rules ask
//! before those are touched, and a check's confinement hides the secrets. Paths are compared folded.

use std::borrow::Cow;

use crate::base::escape::is_hidden;

/// Below a home folder, in lower case.
pub const CREDENTIAL_STORES: [&str; 44] = [
    ".ssh",
    ".aws",
    ".azure",
    ".gnupg",
    ".kube",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".git-credentials",
    ".vault-token",
    ".s3cfg",
    ".boto",
    ".dockercfg",
    ".sentryclirc",
    ".config/containers/auth.json",
    ".password-store",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".copilot/config.json",
    ".config/github-copilot",
    ".local/share/opencode/auth.json",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/hub",
    ".config/op",
    ".config/rclone",
    ".docker/config.json",
    ".gem/credentials",
    ".gemini/oauth_creds.json",
    ".gradle/gradle.properties",
    ".ivy2/.credentials",
    ".local/share/gem/credentials",
    ".local/share/keyrings",
    ".m2/settings-security.xml",
    ".m2/settings.xml",
    ".pub-cache/credentials.json",
    ".terraform.d/credentials.tfrc.json",
    "library/keychains",
];

pub const SYSTEM_SECRETS: [&str; 8] = [
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssl/private",
    "/private/etc/master.passwd",
    "/run/credentials",
    "/run/secrets",
];

const KEY_NAMES: [&str; 5] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
const KEY_ENDINGS: [&str; 9] = ["pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx"];
/// How the names of files that set environment variables start.
const ENV_NAMES: [&str; 5] = [".env.", ".env-", ".env_", ".envrc", ".dev.vars"];
/// How the name starts of a file that `undo` is writing, which may be a copy of any other.
const UNDO_DRAFT: &str = ".holdshort-undo-";
const SECRET_FILES: [&str; 12] = [
    ".htpasswd",
    ".secrets",
    ".vault-pass",
    ".vault_pass",
    "credentials.json",
    "credentials.yaml",
    "credentials.yml",
    "kubeconfig",
    "local.settings.json",
    "serviceaccountkey.json",
    "service-account.json",
    "terraform.tfvars",
];
/// How the names of secret data files start. Source files such as `secrets.py` are none.
const SECRET_DATA_NAMES: [&str; 4] = ["secrets.", ".secrets.", "client_secret", "service_account"];
const DATA_ENDINGS: [&str; 7] = ["json", "yaml", "yml", "toml", "ini", "properties", "tfvars"];
const EXAMPLE_WORDS: [&str; 5] = ["example", "sample", "template", "dist", "schema"];

pub const AGENT_FOLDERS: [&str; 8] =
    [".claude", ".codex", ".gemini", ".cursor", ".copilot", ".windsurf", ".opencode", ".agents"];
/// Below an agent's folder. `*` is any one name.
const AGENT_NOTES: [&str; 5] = ["plans", "memory", "memories", "agent-memory", "projects/*/memory"];
const START_UP_FILES: [&str; 14] = [
    ".bashrc",
    ".bash_aliases",
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".profile",
    ".zshenv",
    ".zshrc",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".kshrc",
    ".cshrc",
    ".tcshrc",
];
const PROTECTED: [&str; 13] = [
    ".git",
    ".gitconfig",
    ".agentic",
    ".mcp.json",
    ".claude.json",
    ".envrc",
    ".config/fish",
    ".config/git",
    ".config/holdshort",
    ".config/opencode",
    ".github/copilot",
    ".github/hooks",
    ".local/state/holdshort",
];
const ENFORCING: [&str; 6] = [
    ".agentic",
    ".claude.json",
    ".config/holdshort",
    ".github/copilot",
    ".github/hooks",
    ".local/state/holdshort",
];
/// OpenCode reads these in any folder from where it starts up to the project's top. They name plugins.
const OPENCODE_SETTINGS: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// How the names start, in an agent's folder, of what can switch its hooks off or add others.
const AGENT_SETTINGS: [&str; 12] = [
    "settings",
    "config",
    "hooks",
    "plugin",
    "extensions",
    "opencode.",
    "managed",
    "trusted",
    "installed-plugins",
    "tool",
    "package",
    "node_modules",
];
const SYSTEM_PROTECTED: [&str; 10] = [
    "/etc/bash.bashrc",
    "/etc/bashrc",
    "/etc/claude-code",
    "/etc/codex",
    "/etc/opencode",
    "/etc/profile",
    "/etc/profile.d",
    "/etc/zsh",
    "/etc/zshenv",
    "/etc/zshrc",
];

/// Dotfile managers make links of these, so the real files can have any name, and lie anywhere.
pub const SECRET_IN_HOME: [&str; 6] = [".ssh", ".aws", ".gnupg", ".kube", ".netrc", ".npmrc"];
pub const SECRET_IN_PROJECT: [&str; 2] = [".env", ".env.local"];
pub const PROTECTED_IN_HOME: [&str; 13] = [
    ".bashrc",
    ".bash_profile",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".gitconfig",
    ".claude/settings.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".copilot/settings.json",
    ".config/opencode/opencode.json",
    ".config/opencode/plugins/holdshort.js",
];
pub const PROTECTED_IN_PROJECT: [&str; 13] = [
    ".git/hooks",
    ".agentic/rules.json",
    ".agentic/checks.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex",
    ".gemini",
    ".github/copilot",
    ".github/hooks",
    ".opencode",
    "opencode.json",
    ".mcp.json",
    ".envrc",
];

/// Variables that name a credential store, or the folder that one of [`CREDENTIAL_STORES`] is in.
pub const CREDENTIAL_VARIABLES: [(&str, &str); 14] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("CARGO_HOME", ".cargo"),
    ("CLAUDE_CONFIG_DIR", ".claude"),
    ("CODEX_HOME", ".codex"),
    ("COPILOT_HOME", ".copilot"),
    ("GEMINI_CLI_HOME", "~"),
    ("DOCKER_CONFIG", ".docker"),
    ("GNUPGHOME", ".gnupg"),
    ("GH_CONFIG_DIR", ".config/gh"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("KUBECONFIG", ".kube"),
    ("AWS_SHARED_CREDENTIALS_FILE", ".aws"),
    ("NETRC", ".netrc"),
];

/// What makes git or an agent run something later. A check that changes one of these fails.
pub const GUARDED_IN_PROJECT: [&str; 18] = [
    ".agentic",
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/hooks",
    ".claude/commands",
    ".claude/agents",
    ".claude/skills",
    ".codex",
    ".gemini",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".cursor/cli.json",
    ".github/copilot",
    ".github/hooks",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
];
/// Saved runs, further worktrees and installed packages are no settings, and can be large.
pub const UNGUARDED: [&str; 4] =
    [".agentic/runs", ".codex/worktrees", ".gemini/worktrees", ".opencode/node_modules"];
pub const GUARDED_IN_GIT_FOLDER: [&str; 6] =
    ["hooks", "config", "config.worktree", "commondir", "info/attributes", "info/exclude"];
/// The variable that moves a folder, where it is in HOME otherwise, and the files in it.
pub const GUARDED_IN_HOME: [(Option<&str>, &str, &[&str]); 7] = [
    (None, ".", &[".gitconfig"]),
    (Some("XDG_CONFIG_HOME"), ".config", &["git/config"]),
    (Some("CLAUDE_CONFIG_DIR"), ".claude", &["settings.json"]),
    (Some("CODEX_HOME"), ".codex", &["config.toml", "hooks.json", "rules"]),
    (Some("GEMINI_CLI_HOME"), ".", &[".gemini/settings.json", ".gemini/policies"]),
    (Some("COPILOT_HOME"), ".copilot", &["settings.json", "hooks"]),
    (
        Some("XDG_CONFIG_HOME"),
        ".config",
        &[
            "opencode/opencode.json",
            "opencode/opencode.jsonc",
            "opencode/plugin",
            "opencode/plugins",
        ],
    ),
];

/// A path as a file system that ignores case would compare it. HFS+ also ignores hidden characters.
pub fn fold(path: &str) -> Cow<'_, str> {
    if path.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return path.into();
    }
    if path.is_ascii() {
        return path.to_ascii_lowercase().into();
    }
    let shown = path.chars().filter(|character| !is_hidden(*character));
    shown.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

/// Whether a file of this name, in any case, is taken for a secret.
pub fn is_secret_name(path: &str) -> bool {
    is_secret(&fold(&["/", path].concat()), false)
}

/// A credential store counts at any depth. A folder can be called `.env` too, as a Python environment often is.
pub fn is_secret(path: &str, is_folder: bool) -> bool {
    let name = after_last(b'/', path).unwrap_or(path);
    let is_store = |tail: &str| {
        tail.starts_with(['.', '_', 'l'])
            && CREDENTIAL_STORES.iter().any(|store| leads(store, tail))
    };
    !is_folder && is_secret_file(name)
        || path.starts_with("/proc/") && matches!(name, "environ" | "mem" | "kcore")
        || SYSTEM_SECRETS.iter().any(|secret| leads(secret, path))
        || tails(path).any(is_store)
}

/// Whether only its ending makes the name a secret's, and code has that shape too: `row.key`, `process.env`.
pub fn looks_like_a_property(path: &str) -> bool {
    let stem = path.strip_suffix(".key").or(path.strip_suffix(".env"));
    stem.is_some_and(|stem| !stem.ends_with('/') && !is_secret(stem, false))
}

fn is_secret_file(name: &str) -> bool {
    let ending = after_last(b'.', name).unwrap_or_default();
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_key = KEY_ENDINGS.contains(&ending) || ending != "pub" && starts_with_any(&KEY_NAMES);
    let is_settings = name == ".env"
        || name.strip_suffix(".env").is_some_and(|stem| stem.ends_with(char::is_alphanumeric))
        || starts_with_any(&ENV_NAMES)
        || name.contains(".tfstate")
        || SECRET_FILES.contains(&name)
        || DATA_ENDINGS.contains(&ending) && starts_with_any(&SECRET_DATA_NAMES);
    let is_example = || name.split(['.', '-', '_']).any(|word| EXAMPLE_WORDS.contains(&word));
    is_key || is_settings && !is_example() || name.starts_with(UNDO_DRAFT)
}

/// How the last name of each secret or protected path starts or else ends, for a walk that must find them.
pub fn name_patterns() -> (Vec<&'static str>, Vec<&'static str>) {
    let starts = [".", "terraform.tfstate"].into_iter().chain(KEY_NAMES).chain(SECRET_DATA_NAMES);
    let paths =
        CREDENTIAL_STORES.into_iter().chain(PROTECTED).chain(SECRET_FILES).chain(OPENCODE_SETTINGS);
    let names = paths
        .map(|path| after_last(b'/', path).unwrap_or(path))
        .filter(|name| !name.starts_with('.'));
    (starts.collect(), names.chain(KEY_ENDINGS).chain([".env", ".tfstate", ".backup"]).collect())
}

/// Whether a credential store lies below this folder of HOME.
pub fn holds_a_store(folder: &str) -> bool {
    folder.is_empty() || CREDENTIAL_STORES.iter().any(|store| leads(folder, store))
}

pub fn is_protected(path: &str) -> bool {
    let is_protected = |tail: &str| {
        let below_agent = AGENT_FOLDERS.iter().find_map(|folder| after(folder, tail));
        PROTECTED.iter().chain(&START_UP_FILES).any(|names| leads(names, tail))
            || below_agent.is_some_and(|below| !is_open_to_its_agent(below))
    };
    SYSTEM_PROTECTED.iter().any(|names| leads(names, path.strip_prefix("/private").unwrap_or(path)))
        || tails(path).filter(|tail| tail.starts_with('.')).any(is_protected)
        || is_opencodes_settings(path)
        || folder_of_holdshort(path).is_some_and(|folder| {
            matches!(after_last(b'/', folder), Some("bin" | ".bin" | "scripts"))
        })
}

/// Whether the path is protected only as a shell's start-up file.
pub fn is_a_start_up_file(path: &str) -> bool {
    let others: Vec<&str> = path.split('/').filter(|name| !START_UP_FILES.contains(name)).collect();
    !is_protected(&fold(&others.join("/")))
}

/// Whether a protected path is Holdshort's own, or where an agent keeps its hooks. No rule opens those.
pub fn enforces_the_rules(path: &str) -> bool {
    let enforces = |tail: &str| {
        let below_agent = AGENT_FOLDERS
            .iter()
            .chain(&[".config/opencode"])
            .find_map(|folder| after(folder, tail));
        let first = below_agent.map(|below| below.split('/').next().unwrap_or_default());
        ENFORCING.iter().any(|names| leads(names, tail))
            || first.is_some_and(|name| {
                name.is_empty() || AGENT_SETTINGS.iter().any(|start| name.starts_with(start))
            })
    };
    tails(path).any(enforces)
        || is_opencodes_settings(path)
        || folder_of_holdshort(path).is_some()
        || leads("/etc", path.strip_prefix("/private").unwrap_or(path))
}

fn is_opencodes_settings(path: &str) -> bool {
    after_last(b'/', path).is_some_and(|name| OPENCODE_SETTINGS.contains(&name))
}

/// Its folder, if the path ends in the name of the program that the hooks run.
pub fn folder_of_holdshort(path: &str) -> Option<&str> {
    path.strip_suffix(".exe").unwrap_or(path).strip_suffix("/holdshort")
}

/// Whether a path below an agent's folder is in a worktree, or among the agent's plans and memory.
fn is_open_to_its_agent(below: &str) -> bool {
    after("worktrees/*", below).is_some_and(|inside| !inside.is_empty())
        || AGENT_NOTES.iter().any(|notes| leads(notes, below))
}

/// As `rsplit_once`, whose search is slow to start for text this short.
fn after_last(mark: u8, text: &str) -> Option<&str> {
    text.get(text.bytes().rposition(|byte| byte == mark)? + 1..)
}

/// The path from each of its names on.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let starts = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/');
    starts.filter_map(|(at, _)| path.get(at + 1..))
}

fn leads(names: &str, path: &str) -> bool {
    after(names, path).is_some()
}

/// What follows `names` in `path`, if it starts with them.
#[inline]
fn after<'a>(names: &str, path: &'a str) -> Option<&'a str> {
    // The second byte tells most names apart, since the first is a dot or a slash.
    (names.as_bytes().get(1) == path.as_bytes().get(1)).then(|| after_each(names, path))?
}

fn after_each<'a>(names: &str, path: &'a str) -> Option<&'a str> {
    let mut rest = path;
    for expected in names.split('/') {
        let (name, later) = rest.split_once('/').unwrap_or((rest, ""));
        if name != expected && (expected != "*" || name.is_empty()) {
            return None;
        }
        rest = later;
    }
    Some(rest)
}
