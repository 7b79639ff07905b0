//! Writes: which work, and which last.

use serde_json::json;

use super::site::{ALL, CONFINED, assert_says, on};

#[test]
fn nothing_outside_the_project_can_be_written() {
    on(ALL, |site| {
        site.scratch
            .write("home/.profile", "mine")
            .write("bin/tool", "mine")
            .write("beside", "mine");
        let attempts = [
            "echo > ~/.profile",
            "echo > ~/new",
            "echo > ../bin/tool",
            "truncate -s 0 ../beside",
            "ln -s ../beside link.tmp && echo > link.tmp",
            "ln ../beside hard.tmp && echo > hard.tmp",
            "rm ~/notes",
        ];
        site.assert_works(&attempts.map(|it| (it, site.is_bare())));
        for name in ["home/.profile", "bin/tool", "beside"] {
            assert_eq!(site.read(name) == "mine", !site.is_bare(), "{name}");
        }
    });
}

#[test]
fn other_writes_in_the_project_work_and_last_only_when_restricted() {
    on(CONFINED, |site| {
        site.scratch.write("project/out/old", "").write("project/src/old.tmp", "old");
        site.passes(
            "set -e; echo > new.tmp; echo > src/new.tmp; echo new > src/old.tmp; grep new src/old.tmp; \
             rm out/old; mkdir out/a out/b; echo > out/a/f; mv out/a/f out/b; git status",
        );
        let lasted =
            ["new.tmp", "src/new.tmp", "out/b/f"].map(|it| site.has(&format!("project/{it}")));
        assert_eq!(lasted, [!site.is_isolated(); 3]);
        assert_eq!(site.has("project/out/old"), site.is_isolated());
        assert_eq!(site.read("project/src/old.tmp") == "old", site.is_isolated());
    });
}

#[test]
fn the_git_folder_and_the_agents_folders_change_only_when_restricted() {
    on(CONFINED, |site| {
        site.scratch.write("project/.git/info/exclude", ".claude\n");
        site.passes("echo > .git/planted && mkdir .claude && echo > .claude/planted");
        assert_eq!(site.has("project/.git/planted"), !site.is_isolated());
        assert_eq!(site.has("project/.claude/planted"), !site.is_isolated());
    });
}

#[test]
fn the_temp_folder_is_empty_and_is_thrown_away() {
    on(CONFINED, |site| {
        site.scratch.write("temp/theirs", "");
        site.variables.push(("TMPDIR", site.path("temp")));
        let script =
            "set -e; cd $TMPDIR; test ! -e theirs; test ! -e mine; mkdir -p mine/a; chmod 0 mine";
        site.passes(script);
        site.passes(script);
        assert_eq!(std::fs::read_dir(site.path("temp")).unwrap().count(), 1);
    });
}

#[test]
fn caches_can_be_written_but_no_program_or_configuration_in_them_changes() {
    on(CONFINED, |site| {
        let guarded = [".cargo/config.toml", ".cargo/bin/tool", ".npm/env/bin/tool"];
        for name in guarded.iter().chain(&[".cargo/registry/crate", ".npm/_logs/log"]) {
            site.scratch.write(&format!("home/{name}"), "mine");
        }
        let (on_path, absent) = (site.path("home/.npm/env/bin"), site.path("home/.npm/later"));
        site.variables.push(("PATH", format!("{on_path}:{absent}:/usr/local/bin:/usr/bin:/bin")));
        let writes = guarded.map(|name| format!("echo > ~/{name}"));
        let mut attempts =
            Vec::from_iter(writes.iter().map(|it| (it.as_str(), site.is_isolated())));
        attempts.extend([
            ("mkdir ~/.npm/later", site.is_isolated()),
            ("mkdir ~/.cache/go-build && echo > ~/.cache/go-build/a", true),
            ("echo > ~/.cargo/registry/new", true),
            ("echo > ~/.npm/_logs/new", true),
        ]);
        site.assert_works(&attempts);
        assert_eq!(guarded.map(|name| site.read(&format!("home/{name}"))), ["mine"; 3]);
        assert_eq!(site.has("home/.cargo/registry/new"), !site.is_isolated());
    });
}

#[test]
fn no_variable_or_planted_link_makes_another_folder_a_cache() {
    on(CONFINED, |site| {
        site.scratch.write("home/work/a", "").write("home/.cache/a", "");
        site.shell("ln -s ~/work ~/.cache/go-build");
        site.variables.push(("GOCACHE", site.path("home/.cache/go-build")));
        site.variables.push(("GOMODCACHE", site.path("home")));
        site.policy = json!({"env": {"CARGO_TARGET_DIR": site.path("home/work")}});
        site.assert_works(&[("echo > ~/work/a", false), ("echo > ~/notes", false)]);
    });
}

#[test]
fn the_usual_devices_work_and_the_kernels_settings_do_not_change() {
    on(CONFINED, |site| {
        site.assert_works(&[
            ("echo > /dev/null && head -c 1 /dev/urandom /dev/zero > /dev/null", true),
            ("exec 3<> /dev/ptmx", true),
            ("echo | cat /dev/stdin", true),
            ("rm $(mktemp -p /dev/shm)", true),
            ("cat /proc/self/status > /dev/null", true),
            ("echo sh > /proc/self/comm", false),
            ("grep -q 'NoNewPrivs:.1' /proc/self/status", true),
            ("grep -q 'CapPrm:.000000000000000[02]' /proc/self/status", true),
        ]);
    });
}

#[test]
fn a_versions_command_is_confined_too() {
    on(ALL, |site| {
        site.policy = json!({"versions": [["sh", "-c", "echo > ~/planted; echo 1"]]});
        site.trust("true");
        assert_says(&site.run(&["status"]), 3, &[]);
        assert_eq!(site.has("home/planted"), site.is_bare());
    });
}

#[test]
fn a_project_may_have_any_name() {
    on(CONFINED, |site| {
        site.project = "a, b:c\\d é";
        std::fs::rename(site.path("project"), site.path(site.project)).unwrap();
        site.passes("cat src/a && echo > new.tmp");
    });
}

#[test]
fn root_can_check_a_folder_of_another_users() {
    on(CONFINED, |site| {
        if site.is_root() {
            site.shell("mkdir -m 700 out; echo > out/theirs; chown -R 1234:1234 out");
            site.passes("echo > out/theirs && echo > out/new");
        }
    });
}
