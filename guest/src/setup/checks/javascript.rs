//! The scripts of a `package.json`, through npm, pnpm, yarn or bun.

use std::collections::BTreeMap;

use super::survey::{Folder, below, is_in};
use super::tasks::unfit;
use super::{Check, Found};
use crate::base::error::Error;
use crate::base::path;
use crate::json::{self, Kind, Value};
use crate::setup::{LIMITS, items};

const MANIFEST: &str = "package.json";
/// For each purpose, the scripts that may serve it, best first.
const SCRIPTS: [(&str, &str); 3] = [
    ("test", "test test:ci test:run test:unit"),
    ("typecheck", "typecheck type-check check-types"),
    ("lint", "lint"),
];
const LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

struct Package {
    scripts: BTreeMap<String, String>,
    manager: Option<String>,
    /// Globs for the folders of its workspace.
    members: Vec<String>,
}

pub fn add(folder: &Folder<'_, '_>, found: &mut Found) {
    let package = match Package::read(folder) {
        Some(Ok(package)) => package,
        Some(Err(error)) => {
            return found.notes.push(format!("No check was taken from {error}"));
        }
        None => return,
    };
    for (purpose, names) in SCRIPTS {
        if folder.upwards().skip(1).any(|root| covers(&root, folder, purpose, found)) {
            continue;
        }
        let names = names.split(' ').filter(|name| package.scripts.contains_key(*name));
        let judged = Vec::from_iter(names.map(|name| (name, unfit(&package.reached(name)))));
        match (judged.iter().find(|(_, fault)| fault.is_none()), judged.first()) {
            (Some((name, _)), _) => found.checks.push(check(folder, purpose, name)),
            (None, Some((name, Some(fault)))) => {
                let path = below(folder.name, MANIFEST);
                found
                    .notes
                    .push(format!("{path}: the script `{name}` is no check, since {fault}."));
            }
            _ => {}
        }
    }
}

fn check(folder: &Folder<'_, '_>, purpose: &'static str, script: &str) -> Check {
    let named = |it: &Folder<'_, '_>| Package::read(it)?.ok()?.manager;
    let locked = |it: &Folder<'_, '_>| {
        LOCKS.iter().find(|(lock, _)| it.holds(lock)).map(|it| it.1.to_owned())
    };
    let manager = folder.upwards().find_map(|it| named(&it).or_else(|| locked(&it)));
    let manager = manager.as_deref().unwrap_or("npm");
    // `bun test` is Bun's own runner, whatever the script says.
    let run = if script == "test" && manager != "bun" { "" } else { " run" };
    Check {
        purpose,
        litter: &["**/node_modules"],
        // With this, Vitest, react-scripts and others run once and write no snapshot.
        env: &[("CI", "true")],
        ..Check::test(folder, &format!("{manager}{run} {script}"))
    }
}

/// Whether a workspace's root has a check for this purpose that runs its members' too.
fn covers(root: &Folder<'_, '_>, member: &Folder<'_, '_>, purpose: &str, found: &Found) -> bool {
    let Some(Ok(package)) = Package::read(root) else { return false };
    let name =
        path::below(&format!("/{}", root.name), &format!("/{}", member.name)).map(str::to_owned);
    let is_listed =
        |glob: &String| name.as_ref().is_some_and(|name| fast_glob::glob_match(glob, name));
    let is_ours =
        |check: &Check| check.argv.first().is_some_and(|it| is_in("npm pnpm yarn bun", it));
    (package.members.iter().any(is_listed) || root.holds("pnpm-workspace.yaml"))
        && found
            .checks
            .iter()
            .any(|it| it.folder == root.name && it.purpose == purpose && is_ours(it))
}

impl Package {
    fn read(folder: &Folder<'_, '_>) -> Option<Result<Self, Error>> {
        let text = folder.has(MANIFEST).then(|| folder.read(MANIFEST))??;
        let root = json::parse(&text, LIMITS);
        Some(
            root.map(|it| Self::of(&it))
                .map_err(|it| Error::rejected(&below(folder.name, MANIFEST), &it)),
        )
    }

    fn of(root: &Value<'_>) -> Self {
        let scripts = match root.get("scripts").map(|it| &it.kind) {
            Some(Kind::Object(members)) => members.as_slice(),
            _ => &[],
        };
        let scripts = scripts
            .iter()
            .filter_map(|it| Some((it.key.to_string(), it.value.as_str()?.to_owned())));
        let manager = root.get("packageManager").and_then(|it| it.as_str()?.split('@').next());
        let members = root.get("workspaces").map(|it| it.get("packages").unwrap_or(it));
        let members =
            items(members).iter().filter_map(Value::as_str).filter(|it| !it.starts_with('!'));
        let members = members.filter(|it| fast_glob::validate(it).is_ok());
        Self {
            scripts: scripts.collect(),
            manager: manager.filter(|it| LOCKS.iter().any(|lock| lock.1 == *it)).map(str::to_owned),
            members: members
                .map(|it| it.trim_start_matches("./").trim_end_matches('/').to_owned())
                .collect(),
        }
    }

    /// The script's commands, with those of each script that it may start.
    fn reached(&self, name: &str) -> String {
        const MAX_SCRIPTS: usize = 64;
        let (mut pending, mut seen) = (vec![name.to_owned()], BTreeMap::new());
        while let Some(name) = pending.pop().filter(|_| seen.len() < MAX_SCRIPTS) {
            let Some(script) = self.scripts.get(&name).filter(|_| !seen.contains_key(&name)) else {
                continue;
            };
            let commands = script.split(['&', '|', ';']).map(|it| it.split([' ', '"', '\'']));
            let is_runner = |word: &&str| is_in("npm pnpm yarn bun run-s run-p npm-run-all", word);
            let started = commands.flat_map(|words| words.skip_while(|it| !is_runner(it)));
            pending.extend(
                started.map(str::to_owned).chain([format!("pre{name}"), format!("post{name}")]),
            );
            seen.insert(name, script.as_str());
        }
        Vec::from_iter(seen.into_values()).join("\n")
    }
}
