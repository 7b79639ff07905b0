//! JavaScript and TypeScript: the scripts of a `package.json`, through npm, pnpm, yarn or bun.

use std::collections::BTreeMap;

use crate::base::error::Error;
use crate::base::path;
use crate::json::{self, Kind, Value};
use crate::document::foreign::{LIMITS, items};
use super::proposal::{Folder, Proposals, ProposedCheck, below, is_in, unfit};
use super::{Ecosystem, Name, UserCache};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &[MANIFEST],
    propose,
    watched: &["node_modules/{.package-lock.json,.yarn-integrity,.yarn-state.yml}", "node_modules/.pnpm/lock.yaml", "{bun.lock,.node-version,.nvmrc}"],
    tools: &["node", "npm", "npx", "pnpm", "yarn", "vitest", "jest", "mocha", "tsc", "eslint"],
    version_command: &["node", "--version"],
    location_variables: &["NODENV_ROOT", "NVM_DIR", "NVM_BIN", "FNM_DIR", "VOLTA_HOME", "COREPACK_HOME", "PNPM_HOME", "N_PREFIX", "BUN_INSTALL", "DENO_DIR"],
    toolchain_variables: &["NODENV_VERSION"],
    user_caches: &[UserCache::in_home(".npm").moved_by("npm_config_cache"), UserCache::in_home(".local/share/pnpm").moved_by("PNPM_HOME").only(&["store"]), UserCache::in_home(".yarn/berry").only(&["cache"]), UserCache::in_home(".bun").moved_by("BUN_INSTALL").only(&["install/cache"])],
    dependencies: &[Name::Folder(&["node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn"]), Name::FileStart(&[".pnp."])],
    project_caches: &[Name::Folder(&[".nyc_output", ".next", ".turbo", ".parcel-cache", ".vite", ".angular", ".nx", ".sass-cache"]), Name::File(&[".eslintcache", ".stylelintcache"]), Name::FileEnding(&[".tsbuildinfo"])],
    excludes: &[".next", "**/node_modules"],
    ..Ecosystem::EMPTY
};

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

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    let package = match Package::read(folder) {
        Some(Ok(package)) => package,
        Some(Err(error)) => {
            return proposals.notes.push(format!("No check was taken from {error}"));
        }
        None => return,
    };
    for (purpose, names) in SCRIPTS {
        if folder.upwards().skip(1).any(|root| covers(&root, folder, purpose, proposals)) {
            continue;
        }
        let names = names.split(' ').filter(|name| package.scripts.contains_key(*name));
        let judged = Vec::from_iter(names.map(|name| (name, unfit(&package.reached(name)))));
        match (judged.iter().find(|(_, fault)| fault.is_none()), judged.first()) {
            (Some((name, _)), _) => proposals.checks.push(check(folder, purpose, name)),
            (None, Some((name, Some(fault)))) => {
                let path = below(folder.name, MANIFEST);
                proposals
                    .notes
                    .push(format!("{path}: the script `{name}` is no check, since {fault}."));
            }
            _ => {}
        }
    }
}

fn check(folder: &Folder<'_, '_>, purpose: &'static str, script: &str) -> ProposedCheck {
    let named = |above: &Folder<'_, '_>| Package::read(above)?.ok()?.manager;
    let locked = |above: &Folder<'_, '_>| {
        let (_, manager) = LOCKS.iter().find(|(lock, _)| above.holds(lock))?;
        Some((*manager).to_owned())
    };
    let manager = folder.upwards().find_map(|above| named(&above).or_else(|| locked(&above)));
    let manager = manager.as_deref().unwrap_or("npm");
    // `bun test` is Bun's own runner, whatever the script says.
    let run = if script == "test" && manager != "bun" { "" } else { " run" };
    ProposedCheck {
        purpose,
        generated: &["**/node_modules"],
        // With this, Vitest, react-scripts and others run once and write no snapshot.
        env: &[("CI", "true")],
        ..ProposedCheck::test(folder, &format!("{manager}{run} {script}"))
    }
}

/// Whether a workspace's root has a check for this purpose that runs its members' too.
fn covers(root: &Folder<'_, '_>, member: &Folder<'_, '_>, purpose: &str, proposals: &Proposals) -> bool {
    let Some(Ok(package)) = Package::read(root) else { return false };
    let name =
        path::below(&format!("/{}", root.name), &format!("/{}", member.name)).map(str::to_owned);
    let is_listed =
        |glob: &String| name.as_ref().is_some_and(|name| fast_glob::glob_match(glob, name));
    let is_ours =
        |check: &ProposedCheck| check.argv.first().is_some_and(|tool| is_in("npm pnpm yarn bun", tool));
    (package.members.iter().any(is_listed) || root.holds("pnpm-workspace.yaml"))
        && proposals
            .checks
            .iter()
            .any(|check| check.folder == root.name && check.purpose == purpose && is_ours(check))
}

impl Package {
    fn read(folder: &Folder<'_, '_>) -> Option<Result<Self, Error>> {
        let text = folder.has(MANIFEST).then(|| folder.read(MANIFEST))??;
        let root = json::parse(&text, LIMITS);
        Some(
            root.map(|root| Self::of(&root))
                .map_err(|fault| Error::rejected(&below(folder.name, MANIFEST), &fault)),
        )
    }

    fn of(root: &Value<'_>) -> Self {
        let scripts = match root.get("scripts").map(|value| &value.kind) {
            Some(Kind::Object(members)) => members.as_slice(),
            _ => &[],
        };
        let scripts = scripts
            .iter()
            .filter_map(|script| Some((script.key.to_string(), script.value.as_str()?.to_owned())));
        let manager = root.get("packageManager").and_then(|value| value.as_str()?.split('@').next());
        let members = root.get("workspaces").map(|value| value.get("packages").unwrap_or(value));
        let members =
            items(members).iter().filter_map(Value::as_str).filter(|glob| !glob.starts_with('!'));
        let members = members.filter(|glob| fast_glob::validate(glob).is_ok());
        Self {
            scripts: scripts.collect(),
            manager: manager.filter(|name| LOCKS.iter().any(|lock| lock.1 == *name)).map(str::to_owned),
            members: members
                .map(|glob| glob.trim_start_matches("./").trim_end_matches('/').to_owned())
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
            let commands = script.split(['&', '|', ';']).map(|command| command.split([' ', '"', '\'']));
            let is_runner = |word: &&str| is_in("npm pnpm yarn bun run-s run-p npm-run-all", word);
            let started = commands.flat_map(|words| words.skip_while(|word| !is_runner(word)));
            pending.extend(
                started.map(str::to_owned).chain([format!("pre{name}"), format!("post{name}")]),
            );
            seen.insert(name, script.as_str());
        }
        Vec::from_iter(seen.into_values()).join("\n")
    }
}
