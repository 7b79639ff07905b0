//! What a script does in its shell, worked out from its structure. No text is parsed here.
//!
//! The model declines a script whose effects depend on a race or on an error that shells treat
//! differently, and one that leaves the world's top.

mod expand;

use std::borrow::Cow;
use std::mem;

use holdshort_evaluator::wit::queries::FileKind;

use super::syntax::{
    Body, Builtin, Command, Enclosure, Link, List, Pipeline, Redirection, Script, Shell, VARIABLES,
    Word, Wrapper,
};
use super::world::{CONTENT, SAID, World, below, join};
use super::{Effects, Started};
use crate::wildcards;

/// Why the commands that follow do not run.
enum Stop {
    Exit,
    Break,
    Continue,
    Declined,
}

type Run<T = ()> = Result<T, Stop>;

fn require(holds: bool) -> Run {
    if holds { Ok(()) } else { Err(Stop::Declined) }
}

/// What a subshell has a copy of.
#[derive(Clone)]
struct State {
    shell: Shell,
    /// As the shell spells it, which may be through the link.
    directory: String,
    previous: Option<String>,
    variables: [Variable; VARIABLES.len()],
}

#[derive(Clone, Default)]
struct Variable {
    value: Option<Cow<'static, str>>,
    is_exported: bool,
}

struct Runner<'w> {
    world: &'w World,
    state: State,
    succeeded: bool,
    /// What is left to read. Nothing where shells differ on what it is.
    input: Option<String>,
    /// What was printed, if something will read it.
    output: Option<String>,
    globs: Vec<String>,
    effects: Effects,
}

/// Nothing if the model declines.
pub fn effects(world: &World, script: &Script) -> Option<Effects> {
    let directory = world.project.clone();
    let mut runner = Runner {
        world,
        state: State {
            shell: script.shell,
            directory,
            previous: None,
            variables: Default::default(),
        },
        succeeded: true,
        input: Some(String::new()),
        output: None,
        globs: Vec::new(),
        effects: Effects::default(),
    };
    runner.apart(|runner| runner.script(script)).ok()?;
    // A glob may or may not have seen a new file.
    let is_globbed = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        runner.globs.iter().any(|glob| wildcards::matches(glob, name))
    };
    (!runner.effects.written.iter().any(is_globbed)).then_some(runner.effects)
}

impl Runner<'_> {
    fn variable(&mut self, name: &str) -> &mut Variable {
        &mut self.state.variables[VARIABLES.iter().position(|known| *known == name).unwrap()]
    }

    fn script(&mut self, script: &Script) -> Run {
        let values = script.start.iter().flat_map(|(_, values)| values);
        for (variable, value) in self.state.variables.iter_mut().zip(values) {
            variable.value = Some(Cow::Borrowed(value));
        }
        self.list(&script.list)
    }

    /// In a process of its own.
    fn apart(&mut self, run: impl FnOnce(&mut Self) -> Run) -> Run {
        let state = self.state.clone();
        let result = run(self);
        self.state = state;
        require(matches!(result, Ok(()) | Err(Stop::Exit)))
    }

    /// In a process of its own that must not read the shell's input. Gives what it printed.
    fn captured(&mut self, run: impl FnOnce(&mut Self) -> Run) -> Run<String> {
        let (input, output) = (self.input.take(), self.output.replace(String::new()));
        self.apart(run)?;
        self.input = input;
        Ok(mem::replace(&mut self.output, output).unwrap_or_default())
    }

    fn background(&mut self, run: impl FnOnce(&mut Self) -> Run) -> Run {
        require(self.output.is_none())?;
        self.captured(run).map(drop)
    }

    fn list(&mut self, list: &List) -> Run {
        for chain in list.split_inclusive(|pipeline| !matches!(pipeline.link, Link::And | Link::Or))
        {
            match chain[chain.len() - 1].link {
                Link::Background if self.state.shell != Shell::Zsh => {
                    self.background(|runner| runner.chain(chain))?
                }
                _ => self.chain(chain)?,
            }
        }
        Ok(())
    }

    fn chain(&mut self, chain: &[Pipeline]) -> Run {
        let mut link = Link::Then;
        for pipeline in chain {
            match (mem::replace(&mut link, pipeline.link), self.succeeded) {
                (Link::And, false) | (Link::Or, true) => {}
                // zsh sends only the last pipeline to the background.
                _ if link == Link::Background && self.state.shell == Shell::Zsh => {
                    self.background(|runner| runner.pipeline(pipeline))?;
                }
                _ => self.pipeline(pipeline)?,
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Run {
        require(!pipeline.pipes_errors)?;
        let result = match &pipeline.commands[..] {
            [first, second] => self.pipe(first, second),
            commands => self.command(&commands[0]),
        };
        require(result.is_ok() || !pipeline.is_negated)?;
        self.succeeded ^= pipeline.is_negated;
        result
    }

    fn pipe(&mut self, first: &Command, second: &Command) -> Run {
        let is_zsh = self.state.shell == Shell::Zsh;
        // zsh would use both the pipe and the file.
        let writes = |redirection: &Redirection| matches!(redirection, Redirection::Write { .. });
        require(
            !is_zsh
                || !first.redirections.iter().any(writes) && second.redirections.iter().all(writes),
        )?;
        // There an assignment leaves the status of the first command.
        require(!is_zsh || !matches!(second.body, Body::Assignment { .. }))?;
        let output = self.output.replace(String::new());
        self.apart(|runner| runner.command(first))?;
        let piped = mem::replace(&mut self.output, output);
        let input = mem::replace(&mut self.input, piped);
        match is_zsh {
            true => require(self.command(second).is_ok())?,
            false => self.apart(|runner| runner.command(second))?,
        }
        // A write that nobody reads may kill the writer, before its other commands have run.
        let is_read = mem::replace(&mut self.input, input).is_some_and(|left| left.is_empty());
        require(is_read || matches!(first.body, Body::Program { .. }))
    }

    fn command(&mut self, Command { body, redirections }: &Command) -> Run {
        let (mut input, mut output) = (None, None);
        for redirection in redirections {
            let text = match redirection {
                Redirection::Lines if self.state.directory == self.world.project => {
                    CONTENT.to_owned()
                }
                Redirection::HereString(word) => self.text(word)? + "\n",
                Redirection::Document { body, .. } => self.text(body)?,
                Redirection::Write { operator, target } => {
                    self.open(target, *operator == ">>")?;
                    if !operator.starts_with(['2', '3']) {
                        output.get_or_insert(self.output.take());
                    }
                    continue;
                }
                Redirection::Lines | Redirection::Unmodelled(_) => return Err(Stop::Declined),
            };
            input.get_or_insert(self.input.replace(text));
        }
        let result = self.body(body);
        self.input = input.unwrap_or(self.input.take());
        self.output = output.unwrap_or(self.output.take());
        result
    }

    fn open(&mut self, target: &Word, appends: bool) -> Run {
        let target = self.target(target)?;
        if target == "/dev/null" {
            return Ok(());
        }
        let path = join(&self.state.directory, &target);
        let (folder, name) = path.rsplit_once('/').unwrap();
        let folder = self.world.folder(folder).ok_or(Stop::Declined)?;
        let path = join(&folder, name);
        let can_tell = match self.world.kind(&path) {
            FileKind::Missing => !matches!(name, "" | "." | "..") && name.len() < 200,
            // An append that adds nothing leaves no trace.
            FileKind::File => !appends && name != "lines",
            _ => false,
        };
        require(can_tell && below(&self.world.top, &folder).is_some())?;
        self.effects.written.push(path);
        Ok(())
    }

    fn body(&mut self, body: &Body) -> Run {
        match body {
            Body::Program { leading, wrapper, words } => {
                let argv = self.arguments(words)?;
                leading.iter().try_for_each(|value| self.text(value).map(drop))?;
                self.program(argv, *wrapper, leading.is_some())?;
            }
            Body::Assignment { exports, name, value } => {
                self.succeeded = true;
                let value = self.text(value)?;
                self.succeeded |= exports;
                self.variable(name).value = Some(value.into());
                self.variable(name).is_exported |= exports;
            }
            Body::Move { is_physical, target } => {
                self.change_directory(target.as_ref(), *is_physical)?
            }
            Body::Builtin(builtin) => self.builtin(*builtin)?,
            Body::Subshell(list) => self.apart(|runner| runner.list(list))?,
            Body::Group(list) => self.list(list)?,
            Body::If { condition, then, otherwise } => {
                self.list(condition)?;
                let taken = if self.succeeded { Some(then) } else { otherwise.as_ref() };
                self.succeeded = true;
                taken.map_or(Ok(()), |list| self.list(list))?;
            }
            Body::For(words, list) => {
                let mut values = self.arguments(words)?.into_iter();
                self.repeat(list, |runner| {
                    Ok(values
                        .next()
                        .map(|value| runner.variable("x").value = Some(value.into()))
                        .is_some())
                })?;
            }
            Body::While(list) => self.repeat(list, |runner| runner.read("y"))?,
            Body::Case(subject, arms) => {
                let arm = &arms[usize::from(self.text(subject)? != "a")];
                self.list(arm)?;
            }
            Body::Inner(script, enclosure) => {
                require(*enclosure != Enclosure::Unmodelled)?;
                self.apart(|runner| {
                    (runner.state.shell, runner.state.previous) = (script.shell, None);
                    let variables = runner.state.variables.iter_mut();
                    variables
                        .filter(|variable| !variable.is_exported)
                        .for_each(|variable| variable.value = None);
                    runner.script(script)
                })?;
            }
        }
        Ok(())
    }

    fn repeat(&mut self, list: &List, mut goes_on: impl FnMut(&mut Self) -> Run<bool>) -> Run {
        self.succeeded = true;
        while goes_on(self)? {
            match self.list(list) {
                Ok(()) | Err(Stop::Continue) => {}
                Err(Stop::Break) => break,
                stop => return stop,
            }
        }
        Ok(())
    }

    fn builtin(&mut self, builtin: Builtin) -> Run {
        self.succeeded = !matches!(builtin, Builtin::Status(false) | Builtin::Exit(false));
        match builtin {
            Builtin::Status(_) => {}
            Builtin::Exit(_) => return Err(Stop::Exit),
            Builtin::Break => return Err(Stop::Break),
            Builtin::Continue => return Err(Stop::Continue),
            Builtin::UnsetX => *self.variable("x") = Variable::default(),
            Builtin::ReadX => self.succeeded = self.read("x")?,
            Builtin::ExportV => {
                require(self.variable("v").value.is_some())?;
                self.variable("v").is_exported = true;
            }
        }
        Ok(())
    }

    /// Says whether there was a line.
    fn read(&mut self, name: &str) -> Run<bool> {
        let input = self.input.as_mut().ok_or(Stop::Declined)?;
        let line = String::from_iter(input.drain(..input.find('\n').map_or(0, |end| end + 1)));
        self.variable(name).value = Some(line.trim_matches([' ', '\t', '\n']).to_owned().into());
        Ok(!line.is_empty())
    }

    fn change_directory(&mut self, target: Option<&Word>, is_physical: bool) -> Run {
        let target = target.map_or(Ok(self.world.home.clone()), |word| self.target(word))?;
        let spelled = match &*target {
            // Some shells print where it leads.
            "-" if self.output.is_none() => self.state.previous.clone().ok_or(Stop::Declined)?,
            _ if target.starts_with(['-', '+']) => return Err(Stop::Declined),
            _ => join(&self.state.directory, &target),
        };
        let mut logical = String::new();
        for name in spelled.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                require(self.world.folder(&logical).is_some())?;
                logical.truncate(logical.rfind('/').unwrap_or(0));
            } else {
                logical.extend(["/", name]);
            }
        }
        require(below(&self.world.top, &logical).is_some())?;
        let reached = match is_physical {
            true => self.world.folder(&spelled),
            false => self.world.folder(&logical).map(|_| logical),
        };
        // zsh and bash try other readings of a path with `..`.
        require(reached.is_some() || !target.contains(".."))?;
        self.succeeded = reached.is_some();
        if let Some(reached) = reached {
            self.state.previous = Some(mem::replace(&mut self.state.directory, reached));
        }
        Ok(())
    }

    fn print(&mut self, text: &str) {
        self.output.iter_mut().for_each(|output| output.push_str(text));
    }

    fn read_all(&mut self) -> Run<String> {
        self.input.as_mut().map(mem::take).ok_or(Stop::Declined)
    }

    fn program(
        &mut self,
        mut argv: Vec<String>,
        wrapper: Option<Wrapper>,
        has_leading: bool,
    ) -> Run {
        let name = argv.first().ok_or(Stop::Declined)?.as_str();
        self.succeeded = name != "no";
        match (name, &argv[1..], wrapper) {
            ("ok" | "no" | "other" | "wipe", ..) => {}
            ("say", ..) => self.print(&format!("{SAID}\n")),
            ("cat", _, Some(Wrapper::Xargs)) => {}
            ("cat", ..) => {
                let text = self.read_all()?;
                self.print(&text);
            }
            ("echo", words, None) => {
                let line = words.join(" ") + "\n";
                require(self.output.is_none() || !line.starts_with('-') && !line.contains('\\'))?;
                self.print(&line);
                return Ok(());
            }
            ("[", [left, equals, right, _], None) if equals == "=" => {
                require(!matches!(&**left, "!" | "(") && !left.starts_with('-'))?;
                self.succeeded = left == right;
                return Ok(());
            }
            _ => return Err(Stop::Declined),
        }
        if wrapper == Some(Wrapper::Xargs) {
            let text = self.read_all()?;
            require(!text.contains(['\'', '"', '\\']))?;
            argv.extend(text.split_ascii_whitespace().map(str::to_owned));
        }
        let step = if wrapper == Some(Wrapper::Moving) { "sub" } else { "." };
        let directory =
            self.world.folder(&join(&self.state.directory, step)).ok_or(Stop::Declined)?;
        let got_variable =
            has_leading || wrapper == Some(Wrapper::Exporting) || self.variable("v").is_exported;
        self.effects.started.push(Started { argv, directory, got_variable });
        if wrapper == Some(Wrapper::Exec) { Err(Stop::Exit) } else { Ok(()) }
    }
}
