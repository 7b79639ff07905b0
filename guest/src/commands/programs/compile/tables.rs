//! Lays descriptions out as rows of Rust source. Equal text and equal runs of rows are kept once.

use std::collections::{BTreeMap, BTreeSet};

use super::Checked;
use super::description::{Command, Description, When};
use super::needs::Need;
use super::notation::{Flag, Value};
use super::vocabulary::{Count, Syntax};

#[derive(Default)]
pub struct Tables {
    text: String,
    offsets: BTreeMap<String, usize>,
    /// Each set of options by `file.set`, with its row for `SETS`.
    sets: BTreeMap<String, (Vec<Flag>, String)>,
    programs: BTreeMap<String, String>,
    /// The rows of each table, by its name and type.
    rows: BTreeMap<(&'static str, &'static str), Vec<String>>,
}

impl Tables {
    pub fn add_sets(&mut self, stem: &str, description: &Description) -> Checked<()> {
        for (name, flags) in &description.sets {
            let row = self.flags(flags)?;
            self.sets.insert(format!("{stem}.{name}"), (flags.clone(), row));
        }
        Ok(())
    }

    pub fn add_program(&mut self, stem: &str, description: &Description) -> Checked<()> {
        let command = self.command(stem, "", &description.command, Syntax::Posix)?;
        let command = self.list("COMMANDS", "Command", vec![command]);
        let about = self.text(&description.about)?;
        let (info, inert) = (self.text(&description.info)?, self.text(&description.inert)?);
        for name in &description.names {
            let row = format!(
                "Program {{ name: {}, about: {about}, info: {info}, inert: {inert}, command: {command} }}",
                self.text(name)?
            );
            if self.programs.insert(name.clone(), row).is_some() {
                return Err(format!("another file describes `{name}`"));
            }
        }
        Ok(())
    }

    pub fn add_needs(&mut self, needs: &[Need]) -> Checked<()> {
        let mut rows = Vec::new();
        for need in needs {
            rows.push(format!(
                "Need {{ program: {}, arguments: {}, unless: {}, lack: Lack::{:?}, only_if: {} }}",
                self.text(&need.program)?,
                self.text(&need.arguments)?,
                self.text(&need.unless)?,
                need.lack,
                optional(need.only_if.map(|name| format!("Circumstance::{name:?}"))),
            ));
        }
        self.rows.insert(("NEEDS", "Need"), rows);
        Ok(())
    }

    pub fn source(mut self) -> Checked<String> {
        self.rows.insert(("PROGRAMS", "Program"), self.programs.into_values().collect());
        let mut source = format!("static TEXT: &str = {:?};\n", self.text);
        for ((name, kind), rows) in self.rows {
            u16::try_from(rows.len()).map_err(|_| format!("{name} has too many rows"))?;
            source +=
                &format!("static {name}: [{kind}; {}] = [\n{}\n];\n", rows.len(), rows.join(",\n"));
        }
        Ok(source)
    }

    fn command(
        &mut self,
        stem: &str,
        names: &str,
        command: &Command,
        syntax: Syntax,
    ) -> Checked<String> {
        let syntax = command.syntax.unwrap_or(syntax);
        let (mut flags, mut sets) = (command.flags.clone(), vec![self.flags(&command.flags)?]);
        for name in &command.uses {
            let name = if name.contains('.') { name.clone() } else { format!("{stem}.{name}") };
            let (more, row) = self.sets.get(&name).ok_or(format!("there is no set `{name}`"))?;
            flags.extend(more.iter().cloned());
            sets.push(row.clone());
        }
        refuse_repeats(flags.iter().flat_map(|flag| &flag.names).map(String::as_str))?;
        refuse_repeats(command.subcommands.keys().flat_map(|names| names.split('|')))?;
        if command.whens.len() > 8 {
            return Err("it has more than eight `when` tables".to_owned());
        }
        let whens =
            command.whens.iter().map(|when| self.when(when, &flags)).collect::<Checked<_>>()?;
        let subcommands = command.subcommands.iter().map(|(names, subcommand)| {
            self.command(stem, names, subcommand, syntax)
                .map_err(|why| format!("in `{names}`, {why}"))
        });
        let subcommands = subcommands.collect::<Checked<_>>()?;
        Ok(format!(
            "Command {{ names: {}, cover: {}, outside: {}, syntax: Syntax::{syntax:?}, sets: {}, \
             slots: {}, implied: {}, here: {}, replaces_tree: {}, hands_on: {}, \
             node_tool: {}, whens: {}, subcommands: {} }}",
            self.text(names)?,
            command.cover.as_deref().unwrap_or("Cover::Outside"),
            self.text(&command.outside)?,
            self.list("SETS", "List<Flag>", sets),
            self.slots(&command.operands)?,
            command.implied,
            optional(command.here.map(|role| format!("Role::{role:?}"))),
            command.replaces_tree,
            command.hands_on,
            command.node_tool,
            self.list("WHENS", "When", whens),
            self.list("COMMANDS", "Command", subcommands),
        ))
    }

    fn when(&mut self, when: &When, flags: &[Flag]) -> Checked<String> {
        let mut any = Vec::new();
        for name in when.any.split_whitespace() {
            let flag = flags.iter().find(|flag| flag.names.iter().any(|known| known == name));
            any.push(flag.ok_or(format!("`{name}` of a `when` is not listed"))?.names.join(" "));
        }
        Ok(format!(
            "When {{ any: {}, cover: {}, outside: {}, slots: {}, recursive: {}, implied: {}, \
             skip_first: {} }}",
            self.text(&any.join(" "))?,
            optional(when.cover.clone()),
            self.text(&when.outside)?,
            optional(when.operands.as_ref().map(|slots| self.slots(slots)).transpose()?),
            when.recursive,
            when.implied,
            when.skip_first,
        ))
    }

    /// A run of `FLAGS`, sorted by name for a binary search.
    fn flags(&mut self, flags: &[Flag]) -> Checked<String> {
        let mut rows = BTreeMap::new();
        for flag in flags {
            let kind = format!(
                "Kind {{ standing: Standing::{:?}, takes: Takes::{:?}, value: {}, second: {} }}",
                flag.standing,
                flag.takes,
                self.value(&flag.value)?,
                optional(flag.second.map(|role| format!("Role::{role:?}"))),
            );
            let kind = self.start("KINDS", "Kind", vec![kind]);
            for name in &flag.names {
                rows.insert(name, format!("Flag {{ name: {}, kind: {kind} }}", self.text(name)?));
            }
        }
        Ok(self.list("FLAGS", "Flag", rows.into_values().collect()))
    }

    fn slots(&mut self, slots: &[(Value, Count)]) -> Checked<String> {
        let mut rows = Vec::new();
        for (value, count) in slots {
            rows.push(format!("Slot {{ value: {}, count: Count::{count:?} }}", self.value(value)?));
        }
        Ok(self.list("SLOTS", "Slot", rows))
    }

    fn value(&mut self, value: &Value) -> Checked<String> {
        Ok(format!(
            "Value {{ role: Role::{:?}, choices: {} }}",
            value.role,
            self.text(&value.choices)?
        ))
    }

    fn list(&mut self, name: &'static str, kind: &'static str, rows: Vec<String>) -> String {
        let length = rows.len();
        format!("List::new({}, {length})", self.start(name, kind, rows))
    }

    /// Where `rows` start in their table.
    fn start(&mut self, name: &'static str, kind: &'static str, rows: Vec<String>) -> usize {
        let table = self.rows.entry((name, kind)).or_default();
        if rows.is_empty() {
            return 0;
        }
        table.windows(rows.len()).position(|run| run == rows).unwrap_or_else(|| {
            let start = table.len();
            table.extend(rows);
            start
        })
    }

    fn text(&mut self, text: &str) -> Checked<String> {
        let start = *self.offsets.entry(text.to_owned()).or_insert_with(|| {
            self.text.find(text).unwrap_or_else(|| {
                self.text.push_str(text);
                self.text.len() - text.len()
            })
        });
        if text.len() >= 1 << 12 || start >= 1 << 20 {
            return Err(format!("`{text}` does not fit in the table of text"));
        }
        Ok(format!("Text::new({start}, {})", text.len()))
    }
}

fn optional(source: Option<String>) -> String {
    source.map_or("None".to_owned(), |source| format!("Some({source})"))
}

fn refuse_repeats<'a>(mut names: impl Iterator<Item = &'a str>) -> Checked<()> {
    let mut seen = BTreeSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(format!("`{name}` is listed twice")))
}
