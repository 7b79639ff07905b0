//! JavaScript and TypeScript: the scripts of a `package.json`, through npm, pnpm, yarn or bun.

use std::collections::BTreeSet;

use super::proposal::{Folder, Proposals, ProposedCheck, below};
use super::scripts::{NX_PROJECT, Package, reached, unfit};
use super::{Ecosystem, Name, UserCache};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &[Package::MANIFEST],
    is_surveyed: |name| name == NX_PROJECT,
    propose,
    watched: &["node_modules/{.package-lock.json,.yarn-integrity,.yarn-state.yml}", "node_modules/.pnpm/lock.yaml", "{bun.lock,.node-version,.nvmrc}"],
    tools: &["node", "npm", "npx", "pnpm", "yarn", "vitest", "jest", "mocha", "tsc", "eslint"],
    version_command: &["node", "--version"],
    location_variables: &["NODENV_ROOT", "NVM_DIR", "NVM_BIN", "FNM_DIR", "VOLTA_HOME", "COREPACK_HOME", "PNPM_HOME", "N_PREFIX", "BUN_INSTALL", "DENO_DIR"],
    toolchain_variables: &["NODENV_VERSION"],
    user_caches: &[UserCache::in_home(".npm").moved_by("npm_config_cache"), UserCache::in_home(".local/share/pnpm").moved_by("PNPM_HOME").only(&["store"]), UserCache::in_home(".yarn/berry").only(&["cache"]), UserCache::in_home(".bun").moved_by("BUN_INSTALL").only(&["install/cache"])],
    user_tools: &[".nvm", ".config/nvm", ".fnm", ".local/share/fnm", ".local/state/fnm_multishells", ".volta", ".nodenv", ".npm-global", ".npm-packages", ".deno", ".yarn/bin", ".config/yarn/global", ".node-gyp", ".node_modules"],
    user_settings: &[".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/rc"],
    dependencies: &[Name::Folder(&["node_modules", "bower_components", "jspm_packages", ".pnpm-store", ".yarn"]), Name::FileStart(&[".pnp."])],
    project_caches: &[Name::Folder(&[".nyc_output", ".next", ".turbo", ".parcel-cache", ".vite", ".angular", ".nx", ".sass-cache"]), Name::File(&[".eslintcache", ".stylelintcache"]), Name::FileEnding(&[".tsbuildinfo"])],
    excludes: &[".next", "**/node_modules"],
};

/// For each purpose, the scripts that may serve it, best first.
const SCRIPTS: [(&str, &str); 4] = [
    ("test", "test test:ci test:run test:unit"),
    ("typecheck", "typecheck type-check check-types check:types types:check"),
    ("lint", "lint:check check:lint lint lint:ci"),
    ("check", "check check:ci"),
];
const LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

/// The programs that a script starts, each with its folder.
type Work = BTreeSet<(String, Vec<String>)>;

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    let package = match Package::read(folder) {
        Some(Ok(package)) => package,
        Some(Err(error)) => {
            return proposals.notes.push(format!("No check was taken from {error}"));
        }
        None => return,
    };
    let roots = folder.upwards().skip(1).filter(|root| Package::is_member(root, folder.name));
    let roots: Vec<String> = roots.map(|root| root.name.to_owned()).collect();
    let mut chosen: Vec<(ProposedCheck, Work)> = Vec::new();
    for (purpose, names) in SCRIPTS {
        // A workspace's root runs its members' scripts too.
        if roots.iter().any(|root| proposals.scripts.contains(&(root.clone(), purpose))) {
            continue;
        }
        let names = names.split(' ').filter(|name| package.scripts.contains_key(*name));
        let Some((mut check, work)) = first_fit(folder, purpose, names, &mut proposals.notes) else {
            continue;
        };
        proposals.scripts.insert((folder.name.to_owned(), purpose));
        // No work is done twice, as when `check` only calls `lint` and `test`.
        if work.iter().all(|command| chosen.iter().any(|(_, other)| other.contains(command))) {
            continue;
        }
        for (part, _) in chosen.extract_if(.., |(_, other)| other.is_subset(&work)) {
            if part.purpose == "test" {
                check.purpose = part.purpose;
            }
        }
        chosen.push((check, work));
    }
    proposals.checks.extend(chosen.into_iter().map(|(check, _)| check));
}

/// If none of these scripts can be a check, a note says why the first cannot.
fn first_fit<'n>(
    folder: &Folder<'_, '_>,
    purpose: &'static str,
    names: impl Iterator<Item = &'n str>,
    notes: &mut Vec<String>,
) -> Option<(ProposedCheck, Work)> {
    let mut note = None;
    for name in names {
        let check = check(folder, purpose, name);
        let commands = reached(folder, &check.argv);
        let Some(fault) = unfit(&commands) else {
            let programs = commands.into_iter().filter(|command| !command.is_followed);
            return Some((check, programs.map(|command| (command.folder, command.words)).collect()));
        };
        let path = below(folder.name, Package::MANIFEST);
        note.get_or_insert(format!("{path}: the script `{name}` is no check, since {fault}."));
    }
    notes.extend(note);
    None
}

fn check(folder: &Folder<'_, '_>, purpose: &'static str, script: &str) -> ProposedCheck {
    let named = |above: &Folder<'_, '_>| {
        let named = Package::read(above)?.ok()?.manager?;
        LOCKS.iter().find(|(_, manager)| *manager == named)
    };
    let locked = |above: &Folder<'_, '_>| LOCKS.iter().find(|(lock, _)| above.holds(lock));
    let manager = folder.upwards().find_map(|above| named(&above).or_else(|| locked(&above)));
    let manager = manager.map_or("npm", |(_, manager)| manager);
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
