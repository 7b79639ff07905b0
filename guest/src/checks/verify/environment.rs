//! The variables that a check gets, and those of them that its evidence depends on.

use std::collections::BTreeMap;

use super::job::Job;
use crate::checks::toolchains::is_toolchain_variable;
use crate::platform::{is_absolute, path_separator};
use crate::refusal::Refusal;
use crate::variables::PATH;
use crate::wit::steps::Session;
use crate::wit::types::Platform;

/// Inherited besides the toolchains' own variables.
const BASICS: &str = "PATH USER LOGNAME LC_ALL LC_CTYPE GOCACHE GOMODCACHE \
    USERPROFILE APPDATA LOCALAPPDATA TEMP TMP PATHEXT COMSPEC";
/// These choose a toolchain, and so does any name that ends in `_VERSION` or `TOOLCHAIN`.
const CHOOSERS: &str =
    "JAVA_HOME GOROOT DOTNET_ROOT CONDA_PREFIX UV_PYTHON MISE_ENV GEM_HOME GEM_PATH";
/// PATH finds an activated environment. This would reach past it, into another checkout perhaps.
const WITHHELD: &str = "VIRTUAL_ENV";

pub type Variables = BTreeMap<String, String>;

pub struct Environment {
    /// Inherited variables that only say where things are. A hook and a terminal differ in these.
    places: Variables,
    /// All that the policy sets or passes, and inherited variables that choose a toolchain.
    pub keyed: Variables,
}

impl Environment {
    pub fn of(job: &Job, session: &Session) -> Result<Self, Refusal> {
        let (set, passed) = match &job.settings {
            Some(settings) => (&settings.environment, &settings.pass_env),
            None => (&job.policy.env, &job.policy.pass_env),
        };
        let (mut places, mut keyed) = (Variables::new(), Variables::new());
        for variable in &session.variables {
            let name = match session.runtime.platform {
                Platform::Windows => variable.name.to_ascii_uppercase(),
                _ => variable.name.clone(),
            };
            let group = match job.settings.is_none() && is_inherited(&name) {
                _ if passed.contains(&variable.name) => &mut keyed,
                true if chooses_a_toolchain(&name) => &mut keyed,
                true => &mut places,
                false => continue,
            };
            let not_text = || {
                Refusal::new(&name, "its value is not UTF-8", "change or unset it").for_the_user()
            };
            let value = variable.value.clone().ok_or_else(not_text)?;
            group.insert(name, value);
        }
        keyed.extend(set.clone());
        Ok(Self { places, keyed })
    }

    /// The folders of PATH. A relative one would find programs that depend on where a check stands.
    pub fn folders(&self, session: &Session) -> Vec<String> {
        let platform = session.runtime.platform;
        let path = self.keyed.get(PATH).or(self.places.get(PATH)).map_or("", String::as_str);
        let folders = path.split(path_separator(platform));
        folders.filter(|folder| is_absolute(platform, folder)).map(str::to_owned).collect()
    }

    pub fn for_child(&self, search_path: &str) -> Vec<(String, String)> {
        let mut all = self.places.clone();
        all.extend(self.keyed.clone());
        all.insert(PATH.to_owned(), search_path.to_owned());
        all.into_iter().collect()
    }
}

fn is_inherited(name: &str) -> bool {
    BASICS.split(' ').any(|it| it == name) || is_toolchain_variable(name) && name != WITHHELD
}

fn chooses_a_toolchain(name: &str) -> bool {
    name.ends_with("_VERSION")
        || name.ends_with("TOOLCHAIN")
        || CHOOSERS.split(' ').any(|it| it == name)
}
