//! The variables that a check gets, and those of them that its evidence depends on.

use std::collections::BTreeMap;

use super::check_set::CheckSet;
use crate::base::error::{Error, ErrorKind};
use crate::base::path::with_slashes;
use crate::base::platform::{is_absolute, path_separator};
use crate::document::variables::PATH;
use crate::ecosystems::{chooses_a_toolchain, is_toolchain_variable};
use crate::wit::session::Context;
use crate::wit::types::Platform;

/// Inherited besides the toolchains' own variables.
const BASICS: &str = "PATH USER LOGNAME LC_ALL LC_CTYPE \
    USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA TEMP TMP PATHEXT COMSPEC WINDIR \
    SYSTEMDRIVE PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROCESSOR_ARCHITECTURE";
/// PATH finds an activated environment. This would reach past it, into another checkout perhaps.
const WITHHELD: &str = "VIRTUAL_ENV";

pub type Variables = BTreeMap<String, String>;

pub struct Environment {
    platform: Platform,
    /// Inherited variables that only say where things are. A hook and a terminal differ in these.
    places: Variables,
    /// All that the policy sets or passes, and inherited variables that choose a toolchain.
    pub keyed: Variables,
}

impl Environment {
    pub fn of(set: &CheckSet, context: &Context) -> Result<Self, Error> {
        let (mut places, mut keyed) = (Variables::new(), Variables::new());
        let platform = context.runtime.platform;
        let spelled = |name: &String| match platform {
            Platform::Windows => name.to_ascii_uppercase(),
            _ => name.clone(),
        };
        let passed = Vec::from_iter(set.policy.pass_env.iter().map(spelled));
        for variable in &context.variables {
            let name = spelled(&variable.name);
            let group = match set.policy.inherits_environment && is_inherited(&name) {
                _ if passed.contains(&name) => &mut keyed,
                true if chooses_a_toolchain(&name) => &mut keyed,
                true => &mut places,
                false => continue,
            };
            let not_text = || {
                Error::new(&name, "its value is not UTF-8", "change or unset it")
                    .of_kind(ErrorKind::Environment)
            };
            let value = variable.value.clone().ok_or_else(not_text)?;
            group.insert(name, value);
        }
        keyed.extend(set.policy.env.iter().map(|(name, value)| (spelled(name), value.clone())));
        Ok(Self { platform, places, keyed })
    }

    /// The folders of PATH. A relative one would find programs that depend on where a check stands.
    pub fn folders(&self) -> Vec<String> {
        let platform = self.platform;
        let path = self.keyed.get(PATH).or(self.places.get(PATH)).map_or("", String::as_str);
        let folders = path.split(path_separator(platform));
        let folders =
            folders.map(|it| it.trim_matches(|it| it == '"' && platform == Platform::Windows));
        folders
            .filter(|it| is_absolute(platform, it))
            .map(|it| with_slashes(platform, it))
            .collect()
    }

    pub fn for_child(&self, search_path: &str) -> Vec<(String, String)> {
        let mut all = self.places.clone();
        all.extend(self.keyed.clone());
        let search_path = match self.platform {
            Platform::Windows => search_path.replace('/', "\\"),
            _ => search_path.to_owned(),
        };
        all.insert(PATH.to_owned(), search_path);
        all.into_iter().collect()
    }
}

fn is_inherited(name: &str) -> bool {
    BASICS.split(' ').any(|it| it == name) || is_toolchain_variable(name) && name != WITHHELD
}
