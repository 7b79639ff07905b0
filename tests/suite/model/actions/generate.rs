//! A request, and a policy whose rules almost match it.
//!
//! Private text carries the letters `qz`, which no fixed word of a report has.

use fastrand::Rng;
use holdshort::Platform;

use super::rules::{Action, MAX_BYTES};
use crate::model::cases::Draw;
use crate::model::json::{Json, number, object, text, texts};
use crate::model::saving::Saved;

const WORDS: &[&str] =
    &["qz", "--qz", "qz qz", "", "qz\u{e9}", "qze\u{301}", "qz\u{1f600}", "\"qz\\\n", "QZ=qz"];
const NAMES: &[&str] = &["QZ", "_QZ", "QZ_9", "AQZ"];
const ODD_NAMES: &[&str] = &[
    "NODE_V8_COVERAGE",
    "NODE_V8_COVERAGE_QZ",
    "9QZ",
    "qz",
    "Qz",
    "QZ-",
    "QZ=",
    "",
    "QZ\u{c9}",
    "_",
];
const ODD_STARTS: &[&str] = &[
    "",
    "/",
    "//",
    "/\\",
    "\\",
    "\\\\",
    "./",
    "~/",
    " /",
    "C:",
    "C:/",
    "z:\\",
    "C:\\\\",
    "1:\\",
    "CC:\\",
    "\u{e9}:\\",
    "C:\\a:",
    "/a:",
    "\\\\?\\C:\\",
];

#[derive(Debug)]
pub struct Case {
    pub platform: Platform,
    pub wanted: Action,
    pub rules: Vec<(Action, &'static str)>,
    pub default: &'static str,
}

pub fn platform(rng: &mut Rng) -> Platform {
    rng.pick(&[Platform::Linux, Platform::Macos, Platform::Windows, Platform::Windows])
}

impl Case {
    pub fn new(platform: Platform, rng: &mut Rng) -> Self {
        let base = Action {
            executable: path(platform, rng),
            cwd: path(platform, rng),
            args: (0..rng.below(4)).map(|_| rng.pick(WORDS).into()).collect(),
            env: (0..rng.below(3))
                .map(|_| (rng.pick(NAMES).into(), rng.pick(WORDS).into()))
                .collect(),
        };
        let mut actions: Vec<_> = (0..rng.below(4)).map(|_| near(&base, rng)).collect();
        if !rng.one_in(3) {
            actions.push(base.clone());
        }
        if !rng.one_in(10) {
            let all = std::mem::take(&mut actions);
            all.into_iter().for_each(|it| actions.extend((!actions.contains(&it)).then_some(it)));
        }
        if rng.one_in(150) {
            // 32 rules or 33, and around 2,048 values when each has 55 arguments.
            let (count, args) = (32 + rng.below(2), rng.pick(&[1, 1, 56, 57, 58, 62]));
            let filler =
                |index: usize| Action { args: vec![index.to_string(); args], ..base.clone() };
            actions.extend((actions.len()..count).map(filler));
        }
        rng.mix(&mut actions);
        let decisions = ["allow", "allow", "ask", "deny"];
        Self {
            platform,
            wanted: if rng.one_in(4) { near(&base, rng) } else { base },
            rules: actions.into_iter().map(|action| (action, rng.pick(&decisions))).collect(),
            default: if rng.one_in(50) { "allow" } else { rng.pick(&["deny", "ask"]) },
        }
    }

    pub fn policy(&self, rng: &mut Rng) -> Json {
        let rule = |(action, decision): &(Action, &str)| {
            object([("action", written(action)), ("decision", text(*decision))])
        };
        object([
            ("schemaVersion", version(2, rng)),
            ("defaultDecision", text(self.default)),
            ("rules", Json::List(self.rules.iter().map(rule).collect())),
        ])
    }

    pub fn request(&self, rng: &mut Rng) -> Json {
        object([("schemaVersion", version(1, rng)), ("action", written(&self.wanted))])
    }

    /// The policy and the request, either of which may be broken.
    pub fn files(&self, rng: &mut Rng) -> [Saved; 2] {
        [self.policy(rng), self.request(rng)].map(|value| Saved::carelessly(value, MAX_BYTES, rng))
    }
}

pub fn manifest(paths: &[[String; 2]], rng: &mut Rng) -> Saved {
    let odd_ids =
        ["a0", "A", "0a", "_a", "a.b", "aB", "", "z_-9", &"a".repeat(32), &"a".repeat(33)];
    let entry = |(index, [policy, request]): (usize, &[String; 2])| {
        let id = if rng.one_in(8) { rng.pick(&odd_ids).to_owned() } else { format!("a{index}") };
        object([("id", text(id)), ("policyPath", text(policy)), ("requestPath", text(request))])
    };
    let entries = Json::List(paths.iter().enumerate().map(entry).collect());
    let value = object([("schemaVersion", version(1, rng)), ("actions", entries)]);
    Saved::carelessly(value, MAX_BYTES, rng)
}

pub fn path(platform: Platform, rng: &mut Rng) -> String {
    let start = match platform {
        _ if rng.one_in(30) => rng.pick(ODD_STARTS),
        Platform::Windows => rng.pick(&["C:\\", "d:/"]),
        _ => "/",
    };
    format!("{start}{}", rng.pick(&["qz", "bin/qz", "qz\u{e9}", "qz dir/a"]))
}

fn version(version: u8, rng: &mut Rng) -> Json {
    number(format!("{version}{}", rng.pick(&["", "", "", ".0", "e0", "0E-1", ".000e+0"])))
}

fn written(action: &Action) -> Json {
    let env = action.env.iter().map(|(name, value)| (name.clone(), text(value))).collect();
    object([
        ("executable", text(&action.executable)),
        ("cwd", text(&action.cwd)),
        ("args", texts(&action.args)),
        ("env", Json::Object(env)),
    ])
}

/// An action that a prefix match, a normalisation or a careless join would take for this one.
fn near(action: &Action, rng: &mut Rng) -> Action {
    let mut near = action.clone();
    let Action { executable, cwd, args, env } = &mut near;
    match rng.below(13) {
        _ if rng.one_in(400) => args.resize(128 + rng.below(2), String::new()),
        _ if rng.one_in(400) => {
            *env = (0..64 + rng.below(2)).map(|it| (format!("QZ{it}"), String::new())).collect();
        }
        _ if rng.one_in(20) => {
            drop(env.insert(rng.pick(ODD_NAMES).into(), rng.pick(&["", "qz"]).into()))
        }
        0 => std::mem::swap(executable, cwd),
        1 => args.reverse(),
        2 => *args = vec![args.join(rng.pick(&["", " ", ","]))],
        3 => drop(args.pop()),
        4 => args.insert(rng.below(args.len() + 1), rng.pick(WORDS).into()),
        5 => args.extend(env.pop_first().map(|(name, value)| format!("{name}={value}"))),
        6 => drop(env.pop_last()),
        7 => drop(env.insert(rng.pick(NAMES).into(), rng.pick(WORDS).into())),
        _ => {
            let mut strings: Vec<_> =
                [executable, cwd].into_iter().chain(args).chain(env.values_mut()).collect();
            let string = strings.swap_remove(rng.below(strings.len()));
            *string = near_text(string, rng);
        }
    }
    near
}

fn near_text(text: &str, rng: &mut Rng) -> String {
    match rng.below(8) {
        _ if rng.one_in(20) => format!("{text}\0"),
        0 => text.to_uppercase(),
        1 => text.replace('\u{e9}', "e\u{301}"),
        2 => text.replace('/', "\\"),
        3 => text.replacen("qz", rng.pick(&["*", "q?", "./qz", "a/../qz"]), 1),
        4 => text.chars().take(text.chars().count().saturating_sub(1)).collect(),
        _ => text.to_owned() + rng.pick(&["/", " ", "*", "/.", "\u{200b}", "\n", ".exe"]),
    }
}
