//! What must hold of each reader, whatever it is given.
//!
//! A target's seeds are in `fuzz/seeds/NAME` and `fixtures/NAME`.

mod agent_rules;
mod comments;
mod documents;
mod git_config;
mod hooks;
pub mod ignore_files;
mod json;
mod json_edits;
mod manifests;
mod masking;
mod records;
mod settings;
mod shell;
mod test_files;
mod test_output;
mod text;
mod wrapper;

use holdshort_evaluator::io::memory_host::{MemoryHost, PROJECT};
use holdshort_evaluator::setup;
use holdshort_evaluator::wit::session::Consent;
use holdshort_evaluator::wit::types::{Output, Platform};

pub struct Target {
    pub name: &'static str,
    /// Panics if a property fails. Otherwise it says whether the input got past the first refusal.
    pub check: fn(&[u8]) -> bool,
    /// How many mutations of its seeds `cargo test` tries.
    pub mutations: u64,
}

pub const ALL: &[Target] = &[
    Target { name: "agent-rules", check: agent_rules::check, mutations: 60 },
    Target { name: "documents", check: documents::check, mutations: 100 },
    Target { name: "git-config", check: git_config::check, mutations: 200 },
    Target { name: "hooks", check: hooks::check, mutations: 100 },
    Target { name: "ignore-files", check: ignore_files::check, mutations: 200 },
    Target { name: "json", check: json::check, mutations: 1_000 },
    Target { name: "json-edits", check: json_edits::check, mutations: 300 },
    Target { name: "manifests", check: manifests::check, mutations: 40 },
    Target { name: "masking", check: masking::check, mutations: 200 },
    Target { name: "records", check: records::check, mutations: 200 },
    Target { name: "settings", check: settings::check, mutations: 60 },
    Target { name: "shell", check: shell::check, mutations: 500 },
    Target { name: "test-files", check: test_files::check, mutations: 500 },
    Target { name: "test-output", check: test_output::check, mutations: 100 },
    Target { name: "text", check: text::check, mutations: 1_000 },
    Target { name: "wrapper", check: wrapper::check, mutations: 200 },
];

/// A result or a refusal, with nothing in it that a terminal would obey.
fn assert_well_formed(output: &Output) {
    assert!(output.status <= 2 && !(output.out.is_empty() && output.err.is_empty()));
    assert_inert(&output.out);
    assert_inert(&output.err);
}

fn assert_inert(text: &str) {
    let is_obeyed = |letter: char| {
        letter.is_control() && letter != '\n' || ('\u{202a}'..='\u{202e}').contains(&letter)
    };
    assert!(!text.contains(is_obeyed), "{text:?}");
}

/// The first line of `text`, and the rest.
fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// A project for `init`. It has no repository and no sandbox, since those need launches.
fn new_project(files: &[(&str, &[u8])]) -> MemoryHost {
    let mut host = MemoryHost { platform: Some(Platform::Macos), ..MemoryHost::default() };
    host.write("README", "");
    for (name, bytes) in files {
        host.files.insert(format!("{PROJECT}/{name}"), bytes.to_vec());
    }
    host
}

fn init(host: &mut MemoryHost, agents: &[&str]) -> Output {
    let agents = Vec::from_iter(agents.iter().map(|agent| agent.to_string()));
    let output = host.run(async move |session| {
        setup::init(session, &agents, Consent::Given, "/bin/holdshort").await
    });
    assert_well_formed(&output);
    output
}

/// The text of a file in the project. It is empty if there is none.
fn written<'h>(host: &'h MemoryHost, name: &str) -> &'h str {
    host.files.get(&format!("{PROJECT}/{name}")).map_or("", |bytes| str::from_utf8(bytes).unwrap())
}
