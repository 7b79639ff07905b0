//! What a program's own help names, whether or not its description does.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Help {
    pub options: Vec<String>,
    pub subcommands: Vec<String>,
}

impl Help {
    pub fn read(text: &str) -> Self {
        let text = text.replace("[no-]", "");
        let words = text.split(|letter: char| !is_in_name(letter));
        let options = words.filter(|word| {
            let dashes = word.len() - word.trim_start_matches('-').len();
            matches!(dashes, 1 | 2) && word.len() > dashes
        });
        Self { options: distinct(options), subcommands: distinct(text.lines().flat_map(listed)) }
    }
}

/// The names in a row of a table, such as `  eval, e    Evaluates`.
fn listed(line: &str) -> Vec<&str> {
    let is_name =
        |name: &&str| name.starts_with(char::is_lowercase) && name.chars().all(is_in_name);
    let row = line.strip_prefix("  ").and_then(|row| row.trim().split_once("  "));
    row.map(|(names, _)| names.split(", ").filter(is_name).collect()).unwrap_or_default()
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '-'
}

fn distinct<'t>(names: impl Iterator<Item = &'t str>) -> Vec<String> {
    BTreeSet::from_iter(names).into_iter().map(str::to_owned).collect()
}

#[test]
fn options_and_subcommands_are_found_in_the_usual_layouts() {
    let help = Help::read(
        "usage: tool [-ps] [--] a well-known FILE\n  -o, --[no-]output=FILE  Writes\n  eval, e  Runs\n",
    );
    assert_eq!(help.options, ["--output", "-o", "-ps"]);
    assert_eq!(help.subcommands, ["e", "eval"]);
}
