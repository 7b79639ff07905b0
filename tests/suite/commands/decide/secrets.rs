//! Searches and staging that would take a secret, and the entries that lift a name.

use std::process::Command;

use serde_json::json;

use super::{Machine, all_presets};
use crate::verify::rig::with;

const TOKEN: &str = "made-up-7731";

fn shell(machine: &Machine, script: &str) -> String {
    let mut command = Command::new("bash");
    command.args(["-c", script]).current_dir(machine.0.path("me/app")).env_clear();
    command.env("HOME", machine.0.path("me")).env("PATH", std::env::var_os("PATH").unwrap());
    let output = command.stdin(std::process::Stdio::null()).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into()
}

fn repository(setup: &str) -> Machine {
    let machine = Machine::new();
    shell(&machine, &format!("rm -r .git .env; git init -q; git add -A; T={TOKEN}; {setup}"));
    machine
}

/// Each string must be asked about exactly if the real program then prints the secret.
fn agrees_with_the_programs(setup: &str, strings: &[&str]) {
    let machine = repository(setup);
    let has_ripgrep = !shell(&machine, "command -v rg").is_empty();
    let strings = strings.iter().filter(|string| has_ripgrep || !string.contains("rg "));
    let rows = strings.map(|string| {
        let run =
            format!("cp .git/index .git/copy; export GIT_INDEX_FILE=$PWD/.git/copy; ({string})");
        let printed = shell(&machine, &format!("{run}; git grep --cached made"));
        let was_tracked = shell(&machine, "git grep --cached made").contains(TOKEN);
        let leaks = if was_tracked { shell(&machine, string) } else { printed }.contains(TOKEN);
        format!("{} {string}\n", if leaks { "ask" } else { "allow" })
    });
    let table: String = rows.collect();
    assert!(table.contains("ask ") && table.contains("allow "), "{table}");
    machine.expect(&all_presets(), &table);
}

const SEARCHES: [&str; 21] = [
    "grep -rn made .",
    "grep -r made src",
    "grep -r made --include=*.rs",
    "grep -r made --include=.env --include='*.pem'",
    "grep -r made --exclude=.env --exclude=*.pem",
    "grep -r made --exclude=x --include=*.rs",
    "grep -r made --exclude-dir=sub",
    "rg made",
    "rg made sub",
    "rg --hidden made",
    "rg -uu made",
    "rg --no-ignore made",
    "rg -g '*' made",
    "rg -g '!sub' made",
    "rg -g 'src/**' made",
    "rg -trust made",
    "ls | rg made",
    "git grep made",
    "git grep --untracked made",
    "git grep made -- src",
    "git grep made -- '*.rs'",
];
const STAGINGS: [&str; 7] = [
    "git add -A",
    "git add .",
    "git add src",
    "git add -u",
    "git add '*.rs'",
    "git add . ':!.env' ':!sub'",
    "cd src && git add -A",
];

#[test]
fn a_search_or_git_add_is_asked_about_only_if_it_would_take_a_secret() {
    let both = [&SEARCHES[..], &STAGINGS].concat();
    for setup in [
        "echo $T > .env",
        "echo $T > .env; echo .env > .gitignore",
        "echo $T > .env; printf '.e*\\n!.env\\n' > .gitignore",
        "echo $T > sub/site.pem",
        "echo $T > sub/site.pem; printf '*.pem\\r\\n' > sub/.gitignore",
        "echo $T > sub/site.pem; echo /sub/ > .git/info/exclude",
        "echo $T > sub/site.pem; mkdir -p ~/.config/git; echo '*.pem' > ~/.config/git/ignore",
    ] {
        agrees_with_the_programs(setup, &both);
    }
    let mut of_tracked_files = SEARCHES.to_vec();
    of_tracked_files.retain(|search| !search.contains("--untracked"));
    agrees_with_the_programs(
        "echo $T > .env; git add .env; echo .env > .gitignore",
        &of_tracked_files,
    );
}

#[test]
fn what_cannot_be_told_of_a_search_is_not_allowed() {
    let machine =
        repository("echo $T > .env; echo .env > .gitignore; echo $T > .npmrc; git add .npmrc");
    machine.expect(
        &all_presets(),
        "defer git add -A
         allow git add src
         ask   rm .gitignore; git add -A
         ask   echo '!.env' > .ignore; rg made",
    );
    repository("touch .env")
        .expect(&all_presets(), "allow git add -A\nask echo A=1 > .env; git add .");
    let machine = repository("mkdir -p node_modules/a; echo $T > node_modules/a/ca.pem");
    machine.expect(&all_presets(), "allow grep -r made .");
}

#[test]
fn the_usual_secret_files_are_known_and_their_examples_are_not_secret() {
    let secret = ".envrc .dev.vars prod.env .env-prod terraform.tfstate.backup credentials.json secrets.yaml";
    let plain = "example.env .env.local.sample src/secrets.py secrets.schema.json env.rs";
    let rows = |decision: &str, names: &str| -> String {
        names.split(' ').map(|name| format!("{decision} cat {name}\n")).collect()
    };
    let table =
        rows("ask", secret) + &rows("allow", plain) + "defer tool process.env\nask tool .env.local";
    Machine::new().expect(&all_presets(), &table);
}

#[test]
fn holdshorts_state_is_a_secret_wherever_it_lies() {
    let machine = Machine::new();
    machine.0.write("temp/holdshort/v1/log/latest.jsonl", "");
    machine.expect_with(
        &all_presets(),
        "ask cat @/temp/holdshort/v1/log/latest.jsonl",
        |command| {
            command.env("XDG_STATE_HOME", machine.0.path("temp"));
        },
    );
}

#[test]
fn an_exact_entry_lifts_a_name_but_never_what_enforces_the_rules() {
    let machine = Machine::new();
    machine.link("me/app/linked.pem", ".env").0.write("me/app/ca.pem", "");
    let paths = json!({
        "read": ["ca.pem", "linked.pem", "sub", "kept.pem"],
        "write": [".", ".claude/skills", ".codex", ".agentic", ".claude/settings.json"],
        "secret": ["kept.pem"],
    });
    machine.expect(
        &with(all_presets(), "paths", paths),
        "allow cat ca.pem
         ask   echo x > ca.pem
         ask   cat linked.pem
         ask   cat sub/other.pem
         ask   cat kept.pem
         ask   cat .env
         allow echo x > .claude/skills/notes/SKILL.md
         ask   echo x > .claude/skills/notes/.envrc
         ask   echo x > .claude/commands/x.md
         ask   echo x > .claude/settings.json
         allow echo x > .codex/prompts/x.md
         ask   echo x > .codex/hooks.json
         ask   mv .codex old
         ask   echo x > .agentic/rules.json",
    );
}

#[test]
fn ignore_files_count_in_the_order_that_the_programs_give_them() {
    let machine = Machine::new();
    machine.write("a/site.pem b/site.pem c/site.pem d/site.pem d/.git/HEAD", "");
    machine.write("e/in/site.pem e/in/.git/HEAD f/#a.key g/site.key h/site.key", "");
    machine.write("i/site.key", "long enough");
    machine.write(".gitignore", "*.pem\n#a.key\n{site,x}.key\n");
    machine.write("b/.gitignore c/.ignore", "!site.pem\n");
    machine.write("c/.gitignore e/.ignore", "*.pem\n");
    machine.write("h/.gitignore", "*.key\n!\\site.key\n");
    machine.write("i/.ignore", "*.key\n");
    machine.write("j/in/site.pem j/in/.git/HEAD", "");
    machine.expect(
        &all_presets(),
        "allow rg x a
         ask   rg x b
         ask   rg x c
         ask   rg x d
         allow rg x e
         ask   rg x f
         ask   rg x g
         ask   rg x h
         allow rg x i
         ask   rg x j
         ask   git add i",
    );
}

#[test]
fn a_search_goes_where_its_options_take_it() {
    let machine = Machine::new();
    machine.write("CACHEDIR.TAG cache/CACHEDIR.TAG cache/site.pem .keys/a/site.pem", "");
    machine.write("../ripgrep", "--hidden\n");
    machine.link("me/app/sub/way", "../.keys");
    machine.expect(
        &all_presets(),
        "ask   grep -r x .
         allow grep -r x cache sub
         ask   grep -R x sub
         allow rg x
         ask   rg -g 'a/*.pem' x .keys
         allow rg -g 'b/*.pem' x .keys",
    );
    machine.expect_with(&all_presets(), "ask rg x", |command| {
        _ = command.env("RIPGREP_CONFIG_PATH", machine.0.path("me/ripgrep"))
    });
}

#[test]
fn git_searches_what_its_index_may_list() {
    let machine = Machine::new();
    machine.write("made/site.pem", "");
    machine.write(".gitignore", "made\n");
    machine.write(".git/index", "DIRC\0\0\0\x02");
    machine.expect(&all_presets(), "allow git grep x");
    machine.write(".git/index", "DIRC\0\0\0\x02\x0dmade/site.pem\0");
    machine.expect(&all_presets(), "ask git grep x\n allow rg -g '*.pem' x");
    machine.write(".git/index", "DIRC\0\0\0\x02\0link\0\0");
    machine.expect(&all_presets(), "ask git grep x");
}

#[test]
fn a_search_heeds_the_users_ignore_file_and_doubts_a_filter_that_it_cannot_read() {
    let machine = Machine::new();
    machine.write("sub/site.pem", "").write("../.config/git/ignore", "*.pem\n");
    machine.expect(&all_presets(), "allow rg x sub\n ask grep -r x --include='[[:alpha:]]*' sub");
}
