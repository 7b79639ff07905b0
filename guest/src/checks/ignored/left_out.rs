//! The ignored paths that are no part of anyone's work: a tool makes them again, or nobody reads them.

use self::Reason::{Cache, Dependencies, Litter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Installed, and a check cannot make them again.
    Dependencies,
    /// A tool's own record of earlier work, which it checks before use.
    Cache,
    /// Logs, and what editors, agents and the system leave about.
    Litter,
}

/// What a name must be for a row of the table to apply.
#[derive(Clone, Copy)]
enum Shape {
    Folder,
    /// Further down, such a name is as likely a module's.
    TopFolder,
    File,
    FileEnding,
    FileStart,
    FolderEnding,
    /// Any folder that holds something of this name.
    Marker,
}

const TABLE: [(Reason, Shape, &str); 14] = [
    (
        Dependencies,
        Shape::Folder,
        "node_modules bower_components jspm_packages .pnpm-store .yarn .venv venv __pypackages__ \
         .eggs .tox .nox .pixi .conda .direnv .devenv vendor .bundle Pods Carthage .terraform \
         .dart_tool elm-stuff",
    ),
    (Dependencies, Shape::FolderEnding, ".egg-info .dist-info"),
    (Dependencies, Shape::FileStart, ".pnp."),
    (Dependencies, Shape::Marker, "pyvenv.cfg conda-meta"),
    (
        Cache,
        Shape::Folder,
        "target .cache __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .pytype .pyre \
         .ipynb_checkpoints htmlcov .nyc_output .next .turbo .parcel-cache .vite .angular .nx \
         .sass-cache .gradle .kotlin .build DerivedData _build .stack-work dist-newstyle .zig-cache \
         .ccache .clangd",
    ),
    (
        Cache,
        Shape::File,
        ".coverage .eslintcache .stylelintcache .phpunit.result.cache .dmypy.json",
    ),
    (Cache, Shape::FileEnding, ".tsbuildinfo .pyc .pyo"),
    (Cache, Shape::FileStart, ".coverage."),
    (Cache, Shape::Marker, "CACHEDIR.TAG"),
    (
        Litter,
        Shape::Folder,
        ".git .jj .worktrees .idea .vscode .vs .zed .history .agentic .claude .codex .gemini .cursor",
    ),
    (Litter, Shape::TopFolder, "log logs"),
    (Litter, Shape::File, ".DS_Store Thumbs.db desktop.ini nohup.out tags TAGS CLAUDE.local.md"),
    (Litter, Shape::FileEnding, ".log .pid .swp .swo .swn ~ # .orig .rej .iml"),
    (Litter, Shape::FileStart, ".# ._ .nfs .aider npm-debug.log yarn-error.log"),
];

/// Why an ignored path is left out for its last name, if it is. A link may stand for a folder.
pub fn why(path: &[u8], may_be_folder: bool) -> Option<Reason> {
    let name = last_name(path);
    let by_name = find(|shape, word| match shape {
        Shape::Folder => may_be_folder && name == word,
        Shape::TopFolder => may_be_folder && path == word,
        Shape::FolderEnding => may_be_folder && name.ends_with(word),
        Shape::File => !may_be_folder && name == word,
        Shape::FileEnding => !may_be_folder && name.ends_with(word),
        Shape::FileStart => !may_be_folder && name.starts_with(word),
        Shape::Marker => false,
    });
    by_name.or_else(|| (!may_be_folder && is_rotated_log(name)).then_some(Litter))
}

/// Why the ignored folder that holds this path is left out, if it is.
pub fn marks_its_folder(path: &[u8]) -> Option<Reason> {
    let name = last_name(path);
    find(|shape, word| matches!(shape, Shape::Marker) && name == word)
}

fn find(fits: impl Fn(Shape, &[u8]) -> bool) -> Option<Reason> {
    // Split once, since a walk asks about every name.
    static WORDS: std::sync::LazyLock<Vec<(Reason, Shape, &str)>> =
        std::sync::LazyLock::new(|| {
            let rows = TABLE.into_iter();
            rows.flat_map(|(reason, shape, words)| {
                words.split(' ').map(move |word| (reason, shape, word))
            })
            .collect()
        });
    WORDS.iter().find(|(_, shape, word)| fits(*shape, word.as_bytes())).map(|row| row.0)
}

/// As in `server.log.1`.
fn is_rotated_log(name: &[u8]) -> bool {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    name.get(..name.len() - digits).is_some_and(|stem| stem.ends_with(b".log."))
}

pub(super) fn last_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}
