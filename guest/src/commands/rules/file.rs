//! Reading a rules file.

use std::cell::Cell;

use super::{Origin, PathRules, Rule, RulesFile, SandboxRules, examples};
use crate::commands::glob::choices;
use crate::commands::pattern::Mistake;
use crate::commands::programs::{Preset, Presets};
use crate::commands::work::Work;
use crate::document::kind::Kind;
use crate::json::{self, Cause, Limits, Node, Rejection};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Document;

pub const KIND: &str = Kind::Rules.tag();
pub const LIMITS: Limits = Kind::Rules.limits();
const MAX_PATTERNS: usize = 10_000;
const MAX_PATHS: usize = 1_000;
const MAX_PATH_BYTES: usize = 4_096;
const MAX_REASON_BYTES: usize = 1_024;

const OPTIONAL: [&str; 10] = [
    "presets",
    "allow",
    "ask",
    "deny",
    "paths",
    "sandbox",
    "otherwise",
    "log",
    "description",
    "$schema",
];

/// The `deny` rules that 0.1.0's `init` wrote, each with its reason. As patterns they also catch dry runs
/// and clean-ups, so they count only where a built-in protection objects too.
const FIRST_DEFAULTS: [(&str, &str); 6] = [
    ("git push * {-f,--force,+*} *", "Use --force-with-lease."),
    ("git reset * --hard *", "It loses uncommitted work. Use git stash."),
    ("git clean * {-f*,-df*,-xf*,-dxf*,-xdf*,--force} *", "Remove the files by name."),
    ("rm * -*{r,R}* * / *", "Name the project's own files."),
    ("rm -rf * ~ *", "Name the project's own files."),
    ("rm -rf * ~/ *", "Name the project's own files."),
];

pub fn read(document: &Document, origin: Origin) -> Result<RulesFile, Rejection> {
    Kind::Rules.read(document, |root| Some(rules_file(root, origin)))
}

/// A part with a fault reads as empty. The fault is logged, and rejects the whole file.
pub fn rules_file(root: Node<'_>, origin: Origin) -> RulesFile {
    let [format, kind] = root.fields_and(["format_version", "kind"], &OPTIONAL);
    format.version(1);
    kind.one_of(&[KIND]);
    root.get("description").text();
    root.get("$schema").text();
    let (count, work) = (Cell::new(0_usize), Work::default());
    let mut file = RulesFile {
        presets: presets(root.get("presets")),
        rules: Vec::new(),
        paths: paths(root.get("paths")),
        sandbox: SandboxRules::read(root.get("sandbox"), origin),
        otherwise: otherwise(root.get("otherwise")),
        // A clone must not hide what is done in it.
        unlogged: root.get("log").boolean() == Some(false) && origin == Origin::User,
    };
    for (key, decision) in
        [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)]
    {
        let rules = root.get(key).list(0..=usize::MAX, |node| {
            count.set(count.get() + 1);
            match count.get().checked_sub(MAX_PATTERNS + 1) {
                None => rule(node, decision, origin, &work),
                Some(0) => node.refuse(
                    Cause::MoreThan(MAX_PATTERNS as u64, "patterns"),
                    "join some with `*` or `{a,b}`",
                ),
                Some(_) => None,
            }
        });
        file.join(RulesFile { rules: rules.unwrap_or_default(), ..RulesFile::default() });
    }
    file
}

fn presets(node: Node<'_>) -> Presets {
    node.list(0..=usize::MAX, Node::word::<Preset>).into_iter().flatten().collect()
}

fn otherwise(node: Node<'_>) -> Option<Decision> {
    let index = node.one_of_or(&["defer", "ask", "deny"], "only a rule or a preset can allow")?;
    [Decision::Defer, Decision::Ask, Decision::Deny].get(index).copied()
}

fn rule(node: Node<'_>, decision: Decision, origin: Origin, work: &Work) -> Option<Rule> {
    let parse = |node: Node<'_>| match Rule::new(decision, origin, node.text()?) {
        Ok(rule) => Some(rule),
        Err((cause, fix)) => node.refuse(cause, fix),
    };
    if !matches!(node.value()?.kind, json::Kind::Object(_)) {
        return parse(node);
    }
    let [pattern] = node.fields_and(["pattern"], &["reason", "matches", "misses"]);
    let (rule, reason) = (parse(pattern), bounded(node.get("reason"), MAX_REASON_BYTES));
    for (key, expected) in [("matches", true), ("misses", false)] {
        node.get(key).list(0..=usize::MAX, |example| {
            let text = example.text()?;
            match examples::check(rule.as_ref()?, text, expected, work) {
                Ok(()) => Some(()),
                Err((cause, fix)) => example.refuse(cause, fix),
            }
        });
    }
    let rule = rule?;
    let is_a_first_default =
        rule.is_deny() && FIRST_DEFAULTS.contains(&(&rule.text, reason.unwrap_or_default()));
    Some(Rule { reason: reason.map(str::to_owned), is_a_first_default, ..rule })
}

fn paths(node: Node<'_>) -> PathRules {
    let [] = node.fields_and([], &["read", "write", "secret"]);
    let list = |key: &str, check: fn(&str) -> Result<(), (&'static str, &'static str)>| {
        let path = |node: Node<'_>| {
            let text = bounded(node, MAX_PATH_BYTES)?;
            match check_path(text).and_then(|()| check(text)) {
                Ok(()) => Some(text.to_owned()),
                Err((cause, fix)) => node.refuse(cause, fix),
            }
        };
        node.get(key).list(0..=MAX_PATHS, path).unwrap_or_default()
    };
    PathRules {
        read: list("read", check_no_wildcard),
        write: list("write", check_no_wildcard),
        secret: list("secret", check_secret_glob),
    }
}

fn check_path(path: &str) -> Result<(), (&'static str, &'static str)> {
    if path.is_empty() || path.contains('\0') {
        Err(("not a path", "name a file or folder, or write \".\" for the project"))
    } else if path.starts_with('$')
        || path.starts_with('~') && !(path == "~" || path.starts_with("~/"))
    {
        Err((
            "only `~/` is expanded in a path",
            "start it with `~/` or `/`, or count from the project",
        ))
    } else {
        Ok(())
    }
}

fn check_no_wildcard(path: &str) -> Result<(), (&'static str, &'static str)> {
    if path.contains('*') {
        return Err(("a wildcard in a path", "name the folder; everything below it counts"));
    }
    Ok(())
}

fn bounded(node: Node<'_>, max_bytes: usize) -> Option<&str> {
    let text = node.text()?;
    if text.len() > max_bytes {
        return node.refuse(Cause::MoreThan(max_bytes as u64, "bytes"), "shorten it");
    }
    Some(text)
}

/// Whether `paths.secret` takes it.
pub fn is_a_secret_entry(glob: &str) -> bool {
    glob.len() <= MAX_PATH_BYTES && check_path(glob).and_then(|()| check_secret_glob(glob)).is_ok()
}

fn check_secret_glob(glob: &str) -> Result<(), Mistake> {
    /// Of one glob's braces.
    const MAX_CHOICES: usize = 1_024;
    if glob.starts_with('!') || fast_glob::validate(glob).is_err() {
        Err(("malformed glob", "close each `[` and `{`, and do not start with `!`"))
    } else if choices(glob) > MAX_CHOICES {
        Err(("too many choices in one glob", "write several globs"))
    } else {
        Ok(())
    }
}
