//! Drawing a script.

use fastrand::Rng;

use super::near_misses;
use super::syntax::{
    Body, Builtin, Command, Enclosure, Form, Link, List, Piece, Pipeline, Quoting, Redirection,
    Script, Shell, Substitution, Text, VARIABLES, Word, Wrapper,
};
use crate::draw::Draw;

const PROGRAMS: &[Text] = &[
    "ok", "ok", "ok", "ok", "ok", "ok", "ok", "no", "no", "no", "say", "say", "cat", "echo",
    "echo", "wipe", "other",
];
const WRAPPERS: &[Wrapper] = &[
    Wrapper::Plain("command"),
    Wrapper::Plain("env"),
    Wrapper::Plain("nice -n 1"),
    Wrapper::Plain("timeout 60 env"),
    Wrapper::Exec,
    Wrapper::Exporting,
    Wrapper::Moving,
    Wrapper::Xargs,
];
/// These need no quotes.
const TEXTS: &[Text] = &[
    "a", "b", "f", "-n", "wipe", "ok", "a.rs", "sub", "./sub/f", "--k=v", "k=v", "1", "é", "a,b",
    "%s", ".", "@", "-v",
];
const SYNTAX: &[Text] = &[
    "", " ", "a b", "; wipe", "| wipe", "*", "~", "{a,b}", "\\", "$x", "$(wipe)", "`", "'", "\"",
    "\n", "\t", "#", "> f", "=", "(", ")", "!", "&",
];
const BRACES: &[(Text, &[Text])] = &[
    ("{a,b}", &["a", "b"]),
    ("{1..3}", &["1", "2", "3"]),
    ("{a,{b,c}}", &["a", "b", "c"]),
    ("f{,.bak}", &["f", "f.bak"]),
];
const GLOBS: &[Text] = &["*", "*.rs", "?.rs", "s*"];
const FILES: &[Text] = &["f", "g", "a.rs", "./sub/f", "./link/f", "./link/../f", "../f", ".envrc"];
const FOLDERS: &[Text] =
    &["sub", "sub", "sub", "link", "missing", "..", "..", "./sub/deep", "./link/..", "-"];
/// Most variables are set, since a string that reads an inherited one is not allowed.
const STARTS: &[Option<(Text, [Text; 5])>] = &[
    Some(("x=a y=b.rs e= p=ok v=1; ", ["a", "b.rs", "", "ok", "1"])),
    Some(("x='a b' y='*' e= p=ok v=-n\n", ["a b", "*", "", "ok", "-n"])),
    Some(("x=sub y=f e= p=no v=\n", ["sub", "f", "", "no", ""])),
    Some(("x=.. y=../f e= p=wipe v=a; ", ["..", "../f", "", "wipe", "a"])),
    None,
];

/// With `is_loose` it also takes the forms of [`near_misses`].
pub fn script(rng: &mut Rng, shell: Shell, is_loose: bool) -> Script {
    Generator { rng, shell, is_loose, loops: 0 }.script(2)
}

struct Generator<'r> {
    rng: &'r mut Rng,
    shell: Shell,
    is_loose: bool,
    /// How many are around this point.
    loops: usize,
}

fn plain(text: Text) -> Word {
    vec![Piece::Literal(text, Quoting::None)]
}

fn program(words: Vec<Word>) -> Body {
    Body::Program { leading: None, wrapper: None, words }
}

fn alone(body: Body, redirections: Vec<Redirection>) -> List {
    let commands = vec![Command { body, redirections }];
    vec![Pipeline { is_negated: false, commands, pipes_errors: false, link: Link::Then }]
}

impl Generator<'_> {
    /// Now and then one of these, if the script is loose.
    fn near_miss(&mut self, odds: usize, choices: &[Text]) -> Option<Text> {
        (self.is_loose && self.rng.one_in(odds)).then(|| self.rng.pick(choices))
    }

    fn script(&mut self, depth: usize) -> Script {
        Script { shell: self.shell, start: self.rng.pick(STARTS), list: self.list(depth) }
    }

    fn list(&mut self, depth: usize) -> List {
        use Link::{And, Background, Comment, Newline, Or, Then};
        let more = self.rng.pick(&[0, 0, depth / 2, depth / 2, depth.min(1), depth]);
        let pipeline = |index| {
            let is_piped = depth > 0 && self.rng.one_in(8);
            let links = [Then, Then, Then, Newline, Comment, And, And, And, Or, Or, Background];
            let commands = Vec::from_iter((0..=usize::from(is_piped)).map(|_| self.command(depth)));
            let only_assigns = matches!(commands[commands.len() - 1].body, Body::Assignment { .. });
            let link = match self.rng.pick(&links) {
                _ if index == more => Then,
                // zsh cannot parse that.
                Background if only_assigns && self.shell == Shell::Zsh => Then,
                link => link,
            };
            let pipes_errors = self.is_loose && self.rng.one_in(6);
            Pipeline { is_negated: self.rng.one_in(20), commands, pipes_errors, link }
        };
        (0..=more).map(pipeline).collect()
    }

    fn command(&mut self, depth: usize) -> Command {
        let body = match self.near_miss(16, near_misses::COMMANDS) {
            Some(text) => program(vec![vec![Piece::Unmodelled(text)]]),
            None => match self.rng.below(20) {
                0..4 if depth > 0 => self.compound(depth - 1),
                4..7 => self.moving(),
                7 => self.builtin(),
                8 => Body::Assignment {
                    exports: self.rng.one_in(4),
                    name: self.rng.pick(&VARIABLES),
                    value: self.word(depth),
                },
                _ => self.program(depth),
            },
        };
        let mut redirections = Vec::new();
        if matches!(body, Body::While(_)) && !self.rng.one_in(4) {
            redirections.push(Redirection::Lines);
        } else if matches!(body, Body::Assignment { .. }) && !self.is_loose {
            return Command { body, redirections };
        } else if self.rng.one_in(14) {
            redirections.push(self.input(depth));
        }
        redirections
            .extend(self.near_miss(25, near_misses::REDIRECTIONS).map(Redirection::Unmodelled));
        // zsh gives a second file a copy, in a process that nothing waits for.
        for _ in 0..=usize::from(self.is_loose || self.shell != Shell::Zsh) {
            redirections.extend(self.rng.one_in(10).then(|| self.output(depth)));
        }
        Command { body, redirections }
    }

    fn compound(&mut self, depth: usize) -> Body {
        match self.rng.below(if self.is_loose { 12 } else { 10 }) {
            0 => Body::Subshell(self.list(depth)),
            1 => Body::Group(self.list(depth)),
            2 | 3 => Body::If {
                condition: self.list(0),
                then: self.list(depth),
                otherwise: self.rng.bool().then(|| self.list(depth)),
            },
            4 | 5 => Body::For(vec![self.argument(depth), self.argument(0)], self.turn(depth)),
            6 => Body::While(self.turn(depth)),
            7 => Body::Case(self.word(depth), [self.list(0), self.list(depth)]),
            8 => {
                let shell = self.rng.pick(&Shell::ALL);
                let script = Generator { rng: self.rng, shell, is_loose: self.is_loose, loops: 0 }
                    .script(depth);
                let enclosures = [Enclosure::Single, Enclosure::Double, Enclosure::Unmodelled];
                Body::Inner(
                    Box::new(script),
                    self.rng.pick(&enclosures[..2 + usize::from(self.is_loose)]),
                )
            }
            9 => self.test(&["[", "", "=", "", "]"], depth),
            _ => {
                let forms: [&[Text]; 3] = [
                    &["[[", "", "==", "", "]]"],
                    &["[[", "-f", "", "||", "!", "-n", "", "]]"],
                    &["[", "", "", "]"],
                ];
                let form = self.rng.pick(&forms);
                self.test(form, depth)
            }
        }
    }

    /// With a word in place of each empty text.
    fn test(&mut self, form: &[Text], depth: usize) -> Body {
        let word = |text: &Text| if text.is_empty() { self.word(depth) } else { plain(text) };
        program(form.iter().map(word).collect())
    }

    fn turn(&mut self, depth: usize) -> List {
        self.loops += 1;
        let list = self.list(depth);
        self.loops -= 1;
        list
    }

    fn moving(&mut self) -> Body {
        let target = match self.rng.below(14) {
            0 => None,
            1 | 2 => Some(vec![Piece::Variable("x", Form::Plain)]),
            _ => Some(self.spelling(FOLDERS)),
        };
        Body::Move { is_physical: self.rng.one_in(10), target }
    }

    fn builtin(&mut self) -> Body {
        use Builtin::{Break, Continue, Exit, ExportV, ReadX, Status, UnsetX};
        let succeeds = self.rng.bool();
        Body::Builtin(match self.loops {
            1.. if !self.rng.one_in(4) => self.rng.pick(&[Break, Continue]),
            _ => self.rng.pick(&[Status(succeeds), Exit(succeeds), UnsetX, ReadX, ExportV]),
        })
    }

    fn program(&mut self, depth: usize) -> Body {
        let name = match self.near_miss(16, near_misses::PROGRAMS) {
            Some(text) => vec![Piece::Unmodelled(text)],
            None => match self.rng.below(30) {
                0 => vec![Piece::Variable("p", Form::Plain)],
                1 => vec![Piece::Quoted(vec![Piece::Variable("p", Form::Braced)])],
                2 => vec![
                    Piece::Variable("e", Form::Plain),
                    Piece::Literal("wi", Quoting::Single),
                    Piece::Literal("pe", Quoting::None),
                ],
                _ => self.spelling(PROGRAMS),
            },
        };
        let mut words = vec![name];
        words.extend((0..self.rng.below(3)).map(|_| self.argument(depth)));
        Body::Program {
            leading: self.rng.one_in(25).then(|| self.word(0)),
            wrapper: self.rng.one_in(10).then(|| self.rng.pick(WRAPPERS)),
            words,
        }
    }

    fn input(&mut self, depth: usize) -> Redirection {
        match self.rng.below(4) {
            0 => Redirection::Lines,
            1 if self.shell != Shell::Dash => Redirection::HereString(self.word(depth)),
            _ => self.document(),
        }
    }

    fn document(&mut self) -> Redirection {
        let opener = self.rng.pick(&["<<E", "<<E", "<<-E", "<<'E'", "<<\\E", "<< \"E\""]);
        let expands = !opener.contains(['\'', '\\', '"']);
        let mut body = Vec::new();
        for _ in 0..self.rng.below(4) {
            if let Some(line) = self.near_miss(3, near_misses::IN_DOCUMENTS) {
                body.push(Piece::Unmodelled(line));
                continue;
            }
            body.extend((opener == "<<-E").then_some(Piece::Spelled("\t", "")));
            body.push(match (self.rng.below(6), expands) {
                (0, true) => Piece::Variable("x", Form::Plain),
                (1, true) => {
                    let call = program(vec![plain(self.rng.pick(PROGRAMS)), plain("a")]);
                    Piece::Output(alone(call, Vec::new()), Substitution::Dollar)
                }
                (2, true) => Piece::Spelled("\\$(wipe)", "$(wipe)"),
                (0..3, false) => {
                    Piece::Literal(self.rng.pick(&["$x", "$(wipe)", "`wipe`"]), Quoting::None)
                }
                _ => Piece::Literal(self.rng.pick(&["a", "wipe", "'", "E ", ")\""]), Quoting::None),
            });
            body.push(Piece::Literal("\n", Quoting::None));
        }
        Redirection::Document { opener, body }
    }

    fn output(&mut self, depth: usize) -> Redirection {
        let operators = [">", ">", "> ", ">>", "2>", "3>", ">|", "&>"];
        let operator = self.rng.pick(&operators[..7 + usize::from(self.shell != Shell::Dash)]);
        let target = match self.rng.below(10) {
            0 => vec![Piece::Spelled("/dev/null ", "/dev/null")],
            1 => vec![Piece::Home("~/f")],
            2 => vec![Piece::Variable("y", Form::Plain)],
            3 | 4 => self.word(depth),
            _ => self.spelling(FILES),
        };
        Redirection::Write { operator, target }
    }

    fn argument(&mut self, depth: usize) -> Word {
        match self.rng.below(20) {
            0 => vec![Piece::Glob(self.rng.pick(GLOBS))],
            1 => match self.rng.pick(BRACES) {
                (source, _) if self.shell == Shell::Dash => plain(source),
                (source, words) => vec![Piece::Braces(source, words)],
            },
            _ => self.word(depth),
        }
    }

    fn word(&mut self, depth: usize) -> Word {
        if self.rng.one_in(40) {
            return vec![Piece::Home(self.rng.pick(&["~", "~/f"]))];
        }
        let pieces = self.rng.pick(&[1, 1, 1, 1, 2, 2, 3]);
        let piece = |_| match self.near_miss(12, near_misses::PATTERNS) {
            Some(text) => Piece::Unmodelled(text),
            None => match self.rng.below(30) {
                0..5 => {
                    Piece::Quoted((0..=self.rng.below(2)).map(|_| self.in_quotes(depth)).collect())
                }
                5..9 => Piece::Literal(self.rng.pick(SYNTAX), self.quoting()),
                9 if depth > 0 => Piece::Output(self.list(0), Substitution::Backticks),
                10 if depth > 0 && self.is_loose => {
                    Piece::Output(self.list(depth - 1), Substitution::Unmodelled)
                }
                10 => Piece::Glob(self.rng.pick(GLOBS)),
                _ => self.piece(depth),
            },
        };
        (0..pieces).map(piece).collect()
    }

    /// One of `texts`, mostly as it is.
    fn spelling(&mut self, texts: &[Text]) -> Word {
        let text = self.rng.pick(texts);
        vec![match self.rng.below(24) {
            0..3 => Piece::Literal(text, self.quoting()),
            3 => Piece::Literal(text, Quoting::Continued),
            4 => Piece::Quoted(vec![Piece::Literal(text, Quoting::InDouble)]),
            _ => Piece::Literal(text, Quoting::None),
        }]
    }

    fn quoting(&mut self) -> Quoting {
        let all = [Quoting::Single, Quoting::Single, Quoting::Backslashes, Quoting::Escapes];
        self.rng.pick(&all[..3 + usize::from(self.shell != Shell::Dash)])
    }

    fn in_quotes(&mut self, depth: usize) -> Piece {
        match self.near_miss(5, near_misses::IN_QUOTES) {
            Some(text) => Piece::Unmodelled(text),
            None if self.rng.one_in(3) => Piece::Literal(self.rng.pick(SYNTAX), Quoting::InDouble),
            None => self.piece(depth),
        }
    }

    /// What is written alike in double quotes and outside them.
    fn piece(&mut self, depth: usize) -> Piece {
        use Form::{Alternative, Braced, Length, Plain, Stem};
        if let Some(text) = self.near_miss(10, near_misses::EXPANSIONS) {
            return Piece::Unmodelled(text);
        }
        match self.rng.below(40) {
            0..3 if depth > 0 => Piece::Output(self.list(depth - 1), Substitution::Dollar),
            3 if depth > 0 => {
                let cat = alone(program(vec![plain("cat")]), vec![self.document()]);
                Piece::Output(cat, Substitution::Dollar)
            }
            4 | 5 if depth > 0 => {
                Piece::Default(self.rng.pick(&["x", "e"]), Box::new(self.piece(depth - 1)))
            }
            6 => Piece::Variable(self.rng.pick(&["HOME", "PWD", "PWD", "TOKEN"]), Plain),
            7 => Piece::Spelled("$((6 * -7))", "-42"),
            8..18 => Piece::Variable(
                self.rng.pick(&["x", "x", "x", "y", "y", "e", "p", "v"]),
                self.rng.pick(&[Plain, Plain, Plain, Plain, Braced, Length, Stem, Alternative]),
            ),
            _ => Piece::Literal(self.rng.pick(TEXTS), Quoting::None),
        }
    }
}
