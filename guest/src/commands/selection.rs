//! Which files below a folder a search reads, or `git add` stages.

/// Wherever there is doubt, a file counts as selected.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub skips_hidden: bool,
    pub ignore_files: IgnoreFiles,
    /// In the order given. The last one that matches decides.
    pub filters: Vec<Filter>,
    /// A file that no filter matches is skipped.
    pub needs_a_filter: bool,
    /// A filter that matches beats the ignore files and `skips_hidden`, as ripgrep's `--glob` does.
    pub filters_override: bool,
    /// If there are any, a file must have one of these extensions.
    pub extensions: Vec<&'static str>,
    pub follows_links: bool,
    pub git: Option<GitUse>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IgnoreFiles {
    #[default]
    Unread,
    Git,
    /// Git's, and `.ignore` and `.rgignore` above them.
    Ripgrep,
}

/// Git takes a tracked file whatever the ignore files say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GitUse {
    pub untracked: bool,
    /// It stages the files, and so passes over a tracked one that has not changed.
    pub stages: bool,
}

#[derive(Clone, Debug)]
pub struct Filter {
    /// With no `/` it is matched against a name, and otherwise against the path from the working directory.
    pub glob: String,
    pub includes: bool,
    pub applies_to: Entries,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entries {
    Files,
    Folders,
    All,
}

/// ripgrep's file types whose files all have a plain extension.
const FILE_TYPES: [(&str, &str); 19] = [
    ("c", "c h H cats in"),
    ("cpp", "C H h cc cpp cxx hh hpp hxx inl in"),
    ("css", "css scss"),
    ("go", "go"),
    ("html", "htm html ejs"),
    ("java", "java jsp jspx properties"),
    ("js", "js jsx vue cjs mjs"),
    ("kotlin", "kt kts"),
    ("markdown", "markdown md mdown mdwn mkd mkdn mdx"),
    ("md", "markdown md mdown mdwn mkd mkdn mdx"),
    ("py", "py pyi"),
    ("python", "py pyi"),
    ("rust", "rs"),
    ("sql", "sql psql"),
    ("swift", "swift"),
    ("ts", "ts tsx cts mts"),
    ("typescript", "ts tsx cts mts"),
    ("yaml", "yaml yml"),
    ("zig", "zig"),
];

impl Selection {
    /// What ripgrep reads with no option.
    pub fn ripgrep() -> Self {
        Self {
            skips_hidden: true,
            ignore_files: IgnoreFiles::Ripgrep,
            filters_override: true,
            ..Self::default()
        }
    }

    /// Adds a glob as ripgrep's `--glob` reads it. One of unknown value could take in any file.
    pub fn add_glob(&mut self, glob: Option<&str>) {
        let glob = glob.unwrap_or("*");
        let (includes, glob) = glob.strip_prefix('!').map_or((true, glob), |rest| (false, rest));
        let applies_to = if glob.ends_with('/') { Entries::Folders } else { Entries::All };
        self.needs_a_filter |= includes;
        self.filters.push(Filter { glob: glob.trim_end_matches('/').into(), includes, applies_to });
    }

    /// Keeps to ripgrep's file types. A file of a named type is read even if it is hidden.
    pub fn keep_to_types<'t>(&mut self, types: impl Iterator<Item = Option<&'t str>>) {
        let known = |name: Option<&str>| {
            self.skips_hidden = false;
            FILE_TYPES
                .iter()
                .find(|(known, _)| Some(*known) == name)
                .map(|(_, list)| list.split(' '))
        };
        let lists: Option<Vec<_>> = types.map(known).collect();
        self.extensions = lists.into_iter().flatten().flatten().collect();
    }
}
