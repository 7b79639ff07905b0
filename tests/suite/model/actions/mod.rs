//! Properties of decisions and of action reports.

mod generate;
mod rules;

use fastrand::Rng;
use holdshort::{Cancel, CatalogRoute, Decision, Evaluator, Platform, Report, Route};
use serde_json::{Value, json};

use self::generate::Case;
use self::rules::Verdict;
use super::cases::{Draw, check};
use super::saving::{Saved, replay};
use crate::support::{Ran, Scratch};

const HERE: Platform = if cfg!(windows) { Platform::Windows } else { Platform::Linux };

/// The decision, or the role of the document at fault.
fn decide(evaluator: &mut Evaluator, platform: Platform, files: &[Saved; 2]) -> String {
    match evaluator.decide(platform, &files[0].bytes, &files[1].bytes) {
        Ok(Decision::Allow) => "allow".to_owned(),
        Ok(Decision::Ask) => "ask".to_owned(),
        Ok(Decision::Deny) => "deny".to_owned(),
        Err(undecided) => {
            let message = undecided.to_string();
            assert_private(&message);
            message.split(':').next().unwrap().to_owned()
        }
    }
}

#[track_caller]
fn assert_private(output: &str) {
    let lowercase = output.to_lowercase();
    assert!(
        output.is_ascii() && !lowercase.contains("qz") && !output.contains("731731"),
        "{output}"
    );
}

fn outcome(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Rule(decision) => decision,
        Verdict::Default(_) => "default",
        Verdict::Unavailable(_) => "unavailable",
        Verdict::Invalid(_) => "invalid",
    }
}

const OUTCOMES: &[&str] = &["allow", "ask", "deny", "default", "unavailable", "invalid"];

#[test]
fn only_an_equal_allow_rule_allows() {
    let mut evaluator = Evaluator::new();
    check("decisions", 700, OUTCOMES, |rng| {
        let platform = generate::platform(rng);
        let files = Case::new(platform, rng).files(rng);
        let verdict = rules::judge(platform, &files[0], &files[1]);
        let (Verdict::Rule(expected)
        | Verdict::Default(expected)
        | Verdict::Unavailable(expected)
        | Verdict::Invalid(expected)) = verdict;
        assert_eq!(decide(&mut evaluator, platform, &files), expected, "{platform:?} {files:#?}");
        outcome(verdict)
    });
}

#[test]
fn rule_order_key_order_and_spelling_change_no_decision() {
    let mut evaluator = Evaluator::new();
    check("order and spelling", 150, &["decided", "refused"], |rng| {
        let mut case = Case::new(generate::platform(rng), rng);
        let [first, second] = [(); 2].map(|()| {
            rng.mix(&mut case.rules);
            let files = [case.policy(rng), case.request(rng)].map(|it| Saved::new(it, rng));
            (decide(&mut evaluator, case.platform, &files), files)
        });
        assert_eq!(first.0, second.0, "{:#?} {:#?}", first.1, second.1);
        if matches!(first.0.as_str(), "policy" | "request") { "refused" } else { "decided" }
    });
}

/// Replays a check in a supported runtime, and says whether it had a terminal.
fn replay_check(
    command: &str,
    route: &str,
    platform: Platform,
    observation: Value,
    rng: &mut Rng,
) -> (Report, bool) {
    let (stdin, stderr) = (!rng.one_in(4), !rng.one_in(4));
    let platform = format!("{platform:?}").to_lowercase();
    let facts = json!({
        "route": route,
        "runtime": {"platform": platform, "permission_runtime": false, "child_logging": false},
        "terminal": {"stdin": stdin, "stderr": stderr},
        "observation": observation,
    });
    (replay(command, facts), stdin && stderr)
}

fn captured([policy, request]: &[Saved; 2]) -> Value {
    json!({"policy": policy.captured(), "request": request.captured()})
}

#[test]
fn no_input_text_reaches_a_route_report() {
    check("route reports", 50, OUTCOMES, |rng| {
        let platform = generate::platform(rng);
        let files = Case::new(platform, rng).files(rng);
        let route = rng.pick(&["direct", "terminal", "mcp-stdio", "mcp-review"]);
        let (report, terminal) =
            replay_check("route-check", route, platform, captured(&files), rng);

        let verdict = rules::judge(platform, &files[0], &files[1]);
        let expected = rules::report(route, terminal, &verdict.finding(), None);
        assert_eq!((report.stdout, report.status), expected, "{platform:?} {files:#?}");
        assert_eq!(report.stderr.lines().count(), usize::from(verdict.decision().is_none()));
        assert_private(&report.stderr);
        outcome(verdict)
    });
}

fn entries(platform: Platform, rng: &mut Rng) -> Vec<[Saved; 2]> {
    let count = if rng.one_in(12) { rng.pick(&[0, 8, 9]) } else { 1 + rng.below(2) };
    (0..count).map(|_| Case::new(platform, rng).files(rng)).collect()
}

/// The reason, the finding and the `actions` of a catalog check.
fn catalog_finding(
    platform: Platform,
    manifest: &Saved,
    entries: &[[Saved; 2]],
    edited: bool,
) -> (&'static str, String, String) {
    let ids = rules::catalog(platform, manifest);
    let available = entries.iter().flatten().all(|file| rules::available(file).is_some());
    let verdicts = entries.iter().map(|[policy, request]| rules::judge(platform, policy, request));
    let (configuration, reason) = match &ids {
        Some(_) if available && edited => ("unavailable", "configuration-changed"),
        Some(_) if available && verdicts.clone().all(|it| it.decision().is_some()) => {
            ("valid", "catalog-checked")
        }
        Some(_) if available => ("invalid", "catalog-invalid"),
        _ => ("unavailable", "catalog-unavailable"),
    };
    let listed = ids.filter(|_| configuration != "unavailable").into_iter().flatten().zip(verdicts);
    let actions: Vec<_> = listed
        .map(|(id, it)| format!(r#"{{"name":"aegis_action_{id}",{}}}"#, it.finding()))
        .collect();
    (reason, rules::finding(configuration, "unknown", reason), actions.join(","))
}

#[test]
fn only_ids_reach_a_catalog_report_and_any_edit_revokes_it() {
    let outcomes =
        ["catalog-checked", "catalog-invalid", "catalog-unavailable", "configuration-changed"];
    check("catalog reports", 15, &outcomes, |rng| {
        let platform = generate::platform(rng);
        let entries = entries(platform, rng);
        let paths: Vec<_> =
            entries.iter().map(|_| [(); 2].map(|()| generate::path(platform, rng))).collect();
        let manifest = generate::manifest(&paths, rng);
        let mut rounds = [(); 3].map(|()| entries.clone());
        let edited = !entries.is_empty() && rng.one_in(4);
        if edited {
            let entry = &mut rounds[1 + rng.below(2)][rng.below(entries.len())];
            entry[rng.below(2)].bytes.push(b' ');
        }
        let [bound, judged, confirmed] =
            rounds.map(|it| it.iter().map(captured).collect::<Value>());
        let observation = json!({
            "manifest": manifest.captured(), "bound": bound, "judged": judged, "confirmed": confirmed,
        });
        let route = rng.pick(&["mcp-stdio", "mcp-review"]);
        let (report, terminal) = replay_check("catalog-check", route, platform, observation, rng);

        let (reason, finding, actions) = catalog_finding(platform, &manifest, &entries, edited);
        let expected = rules::report(route, terminal, &finding, Some(&actions));
        assert_eq!((report.stdout, report.status), expected, "{manifest:?} {entries:#?}");
        assert_private(&report.stderr);
        reason
    });
}

/// Compares the command with the replay of its capture and with the library's answer.
/// Gives nothing if a stalled machine made one of the three miss its deadline.
fn live(scratch: &Scratch, arguments: &[&str], library: Report) -> Option<(String, u8)> {
    let capture = scratch.run(&[&["capture"], arguments].concat());
    let [library, replayed] = [library, holdshort::replay(capture.stdout.as_bytes())]
        .map(|it| Ran { status: it.status.into(), stdout: it.stdout, stderr: it.stderr });
    let ran = scratch.run(arguments);
    if [&ran, &library, &replayed].iter().any(|it| it.stdout.contains("check-timeout")) {
        return None;
    }
    assert_eq!(replayed, ran);
    assert_eq!(library, ran);
    assert_private(&ran.stderr);
    Some((ran.stdout, ran.status as u8))
}

#[test]
fn a_replayed_action_check_equals_the_live_one() {
    check("live action checks", 1, &["route", "catalog"], |rng| {
        let (scratch, cancel) = (Scratch::new(), Cancel::new());
        let save = |name: String, file: &Saved| {
            scratch.write(&name, &file.bytes).path(&name).to_str().unwrap().to_owned()
        };
        let entries = entries(HERE, rng);
        let paths: Vec<_> = (entries.iter().enumerate())
            .map(|(index, files)| [0, 1].map(|it| save(format!("qz{index}-{it}"), &files[it])))
            .collect();
        let (kind, printed, expected) = if let [[policy, request]] = &paths[..] {
            let library =
                holdshort::check_route(Route::Direct, policy.as_ref(), request.as_ref(), &cancel);
            let finding = rules::judge(HERE, &entries[0][0], &entries[0][1]).finding();
            let printed = live(&scratch, &["route-check", "direct", policy, request], library);
            ("route", printed, rules::report("direct", false, &finding, None))
        } else {
            let manifest = generate::manifest(&paths, rng);
            let path = save("qz".to_owned(), &manifest);
            let library = holdshort::check_catalog(CatalogRoute::McpStdio, path.as_ref(), &cancel);
            let (_, finding, actions) = catalog_finding(HERE, &manifest, &entries, false);
            let printed = live(&scratch, &["catalog-check", "mcp-stdio", &path], library);
            // A changed path may lead nowhere, which the model cannot know.
            let names = |path: &String| manifest.value.as_ref().is_none_or(|it| it.holds(path));
            if !paths.iter().flatten().all(names) {
                return "changed path";
            }
            ("catalog", printed, rules::report("mcp-stdio", false, &finding, Some(&actions)))
        };
        let Some(printed) = printed else { return "timed out" };
        assert_eq!(printed, expected, "{entries:#?}");
        kind
    });
}
