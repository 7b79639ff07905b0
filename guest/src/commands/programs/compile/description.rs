//! One data file, read and checked.

use std::collections::BTreeMap;

use toml::de::{DeTable, DeValue};

use super::Checked;
use super::notation::{self, Flag, Value};
use super::vocabulary::{Count, Role, Standing, Syntax};

const FILE_KEYS: &str = "names about info inert sets commands covered not-covered";
const COMMAND_KEYS: &str = "syntax operands implied here replaces-tree hands-on node-tool use when";
const COVER_KEYS: &str = "preset wrapper outside launching asks denied";
/// The keys whose value says why no preset covers a command, each with the source of its `Cover`.
const EXCLUSIONS: [(&str, &str); 4] = [
    ("outside", "Cover::Outside"),
    ("launching", "Cover::Launching"),
    ("asks", "Cover::Asks"),
    ("denied", "Cover::Denied"),
];
const OPTION_KEYS: &str = "options uncovered launches";
const WHEN_KEYS: &str = "any bare operands recursive implied skip-first";

pub struct Description {
    pub names: Vec<String>,
    pub about: String,
    pub info: String,
    pub inert: String,
    pub sets: BTreeMap<String, Vec<Flag>>,
    pub command: Command,
}

/// A program, or one of its subcommands.
#[derive(Clone, Default)]
pub struct Command {
    /// The source of a `Cover`.
    pub cover: Option<String>,
    pub outside: String,
    pub syntax: Option<Syntax>,
    pub flags: Vec<Flag>,
    pub uses: Vec<String>,
    pub operands: Vec<(Value, Count)>,
    pub implied: bool,
    pub here: Option<Role>,
    pub replaces_tree: bool,
    pub hands_on: bool,
    pub node_tool: bool,
    pub whens: Vec<When>,
    /// By their names, which `|` separates.
    pub subcommands: BTreeMap<String, Command>,
}

#[derive(Clone)]
pub struct When {
    pub any: String,
    pub cover: Option<String>,
    pub outside: String,
    pub operands: Option<Vec<(Value, Count)>>,
    pub recursive: bool,
    pub implied: bool,
    pub skip_first: bool,
}

impl Description {
    pub fn read(stem: &str, source: &str) -> Checked<Self> {
        let file =
            DeValue::Table(DeTable::parse(source).map_err(|error| error.to_string())?.into_inner());
        known_keys(&file, &[FILE_KEYS, COMMAND_KEYS, COVER_KEYS, OPTION_KEYS])?;
        let mut command = command(&file)?;
        for (path, table) in entries(&file, "commands")? {
            let within = |why: String| format!("in `{path}`, {why}");
            known_keys(table, &[COMMAND_KEYS, COVER_KEYS, OPTION_KEYS]).map_err(within)?;
            let mut place = &mut command;
            for names in path.split(' ') {
                place = place.subcommands.entry(names.to_owned()).or_default();
            }
            let subcommands = std::mem::take(&mut place.subcommands);
            *place = Command { subcommands, ..self::command(table).map_err(within)? };
        }
        let mut sets = BTreeMap::new();
        for (name, table) in entries(&file, "sets")? {
            known_keys(table, &[OPTION_KEYS])?;
            sets.insert(name.to_owned(), flags(table)?);
        }
        if file.get("not-covered").is_none() {
            return Err("it has no `not-covered` examples".to_owned());
        }
        let names = text(&file, "names")?.unwrap_or(stem);
        let joined = |key: &str| Checked::Ok(words(&file, key)?.join(" "));
        Ok(Self {
            names: names.split_whitespace().map(str::to_owned).collect(),
            about: text(&file, "about")?.ok_or("it has no `about`")?.to_owned(),
            info: joined("info")?,
            inert: joined("inert")?,
            sets,
            command,
        })
    }
}

fn command(table: &DeValue<'_>) -> Checked<Command> {
    let syntax = |name: &str| Syntax::named(name).ok_or(format!("`{name}` is not a syntax"));
    let whens =
        table.get("when").map(|value| value.get_ref().as_array().ok_or("`when` is no array"));
    let whens = whens.transpose()?.into_iter().flatten().map(|table| when(table.get_ref()));
    Ok(Command {
        cover: cover(table)?,
        outside: why_excluded(table)?,
        syntax: text(table, "syntax")?.map(syntax).transpose()?,
        flags: flags(table)?,
        uses: words(table, "use")?.into_iter().map(str::to_owned).collect(),
        operands: notation::operands(text(table, "operands")?.unwrap_or_default())?,
        implied: switch(table, "implied")?,
        here: text(table, "here")?.map(notation::role).transpose()?,
        replaces_tree: switch(table, "replaces-tree")?,
        hands_on: switch(table, "hands-on")?,
        node_tool: switch(table, "node-tool")?,
        whens: whens.collect::<Checked<_>>()?,
        subcommands: BTreeMap::new(),
    })
}

fn when(table: &DeValue<'_>) -> Checked<When> {
    known_keys(table, &[WHEN_KEYS, COVER_KEYS])?;
    let any = words(table, "any")?.join(" ");
    if any.is_empty() != switch(table, "bare")? {
        return Err("a `when` needs one of `any` and `bare`".to_owned());
    }
    Ok(When {
        any,
        cover: cover(table)?,
        outside: why_excluded(table)?,
        operands: text(table, "operands")?.map(notation::operands).transpose()?,
        recursive: switch(table, "recursive")?,
        implied: switch(table, "implied")?,
        skip_first: switch(table, "skip-first")?,
    })
}

fn cover(table: &DeValue<'_>) -> Checked<Option<String>> {
    if COVER_KEYS.split(' ').filter(|key| table.get(*key).is_some()).count() > 1 {
        return Err(format!("only one of these keys may be given: {COVER_KEYS}"));
    }
    let cover = match text(table, "preset")? {
        Some("read") => Some("Cover::By(Preset::Read)"),
        Some("build") => Some("Cover::By(Preset::Build)"),
        Some("edit") => Some("Cover::By(Preset::Edit)"),
        Some("commit") => Some("Cover::By(Preset::Commit)"),
        Some("github") => Some("Cover::By(Preset::Github)"),
        Some(name) => return Err(format!("`{name}` is not a preset")),
        None if switch(table, "wrapper")? => Some("Cover::Wrapper"),
        None => exclusion(table).map(|(_, cover)| cover),
    };
    Ok(cover.map(str::to_owned))
}

fn exclusion(table: &DeValue<'_>) -> Option<(&'static str, &'static str)> {
    EXCLUSIONS.into_iter().find(|(key, _)| table.get(*key).is_some())
}

fn why_excluded(table: &DeValue<'_>) -> Checked<String> {
    let why = exclusion(table).map(|(key, _)| text(table, key)).transpose()?;
    Ok(why.flatten().unwrap_or_default().to_owned())
}

fn flags(table: &DeValue<'_>) -> Checked<Vec<Flag>> {
    let mut flags = Vec::new();
    for standing in [Standing::Covered, Standing::Uncovered, Standing::Launches] {
        for word in words(table, standing.name())? {
            flags.push(notation::flag(word, standing)?);
        }
    }
    Ok(flags)
}

pub fn known_keys(table: &DeValue<'_>, lists: &[&str]) -> Checked<()> {
    let is_known =
        |key: &str| lists.iter().flat_map(|list| list.split(' ')).any(|known| known == key);
    let mut keys = table.as_table().ok_or("a table was expected")?.keys();
    match keys.find(|key| !is_known(key.get_ref())) {
        Some(key) => Err(format!("the key `{}` has no meaning here", key.get_ref())),
        None => Ok(()),
    }
}

fn entries<'a>(table: &'a DeValue<'a>, key: &str) -> Checked<Vec<(&'a str, &'a DeValue<'a>)>> {
    let Some(value) = table.get(key) else { return Ok(Vec::new()) };
    let entries = value.get_ref().as_table().ok_or(format!("`{key}` is not a table"))?;
    Ok(entries.iter().map(|(name, value)| (name.get_ref().as_ref(), value.get_ref())).collect())
}

pub fn text<'a>(table: &'a DeValue<'_>, key: &str) -> Checked<Option<&'a str>> {
    let value = table.get(key);
    value.map(|text| text.get_ref().as_str().ok_or(format!("`{key}` is not a string"))).transpose()
}

pub fn words<'a>(table: &'a DeValue<'_>, key: &str) -> Checked<Vec<&'a str>> {
    Ok(text(table, key)?.unwrap_or_default().split_whitespace().collect())
}

fn switch(table: &DeValue<'_>, key: &str) -> Checked<bool> {
    let value = table.get(key);
    value.map_or(Ok(false), |flag| {
        flag.get_ref().as_bool().ok_or(format!("`{key}` is not a boolean"))
    })
}
