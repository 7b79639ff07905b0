//! Measures Holdshort side by side with its peers. bench/README.md gives the method.
//!
//! Usage: `bench BINARY STATIC_BINARY [SECTION…]`, by default every section. Peers are found on
//! PATH, and left out if they are absent. `bench compare OLD_BINARY NEW_BINARY` measures two builds
//! against each other.

mod checkpoints;
mod commands;
#[cfg(target_os = "linux")]
mod confinement;
mod decisions;
mod hooks;
mod plans;
mod race;
mod recorded;
#[cfg(target_os = "linux")]
mod sandbox;
mod status;
mod versions;

use std::path;

use anyhow::{Result, bail};

type Section<'a> = (&'a str, &'a dyn Fn() -> Result<()>);

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    if let [word, old, new] = arguments.as_slice()
        && word == "compare"
    {
        return versions::compare(old.as_ref(), new.as_ref());
    }
    let [binary, static_binary, chosen @ ..] = arguments.as_slice() else {
        bail!(
            "usage: bench BINARY STATIC_BINARY [SECTION…], or bench compare OLD_BINARY NEW_BINARY"
        )
    };
    let (binary, static_binary) = (&path::absolute(binary)?, &path::absolute(static_binary)?);
    let sections: &[Section<'_>] = &[
        ("commands", &|| commands::measure(binary)),
        ("hooks", &|| hooks::measure(binary, static_binary)),
        ("peers", &|| hooks::measure_peers(binary)),
        ("shares", &hooks::measure_shares),
        ("decisions", &|| decisions::measure(binary, static_binary)),
        #[cfg(target_os = "linux")]
        ("confinement", &|| confinement::measure(binary)),
        #[cfg(target_os = "linux")]
        ("sandbox", &|| sandbox::measure(binary)),
        ("plans", &|| plans::measure(binary)),
        ("status", &|| status::measure(binary)),
        ("checkpoints", &|| checkpoints::measure(binary)),
    ];
    let names = Vec::from_iter(sections.iter().map(|(name, _)| *name));
    if let Some(unknown) = chosen.iter().find(|it| !names.iter().any(|name| it == name)) {
        bail!("{}: no such section; name any of {}", unknown.display(), names.join(", "));
    }
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    sections.iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, measure)| measure())
}
