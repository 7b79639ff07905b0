//! A project's first command rules: the defaults, and what its agents' own settings say.

mod defaults;
mod tracked;

use std::collections::BTreeSet;

use super::{Proposal, column, document};
use crate::agents::adapters::{self, Import, Source};
use crate::base::error::{Error, Result};
use crate::base::summary::counted;
use crate::checks::editing::list;
use crate::commands::advice::allows_any_code;
use crate::commands::judge::{RuleEffect, try_rules};
use crate::commands::programs::Preset;
use crate::commands::quote::cut;
use crate::commands::rules::{self, Origin, Rule};
use crate::document::draft::string;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::project::{Project, RULES};
use crate::setup::trust::Candidate;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Document;

pub async fn propose(session: &Session, project: &Project) -> Result<Proposal> {
    let sources: Vec<Source> = session
        .observe(|queries| {
            Ok(adapters::ALL.iter().flat_map(|agent| agent.own_rules(queries, project)).collect())
        })
        .await?;
    let (mut imports, mut notes) = (Vec::new(), Vec::new());
    for (path, found) in sources {
        match found {
            Ok(found) if found.is_empty() => {}
            Ok(found) => {
                let found = Vec::from_iter(found.into_iter().map(Import::checked));
                let carried = found.iter().filter(|import| import.is_carried()).count();
                notes
                    .push(format!("{path}: carried {carried} of {}", counted(found.len(), "rule")));
                notes.extend(found.iter().flat_map(Import::remarks));
                let is_unnamed =
                    |import: &&Import| !import.is_carried() && import.difference.is_none();
                let others = found.iter().filter(is_unnamed).count();
                notes.extend((others > 0).then(|| {
                    format!(
                        "  unneeded  {} for tools other than the shell",
                        counted(others, "allow rule")
                    )
                }));
                imports.extend(found);
            }
            Err(error) => notes.push(format!("Nothing was carried from {error}")),
        }
    }
    let entries = tracked::entries(session, project).await?;
    let content = write(&imports, &entries);
    let file = Document::Text(content.clone());
    rules::read(&file, Origin::Project).map_err(|rejection| {
        Error::would_be_invalid(RULES, &rejection).and("or write that file yourself")
    })?;
    let platform = session.platform();
    let is_allow = |rule: &Rule| rule.decision == Decision::Allow;
    let effects = session
        .observe(|queries| Ok(try_rules(queries, platform, &project.root, &file, is_allow)?))
        .await?;
    for (pattern, effect) in effects {
        let import = imports.iter().find(|import| import.patterns.contains(&pattern));
        if let (RuleEffect::Ignored(reason), Some(import)) = (effect, import) {
            notes.push(import.remark("overruled", &reason));
        }
    }
    if !entries.read.is_empty() {
        notes.push(
            "paths.read names tracked files that look public. Take out any that holds a secret."
                .into(),
        );
    }
    notes.extend(entries.withheld.iter().map(|path| {
        format!("{path} is tracked, but may hold a credential, so it stays a secret.")
    }));
    Ok(Proposal { content: Some(content), notes })
}

pub fn has_build(file: &Candidate) -> bool {
    let now = file.now.as_ref().filter(|_| file.path == RULES);
    let rules = now.and_then(|document| rules::read(document, Origin::Project).ok());
    rules.is_some_and(|file| file.presets.contains(Preset::Build))
}

fn write(imports: &[Import], entries: &tracked::Entries) -> String {
    let mut members = vec![
        ("format_version", "1".to_owned()),
        ("kind", string(rules::KIND)),
        ("presets", list(Preset::WORDS)),
    ];
    for decision in [Decision::Allow, Decision::Ask, Decision::Deny] {
        let own = defaults::RULES
            .iter()
            .filter(|default| default.0 == decision)
            .map(|default| (default.1, Some(default.2)));
        let carried = imports.iter().filter(|import| import.decision == decision);
        let carried = carried.flat_map(|import| {
            import.patterns.iter().map(|text| (&**text, import.reason.as_deref()))
        });
        let mut seen = BTreeSet::new();
        let items = own.chain(carried).filter(|(pattern, _)| seen.insert(*pattern));
        let items = Vec::from_iter(items.map(|(pattern, reason)| match reason {
            Some(reason) => {
                format!("{{\"pattern\": {}, \"reason\": {}}}", string(pattern), string(reason))
            }
            None => string(pattern),
        }));
        members.extend((!items.is_empty()).then(|| (decision.word(), column(&items))));
    }
    let secrets: BTreeSet<String> =
        imports.iter().filter_map(|import| import.secret.clone()).collect();
    let secrets = Vec::from_iter(secrets);
    let lists = [("read", &entries.read), ("write", &entries.write), ("secret", &secrets)];
    let lists: Vec<String> = lists
        .iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(key, paths)| {
            let paths: Vec<String> = paths.iter().map(|path| string(path)).collect();
            format!("\"{key}\": [\n      {}\n    ]", paths.join(",\n      "))
        })
        .collect();
    members.extend(
        (!lists.is_empty()).then(|| ("paths", format!("{{\n    {}\n  }}", lists.join(",\n    ")))),
    );
    document(&members)
}

impl Import {
    fn checked(self) -> Self {
        match self
            .patterns
            .iter()
            .find_map(|pattern| Rule::new(self.decision, Origin::Project, pattern).err())
        {
            Some((cause, _)) => Self::left_out(self.decision, &self.original, cause),
            None => self,
        }
    }

    fn remark(&self, label: &str, text: &str) -> String {
        let list = Some(self.decision).filter(|decision| *decision != Decision::Defer);
        let list = list.map(|decision| format!("{} ", decision.word())).unwrap_or_default();
        format!("  {label:<9} {list}{}: {text}", cut(&self.original))
    }

    /// What the user should know of it.
    fn remarks(&self) -> Vec<String> {
        let line = |label: &str, text: &str| self.remark(label, text);
        let label = match self.decision {
            _ if !self.is_carried() => "left out",
            Decision::Allow => "narrowed",
            _ => "changed",
        };
        let mut lines = Vec::from_iter(self.difference.map(|why| line(label, why)));
        for pattern in self.patterns.iter().filter(|_| self.decision == Decision::Allow) {
            if allows_any_code(pattern) {
                lines.push(line("any code", "it allows any code at all"));
            }
        }
        lines
    }
}
