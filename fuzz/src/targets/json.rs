//! Decoding and parsing, against the standard library and serde_json.

use holdshort_evaluator::json::{self, Kind, Limits, Span, Value};
use holdshort_evaluator::wit::types::Document;
use serde_json::Value as Theirs;

/// Shallower than serde_json's own limit.
const LIMITS: Limits = Limits { bytes: u32::MAX, depth: 32, values: u32::MAX };

pub fn check(bytes: &[u8]) -> bool {
    let document = Document::Bytes(bytes.to_vec());
    let expected = decoded(bytes);
    let Ok(text) = json::decode(&document, LIMITS) else {
        // It may refuse early what could never have been JSON.
        assert!(expected.is_none_or(|text| serde_json::from_str::<Theirs>(&text).is_err()));
        return false;
    };
    assert_eq!(Some(&*text), expected.as_deref());
    match (json::parse(&text, LIMITS), serde_json::from_str::<Theirs>(&text)) {
        (Ok(ours), Ok(theirs)) => compare(&text, &ours, &theirs),
        (Ok(_), Err(error)) => panic!("only serde_json refuses: {error}"),
        (Err(rejection), theirs) => {
            let message = rejection.first().to_string();
            let stricter = message.contains("duplicate key") && repeats_a_key(&text)
                || message.contains("levels of nesting") && text.matches(['[', '{']).count() > 32;
            assert!(theirs.is_err() || stricter, "only we refuse: {message}");
            return false;
        }
    }
    true
}

fn decoded(bytes: &[u8]) -> Option<String> {
    let (rest, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => return String::from_utf8(rest.to_vec()).ok(),
    };
    let (pairs, []) = rest.as_chunks() else { return None };
    String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

/// serde_json drops a repeated key, and with it one of the colons outside strings.
fn repeats_a_key(text: &str) -> bool {
    let colons = |text: &str| {
        let unescaped = text.replace(r"\\", "").replace(r#"\""#, "");
        unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum::<usize>()
    };
    serde_json::from_str::<Theirs>(text).is_ok_and(|it| colons(&it.to_string()) < colons(text))
}

/// The values are equal, and each span holds its value.
fn compare(text: &str, ours: &Value<'_>, theirs: &Theirs) {
    let at = |span: Span| serde_json::from_str::<Theirs>(&text[span.start..span.end]).unwrap();
    assert_eq!(at(ours.span), *theirs);
    match (&ours.kind, theirs) {
        (Kind::Null, Theirs::Null) => {}
        (Kind::Bool(ours), Theirs::Bool(theirs)) => assert_eq!(ours, theirs),
        (Kind::Number(ours), Theirs::Number(theirs)) => {
            assert_eq!(ours.parse().ok(), theirs.as_f64())
        }
        (Kind::String(ours), Theirs::String(theirs)) => assert_eq!(ours, theirs),
        (Kind::Array(ours), Theirs::Array(theirs)) => {
            assert_eq!(ours.len(), theirs.len());
            ours.iter().zip(theirs).for_each(|(ours, theirs)| compare(text, ours, theirs));
        }
        (Kind::Object(ours), Theirs::Object(theirs)) => {
            assert_eq!(ours.len(), theirs.len());
            for member in ours {
                assert_eq!(at(member.key_span), *member.key);
                compare(text, &member.value, &theirs[&*member.key]);
            }
        }
        _ => panic!("the kinds differ"),
    }
}
