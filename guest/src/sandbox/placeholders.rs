//! What the sandbox puts into a project for the time being. None of it is anyone's work.

/// An editor's git would act on these the moment that they appear. So each is there, and mounted, while
/// the sandbox is in use. Git treats them as if they were missing.
pub const IN_GIT: [(&str, &str); 2] =
    [("commondir", "./\n"), ("config.worktree", "# Holdshort's sandbox is in use.\n")];
/// Claude Code makes this folder when the user tells it not to ask again. So it is there and mounted too,
/// and what appears in it is surely the user's.
pub const CLAUDES: &str = ".claude";
