//! One man page for every command.

use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

pub fn page(command: Command) -> io::Result<Vec<u8>> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    // A hyphen added to an example would be copied with it.
    Roff::new()
        .control("nh", [])
        .control("nr", ["HY", "0"])
        .control("SH", ["COMMANDS"])
        .to_writer(&mut page)?;
    command.get_subcommands().try_for_each(|it| section(it, &mut page))?;
    Ok(in_ascii(&String::from_utf8_lossy(&page)).into_bytes())
}

/// troff does not read UTF-8.
fn in_ascii(page: &str) -> String {
    let spell = |character: char| match character {
        '\0'..='\x7f' => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    };
    page.chars().map(spell).collect()
}

fn section(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    if !command.has_subcommands() || command.get_positionals().next().is_some() {
        describe(command, page)?;
    }
    command.get_subcommands().try_for_each(|it| section(it, page))
}

fn describe(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let mut heading = Roff::new();
    heading.control("SS", [command.get_bin_name().unwrap_or(command.get_name())]);
    heading.text([roman(command.get_about().map(ToString::to_string).unwrap_or_default())]);
    heading.to_writer(page)?;
    let (man, mut parts) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    // The library makes each part a section of its own, and here it is a paragraph.
    for line in parts.split_inclusive(|byte| *byte == b'\n') {
        page.extend_from_slice(if line.starts_with(b".SH") { b".PP\n" } else { line });
    }
    let mut notes = Roff::new();
    notes.control("PP", []);
    for line in command.get_after_help().map(ToString::to_string).unwrap_or_default().lines() {
        notes.text([roman(line)]);
    }
    notes.to_writer(page)
}
