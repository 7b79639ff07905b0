//! Python's caches that were written outside a check.

use super::site::{ALL, Site, assert_says, on};

const CHECK: &str = "cd src && python3 -c 'import m; assert m.GOOD'";

/// Broken source, and bytecode of the sound one that Python takes for current.
fn fool(site: &Site) -> bool {
    if !site.command("python3").arg("-V").output().is_ok_and(|it| it.status.success()) {
        eprintln!("skipped: python3 is not installed");
        return false;
    }
    site.shell(&format!(
        "echo GOOD=1 > src/m.py; ({CHECK}); echo GOOD=0 > new; touch -r src/m.py new; \
         mv new src/m.py; ({CHECK})"
    ));
    true
}

#[test]
fn an_inputs_bytecode_is_removed_and_a_packages_is_kept() {
    on(ALL, |site| {
        site.shell("echo __pycache__ >> .gitignore; mkdir -p src/__pycache__");
        let (rewritten, installed) = (
            "project/src/__pycache__/m.cpython-312-pytest-9.0.1.pyc",
            "project/out/venv/__pycache__/p.pyc",
        );
        site.scratch.write(rewritten, "").write(installed, "").write("project/out/venv/p.py", "");
        let generated = "project/out/__pycache__/made.pyc";
        site.scratch.write(generated, "").write("project/out/made.py", "");
        if fool(site) {
            assert_says(&site.verify(CHECK), 1, &["AssertionError"]);
            assert!(!site.has(rewritten) && !site.has(generated) && site.has(installed));
        }
    });
}

#[test]
fn bytecode_that_is_an_input_or_behind_a_link_stays_and_is_not_read() {
    for arrange in ["true", "mkdir out; ln -s ../out src/__pycache__"] {
        on(&ALL[..3], |site| {
            site.shell(arrange);
            if fool(site) {
                assert_says(&site.verify(CHECK), 1, &["AssertionError"]);
                site.shell("ls src/__pycache__/m.*.pyc");
            }
        });
    }
}
