//! Imports run one way, in the evaluator and in the host.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Module = Vec<String>;

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The paths that `text` begins with: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn use_tree(text: &mut &str) -> Vec<Module> {
    *text = text.trim_start();
    if let Some(group) = text.strip_prefix('{') {
        *text = group;
        let mut paths = Vec::new();
        loop {
            paths.extend(use_tree(text));
            let (separator, rest) = text[text.find([',', '}']).unwrap()..].split_at(1);
            *text = rest;
            if separator == "}" {
                return paths;
            }
        }
    }
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    *text = rest.strip_prefix("::").unwrap_or(rest);
    let tails = if rest.starts_with("::") { use_tree(text) } else { vec![Vec::new()] };
    tails.into_iter().map(|tail| [vec![name.to_owned()], tail].concat()).collect()
}

/// Each path in `source` that starts with `crate` or `super`, from the crate's root.
fn imported(module: &Module, source: &str) -> Vec<Module> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = product.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join("\n");
    let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
    let starts = starts.filter(|(at, _)| !code[..*at].ends_with("::"));
    let paths = starts.flat_map(|(at, _)| use_tree(&mut &code[at..]));
    let from_root = |path: Module| {
        let mut resolved = module.clone();
        for name in path {
            match name.as_str() {
                "crate" => resolved.clear(),
                "super" => drop(resolved.pop()),
                _ => resolved.push(name),
            }
        }
        resolved
    };
    paths.map(from_root).collect()
}

/// What each module imports of its siblings, counting all the files below it.
struct Imports {
    root: PathBuf,
    edges: BTreeMap<Module, BTreeSet<Module>>,
}

impl Imports {
    fn of(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
        for file in files_below(&root) {
            let path = file.strip_prefix(&root).unwrap().with_extension("");
            let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
            let module: Module = names.filter(|name| name != "mod").collect();
            for target in imported(&module, &fs::read_to_string(&file).unwrap()) {
                if let Some(fork) = module.iter().zip(&target).position(|(from, to)| from != to) {
                    edges
                        .entry(module[..=fork].to_vec())
                        .or_default()
                        .insert(target[..=fork].to_vec());
                }
            }
        }
        Self { root, edges }
    }

    /// The shortest chain of imports that leads from `start` back to it.
    fn circle(&self, start: &Module) -> Option<String> {
        let mut seen = BTreeSet::new();
        let mut chains = vec![(start, start.join("/"))];
        while !chains.is_empty() {
            for (last, chain) in std::mem::take(&mut chains) {
                for next in
                    self.edges.get(last).into_iter().flatten().filter(|next| seen.insert(*next))
                {
                    let chain = format!("{chain} -> {}", next.join("/"));
                    if next == start {
                        return Some(chain);
                    }
                    chains.push((next, chain));
                }
            }
        }
        None
    }

    fn circles_of_folders(&self) -> Vec<String> {
        let folders = self.edges.keys().filter(|module| self.root.join(module.join("/")).is_dir());
        folders.filter_map(|folder| self.circle(folder)).collect()
    }

    fn importers_of(&self, module: &str) -> Vec<String> {
        let importers = self
            .edges
            .iter()
            .filter(|(_, targets)| targets.iter().any(|target| target.join("/") == module));
        importers.map(|(importer, _)| importer.join("/")).collect()
    }
}

#[test]
fn no_folder_imports_what_imports_it_at_any_level() {
    let circles = ["guest/src", "host"].map(|root| Imports::of(root).circles_of_folders()).concat();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn the_subjects_do_not_import_each_other() {
    let imports = Imports::of("guest/src");
    let subjects = ["actions", "checks", "commands"];
    for subject in subjects {
        let importers = imports.importers_of(subject);
        assert!(importers.contains(&"exports".to_owned()), "no import of {subject} was recognised");
        assert!(!importers.iter().any(|name| subjects.contains(&name.as_str())), "{importers:?}");
    }
}

#[test]
fn the_daily_commands_import_neither_approval_nor_exact_actions() {
    let imports = Imports::of("guest/src");
    assert_eq!(imports.importers_of("checks/approval"), Vec::<String>::new());
    assert_eq!(imports.importers_of("actions"), ["exports", "inspect"]);
    for daily in ["guest/src/agents", "guest/src/setup"] {
        for file in files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join(daily)) {
            let paths = imported(&Vec::new(), &fs::read_to_string(&file).unwrap());
            assert!(
                !paths.iter().any(|path| path.join("/").starts_with("checks/approval")),
                "{file:?}"
            );
        }
    }
}

#[test]
fn a_circle_is_found_through_groups_and_super() {
    let module = ["checks", "plan"].map(String::from).to_vec();
    let paths = imported(&module, "use super::{verify::{run, Job as J}, policy};\nuse crate::io;");
    let paths: Vec<_> = paths.iter().map(|path| path.join("/")).collect();
    assert_eq!(paths, ["io", "checks/verify/run", "checks/verify/Job", "checks/policy"]);

    let [one, two] = ["one", "two"].map(|name| vec![name.to_owned()]);
    let edges = [(one.clone(), [two.clone()].into()), (two, [one.clone()].into())].into();
    assert_eq!(Imports { root: PathBuf::new(), edges }.circle(&one).unwrap(), "one -> two -> one");
}
