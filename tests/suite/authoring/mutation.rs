//! Random changes to a valid document, most of them near a rule's edge.

use fastrand::Rng;
use serde_json::{Value, json};

const WORDS: &str = "|.|..|/|//x|/\\x|/x|/x/|C:/x|C:x|~/x|src|./src|src/|a/../b|a b|a |a.|é|a\\b|-a|a:b|\
    .env|a/.ENV.x|.env.sample|.git|!a|[a|a\0|a\n|/a\n|A_1|1A|allow|Allow|ask|deny|verified|enforced|\
    file|link|timed-out|rules|action|actions|kind|mode|description|exclude|pass_env|$schema|NODE_V8_COVERAGE";
const EDGES: [u64; 10] =
    [0, 1, 2, 65_535, 300_000, 900_000, 1 << 20, 21_600_000, 86_400_000, 1 << 30];

fn word(rng: &mut Rng) -> String {
    rng.choice(Vec::from_iter(WORDS.split('|'))).unwrap().to_owned()
}

fn pointers(value: &Value, here: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, it)| pointers(it, format!("{here}/{at}"), found));
        }
        Value::Object(members) => members.iter().for_each(|(key, it)| {
            pointers(it, format!("{here}/{}", key.replace('~', "~0").replace('/', "~1")), found);
        }),
        _ => {}
    }
    found.push(here);
}

/// `document` with one value changed.
pub fn change_value(rng: &mut Rng, document: &Value) -> Value {
    let (mut changed, mut all) = (document.clone(), Vec::new());
    pointers(document, String::new(), &mut all);
    let value = changed.pointer_mut(&rng.choice(all).unwrap()).unwrap();
    let others = [
        json!(null),
        json!(true),
        json!(false),
        json!(-1),
        json!(1.5),
        json!("1"),
        json!([]),
        json!({}),
    ];
    match (rng.u8(..5), &mut *value) {
        (1, Value::String(text)) => {
            *text = "a".repeat(rng.choice([32, 128, 512, 4_096]).unwrap() + rng.usize(..2));
        }
        (2.., Value::String(text)) => *text = word(rng),
        (1.., Value::Number(_)) => *value = json!(rng.choice(EDGES).unwrap() + rng.u64(..2)),
        (1.., Value::Array(items)) if !items.is_empty() => {
            items.resize(rng.choice([1, 2, 3, 9, 65, 129]).unwrap(), items[0].clone());
        }
        (1.., Value::Object(members)) if !members.is_empty() => {
            let key = rng.choice(members.keys()).unwrap().clone();
            let moved = if rng.bool() { members.remove(&key) } else { Some(json!(word(rng))) };
            members.extend(moved.filter(|_| rng.bool()).map(|it| (word(rng), it)));
        }
        _ => *value = rng.choice(others).unwrap(),
    }
    changed
}

/// `document` as a file, perhaps with other values, damaged text or another encoding.
pub fn change_file(rng: &mut Rng, document: &Value) -> Vec<u8> {
    let mut value = document.clone();
    for _ in 0..rng.u8(..3) {
        value = change_value(rng, &value);
    }
    let text = format!("{value:#}");
    let mut bytes = text.clone().into_bytes();
    let at = rng.usize(..bytes.len());
    match rng.u8(..20) {
        0 => bytes.truncate(at),
        1 => bytes[at] = rng.u8(..),
        2 => bytes.insert(at, *rng.choice(b",\"\\/\r\t ").unwrap()),
        3 => bytes.resize(rng.choice([65_536, 262_144]).unwrap() + rng.usize(..2), b' '),
        4 => bytes = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => {}
    }
    bytes
}
