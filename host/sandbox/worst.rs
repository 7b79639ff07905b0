//! The costliest inputs, measured against the budgets. `--nocapture` prints docs/limits.md's figures.

use std::cell::Cell;

use holdshort_evaluator::checks::exclude::MAX_WORK;
use serde_json::{Value, json};

use super::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, CatalogRoute,
};
use super::wit::checks::PlanFacts;
use super::wit::tree::{Content, Entry, File, Format, Node, Scope, Snapshot, Tally};
use super::wit::types::{Document, Output, Platform, Runtime, Style, Terminal};
use super::{Budget, Sandbox};

thread_local!(static MEMORY_BYTES: Cell<usize> = const { Cell::new(0) });

struct Meter;

impl wasmtime::ResourceLimiter for Meter {
    fn memory_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        MEMORY_BYTES.set(to);
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

/// Makes one call on a new instance, and asserts that it needs at most half of `budget`.
fn measured<T>(
    name: &str,
    budget: Budget,
    call: impl FnOnce(&mut Sandbox) -> anyhow::Result<T>,
) -> T {
    let mut sandbox = Sandbox::new(budget).unwrap();
    MEMORY_BYTES.set(0);
    sandbox.store.limiter(|_| Box::leak(Box::new(Meter)));
    let answer = call(&mut sandbox).unwrap();
    let (fuel, memory) = (budget.fuel - sandbox.store.get_fuel().unwrap(), MEMORY_BYTES.get());
    println!("{name}: {} million fuel, {} MiB", fuel / 1_000_000, memory.div_ceil(1 << 20));
    assert!(fuel <= budget.fuel / 2 && memory <= budget.memory_bytes / 2, "{name}");
    answer
}

/// A catalog check, with this in all eight entries, does a route check's work 16 times.
fn catalog_of(name: &str, policy: &Value, request: &Value) -> Output {
    let document = |value: &Value| {
        let text = value.to_string();
        Document::Text(" ".repeat(65_536 - text.len()) + &text)
    };
    let entry = |id| json!({"id": format!("a{id}"), "policyPath": "/p", "requestPath": "/r"});
    let round = vec![ActionFiles { policy: document(policy), request: document(request) }; 8];
    let facts = CatalogFacts {
        route: CatalogRoute::McpStdio,
        runtime: Runtime {
            platform: Platform::Linux,
            permission_runtime: false,
            child_logging: false,
        },
        terminal: Terminal { input: false, errors: false },
        observation: CatalogObservation::Read(CatalogFiles {
            manifest: document(
                &json!({"schemaVersion": 1, "actions": Vec::from_iter((0..8).map(entry))}),
            ),
            bound: round.clone(),
            judged: round.clone(),
            confirmed: round,
        }),
    };
    measured(name, Budget::ACTIONS, |sandbox| {
        sandbox.actions(|it, store| it.call_catalog_check(store, &facts))
    })
}

#[test]
fn the_largest_action_documents_fit() {
    let action = |count: usize, bytes: usize, last: usize| {
        let mut args = vec!["\n".repeat(bytes / 2); count - 1];
        args.push(last.to_string());
        json!({"executable": "/a", "cwd": "/", "args": args, "env": {}})
    };
    let request = json!({"schemaVersion": 1, "action": action(128, 510, 0)});
    let rules = (0..32).map(|last| json!({"action": action(56, 32, last), "decision": "allow"}));
    let policy =
        json!({"schemaVersion": 2, "defaultDecision": "ask", "rules": Vec::from_iter(rules)});
    assert_eq!(catalog_of("catalog", &policy, &request).status, 0);

    let misspelt = Value::from_iter((0..2_047).map(|key| (format!("defaultDecisio{key:04}"), 0)));
    let refused = catalog_of("catalog of unknown keys", &misspelt, &request);
    assert!(refused.out.contains("catalog-invalid"), "{}", refused.err);
}

fn file(path: String, content: Content) -> Entry {
    let size = if let Content::Bytes(bytes) = &content { bytes.len() as u64 } else { 274_000 };
    Entry { path, node: Node::File(File { size, executable: true, content }) }
}

fn hashed(path: String) -> Entry {
    file(path, Content::Digest("a".repeat(64)))
}

/// `count` paths in `s`, each of `bytes`. They are in no order, and differ only at the end.
fn paths(count: usize, bytes: usize, end: &str) -> impl Iterator<Item = String> {
    let start = "a".repeat(bytes - 8 - end.len());
    (0..count).map(move |index| format!("s/{start}{:06}{end}", index * 7_919 % count))
}

fn tree(format: u8, exclude: &[String], entries: impl Iterator<Item = Entry>) -> PlanFacts {
    let mut policy = json!({
        "format_version": format, "kind": "check-policy", "inputs": ["s"],
        "checks": [{"id": "a", "argv": ["a"], "cwd": ".", "required": true,
                    "timeout_ms": 1, "max_output_bytes": 1}],
        "required_controls": [], "max_age_ms": 1
    });
    if format == 2 {
        policy["exclude"] = json!(exclude);
    }
    let directory = |path: &str| Entry { path: path.to_owned(), node: Node::Directory };
    PlanFacts {
        target_failure: None,
        config: None,
        policy: Document::Text(policy.to_string()),
        working_directories: vec![directory(".")],
        snapshot: Snapshot { entries: entries.chain([directory("s")]).collect(), changed: vec![] },
        policy_again: Document::Text(policy.to_string()),
    }
}

fn plan(name: &str, facts: &PlanFacts) -> Output {
    measured(&format!("{name}, plan"), Budget::TREES, |sandbox| {
        sandbox.checks(|it, store| it.call_plan(store, facts, Style::Json))
    })
}

fn plan_capture_and_replay(name: &str, facts: &PlanFacts) {
    let live = plan(name, facts);
    assert_eq!(live.status, 0, "{}", live.err);
    let capture = measured(&format!("{name}, capture"), Budget::TREES, |sandbox| {
        sandbox.captures(|it, store| it.call_capture_plan(store, facts, Style::Json))
    });
    println!("{name}: plan {} MiB, capture {} MiB", live.out.len() >> 20, capture.len() >> 20);
    let replayed = measured(&format!("{name}, replay"), Budget::TREES, |sandbox| {
        sandbox.captures(|it, store| it.call_replay(store, &Document::Text(capture)))
    });
    assert!(replayed == live, "{}", replayed.err);
}

#[test]
#[ignore = "slow"]
fn worst_format_1_tree_as_bytes() {
    let files = paths(9_999, 512, "").map(|path| file(path, Content::Bytes(vec![1; 6_400])));
    plan_capture_and_replay("format 1", &tree(1, &[], files));
}

#[test]
#[ignore = "slow"]
fn worst_number_of_entries() {
    let skipped = paths(250_000, 67, ".o").map(|path| Entry { path, node: Node::Skipped });
    let entries = paths(249_999, 67, "").map(hashed).chain(skipped);
    plan_capture_and_replay("most entries", &tree(2, &["**/*.o".to_owned()], entries));
}

#[test]
#[ignore = "slow"]
fn worst_length_of_paths() {
    plan_capture_and_replay("longest paths", &tree(2, &[], paths(8_191, 4_096, "").map(hashed)));
}

/// The fuel that selecting `level` takes, and the matching work that is counted for it.
fn matching(exclude: Vec<String>, level: &[Entry]) -> (u64, u64) {
    let scope = Scope { format: Format::Two, roots: vec!["s".into()], exclude, max_listed: 0 };
    let zero = Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 };
    let mut sandbox = Sandbox::new(Budget::TREES).unwrap();
    let selection = sandbox.tree(|it, store| it.call_select(store, &scope, zero, level)).unwrap();
    (sandbox.fuel - sandbox.store.get_fuel().unwrap(), selection.unwrap().tally.matching_work)
}

/// At full size this takes many minutes. The cost is the same for each path, so it is scaled up.
#[test]
#[ignore = "slow"]
fn worst_patterns() {
    // Each is ruled out only by the last byte of its plain start, which counts as no work.
    let many = (0..1_024).map(|it| format!("s/{}b*{it}*", "a".repeat(125))).collect();
    let ruling_out = 1_000 * matching(many, &Vec::from_iter(paths(250, 134, "").map(hashed))).0;
    println!("most patterns: {} million fuel", ruling_out / 1_000_000);

    let repeated = [("a", 500), ("?", 500), ("[!b]", 125), ("{a,a}", 10), ("{?}", 10), ("?", 1)];
    let level = Vec::from_iter(paths(8, 4_096, "").map(hashed));
    for (part, count) in repeated {
        let (fuel, work) = matching(vec![format!("**/*{}[b]", part.repeat(count)); 8], &level);
        let at_the_limit = fuel.div_ceil(work) * MAX_WORK;
        println!("{count} of {part}: {} million fuel", at_the_limit / 1_000_000);
        // A plan matches the declared inputs, and then the tree.
        assert!(ruling_out + 2 * at_the_limit <= Budget::TREES.fuel / 2);
    }
}
