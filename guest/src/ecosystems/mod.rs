//! What Holdshort knows of each language's tools: one file and one [`Ecosystem`] record for each.
//!
//! To add an ecosystem, write a file here with its record, and name the file in the list below.
//! `init`, `verify` and the sandbox read every record, whichever manifests a project has, so only
//! `propose` decides whether an ecosystem is present.

pub mod proposal;
pub mod scripts;

use self::proposal::{Folder, Proposals};

macro_rules! ecosystems {
    ($($name:ident,)*) => {
        $(mod $name;)*
        pub const ALL: &[Ecosystem] = &[$($name::ECOSYSTEM),*];
    };
}

// `init` asks them in this order. `tasks` comes after the languages, since it fills in for them.
ecosystems! {
    rust,
    go,
    jvm,
    javascript,
    python,
    ruby,
    dotnet,
    others,
    version_managers,
    tasks,
}

/// A record sets what applies to it, and takes the rest from [`Ecosystem::EMPTY`].
pub struct Ecosystem {
    /// The files that make a folder a part of the project. `propose` is called for those, and the top.
    pub manifests: &'static [&'static str],
    /// Whether `propose` needs to know of other files with this name, such as tests.
    pub is_surveyed: fn(&str) -> bool,
    /// Adds the checks that `init` offers for one folder. It only reads.
    pub propose: fn(&Folder<'_, '_>, &mut Proposals),
    /// Globs for the files that stand for the installed dependencies and the chosen toolchain.
    /// Projects often ignore these, so they are no inputs.
    pub watched: &'static [&'static str],
    /// The programs that may be only a shim or a launcher for this toolchain.
    pub tools: &'static [&'static str],
    /// Prints the version of the toolchain behind any of `tools`.
    pub version_command: &'static [&'static str],
    /// Variables that say where things are. A check inherits them, so none may hold a secret.
    pub location_variables: &'static [&'static str],
    /// Variables that choose a toolchain. A check inherits them, and its evidence depends on them.
    pub toolchain_variables: &'static [&'static str],
    /// The folders outside a project that its tools must write.
    pub user_caches: &'static [UserCache],
    /// Below HOME: where its toolchains and their managers are installed. The sandbox shows these.
    pub user_tools: &'static [&'static str],
    /// Below HOME: its files of settings. A command sees them with their credentials masked.
    pub user_settings: &'static [&'static str],
    /// Ignored paths that are installed, and that a check cannot make again.
    pub dependencies: &'static [Name],
    /// Ignored paths that hold a tool's record of earlier work, which it checks before use.
    pub project_caches: &'static [Name],
    /// What a new policy excludes where no repository says what is generated.
    pub excludes: &'static [&'static str],
}

impl Ecosystem {
    const EMPTY: Self = Self {
        manifests: &[],
        is_surveyed: |_| false,
        propose: |_, _| {},
        watched: &[],
        tools: &[],
        version_command: &[],
        location_variables: &[],
        toolchain_variables: &[],
        user_caches: &[],
        user_tools: &[],
        user_settings: &[],
        dependencies: &[],
        project_caches: &[],
        excludes: &[],
    };
}

#[derive(Clone, Copy)]
pub struct UserCache {
    /// The variable that moves it.
    pub variable: Option<&'static str>,
    /// Where it is in HOME otherwise.
    pub in_home: Option<&'static str>,
    /// Its parts that hold no configuration or program, or none if all of it is a cache. Where a
    /// check's writes last, only those parts are open.
    pub parts: &'static [&'static str],
}

impl UserCache {
    /// A cache with no default place of its own.
    pub const fn at(variable: &'static str) -> Self {
        Self { variable: Some(variable), in_home: None, parts: &[] }
    }

    pub const fn in_home(path: &'static str) -> Self {
        Self { variable: None, in_home: Some(path), parts: &[] }
    }

    pub const fn moved_by(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    pub const fn only(self, parts: &'static [&'static str]) -> Self {
        Self { parts, ..self }
    }
}

/// Paths, told by their last name.
#[derive(Clone, Copy)]
pub enum Name {
    Folder(&'static [&'static str]),
    /// Further down, such a name is as likely a module's.
    TopFolder(&'static [&'static str]),
    FolderEnding(&'static [&'static str]),
    File(&'static [&'static str]),
    FileEnding(&'static [&'static str]),
    FileStart(&'static [&'static str]),
    /// Any folder that holds something of this name.
    Marker(&'static [&'static str]),
}

/// One field of every record, in the order of the list.
pub fn all<T: Copy>(field: fn(&Ecosystem) -> &'static [T]) -> impl Iterator<Item = T> {
    ALL.iter().flat_map(field).copied()
}

pub fn is_manifest(name: &str) -> bool {
    ALL.iter().any(|ecosystem| ecosystem.manifests.contains(&name))
}

/// The command that tells which toolchain stands behind a tool, given by its name or its path.
pub fn version_command(tool: &str) -> Option<&'static [&'static str]> {
    let name = tool.rsplit('/').next()?;
    let ecosystem = ALL.iter().find(|ecosystem| ecosystem.tools.contains(&name))?;
    Some(ecosystem.version_command)
}

/// Whether toolchains or their version managers find themselves by this variable.
pub fn is_toolchain_variable(name: &str) -> bool {
    const SHARED: [&str; 8] = [
        "HOME",
        "LANG",
        "TMPDIR",
        "SYSTEMROOT",
        "XDG_CACHE_HOME",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
    ];
    SHARED.contains(&name)
        || chooses_a_toolchain(name)
        || ALL.iter().any(|ecosystem| ecosystem.location_variables.contains(&name))
}

pub fn chooses_a_toolchain(name: &str) -> bool {
    version_managers::chooses_one_version(name)
        || ALL.iter().any(|ecosystem| ecosystem.toolchain_variables.contains(&name))
}

/// What most projects generate, or keep to themselves.
pub fn usual_excludes() -> impl Iterator<Item = &'static str> {
    let secrets = ["**/.env", "**/.env.local", "**/.env.*.local"];
    let litter = ["**/.DS_Store", ".worktrees", ".claude/worktrees"];
    secrets.into_iter().chain(all(|ecosystem| ecosystem.excludes)).chain(litter)
}

/// A new policy's `exclude`, for a project that no repository describes.
pub fn excludes_without_git() -> Vec<&'static str> {
    ["**/.git"].into_iter().chain(usual_excludes()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::checks::exclude;

    #[test]
    fn every_glob_is_one_that_a_policy_could_hold() {
        for glob in all(|ecosystem| ecosystem.watched).chain(usual_excludes()) {
            assert_eq!(exclude::check(glob), Ok(()), "{glob}");
        }
    }

    #[test]
    fn each_tool_has_exactly_one_version_command() {
        let mut seen = BTreeSet::new();
        for ecosystem in ALL {
            assert_eq!(ecosystem.tools.is_empty(), ecosystem.version_command.is_empty());
            for tool in ecosystem.tools {
                assert!(seen.insert(tool), "{tool} is in two records");
            }
        }
        assert_eq!(version_command("./gradlew"), Some(&["java", "-version"][..]));
        assert_eq!(version_command("make"), None);
    }

    #[test]
    fn a_place_is_inherited_and_only_a_choice_of_toolchain_is_part_of_the_key() {
        assert!(is_toolchain_variable("CARGO_HOME") && !chooses_a_toolchain("CARGO_HOME"));
        for name in ["RUSTUP_TOOLCHAIN", "JAVA_HOME", "ASDF_NODEJS_VERSION"] {
            assert!(is_toolchain_variable(name) && chooses_a_toolchain(name), "{name}");
        }
        assert!(!is_toolchain_variable("RUSTFLAGS") && !is_toolchain_variable("NPM_TOKEN"));
    }

    #[test]
    fn a_variable_that_names_a_version_is_never_taken_for_a_place() {
        for name in all(|ecosystem| ecosystem.location_variables) {
            assert!(!name.ends_with("_VERSION") && !name.ends_with("TOOLCHAIN"), "{name}");
        }
    }
}
