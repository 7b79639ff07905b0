//! Agents' own rules. What `init` carries over is valid, allows no more, and denies no less.

use holdshort_evaluator::agents::adapters::{self, Route};
use holdshort_evaluator::commands::shell::Kind;
use holdshort_evaluator::commands::verdict::Verdict;
use holdshort_evaluator::document::foreign;
use holdshort_evaluator::io::memory_host::{HOME, MemoryHost, PROJECT};
use holdshort_evaluator::io::queries::Queries;
use holdshort_evaluator::wit::commands::CommandDecision as Decision;
use holdshort_evaluator::wit::types::Platform;
use serde_json::json;

use super::{first_line, init, new_project, written};
use crate::judging::{judged, observed};
use crate::quoting::{escaped, single_quoted};
use crate::wildcards;

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/rules/default.rules";
const RULES: &str = ".agentic/rules.json";

/// The input is each agent's whole file. Its first line is also one rule, and its second a command.
pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (rule, rest) = first_line(&text);
    gemini(rule, rest);
    let decision = if bytes.len().is_multiple_of(2) { Decision::Allow } else { Decision::Deny };
    match rule.strip_prefix("Bash(").and_then(|body| body.strip_suffix(')')) {
        Some(body) => claude(decision, body, first_line(rest).0),
        None if rule.contains('(') && rest.is_empty() => {
            let settings = json!({"permissions": {"deny": [rule]}}).to_string();
            carried(&[(CLAUDE, settings.as_bytes()), (CODEX, bytes)]);
        }
        None if rest.is_empty() => codex(decision, rule),
        None => drop(carried(&[(CLAUDE, bytes), (CODEX, bytes)])),
    }
    true
}

/// The project after `init`, and whether it left a rule out.
fn carried(files: &[(&str, &[u8])]) -> (MemoryHost, bool) {
    let mut host = new_project(files);
    let output = init(&mut host, &[]);
    assert_eq!(output.status, 0, "{output:?}");
    (host, output.out.contains("  left out  "))
}

/// The decision of the rule that decides, if the string is one program with these words.
fn by_a_rule(host: &MemoryHost, words: &[&str]) -> Option<Option<Decision>> {
    let text = Vec::from_iter(words.iter().map(|word| single_quoted(word))).join(" ");
    judged(host, written(host, RULES), &text, |verdict: &Verdict<'_>| {
        let [only] = &verdict.parts[..] else { return None };
        let is_whole = only.part.kind == Kind::Program && only.part.words.len() == words.len();
        is_whole.then(|| only.findings.rule.map(|rule| rule.decision))
    })
}

/// Claude Code matches a command's text, where `*` is anything and a last ` *` may be nothing.
fn claude(decision: Decision, body: &str, filler: &str) {
    let list = if decision == Decision::Allow { "allow" } else { "deny" };
    let settings = json!({"permissions": {list: [format!("Bash({body})")]}}).to_string();
    let (host, is_left_out) = carried(&[(CLAUDE, settings.as_bytes())]);
    let glob = body.strip_suffix(":*").map_or(body.to_owned(), |prefix| format!("{prefix} *"));
    // Other characters give one command several texts.
    let is_plain = |text: &str| {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || b"-*".contains(&byte);
        text.split(' ').all(|word| !word.is_empty() && word.bytes().all(is_plain))
    };
    let filled = ["", " ", filler, &format!(" {filler} ")].map(|text| glob.replace('*', text));
    for command in filled.iter().map(|command| command.trim()).chain([filler]) {
        if is_left_out || !is_plain(&glob) || !is_plain(command) || command.contains('*') {
            continue;
        }
        let bare = glob.strip_suffix(" *").filter(|start| !start.contains('*'));
        let matches = wildcards::matches(&glob, command) || bare == Some(command);
        match (decision, by_a_rule(&host, &Vec::from_iter(command.split(' ')))) {
            (Decision::Allow, Some(Some(Decision::Allow))) => assert!(matches, "{command:?}"),
            (Decision::Deny, Some(ours)) if matches => {
                assert!(ours >= Some(Decision::Ask), "{command:?}")
            }
            _ => {}
        }
    }
}

/// Codex matches a command's first words, each of which may have choices.
fn codex(decision: Decision, line: &str) {
    let starlark = |word: &str| format!("\"{}\"", escaped(word, |letter| "\\\"".contains(letter)));
    let choices = Vec::from_iter(line.split(' ').map(|word| Vec::from_iter(word.split('|'))));
    let listed =
        |choices: &Vec<&str>| Vec::from_iter(choices.iter().copied().map(starlark)).join(", ");
    let pattern =
        String::from_iter(choices.iter().map(|choices| format!(", [{}]", listed(choices))));
    let verdict = if decision == Decision::Allow { "allow" } else { "forbidden" };
    let file = format!("prefix_rule(pattern = [\"tool\"{pattern}], decision = \"{verdict}\")\n");
    let (host, is_left_out) = carried(&[(CODEX, file.as_bytes())]);
    let mut words = vec!["tool"];
    words.extend(choices.iter().map(|choices| choices[choices.len() - 1]));
    if let Some(ours) = by_a_rule(&host, &words).filter(|_| decision == Decision::Deny) {
        assert!(is_left_out || ours == Some(Decision::Deny), "{words:?}");
    }
    let others = [&format!("{}z", words[1]), words[1].split(',').next().unwrap(), "z"];
    for other in others.into_iter().filter(|other| !choices[0].contains(other)) {
        let words = [&["tool", other], &words[2..]].concat();
        assert_ne!(by_a_rule(&host, &words), Some(Some(Decision::Allow)), "{words:?}");
    }
}

/// A rewritten command would escape Gemini's policies, so none that they may catch is rewritten.
fn gemini(prefix: &str, policy: &str) {
    // A host in memory has no links, so this is the real path of its own program.
    const PROGRAM: &str = "/proc/self/exe";
    let agent = adapters::named("gemini").ok().unwrap();
    let wrapper = agent.wrapper_file().unwrap();
    let own = (wrapper.text)(&Queries::new(&[]), PROGRAM);
    let is_rewritten = |policy: &str| {
        let host = MemoryHost::with(&[
            (&format!("{HOME}/.gemini/{}", wrapper.name), &own),
            (&format!("{HOME}/.gemini/policies/mine.toml"), policy),
        ]);
        let command = format!("{prefix} more");
        let route =
            observed(&host, |queries| agent.route(queries, Platform::Linux, PROJECT, &command));
        matches!(route, Route::Rewrite { .. })
    };
    assert!(is_rewritten(""));
    let policy = format!("#\n{policy}");
    assert!(foreign::toml(&policy).is_some() || !is_rewritten(&policy), "it cannot be read");
    let regex = escaped(prefix, |letter| letter.is_ascii_punctuation());
    for (key, value) in [("commandPrefix", prefix), ("commandRegex", &regex)] {
        let rule = format!("[[rule]]\ndecision = \"deny\"\n{key} = {}\n", json!(value));
        assert!(!is_rewritten(&rule), "{rule}");
    }
}
