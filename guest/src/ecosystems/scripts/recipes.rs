//! The recipes of a makefile or a justfile.

use std::collections::{BTreeMap, BTreeSet};

use super::{Arguments, Command, moved, shell};
use crate::ecosystems::proposal::{Folder, is_in};

const MAX_FILES: usize = 32;
/// These bound a variable that refers to itself.
const MAX_EXPANSIONS: usize = 64;
const MAX_LINE_BYTES: usize = 16 << 10;
/// With any of these, which lines run and what they find depend on more than is read here.
const UNREAD: [&str; 6] = ["PATH", "ifeq", "ifneq", "ifdef", "ifndef", "ONESHELL"];

#[derive(Default)]
pub struct Recipes {
    is_just: bool,
    is_certain: bool,
    variables: BTreeMap<String, String>,
    recipes: BTreeMap<String, Recipe>,
    /// What runs when no task is named.
    first: Option<String>,
}

#[derive(Default)]
struct Recipe {
    needs_an_argument: bool,
    prerequisites: Vec<String>,
    lines: Vec<String>,
}

impl Recipes {
    /// Three of just's and then make's, in the order in which each tool looks for them.
    pub const FILES: &[&str] =
        &["justfile", "Justfile", ".justfile", "GNUmakefile", "makefile", "Makefile"];

    /// The file that `tool` would read in this folder.
    pub fn file(folder: &Folder<'_, '_>, tool: &str) -> Option<&'static str> {
        let (justfiles, makefiles) = Self::FILES.split_at(3);
        let files = if tool == "just" { justfiles } else { makefiles };
        files.iter().copied().find(|file| folder.has(file))
    }

    /// With the files that it includes.
    pub fn read(folder: &Folder<'_, '_>, tool: &str, file: &str) -> Self {
        let mut all = Self { is_just: tool == "just", is_certain: true, ..Self::default() };
        let mut pending = vec![file.to_owned()];
        for _ in 0..MAX_FILES {
            let Some(file) = pending.pop() else { break };
            pending.extend(all.add(&folder.read(&file).unwrap_or_default()));
        }
        all
    }

    /// Whether it has a task of this name that needs no argument.
    pub fn has(&self, name: &str) -> bool {
        self.recipes.get(name).is_some_and(|recipe| !recipe.needs_an_argument)
    }

    /// Returns the files that `text` includes.
    fn add(&mut self, text: &str) -> Vec<String> {
        self.is_certain &= !UNREAD.iter().any(|word| text.contains(word));
        let (mut included, mut current) = (Vec::new(), Vec::new());
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines() {
            if line.starts_with('\t') || self.is_just && line.starts_with(' ') {
                for name in &current {
                    self.recipes
                        .entry(String::clone(name))
                        .or_default()
                        .lines
                        .push(line.trim().into());
                }
                continue;
            }
            let line = line.split('#').next().unwrap_or_default().trim();
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            if is_in("include -include import import?", word) {
                let files = self.expand(rest);
                included.extend(files.split_whitespace().map(|file| unquoted(file).to_owned()));
            } else if self.assign(line) {
                current.clear();
            } else if let Some((head, rest)) =
                line.split_once(':').filter(|_| !line.starts_with('['))
            {
                current = self.declare(head, rest.trim_start_matches(':'));
            }
        }
        included
    }

    /// Whether the line sets a variable.
    fn assign(&mut self, line: &str) -> bool {
        let Some((head, value)) = line.split_once(if self.is_just { ":=" } else { "=" }) else {
            return false;
        };
        let name = head.trim_end_matches([':', '?', '+', '!']);
        if name.contains(':') {
            return false;
        }
        let name = name.split_whitespace().last().unwrap_or_default().to_owned();
        let value = if self.is_just { unquoted(value.trim()) } else { value.trim() };
        if self.is_just && head.starts_with("alias ") {
            self.recipes.entry(name).or_default().prerequisites.push(value.to_owned());
        } else if head.ends_with('+') {
            self.variables.entry(name).or_default().extend([" ", value]);
        } else if !(head.ends_with('?') && self.variables.contains_key(&name)) {
            self.variables.insert(name, value.to_owned());
        }
        true
    }

    /// Returns the tasks whose lines follow.
    fn declare(&mut self, head: &str, rest: &str) -> Vec<String> {
        let (head, rest) = (self.expand(head.trim_start_matches('@')), self.expand(rest));
        let (prerequisites, line) = rest.split_once(';').unwrap_or((&rest, ""));
        // In make, that sets a variable for the task.
        if !self.is_just && prerequisites.contains('=') {
            return Vec::new();
        }
        let mut names: Vec<String> = head.split_whitespace().map(str::to_owned).collect();
        let parameters =
            if self.is_just { names.split_off(names.len().min(1)) } else { Vec::new() };
        let prerequisites =
            prerequisites.split([' ', '\t', '(', ')', '|', '&']).filter(|name| !name.is_empty());
        for name in &names {
            self.first =
                self.first.take().or_else(|| (!name.starts_with('.')).then(|| name.clone()));
            let recipe = self.recipes.entry(name.clone()).or_default();
            recipe.needs_an_argument = parameters
                .first()
                .is_some_and(|first| !first.starts_with('*') && !first.contains('='));
            recipe.prerequisites.extend(prerequisites.clone().map(str::to_owned));
            recipe.lines.extend((!line.is_empty()).then(|| line.trim().to_owned()));
        }
        names
    }

    /// With the value of each variable that is known, and `$NAME` for any other.
    fn expand(&self, text: &str) -> String {
        let marks: &[(&str, &str)] =
            if self.is_just { &[("{{", "}}")] } else { &[("$(", ")"), ("${", "}")] };
        let is_name = |name: &str| {
            name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
        };
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSIONS {
            let reference = marks.iter().find_map(|(open, close)| {
                let mut names =
                    text.split(open).skip(1).filter_map(|rest| Some(rest.split_once(close)?.0));
                let name = names.find(|name| is_name(name.trim()))?;
                Some(([open, name, close].concat(), name.trim()))
            });
            let Some((reference, name)) = reference.filter(|_| text.len() < MAX_LINE_BYTES) else {
                break;
            };
            let value = match self.variables.get(name) {
                Some(value) => value.clone(),
                None if name == "MAKE" => "make".to_owned(),
                None => format!("${name}"),
            };
            text = text.replacen(&reference, &value, 1);
        }
        text
    }
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

/// What a run of make or just starts.
pub fn follow(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let tool = command.program();
    let arguments = Arguments::of(command, "-C --directory -f --file --justfile");
    let place = arguments
        .values("-C --directory")
        .iter()
        .fold(command.folder.clone(), |from, to| moved(&from, to));
    // just also looks in the folders above.
    let depth = if tool == "just" { usize::MAX } else { 1 };
    let here = folder.at(&place);
    let named = arguments.values("-f --file --justfile").pop().map(|file| (here, file));
    let found =
        || here.upwards().take(depth).find_map(|above| Some((above, Recipes::file(&above, tool)?)));
    let Some((folder, file)) = named.or_else(found) else { return Vec::new() };
    let mut recipes = Recipes::read(&folder, tool, file);
    let mut tasks = Vec::new();
    for operand in &arguments.operands {
        match operand.split_once('=') {
            Some((name, value)) => {
                drop(recipes.variables.insert(name.to_owned(), value.to_owned()))
            }
            None => tasks.push(*operand),
        }
    }
    tasks.extend(recipes.first.as_deref().filter(|_| tasks.is_empty()));
    let (mut pending, mut seen, mut started) = (tasks.clone(), BTreeSet::new(), Vec::new());
    let mut builds_a_file = false;
    while let Some(name) = pending.pop() {
        let Some(recipe) = recipes.recipes.get(name) else {
            builds_a_file = true;
            continue;
        };
        if !seen.insert(name) {
            continue;
        }
        pending.extend(recipe.prerequisites.iter().map(String::as_str));
        // A prerequisite may be up to date, and a line with `#!` starts another language.
        let is_certain = command.is_certain
            && recipes.is_certain
            && tasks.contains(&name)
            && !recipe.lines.iter().any(|line| line.starts_with("#!"));
        for line in &recipe.lines {
            let text = recipes.expand(line);
            let may_fail = text.trim_start_matches('@').starts_with('-');
            let text = text.trim_start_matches(['@', '-', '+']);
            started.extend(shell::commands(folder.name, text, is_certain && !may_fail));
        }
    }
    // A pattern rule, which is not read, may do the work.
    started.extend(
        builds_a_file.then(|| command.starting(folder.name, vec!["rule".to_owned()], false)),
    );
    started
}

#[cfg(test)]
mod tests {
    use super::Recipes;

    fn read(is_just: bool, text: &str) -> Recipes {
        let mut recipes = Recipes { is_just, ..Recipes::default() };
        recipes.add(text);
        recipes
    }

    #[test]
    fn a_recipe_ends_at_the_next_task() {
        let recipes = read(false, "test: build\r\n\tpytest \\\r\n -q\r\nlint:\r\n\truff --fix\r\n");
        let test = recipes.recipes.get("test").unwrap();
        assert_eq!(
            (test.prerequisites.join(","), test.lines.join(",")),
            ("build".into(), "pytest   -q".into())
        );
    }

    #[test]
    fn a_variable_or_a_task_that_needs_an_argument_is_no_recipe() {
        assert!(
            !read(false, "test := 1\n").has("test")
                && !read(true, "test name:\n  pytest\n").has("test")
        );
        assert!(read(true, "test name='a':\n  pytest\n").has("test"));
    }

    #[test]
    fn a_variable_that_refers_to_itself_ends() {
        let recipes = read(false, "A = $(A) $(A)\nB ?= $(C) b\n");
        assert!(recipes.expand("$(A)").len() < 1_000);
        assert_eq!(recipes.expand("${B}"), "$C b");
    }
}
