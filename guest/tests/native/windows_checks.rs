//! How a check's tools are found and started on Windows.

use std::rc::Rc;

use holdshort_evaluator::base::digest::Digest;
use holdshort_evaluator::checks::verify::status;
use holdshort_evaluator::io::session::Session;
use holdshort_evaluator::io::task::{Exchange, Task};
use holdshort_evaluator::wit::effects::{Effect, EffectOutcome};
use holdshort_evaluator::wit::gate::{ToolFile, ToolState, WantedTool};
use holdshort_evaluator::wit::queries::{FileKind, Query};
use holdshort_evaluator::wit::session::{Context, Progress, Reply, Variable, VerifyOptions};
use holdshort_evaluator::wit::types::{Output, Platform, ReadFailure, Runtime, Style, Terminal};
use serde_json::json;

use crate::machine::Machine;

fn status_task(policy: &str, search_path: &str) -> Task {
    let platform = Platform::Windows;
    let context = Context {
        runtime: Runtime { platform, permission_runtime: false, child_logging: false },
        architecture: "x86_64".into(),
        terminal: Terminal { input: false, errors: false },
        folder: "C:/Users/me/app".into(),
        variables: vec![Variable { name: "Path".into(), value: Some(search_path.into()) }],
    };
    let options = VerifyOptions {
        expect_policy: Some(Digest::of(policy.as_bytes()).to_string()),
        unconfined: true,
        ..VerifyOptions::about_all(Style::Text)
    };
    let exchange = Rc::<Exchange>::default();
    let session = Session::new(context, Rc::clone(&exchange));
    Task::new(exchange, Style::Text, async move {
        status(&session, &options, None).await?;
        Ok(Output { out: String::new(), err: String::new(), status: 0 })
    })
}

fn fingerprint(machine: &Machine, wanted: &WantedTool) -> ToolState {
    match machine.resolve(&wanted.path).kind {
        FileKind::File => ToolState::Found(ToolFile {
            canonical_path: wanted.path.clone(),
            size: 2,
            mode: 0o755,
            runnable: true,
            digest: Digest::of(b"MZ").hex().into(),
            head: b"MZ".into(),
        }),
        _ => ToolState::Absent(ReadFailure::NotFound),
    }
}

#[test]
fn path_and_tools_are_read_as_windows_spells_them() {
    let policy = json!({
        "format_version": 3, "kind": "check-policy", "scope": "git",
        "checks": [{"id": "test", "argv": ["python"]}], "versions": [["tools\\version"]],
    });
    let (policy, mut machine) = (policy.to_string(), Machine::windows());
    machine.file("C:/Users/me/app/.agentic/checks.json", &policy);
    machine.file("C:/Users/me/app/tools/version.exe", "").file("C:/My Python/python.exe", "");
    machine.folder("C:/My Python/Lib/site-packages");

    let mut task = status_task(&policy, r#""C:\My Python";C:\bin"#);
    let (mut launches, mut asked, mut replies) = (Vec::new(), Vec::new(), Vec::new());
    while let Progress::Waiting(requests) = task.resume(std::mem::take(&mut replies)) {
        for request in requests {
            let outcome = match request.effect {
                Effect::Observe(queries) => {
                    asked.extend(queries.clone());
                    EffectOutcome::Observed(machine.answers(queries))
                }
                Effect::Fingerprint(tools) => EffectOutcome::Fingerprints(
                    tools.iter().map(|tool| fingerprint(&machine, tool)).collect(),
                ),
                other => {
                    if let Effect::Launch(effect) = other {
                        launches.push(effect.launch);
                    }
                    EffectOutcome::Failed("nothing runs here".into())
                }
            };
            replies.push(Reply { id: request.id, at_ms: 0, outcome });
        }
    }
    let own = launches.iter().find(|launch| launch.executable.ends_with("version.exe")).unwrap();
    assert!(own.env.contains(&("PATH".into(), r"C:\My Python;C:\bin".into())), "{own:?}");
    let packages = "C:/My Python/Lib/site-packages";
    let lists =
        |query: &Query| matches!(query, Query::ListFolder(folder) if folder.path == packages);
    assert!(asked.iter().any(lists), "{asked:?}");
}
