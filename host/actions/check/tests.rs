//! What the checks do when the evaluator gives no answer.

use std::fs;

use super::*;
use crate::engine::wit::types::{Platform, Terminal};

const REQUEST: &str =
    r#"{"schemaVersion": 1, "action": {"executable": "/a", "cwd": "/", "args": [], "env": {}}}"#;
const RUNTIME: Runtime =
    Runtime { platform: Platform::Linux, permission_runtime: false, child_logging: false };
const NO_TERMINAL: Terminal = Terminal { input: false, errors: false };

fn judge(engine: &mut Engine, facts: &RouteFacts) -> Result<Report> {
    Ok(Report::new(engine.actions(|it, store| it.call_route_check(store, facts))?.output))
}

fn check_on(budget: Budget) -> Result<Report> {
    let folder = tempfile::tempdir().unwrap();
    let request = folder.path().join("request.json");
    fs::write(&request, " ".repeat(60_000) + REQUEST).unwrap();
    route_with(
        (ExportSet::Decisions, budget),
        Route::Direct,
        &request,
        &request,
        &Cancel::new(),
        judge,
    )
}

#[test]
fn running_out_of_fuel_at_any_point_gives_no_other_answer() {
    let right = check_on(Budget::ACTIONS).unwrap();
    let mut answers = 0;
    for fuel in (0..26).map(|power| 1 << power) {
        match check_on(Budget::new(fuel, 64 << 20)) {
            Ok(report) => {
                assert_eq!(report, right);
                answers += 1;
            }
            Err(error) => assert_eq!(error.downcast_ref(), Some(&wasmtime::Trap::OutOfFuel)),
        }
    }
    assert!((1..16).contains(&answers), "{answers}");
}

#[test]
fn an_instance_that_trapped_answers_no_more() {
    let engine = &mut Engine::new(Budget::new(1 << 30, 4 << 20)).unwrap();
    let mut may_open =
        |path: &str| engine.actions(|it, store| it.call_may_open(store, Platform::Linux, path));
    assert!(may_open("a").unwrap());
    assert!(may_open(&"a".repeat(8 << 20)).is_err());
    assert!(may_open("a").is_err());
}

#[test]
fn too_little_memory_to_start_is_an_error() {
    assert!(check_on(Budget::new(1 << 30, 0)).is_err());
}

/// The evaluator's own `check-unavailable`, but for the two facts that nobody has judged.
fn unjudged(report: Report) -> Report {
    let stdout = report
        .stdout
        .replace(r#""runtime":"supported""#, r#""runtime":"not-checked""#)
        .replace(r#""terminal":"unavailable""#, r#""terminal":"not-checked""#);
    Report { stdout, ..report }
}

#[test]
fn the_hosts_report_has_the_evaluators_shape() {
    let engine = &mut Engine::new(Budget::ACTIONS).unwrap();
    for route in [Route::Direct, Route::Terminal, Route::McpStdio, Route::McpReview] {
        let facts = RouteFacts {
            route: route.fact(),
            runtime: RUNTIME,
            terminal: NO_TERMINAL,
            observation: RouteObservation::Interrupted(Interruption::Guarded),
        };
        assert_eq!(unavailable::route(route), unjudged(judge(engine, &facts).unwrap()));
    }
    for route in [CatalogRoute::McpStdio, CatalogRoute::McpReview] {
        let facts = CatalogFacts {
            route: route.fact(),
            runtime: RUNTIME,
            terminal: NO_TERMINAL,
            observation: CatalogObservation::Interrupted(Interruption::Guarded),
        };
        let output = engine.actions(|it, store| it.call_catalog_check(store, &facts)).unwrap();
        assert_eq!(unavailable::catalog(route), unjudged(Report::new(output)));
    }
}

#[test]
fn an_unknown_platform_may_read_nothing() {
    let engine = &mut Engine::new(Budget::ACTIONS).unwrap();
    let runtime = Runtime { platform: Platform::Other, ..RUNTIME };
    assert_eq!(engine.actions(|it, store| it.call_guard(store, runtime)).unwrap(), None);
    let observation = RouteObservation::Interrupted(Interruption::Guarded);
    let facts =
        RouteFacts { route: Route::Direct.fact(), runtime, terminal: NO_TERMINAL, observation };
    assert!(judge(engine, &facts).unwrap().stdout.contains(r#""reason":"runtime-unsupported""#));
}

#[test]
fn only_windows_refuses_network_paths_devices_and_streams() {
    let engine = &mut Engine::new(Budget::ACTIONS).unwrap();
    let ordinary = [r"C:\a\p.json", "c:p.json", r"a\p.json", "/p.json"];
    let special = [r"\\host\share\p", "//host/p", r"\\.\NUL", r"/\?\C:\p", r"C:\p:s", "ab:s"];
    for path in ordinary.iter().chain(&special) {
        let mut on =
            |platform| engine.actions(|it, store| it.call_may_open(store, platform, path)).unwrap();
        assert_eq!(on(Platform::Windows), ordinary.contains(path), "{path}");
        assert!(on(Platform::Linux) && on(Platform::Macos), "{path}");
    }
}
