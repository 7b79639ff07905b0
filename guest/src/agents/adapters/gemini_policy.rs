//! Gemini CLI's own policies. They see only the rewritten command, so one that any of their `deny` or
//! `ask_user` rules may match is not rewritten. Neither is any command while a policy cannot be read.
//!
//! A hook cannot grant anything there, so `init` adds a policy that allows the wrapper.

use toml::de::DeValue;

use super::route::{self, CONFINE, Route, WrapperFile, shell_word};
use crate::base::path::{self, join};
use crate::document::draft::string;
use crate::document::foreign::{LIMITS, in_toml, items, text, toml};
use crate::io::queries::{NoFact, Queries};
use crate::json::{self, Kind, Value};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

const SYSTEM: &str = "/etc/gemini-cli";
const SHELL_TOOLS: [&str; 2] = ["run_shell_command", "ShellTool"];
const MAX_FILES: u32 = 256;
const QUOTES: [char; 3] = ['\'', '"', '\\'];

pub const FILE: WrapperFile = WrapperFile {
    name: "policies/holdshort.toml",
    text: |_, program| policy(program),
    variable: None,
    rewriting_key: "hookSpecificOutput",
};

fn wrapper(program: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./".contains(letter);
    let word = if program.chars().all(is_plain) { program.to_owned() } else { shell_word(program) };
    format!("{word} {CONFINE}")
}

/// Its priority is the lowest, so that any rule of the user's comes first.
fn policy(program: &str) -> String {
    format!(
        "# Lets commands run in Holdshort's sandbox. `holdshort init` writes it, and `holdshort hook remove` takes it out.\n\
         [[rule]]\n\
         toolName = \"run_shell_command\"\n\
         commandPrefix = {}\n\
         decision = \"allow\"\n\
         priority = 0\n\
         modes = [\"default\", \"autoEdit\", \"yolo\"]\n",
        string(&wrapper(program))
    )
}

/// `settings` is the user's folder of them, and `started` is where the agent was started.
pub fn route(queries: &Queries<'_>, settings: &str, started: &str, command: &str) -> Option<Route> {
    queries.prefetch(|| route::own_program(queries));
    let own = text(queries, &join(settings, FILE.name))?;
    let line = own.lines().find_map(|line| line.strip_prefix("commandPrefix = "))?;
    let wrapper: String = serde_json::from_str(line).ok()?;
    let word = wrapper.strip_suffix(CONFINE)?.trim_end();
    let program = route::text_of_word(word).unwrap_or_else(|| word.to_owned());
    let is_ours = route::is_this_program(queries, &program);
    // Its own sandbox sets this.
    let has_own =
        queries.variable("SANDBOX").is_ok_and(|name| name.is_some_and(|name| !name.is_empty()));
    let command = command.replace(QUOTES, "");
    let objects = Policies { queries, command: &command, started }.may_object(settings);
    (is_ours && !has_own && !objects).then_some(Route::Rewrite { wrapper })
}

struct Policies<'p> {
    queries: &'p Queries<'p>,
    /// Without its quotes.
    command: &'p str,
    started: &'p str,
}

impl Policies<'_> {
    /// Everything is counted, so that one round asks about it all.
    fn may_object(&self, settings: &str) -> bool {
        let folders = [SYSTEM.to_owned(), settings.to_owned(), join(self.started, ".gemini")];
        let mut files = Vec::from(folders.clone().map(|folder| join(&folder, "settings.json")));
        files.push(join(SYSTEM, "system-defaults.json"));
        let moved = self.queries.variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH").ok().flatten();
        files.extend(moved.map(str::to_owned));
        let mut places = Vec::from(folders.map(|folder| join(&folder, "policies")));
        let Some(extensions) = self.entries(&join(settings, "extensions")) else { return true };
        files.extend(extensions.iter().map(|folder| join(folder, "gemini-extension.json")));
        places.extend(extensions.iter().map(|folder| join(folder, "policies")));
        let by_settings =
            files.iter().filter(|file| self.settings_object(file, &mut places)).count();
        by_settings + places.iter().filter(|place| self.place_objects(place)).count() > 0
    }

    /// Empty for a missing folder, and nothing for one that cannot be listed.
    fn entries(&self, folder: &str) -> Option<Vec<String>> {
        let found = self.queries.resolve(folder).ok()?;
        if found.kind != FileKind::Directory {
            return Some(Vec::new());
        }
        let names = self.queries.list(&found.path, MAX_FILES).ok()?;
        Some(names.iter().map(|entry| join(folder, &entry.name)).collect())
    }

    fn is_missing(&self, file: &str) -> bool {
        self.queries.read(file, LIMITS.bytes).err() == Some(NoFact::Failed(ReadFailure::NotFound))
            || self.queries.resolve(file).is_ok_and(|found| found.kind == FileKind::Missing)
    }

    /// It also adds to `places` the policies that the file names.
    fn settings_object(&self, file: &str, places: &mut Vec<String>) -> bool {
        let Some(text) = text(self.queries, file) else { return !self.is_missing(file) };
        let Ok(root) = json::parse_with_comments(&text, LIMITS) else { return true };
        let home = self.queries.variable("HOME").ok().flatten().unwrap_or_default();
        for named in ["policyPaths", "adminPolicyPaths"].iter().flat_map(|key| texts(root.get(key)))
        {
            places.push(match named.strip_prefix("~/") {
                Some(below) => join(home, below),
                None => path::normal(self.started, named),
            });
        }
        let in_tools = |key: &str| root.get("tools").and_then(|tools| tools.get(key));
        let catches = |entry: &str| {
            let (tool, prefix) = entry.split_once('(').unwrap_or((entry, ""));
            SHELL_TOOLS.contains(&tool) && self.has_words(prefix.trim_end_matches(')'))
        };
        let lists =
            [in_tools("exclude"), in_tools("confirmationRequired"), root.get("excludeTools")];
        // These list what may run, and a list that names some commands refuses the others.
        let is_narrowed = |key: &str| {
            let names = |entry: &str| SHELL_TOOLS.iter().any(|tool| entry.starts_with(tool));
            let is_whole = texts(in_tools(key)).any(|entry| SHELL_TOOLS.contains(&entry));
            let is_a_list = in_tools(key).is_some_and(|list| matches!(list.kind, Kind::Array(_)));
            !is_whole && (key == "core" && is_a_list || texts(in_tools(key)).any(names))
        };
        lists.into_iter().flat_map(texts).any(catches)
            || is_narrowed("core")
            || is_narrowed("allowed")
    }

    /// A folder of policies, or one.
    fn place_objects(&self, place: &str) -> bool {
        let Some(mut files) = self.entries(place) else { return true };
        files.push(place.to_owned());
        let policies = files.iter().filter(|file| file.ends_with(".toml"));
        policies.filter(|file| self.file_objects(file)).count() > 0
    }

    fn file_objects(&self, file: &str) -> bool {
        let Some(text) = text(self.queries, file) else { return !self.is_missing(file) };
        let Some(root) = toml(&text) else { return true };
        let Some(rules) = in_toml(&root, &["rule"]) else { return false };
        rules
            .as_array()
            .is_none_or(|rules| rules.iter().any(|rule| self.rule_objects(rule.get_ref())))
    }

    fn rule_objects(&self, rule: &DeValue<'_>) -> bool {
        let values = |key: &str| {
            let value = in_toml(rule, &[key])?;
            let each = value.as_array().into_iter().flatten().map(|item| item.get_ref());
            Some(Vec::from_iter(each.chain([value]).filter_map(DeValue::as_str)))
        };
        let is_for_shell = values("mcpName").is_none()
            && values("toolName").is_none_or(|tools| {
                tools.iter().any(|tool| *tool == "*" || SHELL_TOOLS.contains(tool))
            });
        let may_match = match (values("commandPrefix"), values("commandRegex")) {
            (Some(prefixes), _) => prefixes.iter().any(|prefix| self.has_words(prefix)),
            (None, Some(patterns)) => {
                patterns.iter().any(|pattern| self.has_words(plain_start(pattern)))
            }
            (None, None) => true,
        };
        is_for_shell && values("decision").is_none_or(|decision| decision != ["allow"]) && may_match
    }

    /// Whether each of them starts some word of the command.
    fn has_words(&self, words: &str) -> bool {
        let starts_a_word = |(at, _): (usize, &str)| {
            let before = self.command.get(..at).unwrap_or_default();
            !before.ends_with(|letter: char| letter.is_ascii_alphanumeric())
        };
        let words = words.replace(QUOTES, "");
        words.split([' ', '\t']).all(|word| self.command.match_indices(word).any(starts_a_word))
    }
}

fn texts<'v>(list: Option<&'v Value<'_>>) -> impl Iterator<Item = &'v str> {
    items(list).iter().filter_map(Value::as_str)
}

/// The text that every match of a regular expression starts with, which may be none.
fn plain_start(pattern: &str) -> &str {
    let pattern = if pattern.contains('|') { "" } else { pattern.trim_start_matches('^') };
    let rest = pattern.trim_start_matches(|letter: char| {
        letter.is_ascii_alphanumeric() || " _-/".contains(letter)
    });
    let optional = usize::from(rest.starts_with(['?', '*', '{']));
    pattern.get(..(pattern.len() - rest.len()).saturating_sub(optional)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::plain_start;

    #[test]
    fn only_what_a_pattern_must_match_is_its_start() {
        let cases = [
            ("^git push.*", "git push"),
            ("rms? -r", "rm"),
            ("a|b", ""),
            (".*x", ""),
            ("(?i)rm", ""),
        ];
        for (pattern, start) in cases {
            assert_eq!(plain_start(pattern), start);
        }
    }
}
