//! Documents as editors and shells save them: read as the clean file, or refused with the cause.

use std::fs;

use serde_json::{Value, json};

use super::sample::{CATALOG, CHECKS, PLAN, ROUTE, assert_reason, digest, sample, set};

const DOCUMENTS: [(&str, &[&str]); 4] =
    [("policy.json", ROUTE), ("request.json", ROUTE), ("catalog.json", CATALOG), (CHECKS, PLAN)];

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn marks_line_ends_and_spacing_change_nothing() {
    for (name, command) in DOCUMENTS {
        let scratch = sample();
        let text = fs::read_to_string(scratch.path(name)).unwrap();
        let marked = format!("\u{feff}{text}");
        let mut clean = scratch.run(command).json();
        for saved in [
            marked.clone().into_bytes(),
            utf16(&marked.replace('\n', "\r\n"), u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            text.replace('\n', "\r").into(),
            format!("\n\n{}\n\n", text.replace("  ", "\t")).into(),
        ] {
            let read = scratch.write(name, &saved).run(command).json();
            if name == CHECKS {
                clean["policy_digest"] = digest(&saved).into();
                clean["review_digest"] = read["review_digest"].clone();
            }
            assert_eq!(read, clean);
        }
    }
}

#[test]
fn every_refusal_names_its_cause() {
    for (name, command) in DOCUMENTS {
        let scratch = sample();
        let text = fs::read_to_string(scratch.path(name)).unwrap();
        let open = text.trim_end_matches(['}', '\n']);
        let last = &text[open.len()..];
        let variants: [(Vec<u8>, &str); 12] = [
            (utf16(&text, u16::to_le_bytes), "UTF-16 without a byte-order mark"),
            ([b"{\"caf\xe9\": 1,", &text.as_bytes()[1..]].concat(), "not valid UTF-8"),
            (vec![], "empty file"),
            (open.into(), "unexpected end of file"),
            (format!("{open},{last}").into(), "trailing comma"),
            (format!("// note\n{text}").into(), "comment"),
            (format!("```json\n{text}\n```").into(), "backtick"),
            (text.repeat(2).into(), "text after"),
            (text.replace('"', "'").into(), "single quote"),
            (text.replace('"', "\u{201c}").into(), "curly quote"),
            (text.replace("  ", "\u{a0}").into(), "invisible character"),
            (text.replace("ersion\"", "ERSION\"").into(), "key"),
        ];
        for (saved, cause) in variants {
            let ran = scratch.write(name, saved).run(command);
            assert!(ran.status == 2 && ran.stderr.contains(cause), "{name}, {cause}: {ran:?}");
        }
    }
}

#[test]
fn escapes_are_decoded_but_text_is_not_normalised() {
    let scratch = sample();
    set(&scratch, "policy.json", "/rules/0/action/args", json!(["é"]));
    set(&scratch, "request.json", "/action/args", Value::from_iter(["HERE"]));
    let text = fs::read_to_string(scratch.path("request.json")).unwrap();
    for (spelling, reason) in
        [(r"\u00E9", "policy-allow"), ("e\u{301}", "policy-deny"), ("é ", "policy-deny")]
    {
        scratch.write("request.json", text.replace("HERE", spelling));
        assert_reason(&scratch.run(ROUTE), reason, 0);
    }
}
