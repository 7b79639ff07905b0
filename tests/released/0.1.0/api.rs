//! A program written against this release's Rust API. It uses every public name.
#![cfg(unix)]

use std::error::Error;
use std::fmt::Debug;
use std::fs;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use holdshort::{
    COMPONENT, Cancel, CatalogRoute, Decision, Evaluator, Platform, Report, Route, Undecided, WIT,
    check_catalog, check_route, plan_checks, replay,
};

type Outcome = Result<(), Box<dyn Error>>;

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0/files").join(name)
}

#[test]
fn decides() -> Outcome {
    let policy = fs::read(file("actions/policy.json"))?;
    let mut evaluator: Evaluator = Evaluator::new();
    for name in ["allow", "ask", "deny"] {
        let request = fs::read(file(&format!("actions/{name}.json")))?;
        for platform in [Platform::Linux, Platform::Macos] {
            // No wildcard: a fourth decision would break this caller.
            let decided = match evaluator.decide(platform, &policy, &request)? {
                Decision::Allow => "allow",
                Decision::Ask => "ask",
                Decision::Deny => "deny",
            };
            assert_eq!(decided, name);
        }
        let refused: Result<Decision, Undecided> =
            Evaluator::default().decide(Platform::Windows, &policy, &request);
        assert!(refused.is_err_and(|why| why.to_string().starts_with("request")));
    }
    assert!(Decision::Deny < Decision::Ask && Decision::Ask < Decision::Allow);
    Ok(())
}

#[test]
fn checks_routes() -> Outcome {
    let (policy, request) = (file("actions/policy.json"), file("actions/allow.json"));
    for (route, word) in [
        (Route::Direct, "direct"),
        (Route::Terminal, "terminal"),
        (Route::McpStdio, "mcp-stdio"),
        (Route::McpReview, "mcp-review"),
    ] {
        let report: Report = check_route(route, &policy, &request, &Cancel::new());
        assert!(report.stdout.contains(&format!(r#""route":"{word}","configuration":"valid""#)));
    }
    let Report { stdout, stderr, status, .. } =
        replay(&fs::read(file("actions/route-capture.json"))?);
    let (stdout, _, status): (String, String, u8) = (stdout, stderr, status);
    let live = check_route(Route::McpStdio, &policy, &request, &Cancel::default());
    assert_eq!((stdout, status), (live.stdout, 0));

    let cancel = Cancel::new();
    cancel.clone().cancel();
    assert!(cancel.is_cancelled());
    let report = check_route(Route::Direct, &policy, &request, &cancel);
    assert!(report.stdout.contains(r#""reason":"check-cancelled""#));
    Ok(())
}

#[test]
fn checks_catalogs() -> Outcome {
    let catalog = Path::new(env!("CARGO_TARGET_TMPDIR")).join("released-catalog.json");
    let stored = fs::read_to_string(file("actions/catalog.json"))?;
    fs::write(&catalog, stored.replace("/tmp/released/", &file("").to_string_lossy()))?;
    let live = check_catalog(CatalogRoute::McpStdio, &catalog, &Cancel::new());
    assert_eq!(live.stdout, replay(&fs::read(file("actions/catalog-capture.json"))?).stdout);
    let review = check_catalog(CatalogRoute::McpReview, &catalog, &Cancel::new());
    assert!(review.stdout.contains(r#""route":"mcp-review","configuration":"valid""#));
    Ok(())
}

#[test]
fn plans() -> Outcome {
    for (project, config) in [("format-1", None), ("format-2", Some(".agentic/checks.json"))] {
        let stored = fs::read_to_string(file(&format!("{project}/.agentic/runs/plan.json")))?;
        let digest =
            stored.lines().find(|line| line.contains("source_digest")).ok_or("no digest")?;
        assert!(plan_checks(&file(project), config).stdout.contains(digest));
    }
    assert_eq!(plan_checks(&file("actions"), None).status, 2);
    Ok(())
}

#[test]
fn holds_the_component() {
    let (component, wit): (&'static [u8], &'static str) = (COMPONENT, WIT);
    assert!(component.starts_with(b"\0asm") && wit.contains("world evaluator"));
}

// The traits that callers rely on. These only have to compile.
const fn shared<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
const fn word<T: Copy + Eq>() {}
const fn ordered<T: Ord>() {}
const fn compared<T: Eq>() {}
const fn error<T: Error + 'static>() {}
const fn movable<T: Debug + Default + Send + Sync>() {}
const _: [(); 16] = [
    shared::<Cancel>(),
    shared::<CatalogRoute>(),
    shared::<Decision>(),
    shared::<Platform>(),
    shared::<Report>(),
    shared::<Route>(),
    shared::<Undecided>(),
    word::<CatalogRoute>(),
    word::<Decision>(),
    word::<Platform>(),
    word::<Route>(),
    ordered::<Decision>(),
    compared::<Report>(),
    compared::<Undecided>(),
    error::<Undecided>(),
    movable::<Evaluator>(),
];

#[test]
#[cfg(feature = "cli")]
fn its_words_serve_as_clap_values() {
    use clap::ValueEnum;
    assert_eq!(Decision::from_str("ask", false), Ok(Decision::Ask));
    assert_eq!(Platform::from_str("macos", false), Ok(Platform::Macos));
    assert_eq!(Route::from_str("mcp-stdio", false), Ok(Route::McpStdio));
    assert_eq!(CatalogRoute::from_str("mcp-review", false), Ok(CatalogRoute::McpReview));
}
