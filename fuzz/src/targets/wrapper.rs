//! The wrapper's arguments and tickets: a command that was placed in the sandbox never runs bare.

use holdshort_evaluator::agents::adapters::{CONFINE, Script, WRAP};
use holdshort_evaluator::agents::wrapper::tickets::name_of;
use holdshort_evaluator::agents::wrapper::{rewrite, step};
use holdshort_evaluator::commands::shell::{self, Context};
use holdshort_evaluator::io::memory_host::{HOME, MemoryHost, PROJECT};
use holdshort_evaluator::wit::hooks::{WrapperAction, WrapperFacts, WrapperStep};
use holdshort_evaluator::wit::types::Platform;
use serde_json::json;

use super::{assert_well_formed, first_line};
use crate::judging::rules_file;

const REPORT: &str = "/tmp/claude-1-cwd";

/// The first line is the command, and the rest is what the file of tickets held before.
pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let (command, tickets) = first_line(&text);
    reads_back(&text);

    // So that the input can hold tickets for its own command.
    let (name, tickets) = (name_of(command), tickets.replace("NAME", &name_of(command)));
    let issued = |place| json!([1, {"issued": {"command": name, "session": null, "place": place}}]);
    let inside = issued(json!({"sandbox": {"project": PROJECT, "reads_only": false}}));
    let outside = issued(json!({"outside": {"cwd": PROJECT, "is_allowed": true}}));
    let host = MemoryHost::with(&[
        (&format!("{HOME}/.config/holdshort/rules.json"), &rules_file(r#""presets": []"#)),
        (
            &format!("{HOME}/.local/state/holdshort/v1/tickets/unnamed"),
            &format!("{tickets}\n{inside}\n{outside}"),
        ),
    ]);
    let script = Script::of_command(command, REPORT);
    for (arguments, run) in
        [(&[WRAP, &script][..], &*script), (&[CONFINE, PROJECT, command], command)]
    {
        let Some(WrapperAction::Confine(confined)) = action(&host, arguments) else {
            panic!("{arguments:?} is not confined");
        };
        assert_eq!((&*confined.project, &*confined.argv[2]), (PROJECT, run));
    }
    let arguments = Vec::from_iter(command.split(' '));
    let is_bare = matches!(action(&host, &arguments), Some(WrapperAction::Bare(_)));
    assert!(!is_bare || arguments[0] == WRAP);
    true
}

/// What a hook or Claude Code makes of a command holds that command, and no other.
fn reads_back(command: &str) {
    let script = Script::of_command(command, REPORT);
    assert_eq!(Script(&script).command(), command);
    assert_eq!(Script(&script).report().as_deref(), Some(REPORT));
    if !command.contains(['\0', '\x01', '\x7f']) {
        let rewritten = rewrite("wrap", PROJECT, command, false);
        let parts = shell::read(&rewritten, &Context::new(None, "/"));
        assert!(
            matches!(&parts[..], [part] if part.words == ["wrap", PROJECT, command].map(Into::into))
        );
    }
}

/// Nothing if it refuses.
fn action(host: &MemoryHost, arguments: &[&str]) -> Option<WrapperAction> {
    let mut facts = WrapperFacts {
        platform: Platform::Linux,
        arguments: arguments.iter().map(|argument| argument.to_string()).collect(),
        directory: PROJECT.to_owned(),
        has_odd_variables: false,
        observations: Vec::new(),
    };
    loop {
        match step(&facts) {
            WrapperStep::Observe(queries) => facts.observations.extend(host.observe(queries)),
            WrapperStep::Run(wrapped) => return Some(wrapped.action),
            WrapperStep::Refuse(output) => {
                assert_well_formed(&output);
                return None;
            }
        }
    }
}
