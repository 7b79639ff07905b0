//! What programs do with their arguments.

mod effects;
mod preset;

pub use effects::{Access, Condition, Effects, Gap, GapKind, Inner, PathUse, Runs};
pub use preset::{Preset, Presets};

use crate::commands::word::Word;

/// What the program with the base name `name` does when given `arguments`.
///
/// Reading goes on past a gap, so that paths and launching options are still found.
pub fn effects<'a>(name: &str, _arguments: &[Word<'a>]) -> Effects<'a> {
    let reason = format!("`{name}` is not a known program");
    Effects { gaps: vec![Gap { kind: GapKind::Unlisted, at: None, reason }], ..Effects::default() }
}

/// Whether setting `variable` to `value` cannot change what the program `name` starts or touches.
/// With no name, whether that holds for every program.
pub fn is_inert(_name: Option<&str>, variable: &str, _value: &Word<'_>) -> bool {
    variable == "NO_COLOR"
}

/// The text of `holdshort programs`: every described program, with its presets.
pub fn overview() -> String {
    String::new()
}

/// The text of `holdshort programs NAME`, if that program is described.
pub fn manual(_name: &str) -> Option<String> {
    None
}
