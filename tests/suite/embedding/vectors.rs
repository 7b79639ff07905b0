//! The vectors of fixtures/conformance on the native host. CONTRIBUTING.md gives their format.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Ran, Scratch};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vector {
    name: String,
    capture: Value,
    stdout: String,
    stderr: String,
    status: i32,
}

#[derive(Deserialize)]
struct Identity {
    version: String,
    digest: String,
}

impl Identity {
    fn fill(&self, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once("<<") {
            let (placeholder, after) = rest.split_once(">>").unwrap();
            filled += before;
            filled += &match placeholder.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["version"] => self.version.clone(),
                ["digest"] => self.digest.clone(),
                ["repeat", count, unit] => unit.repeat(count.parse().unwrap()),
                ["frame", domain, fields] => {
                    frame(domain, fields.split(' ').chain([self.digest.as_str()]))
                }
                _ => panic!("unknown placeholder {placeholder}"),
            };
            text = after;
        }
        filled + text
    }
}

fn frame<'a>(domain: &str, fields: impl Iterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new_with_prefix(format!("{domain}\0"));
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    hasher.finalize().iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

#[test]
fn every_vector_replays_to_its_exact_output() {
    let scratch = Scratch::new();
    let made = scratch.run(&["capture", "checks", "plan"]).json();
    let identity = Identity::deserialize(&made["evaluator"]).unwrap();
    let (mut passed, mut failures) = (0, Vec::new());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/conformance");
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let vectors: Vec<Vector> = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
        for Vector { name, capture, stdout, stderr, status } in vectors {
            let text = capture.as_str().map_or_else(|| capture.to_string(), str::to_owned);
            let ran = scratch.write("c.json", identity.fill(&text)).run(&["replay", "c.json"]);
            let expected =
                Ran { status, stdout: identity.fill(&stdout), stderr: identity.fill(&stderr) };
            if ran == expected {
                passed += 1;
            } else {
                failures.push(format!("{:?} {name}\nwant {expected:?}\ngot  {ran:?}", file.path()));
            }
        }
    }
    assert!(passed > 0 && failures.is_empty(), "{}", failures.join("\n\n"));
}
