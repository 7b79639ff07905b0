//! Every command that a string may start: its own parts, and those that they start in turn.

use std::mem;
use std::rc::Rc;

use typed_arena::Arena;

use super::pattern::base_name;
use super::programs::{self, Effects, Inner, Runs};
use super::shell::{self, Assignment, Context, Directories, Directory, Kind, Part, Span};
use super::word::Word;
use super::work::Work;
use crate::base::path;

/// A part, with what its program does. Its `follows` counts invocations.
pub struct Invocation<'a> {
    pub part: Part<'a>,
    pub effects: Effects<'a>,
    /// Where its own paths count from: the part's directories, after options such as `git -C`.
    pub inside: Directories,
    /// Whether it starts commands, none through a shell, that get its variables.
    pub hands_over: bool,
    /// The first argument that belongs to a command that it starts.
    pub inner_at: Option<usize>,
}

impl<'a> Invocation<'a> {
    /// The program and its arguments, if the program is known.
    pub fn command(&self) -> Option<(&str, &[Word<'a>])> {
        let (program, arguments) = self.part.words.split_first()?;
        Some((program.text()?, arguments))
    }

    /// Its working directory, if it has only one.
    pub fn directory(&self) -> Option<&str> {
        match &*self.part.directories {
            [Directory::Known(only)] => Some(only),
            _ => None,
        }
    }
}

/// The invocations of the `parts` of `text`. `texts` keeps the scripts that inner shells are given.
pub fn of<'a>(
    text: &'a str,
    parts: Vec<Part<'a>>,
    context: &Context<'a>,
    texts: &'a Arena<String>,
    work: &Work,
) -> Vec<Invocation<'a>> {
    let mut list = List { invocations: Vec::with_capacity(parts.len()), text, texts, work };
    list.add_parts(parts, context, false);
    list.invocations
}

struct List<'a, 'w> {
    invocations: Vec<Invocation<'a>>,
    text: &'a str,
    texts: &'a Arena<String>,
    work: &'w Work,
}

impl<'a> List<'a, '_> {
    fn add_parts(&mut self, parts: Vec<Part<'a>>, context: &Context<'a>, wrapped: bool) {
        let mut orders = Vec::with_capacity(parts.len());
        for mut part in parts {
            orders.push((self.invocations.len(), mem::take(&mut part.follows), part.repeats));
            self.add(part, context, wrapped);
        }
        let end = self.invocations.len();
        let start = |part: usize| orders.get(part).map_or(end, |(start, ..)| *start);
        for (index, &(first, follows, repeats)) in orders.iter().enumerate() {
            let follows = start(if repeats { follows.max(index + 1) } else { follows });
            for invocation in self.invocations.get_mut(first..start(index + 1)).unwrap_or_default()
            {
                invocation.part.follows = invocation.part.follows.max(follows);
                invocation.part.repeats |= repeats;
            }
        }
    }

    fn add(&mut self, mut part: Part<'a>, context: &Context<'a>, wrapped: bool) {
        let bytes: usize = part.words.iter().map(|word| 16 + word.prefix().len()).sum();
        if !self.work.spend(128 + bytes + 16 * part.assignments.len()) {
            return;
        }
        let mut effects = Effects::default();
        if let (Kind::Program, Some((program, arguments))) = (&part.kind, part.words.split_first())
        {
            match program.text() {
                _ if context.depth > shell::MAX_DEPTH => {
                    part.kind = Kind::Opaque(shell::TOO_NESTED);
                }
                Some(program) => effects = programs::effects(base_name(program), arguments),
                None => part.kind = Kind::Opaque("the program's name is not known"),
            }
        }
        let inner = mem::take(&mut effects.inner);
        let inside = effects.folders.iter().fold(Rc::clone(&part.directories), |from, folder| {
            from.iter().map(|directory| entered(directory, folder)).collect()
        });
        let (span, variables) =
            (part.span, if inner.is_empty() { Vec::new() } else { part.assignments.clone() });
        let hands_over = !inner.is_empty()
            && inner.iter().all(|command| matches!(command.runs, Runs::Command(_)));
        let mut around = Context {
            directories: Rc::clone(&inside),
            depth: context.depth + 1,
            ..context.clone()
        };
        // A wrapper such as `env -i` or `sudo` may hand a shell another HOME.
        around.home = around.home.filter(|_| !wrapped && !sets(&variables, "HOME"));
        around.fresh_temp = around.fresh_temp.filter(|_| !wrapped && !sets(&variables, "TMPDIR"));
        around.cd_path |= sets(&variables, "CDPATH");
        let inner_at = inner.iter().map(|command| command.at).min();
        self.invocations.push(Invocation { part, effects, inside, hands_over, inner_at });
        let mut parts = Vec::new();
        for inner in inner {
            match self.started(inner, span, &variables, &around) {
                (context, script, false) => self.add_parts(script, &context, false),
                (_, command, true) => parts.extend(command),
            }
        }
        let count = parts.len();
        parts.iter_mut().for_each(|part| part.follows = count);
        self.add_parts(parts, &around, true);
    }

    /// Where a script stands in the string, if it is written there without escapes.
    fn offset_of(&self, script: &str, span: Span) -> Option<usize> {
        let around =
            self.text.get(span.start..span.end).filter(|around| self.work.spend(around.len()))?;
        Some(span.start + around.rfind(script)?)
    }

    /// The parts of an inner command, where they run, and whether no shell stands between.
    fn started(
        &self,
        inner: Inner<'a>,
        span: Span,
        variables: &[Assignment<'a>],
        around: &Context<'a>,
    ) -> (Context<'a>, Vec<Part<'a>>, bool) {
        let mut context = around.clone();
        if inner.elsewhere {
            context.directories = Rc::new([Directory::Unknown]);
        }
        let mut variables = variables.to_vec();
        for (name, value) in inner.variables {
            variables.push(Assignment { name: self.texts.alloc(name), value });
        }
        match inner.runs {
            Runs::Command(words) => {
                let directories = Rc::clone(&context.directories);
                // `xargs` and `find` run theirs many times.
                let part = Part {
                    assignments: variables,
                    repeats: true,
                    ..program(span, words, directories)
                };
                (context, vec![part], true)
            }
            Runs::Script(script, dialect) => {
                context.dialect = dialect;
                let affordable = self.work.spend(4 * script.len());
                let script: &str = if affordable { self.texts.alloc(script) } else { "" };
                let mut parts = shell::read(script, &context);
                let offset = self.offset_of(script, span);
                for part in &mut parts {
                    let Span { start, end } = part.span;
                    part.span = offset
                        .map_or(span, |offset| Span { start: offset + start, end: offset + end });
                    if part.kind == Kind::Program && self.work.spend(16 * variables.len()) {
                        part.assignments.splice(0..0, variables.iter().cloned());
                    }
                }
                (context, parts, false)
            }
        }
    }
}

/// A part that only starts a program.
pub fn program<'a>(span: Span, words: Vec<Word<'a>>, directories: Directories) -> Part<'a> {
    Part {
        span,
        kind: Kind::Program,
        assignments: Vec::new(),
        words,
        redirections: Vec::new(),
        directories,
        follows: 0,
        repeats: false,
        is_piped: false,
        only_appends: false,
    }
}

fn sets(variables: &[Assignment<'_>], name: &str) -> bool {
    variables.iter().any(|variable| variable.name == name)
}

fn entered(directory: &Directory, folder: &Word<'_>) -> Directory {
    /// No system takes a longer path, and a chain of `-C` must not cost its square.
    const MAX_BYTES: usize = 4_096;
    match (directory, folder.text()) {
        (_, Some(path)) if path::below_root(path).is_some() => Directory::Known(path.into()),
        (Directory::Known(from), Some(path)) if from.len() + path.len() < MAX_BYTES => {
            Directory::Known(path::join(from, path).into())
        }
        _ => Directory::Unknown,
    }
}
