//! A `package.json`, and the workspace that it belongs to.

use std::collections::BTreeMap;

use super::{Command, moved, shell};
use crate::base::error::Error;
use crate::base::path;
use crate::document::foreign::{LIMITS, items};
use crate::ecosystems::proposal::{Folder, below, split};
use crate::json::{self, Kind, Value};

const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

pub struct Package {
    name: String,
    pub scripts: BTreeMap<String, String>,
    /// What `packageManager` names, without its version.
    pub manager: Option<String>,
    /// Globs for the folders of its workspace. One that starts with `!` leaves folders out.
    members: Vec<String>,
}

impl Package {
    pub const MANIFEST: &str = "package.json";

    pub fn read(folder: &Folder<'_, '_>) -> Option<Result<Self, Error>> {
        let text = folder.has(Self::MANIFEST).then(|| folder.read(Self::MANIFEST))??;
        let rejected = |fault| Error::rejected(&below(folder.name, Self::MANIFEST), &fault);
        Some(json::parse(&text, LIMITS).map(|root| Self::of(&root)).map_err(rejected))
    }

    fn of(root: &Value<'_>) -> Self {
        let scripts = match root.get("scripts").map(|value| &value.kind) {
            Some(Kind::Object(members)) => members.as_slice(),
            _ => &[],
        };
        let scripts = scripts
            .iter()
            .filter_map(|script| Some((script.key.to_string(), script.value.as_str()?.to_owned())));
        let text = |key: &str| root.get(key).and_then(Value::as_str);
        let members = root.get("workspaces").map(|value| value.get("packages").unwrap_or(value));
        Self {
            name: text("name").unwrap_or_default().to_owned(),
            scripts: scripts.collect(),
            manager: text("packageManager").and_then(|id| id.split('@').next()).map(str::to_owned),
            members: items(members).iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        }
    }

    /// Whether the workspace whose top is `root` lists the folder `member`.
    pub fn is_member(root: &Folder<'_, '_>, member: &str) -> bool {
        lists(root.name, &member_globs(root), member)
    }

    /// The commands of a script, with those that run before and after it.
    pub(super) fn run(
        &self,
        caller: &Command,
        folder: &str,
        name: &str,
        more: &[String],
    ) -> Vec<Command> {
        let Some(script) = self.scripts.get(name) else { return Vec::new() };
        let script = format!("{script} {}", more.join(" "));
        let around = |prefix: &str| self.scripts.get(&format!("{prefix}{name}"));
        let scripts = [around("pre"), Some(&script), around("post")].into_iter().flatten();
        scripts.flat_map(|text| shell::commands(folder, text, caller.is_certain)).collect()
    }
}

fn member_globs(root: &Folder<'_, '_>) -> Vec<String> {
    let listed = Package::read(root).and_then(Result::ok).map(|package| package.members);
    let mut globs = listed.unwrap_or_default();
    let yaml = root.read(PNPM_WORKSPACE).unwrap_or_default();
    let list = yaml.split_once("packages:").map_or("", |(_, list)| list);
    let is_inside =
        |(index, line): &(usize, &str)| *index == 0 || !line.starts_with(char::is_alphabetic);
    for (_, line) in list.lines().enumerate().take_while(is_inside) {
        let entries = line.split('#').next().unwrap_or_default().trim().trim_start_matches("- ");
        let entries =
            entries.split(',').map(|entry| entry.trim_matches([' ', '[', ']', '"', '\'']));
        globs.extend(entries.filter(|entry| !entry.is_empty()).map(str::to_owned));
    }
    globs
}

fn lists(root: &str, globs: &[String], member: &str) -> bool {
    let fits = |glob: &str| matches(&moved(root, glob), member);
    let (unlisted, listed): (Vec<_>, Vec<_>) = globs.iter().partition(|glob| glob.starts_with('!'));
    listed.iter().any(|glob| fits(glob))
        && !unlisted.iter().any(|glob| fits(glob.trim_start_matches('!')))
}

pub(super) fn matches(glob: &str, text: &str) -> bool {
    fast_glob::validate(glob).is_ok() && fast_glob::glob_match(glob, text)
}

/// The top of the workspace around `folder`, or else that folder.
pub(super) fn workspace<'t, 'q>(folder: &Folder<'t, 'q>) -> Folder<'t, 'q> {
    folder.upwards().find(|above| !member_globs(above).is_empty()).unwrap_or(*folder)
}

/// The members that these filters choose, by name or by path. No filter chooses them all.
pub(super) fn members<'t>(folder: &Folder<'t, '_>, filters: &[&str]) -> Vec<(&'t str, Package)> {
    let root = workspace(folder);
    let globs = member_globs(&root);
    let manifests = folder.files.iter().map(|path| split(path));
    let folders =
        manifests.filter(|(_, name)| *name == Package::MANIFEST).map(|(member, _)| member);
    let folders = folders.filter(|member| match globs.as_slice() {
        [] => path::contains(&format!("/{}", root.name), &format!("/{member}")),
        globs => lists(root.name, globs, member),
    });
    let packages =
        folders.filter_map(|member| Some((member, Package::read(&folder.at(member))?.ok()?)));
    let (unwanted, wanted): (Vec<&str>, Vec<&str>) =
        filters.iter().partition(|filter| filter.starts_with('!'));
    let is_chosen = |(member, package): &(&str, Package)| {
        let names = |filter: &str| {
            let (glob, place) = (filter.replace('/', ":"), moved(folder.name, filter));
            matches(&glob, &package.name.replace('/', ":"))
                || filter == split(&package.name).1
                || matches(&place, member)
                || path::contains(&format!("/{place}"), &format!("/{member}"))
        };
        // Dependents and changed packages could be any.
        let may_name =
            |filter: &&str| filter.contains("...") || filter.contains(['[', '{']) || names(filter);
        (wanted.is_empty() || wanted.iter().any(may_name))
            && !unwanted.iter().any(|filter| names(filter.trim_start_matches('!')))
    };
    packages.filter(is_chosen).collect()
}
