//! Of home there are the toolchains, and caches whose writes stay inside.

use serde_json::json;

use super::rig::in_sandbox;
use crate::confine::site::{CONFINED, assert_says, on};

const SHOWN: [&str; 6] = [
    ".rustup/a",
    ".nvm/a",
    ".local/bin/a",
    ".claude/skills/a",
    "tools/x/lib/a",
    ".cargo/config.toml",
];
const ABSENT: [&str; 12] = [
    ".ivy2/.credentials",
    ".local/share/gem/credentials",
    ".m2/settings-security.xml",
    ".pub-cache/credentials.json",
    "go/src/other/a",
    "notes",
    "other/.env",
    ".ssh/k",
    ".cargo/credentials.toml",
    ".claude/history.jsonl",
    ".config/app/a",
    ".cache/mozilla/a",
];

fn reads() -> Vec<(String, bool)> {
    let read = |name: &str| format!("grep there ~/{name}");
    SHOWN
        .iter()
        .map(|name| (read(name), true))
        .chain(ABSENT.iter().map(|name| (read(name), false)))
        .collect()
}

fn furnish(site: &mut crate::confine::site::Site) {
    for name in
        SHOWN.iter().chain(&ABSENT).chain(&["tools/x/bin/a", "named/a", "named/.env", "out/a"])
    {
        site.scratch.write(&format!("home/{name}"), "there");
    }
    let path = format!(
        "{}:{}:/usr/local/bin:/usr/bin:/bin",
        site.path("home/tools/x/bin"),
        site.path("project/bin")
    );
    site.scratch.write("temp/a", "");
    site.variables.extend([("PATH", path), ("TMPDIR", site.path("temp"))]);
    // As a command could, to choose what the next one sees.
    site.shell("ln -s ~/other bin");
}

#[test]
fn a_command_has_the_toolchains_and_what_the_rules_name() {
    in_sandbox(|rig| {
        furnish(rig);
        rig.scratch.write("home/.bashrc", "alias there=ls\nexport API_TOKEN=made-up\n");
        rig.rules(&json!({"paths": {"read": ["~/named"], "write": ["~/out"]}}));
        let reads = reads();
        let mut attempts =
            Vec::from_iter(reads.iter().map(|(read, works)| (read.as_str(), *works)));
        attempts.extend([
            ("grep there ~/named/a ~/.bashrc && echo new > ~/out/a && mkdir ~/.config/tool", true),
            ("grep made-up ~/.bashrc", false),
            ("grep there ~/named/.env", false),
            ("echo > ~/named/a", false),
            ("echo > ~/.local/bin/b", false),
            ("mv ~ ~/../moved", false),
        ]);
        rig.attempts(&attempts);
        assert!(rig.read("home/out/a") == "new\n" && !rig.has("home/.config/tool"));
    });
}

#[test]
fn a_check_has_the_same_view_and_what_its_policy_names() {
    on(CONFINED, |site| {
        furnish(site);
        site.policy = json!({"confine": {"show": ["~/named", "~/.ssh"]}});
        let reads = reads();
        let mut attempts =
            Vec::from_iter(reads.iter().map(|(read, works)| (read.as_str(), *works)));
        attempts.extend([("grep there ~/named/a", true), ("echo > ~/named/a", false)]);
        site.assert_works(&attempts);
    });
}

#[test]
fn a_project_that_holds_the_home_folder_is_refused() {
    in_sandbox(|rig| {
        rig.project = "home";
        assert_says(&rig.inside("rm notes"), 2, &["holds your whole home folder"]);
        assert!(rig.has("home/notes"));
    });
}

#[test]
fn writes_to_caches_last_inside_and_reach_checks_but_never_the_real_ones() {
    in_sandbox(|rig| {
        rig.scratch
            .write("home/.cache/tool/real", "real")
            .write("home/.cargo/registry/real", "real");
        rig.prints("echo new > ~/.cache/tool/new; echo edit > ~/.cargo/registry/real; echo x > ~/.cargo/config.toml; mkdir -p ~/.npm/a");
        assert_says(&rig.run(&["sandbox", "stop"]), 0, &["Stopped"]);
        assert_eq!(rig.prints("cat ~/.cache/tool/new ~/.cargo/registry/real"), "new\nedit\n");
        assert!(
            !rig.has("home/.cache/tool/new") && rig.read("home/.cargo/registry/real") == "real"
        );
        rig.assert_works(&[
            ("grep new ~/.cache/tool/new && grep edit ~/.cargo/registry/real", true),
            ("cat ~/.cargo/config.toml", false),
        ]);
    });
}

#[test]
fn a_cache_follows_the_real_one_and_heals() {
    in_sandbox(|rig| {
        rig.scratch.write("home/.cache/tool/a", "old\n");
        rig.prints("cat ~/.cache/tool/a; ! cat ~/.cache/tool/b; sleep 600 > /dev/null 2>&1 &");
        rig.shell("cd ~/.cache/tool; echo new > c; mv c a; echo b > b");
        assert_eq!(
            rig.prints("cat ~/.cache/tool/a ~/.cache/tool/b; rm -r ~/.cache/tool"),
            "new\nb\n"
        );
        rig.run(&["sandbox", "stop"]);
        assert_eq!(rig.prints("cat ~/.cache/tool/a"), "new\n");
    });
}

#[test]
fn the_secrets_of_skills_and_extensions_are_masked() {
    in_sandbox(|rig| {
        for name in [".claude/skills/s/.env", ".gemini/extensions/x/.env", "checkout/.env"] {
            rig.scratch.write(&format!("home/{name}"), "made-up");
        }
        rig.shell("ln -s ~/checkout ~/.claude/skills/linked");
        assert_eq!(rig.prints("cat ~/.claude/skills/*/.env ~/.gemini/extensions/x/.env"), "");
    });
}

#[test]
fn the_python_of_an_environment_is_there_and_nothing_else_that_it_names() {
    in_sandbox(|rig| {
        for name in ["opt/py/bin/python3", "opt/py/lib/python3.13/os.py", "other/bin/python3"] {
            rig.scratch.write(&format!("home/{name}"), "there");
        }
        rig.shell(
            "mkdir -p .venv/bin venv; ln -s ~/opt/py/bin/python3 .venv/bin/python
             echo home = ~/opt/py/bin > .venv/pyvenv.cfg; echo home = ~/other/bin > venv/pyvenv.cfg",
        );
        rig.attempts(&[
            ("grep there .venv/bin/python ~/opt/py/lib/*/os.py", true),
            ("ls ~/other/bin", false),
        ]);
    });
}

#[test]
fn what_is_moved_is_as_open_or_as_private_as_before() {
    in_sandbox(|rig| {
        for name in ["home/dotfiles/ignore", "home/large/mozilla/a"] {
            rig.scratch.write(name, "there");
        }
        rig.scratch.write("gemini/.gemini/oauth_creds.json", "there");
        rig.shell(
            "ln -s large ~/.cache; git config --global core.excludesFile '~/dotfiles/ignore'",
        );
        let moved = rig.path("gemini");
        rig.variables.push(("GEMINI_CLI_HOME", moved));
        rig.attempts(&[
            ("grep there ~/dotfiles/ignore", true),
            ("grep there ~/.cache/mozilla/a", false),
            ("grep there ../gemini/.gemini/oauth_creds.json", false),
        ]);
    });
}

#[test]
fn tmpdir_opens_neither_home_nor_where_a_link_in_the_temp_folder_leads() {
    in_sandbox(|rig| {
        rig.scratch.write("home/work/a", "mine");
        rig.shell("ln -s ~/work ../link");
        let link = Some(rig.path("link")).filter(|link| link.starts_with("/tmp/"));
        for folder in link.into_iter().chain([rig.path("home")]) {
            rig.variables.push(("TMPDIR", folder));
            rig.attempts(&[("grep mine ~/work/a", false)]);
        }
    });
}

#[test]
fn no_setting_or_link_shows_a_private_file_or_takes_a_writable_folder_away() {
    in_sandbox(|rig| {
        let settings = "[url \"https://me:made-up@example.invalid/\"]\ninsteadOf = x:\n";
        rig.scratch.write("home/private", settings).write("temp/cache/a", "");
        rig.shell("git config include.path '~/private'; ln -s ../project/src ../temp/ssh-link");
        let moved = [("TMPDIR", rig.path("temp")), ("XDG_CACHE_HOME", rig.path("temp/cache"))];
        rig.variables.extend(moved);
        rig.attempts(&[
            ("cat ~/private", false),
            ("cat src/a $TMPDIR/ssh-link/a", true),
            ("echo > $XDG_CACHE_HOME/new", true),
        ]);
        assert!(rig.has("temp/cache/new"));
    });
}

#[test]
fn an_xdg_variable_does_not_show_a_check_its_whole_folder() {
    on(CONFINED, |site| {
        site.scratch.write("home/data/app/a", "there");
        site.policy = json!({"env": {"XDG_DATA_HOME": site.path("home/data")}});
        site.assert_works(&[("grep there ~/data/app/a", false)]);
    });
}
