//! What programs do with their arguments.
//!
//! Each program or family is described by one file in `data/`. A description lists the subcommands,
//! options and operands, and gives each value a role from `vocabulary`, such as a file that is read
//! or a command that is started. The build script turns the descriptions into tables with `compile/`,
//! so none is parsed at run time.
//!
//! `reader` walks a command's words with its table, and the other modules here each teach it some
//! roles. The result is [`Effects`]: the paths that are touched, the commands that are started, and
//! the presets that cover it all. Nothing here asks the host or knows the rules.
//!
//! A description is a list of what is known to be harmless. Any word that it does not account for
//! becomes a [`Gap`], and a command with a gap is covered by no preset.
//!
//! `needs.toml` lists the commands that cannot work in the sandbox. It is compiled in the same way.

mod builtins;
mod effects;
mod expansions;
mod files;
mod find;
mod inner;
mod manual;
mod names;
mod open_code;
mod operands;
mod options;
mod preset;
mod reader;
mod script_words;
mod scripts;
mod searches;
mod table;
mod tasks;
mod values;
mod variables;
mod vocabulary;

pub use effects::{
    Access, Condition, Effects, Gap, GapKind, Inner, OptionUse, PathUse, Runs, Whole,
};
pub use manual::{manual, overview};
pub use open_code::leaves_code_open;
pub use preset::{Preset, Presets};
pub use searches::{Start, Surroundings, searches};
pub use table::{Need, needs};
pub use variables::is_inert;
pub use vocabulary::{Circumstance, Lack};

use crate::commands::word::Word;
use reader::Reader;
use table::Program;

/// What the program with the base name `name` does when given `arguments`.
///
/// Reading goes on past a gap, so that paths and launching options are still found.
pub fn effects<'a>(name: &str, arguments: &[Word<'a>]) -> Effects<'a> {
    let Some((program, command)) =
        Program::named(name).and_then(|program| Some((program, program.command()?)))
    else {
        let reason = format!("`{name}` is not a known program");
        let gap = Gap { kind: GapKind::Unlisted, at: None, reason };
        return Effects { gaps: vec![gap], ..Effects::default() };
    };
    if let [Word::Known(only)] = arguments
        && program.info.get().split_ascii_whitespace().any(|option| option == only)
    {
        let presets = Presets::from_iter([Preset::Read]);
        return Effects { described: true, presets, ..Effects::default() };
    }
    Reader::read(name, command, arguments)
}
