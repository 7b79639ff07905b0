//! From words to arguments. zsh splits only the output of a command, and takes no glob from a value.

use std::mem;

use super::{Run, Runner, Stop, require};
use crate::shell_model::syntax::{Form, Piece, Shell, Substitution, Word};
use crate::shell_model::world::SECRET;
use crate::wildcards;

#[derive(Default)]
struct Field {
    text: String,
    /// It is an argument even if it is empty.
    is_kept: bool,
    is_a_glob: bool,
    has_a_plain_wildcard: bool,
}

#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    open: Field,
    has_ended_one: bool,
}

impl Fields {
    fn push(&mut self, text: &str, globs: bool) {
        let is_wild = text.contains(['*', '?']);
        self.open.is_a_glob |= is_wild && globs;
        self.open.has_a_plain_wildcard |= is_wild && !globs;
        self.open.text.push_str(text);
    }

    fn quoted(&mut self, text: &str) {
        self.open.is_kept = true;
        self.push(text, false);
    }

    fn split(&mut self, text: &str, globs: bool) {
        for (index, stretch) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.end();
            }
            self.push(stretch, globs);
        }
    }

    fn end(&mut self) {
        self.has_ended_one = true;
        let field = mem::take(&mut self.open);
        self.done.extend((field.is_kept || !field.text.is_empty()).then_some(field));
    }
}

impl Runner<'_> {
    pub(super) fn arguments(&mut self, words: &[Word]) -> Run<Vec<String>> {
        let mut fields = Fields::default();
        for word in words {
            word.iter().try_for_each(|piece| self.piece(piece, false, &mut fields))?;
            fields.end();
        }
        let mut arguments = Vec::with_capacity(fields.done.len());
        for field in fields.done {
            if field.is_a_glob {
                arguments.extend(self.glob(field)?);
            } else {
                arguments.push(field.text);
            }
        }
        Ok(arguments)
    }

    /// Where nothing splits, as in an assignment.
    pub(super) fn text(&mut self, word: &[Piece]) -> Run<String> {
        let mut fields = Fields::default();
        word.iter().try_for_each(|piece| self.piece(piece, true, &mut fields))?;
        Ok(fields.open.text)
    }

    /// A path, on which the shells agree only if it is one word with no glob.
    pub(super) fn target(&mut self, word: &Word) -> Run<String> {
        let mut fields = Fields::default();
        word.iter().try_for_each(|piece| self.piece(piece, false, &mut fields))?;
        let Fields { open, has_ended_one, .. } = fields;
        require(!has_ended_one && !open.is_a_glob && !open.text.is_empty())?;
        Ok(open.text)
    }

    fn glob(&mut self, Field { text, has_a_plain_wildcard, .. }: Field) -> Run<Vec<String>> {
        require(!has_a_plain_wildcard && !text.contains(['/', '\\']) && !text.starts_with('.'))?;
        let folder = self.world.resolve(&self.state.directory).path;
        let names = self.world.names(&folder).filter(|(name, _)| wildcards::matches(&text, name));
        let mut names = Vec::from_iter(names.map(|(name, _)| name.to_owned()));
        if names.is_empty() {
            require(self.state.shell != Shell::Zsh)?;
            names.push(text.clone());
        }
        self.globs.push(text);
        Ok(names)
    }

    fn value(&mut self, name: &str) -> String {
        match name {
            "HOME" => self.world.home.clone(),
            "PWD" => self.state.directory.clone(),
            "TOKEN" => SECRET.to_owned(),
            _ => self.variable(name).value.as_deref().unwrap_or_default().to_owned(),
        }
    }

    fn piece(&mut self, piece: &Piece, is_quoted: bool, fields: &mut Fields) -> Run {
        let is_zsh = self.state.shell == Shell::Zsh;
        match piece {
            Piece::Literal(text, _) | Piece::Spelled(_, text) => fields.quoted(text),
            Piece::Braces(_, words) => words.iter().for_each(|word| {
                fields.quoted(word);
                fields.end();
            }),
            Piece::Glob(pattern) => fields.push(pattern, !is_quoted),
            Piece::Home(source) => fields.quoted(&source.replace('~', &self.world.home)),
            Piece::Variable(name, form) => {
                let value = self.value(name);
                let value = match form {
                    Form::Plain | Form::Braced => &value,
                    // In the C locale, in bytes.
                    Form::Length => &value.len().to_string(),
                    Form::Stem => value.strip_suffix(".rs").unwrap_or(&value),
                    Form::Alternative if value.is_empty() => "",
                    Form::Alternative => "b",
                };
                if is_quoted || is_zsh {
                    fields.push(value, false)
                } else {
                    fields.split(value, true)
                }
            }
            Piece::Default(name, piece) if self.value(name).is_empty() => {
                self.piece(piece, is_quoted, fields)?
            }
            Piece::Default(name, _) => {
                self.piece(&Piece::Variable(name, Form::Plain), is_quoted, fields)?
            }
            Piece::Output(_, Substitution::Unmodelled) | Piece::Unmodelled(_) => {
                return Err(Stop::Declined);
            }
            Piece::Output(list, _) => {
                let output = self.captured(|runner| runner.list(list))?;
                let output = output.trim_end_matches('\n');
                if is_quoted { fields.push(output, false) } else { fields.split(output, !is_zsh) }
            }
            Piece::Quoted(pieces) => {
                fields.quoted("");
                pieces.iter().try_for_each(|piece| self.piece(piece, true, fields))?;
            }
        }
        Ok(())
    }
}
