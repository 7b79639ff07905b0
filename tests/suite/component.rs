//! The committed component is what it claims to be.

use wasmparser::{Parser, Payload};

use crate::support::{Scratch, check_policy};

#[test]
fn has_no_imports() {
    assert!(Parser::is_component(holdshort::COMPONENT));
    let (mut imports, mut exports) = (0, 0);
    for payload in Parser::new(0).parse_all(holdshort::COMPONENT) {
        match payload.unwrap() {
            // Nested components only re-export the module's functions, and stand after it.
            Payload::ComponentSection { .. } => break,
            Payload::ComponentImportSection(section) => imports += section.count(),
            Payload::ImportSection(section) => imports += section.count(),
            Payload::ExportSection(section) => exports += section.count(),
            _ => {}
        }
    }
    assert_eq!(imports, 0);
    assert!(exports > 0);
}

#[test]
fn holds_no_path_of_the_machine_that_built_it() {
    let text = String::from_utf8_lossy(holdshort::COMPONENT);
    assert!(text.contains("/crates/") && !text.contains("/registry/src/"), "run `just component`");
}

#[test]
fn matches_its_sources() {
    let scratch = Scratch::new();
    scratch.write("src/a", "a").write_json(".agentic/checks.json", &check_policy(1, &["src"]));
    let plan = scratch.run(&["checks", "plan"]).json();
    assert_eq!(plan["planner_digest"], holdshort_evaluator::PLANNER_DIGEST, "run `just component`");
    let package = format!("package {};", plan["generator"]["sources"]["wit"].as_str().unwrap());
    assert!(holdshort::WIT.contains(&package));
}

#[test]
fn is_written_out_with_its_interface() {
    let scratch = Scratch::new();
    assert_eq!(scratch.command(&["component"]).output().unwrap().stdout, holdshort::COMPONENT);
    let wit = scratch.run(&["component", "--wit"]).stdout;
    assert!(wit.contains("world evaluator") && wit.contains("interface actions"));
    assert!(!wit.contains("interface hooks"), "an internal interface is no promise");
}

/// This test program embeds the library.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_library_puts_nothing_of_it_in_executable_memory() {
    use std::os::unix::fs::FileExt;
    assert_eq!(holdshort::replay(b"").status, 2);
    let program = std::env::current_exe().unwrap();
    let file = std::fs::File::open(&program).unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds_an_image = |rights: &str| {
        let own = maps.lines().filter(|it| it.ends_with(program.to_str().unwrap()));
        own.filter(|line| line.contains(rights)).any(|line| {
            let mut numbers =
                line.split([' ', '-']).filter_map(|it| u64::from_str_radix(it, 16).ok());
            let [start, end, offset] = [(); 3].map(|()| numbers.next().unwrap());
            let mut bytes = vec![0; (end - start) as usize];
            file.read_at(&mut bytes, offset).unwrap();
            // An ELF header whose ABI byte is wasmtime's.
            let header = std::hint::black_box(*b"\x7fELF\x02\x01\x01").into_iter().chain([200]);
            let header = Vec::from_iter(header);
            bytes.windows(header.len()).any(|it| it == header)
        })
    };
    assert!(holds_an_image(" r--p ") && !holds_an_image(" r-xp "));
}

/// See host/engine/image.rs for what would bring a second copy back.
#[test]
fn the_binary_holds_the_machine_code_once() {
    let image: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/evaluator.image"));
    // The first bytes describe the module's sections, so nothing else holds them.
    let header = &image[..64];
    let binary = std::fs::read(env!("CARGO_BIN_EXE_holdshort")).unwrap();
    let starts = (0..binary.len()).filter(|&at| binary[at] == header[0]);
    assert_eq!(starts.filter(|&at| binary[at..].starts_with(header)).count(), 1);
}

/// Each runs in a process of its own, where no other has installed the machine code.
#[test]
fn each_entry_point_of_the_library_works_as_the_first_call() {
    use std::path::Path;

    use holdshort::{Cancel, CatalogRoute, CommandRules, Evaluator, Platform, Route};

    const NAME: &str = "component::each_entry_point_of_the_library_works_as_the_first_call";
    const CHOICE: &str = "HOLDSHORT_TEST_ENTRY_POINT";
    let missing = Path::new("missing.json");
    let entry_points: [&dyn Fn() -> String; 7] = [
        &|| holdshort::check_route(Route::Direct, missing, missing, &Cancel::new()).stdout,
        &|| holdshort::check_catalog(CatalogRoute::McpStdio, missing, &Cancel::new()).stdout,
        &|| holdshort::plan_checks(missing, None).stderr,
        &|| holdshort::status(missing, &[], None).stderr,
        &|| holdshort::replay(b"").stderr,
        &|| format!("{:?}", Evaluator::new().decide(Platform::Linux, b"", b"")),
        &|| format!("{:?}", CommandRules::from_bytes(b"").decide("ls", ".")),
    ];
    if let Ok(choice) = std::env::var(CHOICE) {
        let answer = entry_points[choice.parse::<usize>().unwrap()]();
        assert!(!answer.contains("no image") && !answer.contains("no answer"), "{answer}");
        assert!(!answer.contains("check-unavailable"), "{answer}");
        return;
    }
    for choice in 0..entry_points.len() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            child.args(["--exact", NAME]).env(CHOICE, choice.to_string()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
    }
}
