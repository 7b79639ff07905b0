//! What programs do with their arguments.
//!
//! Each program or family is one file in `data/`, which `CONTRIBUTING.md` explains. The build
//! script turns those into tables with `compile/`, and `reader` walks a command's words with them.

mod builtins;
mod effects;
mod expansions;
mod files;
mod find;
mod inner;
mod manual;
mod names;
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
pub use preset::{Preset, Presets};
pub use searches::{Start, Surroundings, searches};
pub use variables::is_inert;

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
