//! Tells a program from a builtin, and follows the builtins that change the shell.

use super::state::{Flow, State, is_number};
use super::{Follower, evaluating, names};
use crate::commands::shell::expand::Shell;
use crate::commands::shell::syntax::decimal;
use crate::commands::shell::{Kind, Part, Redirection};
use crate::commands::word::Word;

type Followed<'a> = Result<Flow<'a>, &'static str>;

const UNKNOWN_FORM: &str = "this form of a shell builtin is not followed";

impl<'a> Follower<'a, '_> {
    /// Adds one reading of a simple command. `part` has its words, leading variables and redirections.
    pub(super) fn run(
        &mut self,
        mut part: Part<'a>,
        redirects: bool,
        state: &State<'a>,
    ) -> Flow<'a> {
        let followed = self.classify(&mut part, redirects, state);
        if part.kind == Kind::Program {
            let mut exported = self.exported(state, None);
            if !exported.is_empty() {
                exported.append(&mut part.assignments);
                part.assignments = exported;
            }
        }
        let flow = followed.unwrap_or_else(|reason| {
            part.kind = Kind::Opaque(reason);
            Flow::both(state.clone())
        });
        self.add(part);
        flow
    }

    fn classify(
        &mut self,
        part: &mut Part<'a>,
        redirects: bool,
        state: &State<'a>,
    ) -> Followed<'a> {
        let unchanged = Flow::both(state.clone());
        if part.words.is_empty() {
            return self.no_command(part, redirects).map(|()| unchanged);
        }
        let wrappers = count_wrappers(&part.words);
        let wrapped = part.words.drain(..wrappers).count() > 0;
        let Some((Word::Known(name), arguments)) = part.words.split_first() else {
            return Err("the program's name is not known before the string runs");
        };
        let name: &str = name;
        if !names::changes_shell(name) || (arguments.is_empty() && matches!(name, "set" | "export"))
        {
            let sources_a_file =
                matches!(name, "source" | ".") && arguments.first().is_some_and(is_script_path);
            if let Some(reason) =
                names::opaque_command(name, self.has(Shell::Zsh)).filter(|_| !sources_a_file)
            {
                return Err(reason);
            }
            evaluating::check(name, arguments, self.has(Shell::Zsh))?;
            part.kind = Kind::Program;
            return Ok(unchanged);
        }
        // Shells differ in whether these run a builtin, and in whether its leading variables stay.
        let only_separators =
            name == "read" && part.assignments.iter().all(|assignment| assignment.name == "IFS");
        if (wrapped && name != "cd") || !(part.assignments.is_empty() || only_separators) {
            return Err(UNKNOWN_FORM);
        }
        let (span, is_small) = (part.span, |word: &Word<'_>| {
            word.text().and_then(decimal).is_some_and(|count| count > 0)
        });
        let flow = match (name, arguments) {
            ("cd" | "pushd" | "popd", _) => {
                let moved = self.change_directory(name, arguments, state).ok_or(UNKNOWN_FORM)?;
                part.kind = Kind::Move(moved.directories());
                // zsh and dash may run a program of that name, which moves nothing.
                let is_certain = name == "cd" && !wrapped;
                return Ok(Flow {
                    failed: state.clone(),
                    ok: if is_certain { moved } else { moved.join(state) },
                });
            }
            ("read", _) => self.read(span, arguments, state),
            ("unset", _) => Flow::both(self.forget(span, arguments, state)),
            ("set", _) => {
                self.traces |= shell_options(arguments).ok_or(UNKNOWN_FORM)?;
                unchanged
            }
            (":", _) | ("exec" | "shift" | "return", []) => unchanged,
            ("shift" | "return", [count]) if is_number(count) => unchanged,
            ("wait", jobs) if jobs.iter().all(is_number) => unchanged,
            ("exit", [] | [_]) if arguments.iter().all(is_number) => {
                Flow::both(state.unreachable())
            }
            ("break" | "continue", [] | [_]) if arguments.iter().all(is_small) => {
                Flow::both(self.jump(state))
            }
            _ => return Err(UNKNOWN_FORM),
        };
        part.assignments = self.exported(&flow.ok, Some(state));
        Ok(flow)
    }

    /// For redirections without a command, zsh runs `cat`, or a pager if there is one file to read.
    fn no_command(&self, part: &mut Part<'a>, redirects: bool) -> Result<(), &'static str> {
        if !part.assignments.is_empty() {
            return Err("the command is empty, so its leading variables would stay set");
        }
        if redirects && self.has(Shell::Zsh) {
            if let [Redirection::Read(_)] = part.redirections[..] {
                return Err("zsh starts a pager for `<` without a command: use `cat`");
            }
            (part.kind, part.words) = (Kind::Program, vec!["cat".into()]);
        }
        Ok(())
    }
}

/// A shell looks for a bare name on `PATH`, and a path below `/dev` or `/proc` may be its input.
fn is_script_path(word: &Word<'_>) -> bool {
    word.text().is_some_and(|path| {
        path.contains('/')
            && !path.starts_with('-')
            && !path.split('/').any(|name| matches!(name, "dev" | "proc") && !path.ends_with(name))
    })
}

/// How many of the words are `command`, `builtin` or `exec` with a command after them.
fn count_wrappers(words: &[Word<'_>]) -> usize {
    let wraps = |pair: &&[Word<'_>]| matches!(pair, [name, next] if matches!(name.text(), Some("command" | "builtin" | "exec")) && !next.prefix().starts_with('-'));
    words.windows(2).take_while(wraps).count()
}

/// Whether `set` turns tracing on. None unless its options only make the shell stop sooner or say more.
fn shell_options(arguments: &[Word<'_>]) -> Option<bool> {
    let (mut traces, mut arguments) = (false, arguments.iter());
    while let Some(argument) = arguments.next() {
        let letters =
            argument.text()?.strip_prefix(['-', '+']).filter(|letters| !letters.is_empty())?;
        let plain = letters.strip_suffix('o');
        let name = if plain.is_some() { arguments.next()?.text()? } else { "errexit" };
        if !plain.unwrap_or(letters).bytes().all(|letter| b"eux".contains(&letter))
            || !matches!(name, "errexit" | "nounset" | "pipefail" | "xtrace")
        {
            return None;
        }
        traces |= letters.contains('x') || name == "xtrace";
    }
    Some(traces)
}
