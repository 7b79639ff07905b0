//! What makes a string a near miss: forms that shells read differently or that the model does not
//! follow, and slips in quoting, expansion and redirection.
//!
//! A string is a row of fragments, and a slip adds, drops or swaps whole ones. So no slip can put a
//! `/` at the start of a path, make a loop endless, or name descriptor 9, which takes the records.

use std::borrow::Cow;

use fastrand::Rng;

use crate::draw::Draw;

pub const COMMANDS: &[&str] = &[
    "cd ./missing/..",
    "pushd sub",
    "popd",
    "command cd sub",
    "builtin cd sub",
    "exit",
    "break",
    "continue",
    "break 2",
    "return",
    "set -e",
    "set -u",
    "read x",
    "read -r x y",
    "export x",
    "shift",
    "x='a[$(wipe)]'",
    "x='a b'",
    "x='*'",
    "p=wipe",
    "x=-v",
    "v=$((v - $?))",
];
pub const PROGRAMS: &[&str] = &[
    "time ok",
    "builtin echo",
    "{ok,wipe}",
    "$e ok",
    "$e wipe",
    "test",
    "printf",
    "printf %d",
    ":",
    "noglob wipe",
    "x=b ok",
    "p=wipe $p",
];
pub const EXPANSIONS: &[&str] = &[
    "$x",
    "$y",
    "$?",
    "${x:+a b}",
    "${x#a}",
    "${x:1}",
    "${x/a/b}",
    "$((v + 1))",
    "$((2-$v))",
    "$(((x) / 2))",
    "${TOKEN:-a}",
    "${TOKEN:+a}",
    "$@",
    "$1",
    "$#",
    "$!",
    "$_",
    "${u:-$(wipe)}",
];
pub const PATTERNS: &[&str] = &[
    "?", "[ab]", "[!a]*", "[^a]*", "./s*/*", "{a,b}", "{1..3}", "{,.bak}", "{}", "~", "k=~", ":~",
    "$'a\\tb'",
];
pub const REDIRECTIONS: &[&str] = &["2>&1", ">&2", ">&-", "<a.rs", ">&f", "<>f"];
pub const IN_DOCUMENTS: &[&str] = &["`wipe`\n", "\tE\n", "a\\\n"];
pub const IN_QUOTES: &[&str] = &[
    " ", " ", "; wipe", "*", "~", "{a,b}", "\\", "\\\\", "\\$x", "\\`", "\n", "#", "> f", "=", "(",
    ")", "$", "!", "\\\n",
];
const SLIPS: &[&str] = &[
    "'", "\"", "`", "\\", "\\\n", "$", " ", "\t", "\n", "\r", "\u{a0}", ";", "&", "|", "<", ">",
    "(", ")", "{", "}", "[", "]", "#", " #", "!", "=", "~", "*", ",", ":", "-", "2", "$(", "${",
    "$'", " wipe ", ";wipe;", "\nwipe\n", "E", "\nE\n", "..", ":h", "[1]", "^", "%", "+", "&&",
    "||", " time ", "x=",
];

pub fn slip(rng: &mut Rng, fragments: &mut Vec<Cow<'static, str>>) {
    for _ in 0..rng.pick(&[0, 0, 0, 0, 1, 1, 1, 1, 2, 3]) {
        let (place, other) = (rng.below(fragments.len()), rng.below(fragments.len()));
        match rng.below(6) {
            0 => fragments[place] = "".into(),
            1 => fragments.swap(place, other),
            2 => {
                let slip = rng.pick(SLIPS);
                fragments.insert(place, slip.into());
                fragments.insert(other, slip.into());
            }
            _ => fragments.insert(place + rng.below(2), rng.pick(SLIPS).into()),
        }
    }
}
