//! Whether the first words of a command leave open what code it runs. This labels rules, and decides nothing.

use super::table::{Command, Cover, Program, Slot};
use super::vocabulary::{Role, Takes};

/// The interpreters that no description gives operands. The first one names the code.
const INTERPRETERS: &str = "perl,php,pwsh,lua,Rscript,tsx,ts-node,deno run,deno eval,dotnet run";
/// Any further word can bring in code: a package, an image's command, or a setting.
const LOADERS: &str = "\
    npm install,npm i,pnpm add,pnpm install,yarn add,bun add,pip install,uv add,uv pip install,\
    cargo install,go install,docker run,docker exec,docker compose run,docker compose exec,ssh,\
    git config";
/// Of commands that start one another.
const MAX_DEPTH: usize = 16;

/// `words` start with the program. If `is_open`, any words may follow them.
pub fn leaves_code_open(words: &[&str], is_open: bool) -> bool {
    leaves_open(words, is_open, 0)
}

fn leaves_open(words: &[&str], is_open: bool, depth: usize) -> bool {
    let Some((program, arguments)) = words.split_first().filter(|_| depth < MAX_DEPTH) else {
        return is_open;
    };
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe");
    // As in `python3.8`.
    let family = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let after = |listed: &str| {
        let mut own = listed.split(' ');
        let is_same =
            own.next() == Some(family) && own.zip(arguments).all(|(own, word)| own == *word);
        is_same.then(|| arguments.get(listed.matches(' ').count()..))
    };
    let lacks_a_script = |rest: Option<&[&str]>| match rest {
        Some([] | ["-"]) => true,
        _ => is_open && rest.unwrap_or_default().iter().all(|word| word.starts_with('-')),
    };
    if is_open && LOADERS.split(',').any(|listed| after(listed).is_some())
        || INTERPRETERS.split(',').filter_map(after).any(lacks_a_script)
    {
        return true;
    }
    let command =
        Program::named(name).or_else(|| Program::named(family)).and_then(Program::command);
    command.is_some_and(|command| as_described(command, arguments, is_open, depth))
}

fn as_described(mut command: &Command, arguments: &[&str], is_open: bool, depth: usize) -> bool {
    let (mut slots, mut operands, mut has_only_switches) = (command.slots.get(), 0, true);
    let mut words = arguments.iter().enumerate();
    while let Some((at, word)) = words.next() {
        if let Some(next) = command.subcommand(word).filter(|_| operands == 0) {
            (command, slots) = (next, next.slots.get());
        } else if word.len() > 1 && word.starts_with('-') {
            let takes = command.option(word).map(|(_, kind)| kind.takes);
            has_only_switches &= takes == Some(Takes::Nothing);
            if takes == Some(Takes::Value) {
                words.next();
            }
            let whens = command.whens.get().iter().filter(|when| when.any.holds(b' ', word));
            slots = whens
                .filter_map(|when| when.slots.as_ref())
                .next_back()
                .map_or(slots, |own| own.get());
        } else {
            let rest = arguments.get(at..).unwrap_or_default();
            match slots.get(operands).map(|slot| slot.value.role) {
                Some(Role::EnvCommand) if word.contains('=') => {}
                Some(role) if starts_a_command(role) => {
                    return leaves_open(rest, is_open, depth + 1);
                }
                // As the time does in `timeout 5 *`.
                Some(_) if slots.iter().any(|slot| starts_a_command(slot.value.role)) => {
                    operands += 1
                }
                _ => return is_an_interpreter(slots) && matches!(*word, "-" | "/dev/stdin"),
            }
        }
    }
    match is_open {
        true => names_code(slots) || operands == 0 && has_a_subcommand_that_names_code(command),
        // With no script, it runs its input.
        false => is_an_interpreter(slots) && has_only_switches,
    }
}

fn starts_a_command(role: Role) -> bool {
    use Role::{Command, EnvCommand, Module, NodeCommand, XargsCommand};
    matches!(role, Command | EnvCommand | XargsCommand | NodeCommand | Module)
}

fn is_an_interpreter(slots: &[Slot]) -> bool {
    matches!(slots, [_, rest] if rest.value.role == Role::Rest)
}

fn names_code(slots: &[Slot]) -> bool {
    use Role::{Awk, GradleTask, Script, ScriptFile, Sourced, Task};
    slots.iter().map(|slot| slot.value.role).any(|role| {
        role.takes_the_rest()
            || matches!(role, Script | ScriptFile | Sourced | Awk | Task | GradleTask)
    })
}

/// Among those that a wildcard covers.
fn has_a_subcommand_that_names_code(command: &Command) -> bool {
    command.subcommands.get().iter().any(|subcommand| {
        !matches!(subcommand.cover, Cover::Launching | Cover::Asks | Cover::Denied)
            && (names_code(subcommand.slots.get()) || has_a_subcommand_that_names_code(subcommand))
    })
}
