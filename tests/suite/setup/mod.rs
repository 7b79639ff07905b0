//! `init`, `doctor` and `hook remove`, on real files under a scratch HOME.
#![cfg(unix)]

mod checks;
mod consent;
mod doctor;
mod hooks;
mod imports;
mod installed;
mod plugin;
mod scripts;
mod trial;
mod turn_off;

use serde_json::Value;

use crate::verify::rig::Rig;

const RULES: &str = ".agentic/rules.json";
const CLAUDE: &str = "../home/.claude/settings.json";
const CODEX: &str = "../home/.codex/hooks.json";
const GEMINI: &str = "../home/.gemini/settings.json";
const INIT: &[&str] = &["init", "--yes", "--agent", "claude"];
const INIT_ALL: &[&str] = &["init", "--yes", "--agent=claude", "--agent=codex", "--agent=gemini"];

/// A repository for which `init` proposes `make test`.
fn project() -> Rig {
    let rig = Rig::bare();
    rig.write("Makefile", "test:\n\ttouch out/ran\n");
    rig
}

fn json(rig: &Rig, name: &str) -> Value {
    serde_json::from_str(&rig.read(name)).unwrap()
}

fn decision(rig: &Rig, command: &str) -> Value {
    rig.run(&["decide", "--format", "json", command]).json()["decision"].clone()
}

/// Every name in the project and HOME, with each file's bytes and inode, which a rewrite changes.
fn everything(rig: &Rig) -> String {
    let script = "find .. | sort; find .. -type f -exec cksum {} + -exec ls -i {} + | sort";
    String::from_utf8(rig.program("sh", &["-ec", script]).output().unwrap().stdout).unwrap()
}
