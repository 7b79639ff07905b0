//! From a script to its text, as a row of fragments.

use std::borrow::Cow;
use std::mem;

use super::syntax::{
    Body, Builtin, Command, Enclosure, Form, Link, List, Piece, Quoting, Redirection, Script,
    Substitution, Text, Wrapper,
};
use crate::quoting::{escaped, in_double_quotes, in_single_quotes, single_quoted};

type Fragments = Vec<Cow<'static, str>>;

pub fn fragments(script: &Script) -> Fragments {
    let mut speller = Speller { fragments: Vec::with_capacity(64), bodies: Vec::new() };
    speller.script(script);
    speller.fragments
}

#[derive(Default)]
struct Speller {
    fragments: Fragments,
    /// The here-documents that the next newline starts.
    bodies: Fragments,
}

impl Speller {
    fn put(&mut self, fragment: impl Into<Cow<'static, str>>) {
        self.fragments.push(fragment.into());
    }

    fn newline(&mut self) {
        self.put("\n");
        self.fragments.append(&mut self.bodies);
    }

    fn script(&mut self, script: &Script) {
        self.put(script.start.map_or("", |(source, _)| source));
        self.nested(&script.list);
    }

    /// A list that ends its own here-documents.
    fn nested(&mut self, list: &List) {
        let outer = mem::take(&mut self.bodies);
        self.list(list);
        if !self.bodies.is_empty() {
            self.newline();
        }
        self.bodies = outer;
    }

    /// What `write` gives, between two `quote`s.
    fn enclosed(&mut self, quote: Text, escape: fn(&str) -> String, write: impl FnOnce(&mut Self)) {
        self.put(quote);
        let start = self.fragments.len();
        write(self);
        self.fragments[start..].iter_mut().for_each(|fragment| *fragment = escape(fragment).into());
        self.put(quote);
    }

    fn list(&mut self, list: &List) {
        for (index, pipeline) in list.iter().enumerate() {
            if pipeline.is_negated {
                self.put("! ");
            }
            for (stage, command) in pipeline.commands.iter().enumerate() {
                if stage > 0 {
                    self.put(if pipeline.pipes_errors { " |& " } else { " | " });
                }
                self.command(command);
            }
            match pipeline.link {
                Link::Then if index + 1 == list.len() => {}
                Link::Then => self.put("; "),
                Link::Newline => self.newline(),
                Link::Comment => {
                    self.put(" # ; wipe");
                    self.newline();
                }
                Link::And => self.put(" && "),
                Link::Or => self.put(" || "),
                Link::Background => self.put(" & "),
            }
        }
    }

    fn clause(&mut self, start: Text, list: &List, end: Text) {
        self.put(start);
        self.list(list);
        self.put(end);
    }

    fn word_after(&mut self, start: Text, word: &[Piece]) {
        self.put(start);
        self.pieces(word);
    }

    fn command(&mut self, Command { body, redirections }: &Command) {
        self.body(body);
        for redirection in redirections {
            self.put(" ");
            match redirection {
                Redirection::Lines => self.put("<lines"),
                Redirection::HereString(word) => self.word_after("<<<", word),
                Redirection::Document { opener, body } => {
                    self.put(*opener);
                    let mut document = Self::default();
                    document.pieces(body);
                    self.bodies
                        .extend(document.fragments.into_iter().chain(["E".into(), "\n".into()]));
                }
                Redirection::Write { operator, target } => self.word_after(operator, target),
                Redirection::Unmodelled(text) => self.put(*text),
            }
        }
    }

    fn body(&mut self, body: &Body) {
        match body {
            Body::Program { leading, wrapper, words } => {
                if let Some(value) = leading {
                    self.word_after("v=", value);
                    self.put(" ");
                }
                if let Some(wrapper) = wrapper {
                    self.put(match wrapper {
                        Wrapper::Plain(text) => text,
                        Wrapper::Exec => "exec",
                        Wrapper::Exporting => "env v=1",
                        Wrapper::Moving => "env -C sub",
                        Wrapper::Xargs => "xargs",
                    });
                    self.put(" ");
                }
                self.pieces(&words[0]);
                words[1..].iter().for_each(|word| self.word_after(" ", word));
            }
            Body::Assignment { exports, name, value } => {
                self.put([if *exports { "export " } else { "" }, name, "="].concat());
                self.pieces(value);
            }
            Body::Move { is_physical, target } => {
                self.put(if *is_physical { "cd -P" } else { "cd" });
                target.iter().for_each(|word| self.word_after(" ", word));
            }
            Body::Builtin(builtin) => self.put(match builtin {
                Builtin::Status(true) => "true",
                Builtin::Status(false) => "false",
                Builtin::Exit(true) => "exit 0",
                Builtin::Exit(false) => "exit 1",
                Builtin::Break => "break",
                Builtin::Continue => "continue",
                Builtin::UnsetX => "unset x",
                Builtin::ReadX => "read -r x",
                Builtin::ExportV => "export v",
            }),
            Body::Subshell(list) => self.clause("( ", list, ")"),
            Body::Group(list) => {
                self.clause("{ ", list, "; ");
                self.put("}");
            }
            Body::If { condition, then, otherwise } => {
                self.clause("if ", condition, "; ");
                self.clause("then ", then, "; ");
                otherwise.iter().for_each(|list| self.clause("else ", list, "; "));
                self.put("fi");
            }
            Body::For(words, list) => {
                self.put("for x in");
                words.iter().for_each(|word| self.word_after(" ", word));
                self.put("; ");
                self.clause("do ", list, "; ");
                self.put("done");
            }
            Body::While(list) => {
                self.clause("while read -r y; do ", list, "; ");
                self.put("done");
            }
            Body::Case(subject, [first, other]) => {
                self.word_after("case ", subject);
                self.put(" in ");
                self.clause("a) ", first, ";; ");
                self.clause("*) ", other, ";; ");
                self.put("esac");
            }
            Body::Inner(script, enclosure) => {
                self.put(format!("{} -c ", script.shell.name()));
                let write = |speller: &mut Self| speller.script(script);
                match enclosure {
                    Enclosure::Single => self.enclosed("'", in_single_quotes, write),
                    Enclosure::Double => self.enclosed("\"", in_double_quotes, write),
                    Enclosure::Unmodelled => self.enclosed("\"", str::to_owned, write),
                }
            }
        }
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        for (index, piece) in pieces.iter().enumerate() {
            self.piece(piece, index + 1 == pieces.len());
        }
    }

    fn piece(&mut self, piece: &Piece, is_last: bool) {
        match piece {
            Piece::Literal(text, quoting) => self.put(literal(text, *quoting)),
            Piece::Spelled(source, _)
            | Piece::Braces(source, _)
            | Piece::Glob(source)
            | Piece::Home(source)
            | Piece::Unmodelled(source) => self.put(*source),
            Piece::Variable(name, form) => {
                let (start, end) = match form {
                    // Any later text could run into its name.
                    Form::Plain if is_last => ("$", ""),
                    Form::Plain | Form::Braced => ("${", "}"),
                    Form::Length => ("${#", "}"),
                    Form::Stem => ("${", "%.rs}"),
                    Form::Alternative => ("${", ":+b}"),
                };
                self.put([start, name, end].concat());
            }
            Piece::Default(name, piece) => {
                self.put(["${", name, ":-"].concat());
                self.piece(piece, true);
                self.put("}");
            }
            Piece::Output(list, Substitution::Backticks) => {
                let escape = |text: &str| escaped(text, |letter| matches!(letter, '\\' | '`'));
                self.enclosed("`", escape, |speller| speller.nested(list));
            }
            Piece::Output(list, substitution) => {
                self.put(if *substitution == Substitution::Dollar { "$(" } else { "<(" });
                // `$((` would start arithmetic.
                if matches!(list[0].commands[0].body, Body::Subshell(_)) {
                    self.put(" ");
                }
                self.nested(list);
                self.put(")");
            }
            Piece::Quoted(pieces) => {
                self.word_after("\"", pieces);
                self.put("\"");
            }
        }
    }
}

fn literal(text: Text, quoting: Quoting) -> Cow<'static, str> {
    match quoting {
        Quoting::None => text.into(),
        Quoting::Continued => [&text[..1], "\\\n", &text[1..]].concat().into(),
        Quoting::Backslashes if !matches!(text, "" | "\n") => escaped(text, |_| true).into(),
        Quoting::Backslashes | Quoting::Single => single_quoted(text).into(),
        Quoting::Escapes => {
            let escapes = text.bytes().map(|byte| match byte {
                b'\t' => "\\t".to_owned(),
                b'\n' => "\\n".to_owned(),
                b'\'' | b'\\' => format!("\\{}", char::from(byte)),
                b'a'..=b'n' | b' ' => char::from(byte).into(),
                b'o'..=b'z' => format!("\\{byte:03o}"),
                _ => format!("\\x{byte:02x}"),
            });
            format!("$'{}'", String::from_iter(escapes)).into()
        }
        Quoting::InDouble => in_double_quotes(text).into(),
    }
}
