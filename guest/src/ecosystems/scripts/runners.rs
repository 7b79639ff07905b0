//! The programs that run the scripts of a `package.json`. Each gives the commands that it would start.

use std::collections::BTreeSet;

use super::package::{Package, matches, members, workspace};
use super::{Arguments, Command, moved, option, shell};
use crate::document::foreign::{LIMITS, items};
use crate::ecosystems::proposal::{Folder, is_in, split};
use crate::ecosystems::version_command;
use crate::json::{self, Kind, Value};

/// Where Nx keeps the tasks of a project that are no scripts.
pub const NX_PROJECT: &str = "project.json";

/// What a package manager's command line asks for.
#[derive(Default)]
struct Request<'a> {
    folder: String,
    filters: Vec<String>,
    in_members: bool,
    /// `run` or `exec`, if the line says which.
    verb: Option<&'a str>,
    name: Option<&'a str>,
    forwarded: Vec<String>,
}

impl<'a> Request<'a> {
    fn of(folder: &Folder<'_, '_>, command: &'a Command) -> Self {
        let manager = command.program();
        let valued = match manager {
            "npm" => "-w --workspace --prefix",
            "yarn" => "--cwd --include --exclude --from -j --jobs",
            _ => "-F --filter -C --dir --cwd --reporter --workspace-concurrency",
        };
        let mut request = Self { folder: command.folder.clone(), ..Self::default() };
        let mut words = command.arguments().iter();
        while let Some(word) = words.next() {
            // Only npm takes its own options after the script's name.
            if request.name.is_some() && (word == "--" || manager != "npm") {
                let rest = [word].into_iter().chain(words.by_ref());
                request.forwarded.extend(rest.filter(|word| *word != "--").cloned());
                break;
            }
            let has_verb = request.verb.is_some();
            match option(word, &mut words, valued) {
                ("--prefix" | "-C" | "--dir" | "--cwd", to) => {
                    request.folder = moved(&request.folder, to)
                }
                ("-w" | "--workspace-root", _) if manager == "pnpm" => {
                    request.folder = workspace(folder).name.to_owned();
                }
                ("-w" | "--workspace" | "-F" | "--filter" | "--include", filter) => {
                    request.filters.push(filter.to_owned());
                }
                ("--exclude", filter) => request.filters.push(format!("!{filter}")),
                ("-r" | "--recursive" | "-ws" | "--ws" | "--workspaces", _) => {
                    request.in_members = true
                }
                _ if word.starts_with('-') => {}
                _ if request.name.is_some() => request.forwarded.push(word.clone()),
                ("workspace", _) if !has_verb => request.filters.extend(words.next().cloned()),
                ("workspaces" | "foreach" | "recursive", _) if !has_verb => {
                    request.in_members = true
                }
                ("run" | "run-script", _) if !has_verb => request.verb = Some("run"),
                ("exec" | "x" | "dlx", _) if !has_verb => request.verb = Some("exec"),
                ("t", _) if !has_verb => request.name = Some("test"),
                (name, _) => request.name = Some(name),
            }
        }
        request
    }
}

/// npm, pnpm, yarn and bun.
pub fn package_manager(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let request = Request::of(folder, command);
    let Some(name) = request.name else { return Vec::new() };
    let is_its_own = match command.program() {
        "npm" => !is_in("test start", name),
        "bun" => is_in("test build install", name),
        _ => is_in("install audit pack dedupe", name),
    };
    if request.verb.is_none() && is_its_own {
        return Vec::new();
    }
    let program = |place: &str| {
        let words = [name.to_owned()].into_iter().chain(request.forwarded.iter().cloned());
        // Any other name may be a subcommand, or a package to download.
        command.starting(place, words.collect(), version_command(name).is_some())
    };
    let here = folder.at(&request.folder);
    if request.in_members || !request.filters.is_empty() {
        let filters: Vec<&str> = request.filters.iter().map(String::as_str).collect();
        let run = |(member, package): (&str, Package)| match request.verb {
            Some("exec") => vec![program(member)],
            _ => package.run(command, member, name, &request.forwarded),
        };
        return members(&here, &filters).into_iter().flat_map(run).collect();
    }
    let started = match request.verb {
        Some("exec") => Vec::new(),
        _ => run_here(&here, command, name, &request.forwarded),
    };
    let may_be_a_program = command.program() != "npm" || request.verb == Some("exec");
    if started.is_empty() && may_be_a_program { vec![program(here.name)] } else { started }
}

/// The nearest package, and its folder.
fn nearest<'t>(folder: &Folder<'t, '_>) -> Option<(&'t str, Package)> {
    let (place, package) =
        folder.upwards().find_map(|above| Some((above.name, Package::read(&above)?)))?;
    Some((place, package.ok()?))
}

fn run_here(
    folder: &Folder<'_, '_>,
    command: &Command,
    name: &str,
    more: &[String],
) -> Vec<Command> {
    let run = |(place, package): (&str, Package)| package.run(command, place, name, more);
    nearest(folder).map(run).unwrap_or_default()
}

/// `node --run`.
pub fn node(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let arguments = Arguments::of(command, "--run");
    let run = |name| run_here(folder, command, name, arguments.forwarded);
    arguments.values("--run").into_iter().flat_map(run).collect()
}

/// The scripts that `task` names, which is a glob and then any arguments.
fn run_matching(folder: &Folder<'_, '_>, command: &Command, task: &str) -> Vec<Command> {
    let mut words = task.split_whitespace();
    let (Some(glob), Some((place, package))) = (words.next(), nearest(folder)) else {
        return Vec::new();
    };
    let more: Vec<String> = words.filter(|word| *word != "--").map(str::to_owned).collect();
    // In these globs a colon separates names, as a slash does in a path.
    let is_named = |name: &&String| matches(&glob.replace(':', "/"), &name.replace(':', "/"));
    let names = package.scripts.keys().filter(is_named);
    names.flat_map(|name| package.run(command, place, name, &more)).collect()
}

/// npm-run-all.
pub fn run_all(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let tasks = Arguments::of(command, "--max-parallel --npm-path").operands;
    tasks.into_iter().flat_map(|task| run_matching(folder, command, task)).collect()
}

pub fn concurrently(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    const VALUED: &str =
        "-n --names -c --prefix-colors -p --prefix -m --max-processes -s --success";
    let run = |text: &str| match text.split_once(':') {
        Some(("npm" | "pnpm" | "yarn" | "bun" | "node", task)) => {
            // Its `*` crosses colons, and may have names to leave out after it.
            let glob = task.split_once('*').map(|(start, _)| format!("{start}{{*,*:**}}"));
            run_matching(folder, command, glob.as_deref().unwrap_or(task))
        }
        _ => shell::commands(&command.folder, text, false),
    };
    Arguments::of(command, VALUED).operands.into_iter().flat_map(run).collect()
}

pub fn lerna(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let arguments = Arguments::of(command, "--scope --ignore --concurrency");
    let Some(name) = arguments.operands.get(1) else { return Vec::new() };
    let packages = members(folder, &arguments.values("--scope")).into_iter();
    packages
        .flat_map(|(member, package)| package.run(command, member, name, arguments.forwarded))
        .collect()
}

/// These tasks, and all that `definitions` says that they depend on.
fn with_dependencies<'a>(
    tasks: &[&'a str],
    definitions: Option<&'a Value<'_>>,
) -> BTreeSet<&'a str> {
    let (mut pending, mut all) = (tasks.to_vec(), BTreeSet::new());
    while let Some(task) = pending.pop() {
        if all.insert(task) {
            let before =
                definitions.and_then(|definitions| definitions.get(task)?.get("dependsOn"));
            let before = items(before).iter().filter_map(Value::as_str);
            pending.extend(before.map(|name| name.trim_start_matches('^')));
        }
    }
    all
}

pub fn turbo(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let arguments = Arguments::of(command, "-F --filter --concurrency --cache-dir --output-logs");
    let tasks = arguments.operands.strip_prefix(&["run"]).unwrap_or(&arguments.operands);
    if tasks.first() == Some(&"watch") {
        return Vec::new();
    }
    let root = workspace(folder);
    let text = root.read("turbo.json").or_else(|| root.read("turbo.jsonc")).unwrap_or_default();
    let config = json::parse_with_comments(&text, LIMITS).ok();
    let definitions =
        config.as_ref().and_then(|config| config.get("tasks").or(config.get("pipeline")));
    let packages = members(&root, &arguments.values("-F --filter"));
    let mut started = Vec::new();
    for task in with_dependencies(tasks, definitions) {
        let more = if tasks.contains(&task) { arguments.forwarded } else { &[] };
        let (owner, name) = task.split_once('#').unwrap_or(("", task));
        let is_for_root = definitions.is_some_and(|all| all.get(&format!("//#{task}")).is_some());
        if owner == "//" || is_for_root {
            started.extend(run_here(&root, command, name, more));
        }
        let named = (!owner.is_empty() && owner != "//").then(|| members(&root, &[owner]));
        for (member, package) in
            packages.iter().filter(|_| owner.is_empty()).chain(named.iter().flatten())
        {
            started.extend(package.run(command, member, name, more));
        }
    }
    started
}

pub fn nx(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    const TARGETS: &str = "-t --target --targets";
    let arguments =
        Arguments::of(command, &format!("{TARGETS} -p --projects --exclude --base --head"));
    let listed = |names| arguments.values(names).into_iter().flat_map(|list| list.split(','));
    let (tasks, projects): (Vec<&str>, Vec<&str>) = match arguments.operands.as_slice() {
        ["run-many" | "affected", more @ ..] => (
            listed(TARGETS).chain(more.iter().copied()).collect(),
            listed("-p --projects").collect(),
        ),
        ["run", task, ..] => {
            task.split_once(':').map(|(project, name)| (name, project)).into_iter().unzip()
        }
        [task, project @ ..] => (vec![*task], project.to_vec()),
        [] => return Vec::new(),
    };
    let text = folder.upwards().find_map(|above| above.read("nx.json")).unwrap_or_default();
    let config = json::parse_with_comments(&text, LIMITS).ok();
    let defaults = config.as_ref().and_then(|config| config.get("targetDefaults"));
    let tasks = with_dependencies(&tasks, defaults);
    let mut started = Vec::new();
    for (member, package) in members(folder, &projects) {
        started.extend(tasks.iter().flat_map(|task| package.run(command, member, task, &[])));
    }
    let mut add_targets = |targets: Option<&Value<'_>>| {
        let named = tasks.iter().filter_map(|task| targets?.get(task));
        started.extend(named.flat_map(|target| nx_target(command, target)));
    };
    add_targets(defaults);
    for (place, _) in
        folder.files.iter().map(|path| split(path)).filter(|(_, name)| *name == NX_PROJECT)
    {
        let text = folder.at(place).read(NX_PROJECT).unwrap_or_default();
        let Ok(project) = json::parse_with_comments(&text, LIMITS) else { continue };
        let name = project.get("name").and_then(Value::as_str).unwrap_or(split(place).1);
        if projects.is_empty() || projects.iter().any(|glob| matches(glob, name)) {
            add_targets(project.get("targets"));
        }
    }
    started
}

/// A target's commands, or its executor with the options that are switched on.
fn nx_target(command: &Command, target: &Value<'_>) -> Vec<Command> {
    let option = |key: &str| target.get("options")?.get(key);
    let listed = items(option("commands")).iter().map(|item| item.get("command").unwrap_or(item));
    let texts = target.get("command").into_iter().chain(option("command")).chain(listed);
    let texts = texts.filter_map(Value::as_str);
    let is_on =
        |key: &&str| option(key).is_some_and(|value| matches!(value.kind, Kind::Bool(true)));
    let switches =
        ["fix", "write", "watch"].into_iter().filter(is_on).map(|key| format!("--{key}"));
    let executor = ["executor".to_owned()].into_iter().chain(switches).collect();
    let commands = texts.flat_map(|text| shell::commands(&command.folder, text, false));
    commands.chain([command.starting(&command.folder, executor, false)]).collect()
}
