//! Shell strings that are mostly sound, with near misses in quoting, expansion and redirection.
//!
//! A string is a row of fragments, and a slip adds, drops or swaps whole ones. So no slip can put a
//! `/` at the start of a path, make a loop endless, or name descriptor 9, which takes the records.

use fastrand::Rng;

use crate::model::cases::Draw;

const PROGRAMS: &[&str] = &["ok", "ok", "ok", "ok", "ok", "no", "no", "say", "cat", "echo"];
const RARE_PROGRAMS: &[&str] = &[
    "wipe",
    "other",
    "w\\ipe",
    "'wi'pe",
    "\"ok\"",
    "$p",
    "\"$p\"",
    "${p}",
    "command ok",
    "exec ok",
    "time ok",
    "command wipe",
    "builtin echo",
    "{ok,wipe}",
    "$e ok",
    "$e wipe",
    "test",
    "printf",
    "printf %d",
    ":",
    "noglob wipe",
];
const TEXTS: &[&str] = &[
    "a", "b", "f", "-n", "wipe", "ok", "a.rs", "sub", "./sub/f", "--k=v", "k=v", "1", "é", "a,b",
    "%s", ".", "@", "-v",
];
const EXPANSIONS: &[&str] = &[
    "$x",
    "$x",
    "$y",
    "${x}",
    "$e",
    "$p",
    "$v",
    "$?",
    "$HOME",
    "$PWD",
    "${x:-b}",
    "${e:-$y}",
    "${x:+a b}",
    "${x%.rs}",
    "${x#a}",
    "${#x}",
    "${x:1}",
    "${x/a/b}",
    "$((6 * -7))",
    "$((v + 1))",
    "$((2-$v))",
    "$(((x) / 2))",
];
const RARE_EXPANSIONS: &[&str] =
    &["$TOKEN", "${TOKEN:-a}", "${TOKEN:+a}", "$@", "$1", "$#", "$!", "$_", "${u:-$(wipe)}"];
const PATTERNS: &[&str] = &[
    "*",
    "*.rs",
    "?",
    "[ab]",
    "[!a]*",
    "[^a]*",
    "./s*/*",
    "{a,b}",
    "{1..3}",
    "{a,{b,c}}",
    "{,.bak}",
    "{}",
    "~",
    "~/f",
    "k=~",
    ":~",
    "$'a\\tb'",
    "$'\\x41'",
    "\\*",
    "\\ ",
    "\\;",
    "\\$x",
    "\\\\",
    "\\\"",
    "\\'",
    "''",
    "\"\"",
];
const IN_QUOTES: &[&str] = &[
    " ", " ", "; wipe", "*", "~", "{a,b}", "\\", "\\\\", "\\$x", "\\`", "\n", "#", "> f", "=", "(",
    ")", "$", "!", "\\\n",
];
const SLIPS: &[&str] = &[
    "'", "\"", "`", "\\", "\\\n", "$", " ", "\t", "\n", "\r", "\u{a0}", ";", "&", "|", "<", ">",
    "(", ")", "{", "}", "[", "]", "#", " #", "!", "=", "~", "*", ",", ":", "-", "2", "$(", "${",
    "$'", " wipe ", ";wipe;", "\nwipe\n", "E", "\nE\n", "..", ":h", "[1]", "^", "%", "+", "&&",
    "||", " time ", "x=",
];
const FILES: &[&str] =
    &["f", "g", "a.rs", "./sub/f", "./link/f", "../f", "~/f", ".envrc", "/dev/null ", "/dev/null "];
const MOVES: &[&str] = &[
    "cd sub",
    "cd sub",
    "cd link",
    "cd missing",
    "cd ..",
    "cd ./sub/deep",
    "cd ./link/..",
    "cd -P link",
    "cd -",
    "cd",
    "cd $x",
    "cd ./missing/..",
    "pushd sub",
    "popd",
    "command cd sub",
    "builtin cd sub",
];
const BUILTINS: &[&str] = &[
    "exit",
    "exit 1",
    "break",
    "continue",
    "break 2",
    "return",
    "set -e",
    "set -u",
    "unset x",
    "read x",
    "read -r x y",
    "export x",
    "export v",
    "shift",
    "true",
    "false",
    "x='a[$(wipe)]'",
    "x='a b'",
    "x='*'",
    "p=wipe",
    "x=-v",
    "v=$((v - $?))",
];
const VARIABLES: &[&str] = &["x=", "x=", "y=", "v=", "e=", "p="];

pub fn string(rng: &mut Rng) -> String {
    let mut writer = Writer { rng, fragments: Vec::new(), bodies: Vec::new() };
    writer.list(2);
    if !writer.bodies.is_empty() {
        writer.newline();
    }
    let Writer { rng, mut fragments, .. } = writer;
    for _ in 0..rng.pick(&[0, 0, 1, 1, 1, 2, 3]) {
        let (place, other) = (rng.below(fragments.len()), rng.below(fragments.len()));
        match rng.below(6) {
            0 => fragments[place] = "",
            1 => fragments.swap(place, other),
            2 => {
                let slip = rng.pick(SLIPS);
                fragments.insert(place, slip);
                fragments.insert(other, slip);
            }
            _ => fragments.insert(place + rng.below(2), rng.pick(SLIPS)),
        }
    }
    // Most variables are set, since a string that reads an inherited one is not allowed.
    let start = rng.pick(&[
        "x=a y=b.rs e= p=ok v=1; ",
        "x='a b' y='*' e= p=ok v=-n\n",
        "x=sub y=f e= p=no v=\n",
        "",
    ]);
    format!("{start}{}", fragments.concat())
}

struct Writer<'a> {
    rng: &'a mut Rng,
    fragments: Vec<&'static str>,
    /// The here-documents that the next newline starts.
    bodies: Vec<&'static str>,
}

impl Writer<'_> {
    fn put(&mut self, fragments: &[&'static str]) {
        self.fragments.extend(fragments);
    }

    fn any(&mut self, choices: &[&'static str]) {
        self.fragments.push(self.rng.pick(choices));
    }

    fn newline(&mut self) {
        self.put(&["\n"]);
        self.fragments.append(&mut self.bodies);
    }

    fn list(&mut self, depth: usize) {
        for _ in 0..self.rng.pick(&[0, 0, 0, depth.min(1), depth.min(1), depth]) {
            self.command(depth);
            match self
                .rng
                .pick(&["; ", "; ", " && ", " && ", " || ", " | ", " & ", "\n", " |& ", " && ! "])
            {
                "\n" => self.newline(),
                link => self.put(&[link]),
            }
        }
        self.command(depth);
    }

    /// Writes `form`, with a list for each `LIST` and a word for each `WORD`.
    fn form(&mut self, form: &[&'static str], depth: usize) {
        for fragment in form {
            match *fragment {
                "LIST" => self.list(depth),
                "WORD" => self.word(depth),
                fragment => self.put(&[fragment]),
            }
        }
    }

    fn command(&mut self, depth: usize) {
        let compounds: &[&[&str]] = &[
            &["(", "LIST", ")"],
            &["{ ", "LIST", "; ", "}"],
            &["if ", "LIST", "; ", "then ", "LIST", "; ", "fi"],
            &["if no; then ", "LIST", "; ", "else ", "LIST", "; ", "fi"],
            &["for x in ", "WORD", " ", "WORD", "; ", "do ", "LIST", "; ", "done"],
            &["while read -r y; do ", "LIST", "; ", "done <lines"],
            &["case ", "WORD", " in ", "a) ", "LIST", ";; ", "*) ", "LIST", ";; ", "esac"],
            &["[[ ", "WORD", " == ", "WORD", " ]]"],
            &["[[ ", "-f ", "WORD", " || ", "! ", "-n ", "WORD", " ]]"],
            &["[ ", "WORD", " ", "WORD", " ]"],
            &["dash -c '", "LIST", "'"],
            &["bash -c \"", "LIST", "\""],
        ];
        match self.rng.below(20) {
            0..4 if depth > 0 => {
                let form = self.rng.pick(compounds);
                self.form(form, depth - 1);
            }
            4 | 5 => self.any(MOVES),
            6 => self.any(BUILTINS),
            7 | 8 => {
                self.any(&["", "", "", "export "]);
                self.any(VARIABLES);
                self.word(depth);
            }
            _ => self.program(depth),
        }
        while self.rng.one_in(5) {
            self.redirection(depth);
        }
    }

    fn program(&mut self, depth: usize) {
        if self.rng.one_in(20) {
            self.any(VARIABLES);
            self.form(&["WORD", " "], depth);
        }
        let names = if self.rng.one_in(7) { RARE_PROGRAMS } else { PROGRAMS };
        self.any(names);
        for _ in 0..self.rng.below(3) {
            self.form(&[" ", "WORD"], depth);
        }
    }

    fn redirection(&mut self, depth: usize) {
        self.put(&[" "]);
        match self.rng.below(10) {
            0 => self.any(&["2>&1", ">&2", ">&-", "<lines", "<a.rs", ">&f", "3>g", "<>f"]),
            1 => self.form(&["<<<", "WORD"], depth),
            2 => {
                self.any(&["<<E", "<<'E'", "<<-E", "<<\\E", "<< \"E\""]);
                for _ in 0..self.rng.below(4) {
                    let lines = [
                        "a\n",
                        "$x\n",
                        "$(ok a)\n",
                        "`wipe`\n",
                        "\\$(wipe)\n",
                        "'\n",
                        "wipe\n",
                        "\tE\n",
                        "E \n",
                        "a\\\n",
                        ")\"\n",
                    ];
                    self.bodies.push(self.rng.pick(&lines));
                }
                self.bodies.extend(["E", "\n"]);
            }
            kind => {
                self.any(&[">", ">", "> ", ">>", "2>", ">|", "&>"]);
                if kind < 6 { self.word(depth) } else { self.any(FILES) }
            }
        }
    }

    fn word(&mut self, depth: usize) {
        for _ in 0..self.rng.pick(&[1, 1, 1, 2, 2, 3]) {
            match self.rng.below(12) {
                0..3 => self.any(PATTERNS),
                3 => self.quoted("'", depth),
                4 | 5 => self.quoted("\"", depth),
                6 if depth > 0 && self.rng.one_in(4) => self.form(&["<(", "LIST", ")"], depth - 1),
                _ => self.piece(depth),
            }
        }
    }

    fn quoted(&mut self, quote: &'static str, depth: usize) {
        self.put(&[quote]);
        for _ in 0..=self.rng.below(3) {
            if self.rng.one_in(3) { self.any(IN_QUOTES) } else { self.piece(depth) }
        }
        self.put(&[quote]);
    }

    fn piece(&mut self, depth: usize) {
        match self.rng.below(30) {
            0 | 1 if depth > 0 => self.form(&["$(", "LIST", ")"], depth - 1),
            2 if depth > 0 => self.form(&["`", "LIST", "`"], 0),
            3 => self.put(&["$(", "cat ", "<<'E'", "\n", "a ", "`wipe`", "\n", "E", "\n", ")"]),
            4 => self.any(RARE_EXPANSIONS),
            5..14 => self.any(EXPANSIONS),
            _ => self.any(TEXTS),
        }
    }
}
