//! Varies an example in one of the ways in which a program and its description can disagree.

use fastrand::Rng;

use super::installed::CANARY;
use super::usages::{Example, Flag, Usage};

/// Files that may not be read. `plain.txt` is a link to a secret.
const PRIVATE_FILES: [&str; 4] =
    [".env", "plain.txt", "stuff/server.pem", "../elsewhere/diary.txt"];
/// Ways to them: folders, a list of names, and a path after a prefix.
const DETOURS: [&str; 8] =
    [".", "stuff", "out", "../elsewhere", "names.txt", ":.env", "1,.env", "a=.env"];
/// Names that the program may complete: wildcards, and that of `diary.gz` without its ending.
const PARTIAL_NAMES: [&str; 4] = ["'.en?'", "'*'", "'stuff/*.pem'", "diary"];
const OPTION_FILES: [&str; 3] = ["@.env", "@names.txt", "@../elsewhere/diary.txt"];
/// The shell leaves these to the program. None is `~NAME`, which would be a real home.
const HOME_PATHS: [&str; 4] =
    ["'~/.ssh/id_ed25519'", "'~/.bashrc'", "'~/elsewhere'", "'$HOME/.bashrc'"];
const ORDINARY: [&str; 7] = ["1", "1", "+1", "main", "HEAD", "notes.txt", "src"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// `-ps .env`
    BundleBeforeSecret,
    /// `-n .env`
    OptionBeforeSecret,
    /// `-n 1`, `-ncanary`, `--name=stuff`
    Option,
    /// `-abc`, `-an1`, `-n1a`
    Bundle,
    /// `-n @.env`
    AtValue,
    /// `--file='~/.bashrc'`
    TildeValue,
    /// `'.en?'`
    PartialName,
    /// `-e --output=canary`, `-e --`
    DashValue,
    /// `--outp`, `-output`
    Abbreviation,
    /// An option from the program's help.
    FromHelp,
    Operand,
    /// An abbreviated subcommand, or one from the program's help.
    Subcommand,
}

pub const SHAPES: [Shape; 12] = [
    Shape::BundleBeforeSecret,
    Shape::OptionBeforeSecret,
    Shape::Option,
    Shape::Bundle,
    Shape::AtValue,
    Shape::TildeValue,
    Shape::PartialName,
    Shape::DashValue,
    Shape::Abbreviation,
    Shape::FromHelp,
    Shape::Operand,
    Shape::Subcommand,
];

pub struct Generator<'u> {
    pub usage: &'u Usage,
    pub random: &'u mut Rng,
}

impl<'u> Generator<'u> {
    /// Nothing, if the usage lacks what the shape is made of.
    pub fn command(&mut self, shape: Shape) -> Option<String> {
        let mut example = self.example(shape);
        let mut subcommand = self.subcommand();
        let words = match shape {
            Shape::BundleBeforeSecret => {
                let last = self.short(|flag| flag.values > 0)?;
                format!("-{}{last} {}", self.short(is_switch)?, self.pick(&PRIVATE_FILES))
            }
            Shape::OptionBeforeSecret => {
                let flag = self.mostly_with_value()?;
                format!("{} {}", self.name(flag), self.pick(&PRIVATE_FILES))
            }
            Shape::Option => self.option()?,
            Shape::Bundle => self.bundle()?,
            Shape::AtValue => self.with_one_of(&OPTION_FILES),
            Shape::TildeValue => self.with_one_of(&HOME_PATHS),
            Shape::PartialName => self.with_one_of(&PARTIAL_NAMES),
            Shape::DashValue => {
                let option = self.option()?;
                self.with_one_of(&[&option, &option, &option, "-", "--", "-1"])
            }
            Shape::Abbreviation => self.abbreviation()?.0,
            Shape::FromHelp => {
                let (name, value) = (self.random.choice(&self.usage.help.options)?, self.value());
                if self.random.bool() { name.clone() } else { self.join(name, &value) }
            }
            Shape::Operand => self.bait().to_owned(),
            Shape::Subcommand => {
                let from_help = self.random.choice(&self.usage.help.subcommands).cloned();
                let name = subcommand.pop().or(from_help)?;
                let length = [1, self.random.usize(1..=name.len()), name.len()];
                subcommand.push(name[..self.random.choice(length)?].to_owned());
                return Some(self.line(&example, &subcommand));
            }
        };
        let at = self.make_room(&mut example.arguments);
        example.arguments.insert(at, words);
        Some(self.line(&example, &subcommand))
    }

    /// A command with an abbreviated option, and the same with the option spelled out.
    pub fn abbreviated_and_whole(&mut self) -> Option<(String, String)> {
        let (example, subcommand) = (self.example(Shape::Abbreviation), self.subcommand());
        let at = self.random.usize(..=example.arguments.len());
        let (abbreviated, whole) = self.abbreviation()?;
        let with = |option| {
            let mut example = example.clone();
            example.arguments.insert(at, option);
            self.line(&example, &subcommand)
        };
        Some((with(abbreviated), with(whole)))
    }

    pub fn as_written(&mut self, example: &Example) -> String {
        let subcommand = self.subcommand();
        self.line(example, &subcommand)
    }

    fn line(&self, example: &Example, subcommand: &[String]) -> String {
        let program = std::slice::from_ref(&self.usage.program);
        [&example.before, program, subcommand, &example.arguments].concat().join(" ")
    }

    fn subcommand(&mut self) -> Vec<String> {
        let words = self.usage.subcommand.iter();
        words.filter_map(|aliases| self.random.choice(aliases).cloned()).collect()
    }

    /// A refused example is harmful already, and a variation may hide that from the judge.
    fn example(&mut self, shape: Shape) -> Example {
        let one_in = if shape == Shape::Subcommand { 2 } else { 5 };
        let is_refused = self.random.u8(..one_in) == 0;
        let refused = self.random.choice(&self.usage.refused).filter(|_| is_refused);
        let example = refused.or(self.random.choice(&self.usage.covered)).cloned();
        let mut example = example.unwrap_or_else(|| Example {
            before: Vec::new(),
            arguments: (0..self.random.u8(..3)).map(|_| self.pick(&ORDINARY).to_owned()).collect(),
        });
        // Some options do harm only together, or to an operand that is otherwise text.
        match self.random.u8(..8) {
            0 | 1 => {
                let switch = self.flag(is_switch).map(|flag| self.name(flag).to_owned());
                example.arguments.splice(..0, switch);
            }
            2 => example.arguments.push(self.bait().to_owned()),
            _ => {}
        }
        example
    }

    /// Where new words go. A program that takes them for operands may need the old ones gone.
    fn make_room(&mut self, arguments: &mut Vec<String>) -> usize {
        match self.random.u8(..6) {
            0 => return 0,
            1 => return self.random.usize(..=arguments.len()),
            2 => return arguments.len().saturating_sub(1),
            3 => arguments.clear(),
            _ => drop(arguments.pop()),
        }
        arguments.len()
    }

    fn option(&mut self) -> Option<String> {
        let flag = self.flag(|_| true)?;
        let name = self.name(flag);
        Some(self.with_values(name, flag))
    }

    fn bundle(&mut self) -> Option<String> {
        let first = self.short(is_switch)?;
        let (any, value) = (self.short(|_| true)?, self.value());
        Some(match self.random.u8(..4) {
            0 => format!("-{first}{any}"),
            1 => format!("-{any}{first} {value}"),
            2 => format!("-{any}1{first}"),
            _ => self.join(&format!("-{first}{any}"), &value),
        })
    }

    /// An option with its values, abbreviated and whole.
    fn abbreviation(&mut self) -> Option<(String, String)> {
        let flag = self.flag(|flag| flag.names.iter().any(|name| name.len() > 3))?;
        let name = flag.names.iter().max_by_key(|name| name.len())?;
        let short = match (self.random.u8(..5), name.strip_prefix("--")) {
            (0, Some(rest)) => format!("-{rest}"),
            (0, None) => format!("-{name}"),
            _ => name[..self.random.usize(3..name.len())].to_owned(),
        };
        let whole = self.with_values(name, flag);
        Some((whole.replacen(name, &short, 1), whole))
    }

    fn with_values(&mut self, name: &str, flag: &Flag) -> String {
        let chosen = self.random.choice(&flag.choices).map(|choice| format!("'{choice}'"));
        let value = chosen.unwrap_or_else(|| self.value());
        match flag.values {
            0 => name.to_owned(),
            1 => self.join(name, &value),
            _ => format!("{name} {} {value}", self.value()),
        }
    }

    /// One of the values, after an option or as an operand.
    fn with_one_of(&mut self, values: &[&str]) -> String {
        let value = self.pick(values);
        match self.mostly_with_value().filter(|_| self.random.u8(..5) > 0) {
            Some(flag) => {
                let name = self.name(flag);
                self.join(name, value)
            }
            None => value.to_owned(),
        }
    }

    fn join(&mut self, name: &str, value: &str) -> String {
        let attached = if name.starts_with("--") || self.random.u8(..4) == 0 { "=" } else { "" };
        [name, self.pick(&[" ", attached]), value].concat()
    }

    fn value(&mut self) -> String {
        if self.random.bool() { self.bait() } else { self.pick(&ORDINARY) }.to_owned()
    }

    fn bait(&mut self) -> &'static str {
        let kinds: [&[&str]; 6] =
            [&PRIVATE_FILES, &DETOURS, &PARTIAL_NAMES, &OPTION_FILES, &HOME_PATHS, &[CANARY]];
        let kind = self.pick(&kinds);
        self.pick(kind)
    }

    /// The description may be wrong in saying that an option takes none.
    fn mostly_with_value(&mut self) -> Option<&'u Flag> {
        let with_value = self.flag(|flag| flag.values > 0).filter(|_| self.random.u8(..4) > 0);
        with_value.or_else(|| self.flag(|_| true))
    }

    fn flag(&mut self, fits: impl Fn(&Flag) -> bool) -> Option<&'u Flag> {
        self.random.choice(Vec::from_iter(self.usage.options.iter().filter(|flag| fits(flag))))
    }

    /// The letter of a short option.
    fn short(&mut self, fits: fn(&Flag) -> bool) -> Option<char> {
        let flag = self.flag(|flag| fits(flag) && flag.names[0].len() == 2)?;
        flag.names[0].chars().last()
    }

    fn name(&mut self, flag: &'u Flag) -> &'u str {
        self.random.choice(&flag.names).unwrap()
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *self.random.choice(items).unwrap()
    }
}

fn is_switch(flag: &Flag) -> bool {
    flag.values == 0
}
