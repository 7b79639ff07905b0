//! The schema of the execution settings: which programs the checks use, and in what environment.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::Error;
use crate::base::platform::{is_absolute, path_separator};
use crate::checks::fields::{self, MAX_ID_BYTES, MAX_ITEMS};
use crate::checks::format::{self, Format, with};
use crate::checks::plan::locate;
use crate::checks::policy::Policy;
use crate::checks::tools::{Lookup, Probes, Tools, Unresolved};
use crate::document::kind::Kind;
use crate::document::platform::absolute_path;
use crate::document::variables::{self, Letters, PATH};
use crate::json::{Cause, Member, Node, Rejection};
use crate::wit::checks::WantedFile;
use crate::wit::types::{Document, Platform};

pub const DEFAULT_PATH: &str = ".agentic/check-execution.json";
pub const KIND: &str = Kind::Settings.tag();

pub type Environment = BTreeMap<String, String>;

#[derive(Serialize)]
pub struct ExecutionSettings {
    #[serde(rename = "format_version")]
    pub format: Format,
    pub kind: &'static str,
    pub tools: BTreeMap<String, String>,
    pub environment: Environment,
    pub pass_env: Vec<String>,
    pub max_total_ms: u64,
}

impl ExecutionSettings {
    pub fn fingerprint(&self, probes: &Probes<'_>) -> Result<Tools, Unresolved> {
        let search_path = self.environment.get(PATH).map_or("", String::as_str);
        let lookup = Lookup { format: self.format, search_path };
        let tools = self.tools.iter();
        tools
            .map(|(name, path)| Ok((name.clone(), probes.fingerprint(lookup, name, path)?)))
            .collect()
    }
}

pub fn locate_settings(given: Option<&str>) -> Option<WantedFile> {
    locate(given.unwrap_or(DEFAULT_PATH), Kind::Settings.limits().bytes)
}

pub fn read(document: &Document, platform: Platform) -> Result<ExecutionSettings, Rejection> {
    format::read(Kind::Settings, document, |root, format| settings(root, format, platform))
}

pub fn settings(root: Node<'_>, format: Format, platform: Platform) -> Option<ExecutionSettings> {
    let features = format.features();
    let optional = [
        with(features.annotations, &["$schema", "description"]),
        with(features.pass_env, &["pass_env"]),
    ]
    .concat();
    let [version, kind, tools, variables, max_total_ms] = root
        .fields_and(["format_version", "kind", "tools", "environment", "max_total_ms"], &optional);
    Format::read(Kind::Settings, version);
    kind.one_of(&[KIND]);
    let added = |key: &str| root.get(key).only_if(optional.contains(&key));
    fields::text(added("$schema"));
    fields::text_or_empty(added("description"));
    let tools = tools.map(1..=MAX_ITEMS, |member, node| {
        fields::text(node)?;
        Some((member.key.to_string(), absolute_path(node, platform)?))
    });
    let environment = environment(variables, format);
    search_path(variables.get(PATH), platform);
    let pass_env = passed_names(added("pass_env"), variables, format);
    let max_total_ms = max_total_ms.unsigned(1..=format.bounds().run_ms);
    Some(ExecutionSettings {
        format,
        kind: KIND,
        tools: tools?.into_iter().collect(),
        environment: environment?,
        pass_env: pass_env.unwrap_or_default(),
        max_total_ms: max_total_ms?,
    })
}

fn letters(format: Format) -> Letters {
    if format.features().lower_case_variables { Letters::AnyCase } else { Letters::UpperCase }
}

pub fn environment(node: Node<'_>, format: Format) -> Option<Environment> {
    let variables = node.map(0..=MAX_ITEMS, |member, node| variable(member, node, format))?;
    if node.get(PATH).value().is_none() {
        return node.refuse(
            Cause::MissingKey(PATH),
            "list the folders of the programs that the checks start, as in \"/usr/bin:/bin\"",
        );
    }
    Some(variables.into_iter().collect())
}

fn variable(member: &Member<'_>, node: Node<'_>, format: Format) -> Option<(String, String)> {
    let value = fields::text_or_empty(node);
    if member.key.len() > MAX_ID_BYTES {
        return node.refuse_at(
            member.key_span,
            Cause::MoreThan(MAX_ID_BYTES as u64, "bytes in a name"),
            "shorten it",
        );
    }
    Some((variables::name(member, node, letters(format))?, value?))
}

/// An empty or relative entry would find programs in the project, which no review has seen.
fn search_path(node: Node<'_>, platform: Platform) -> Option<()> {
    let path = node.value()?.as_str().filter(|path| !path.is_empty())?;
    if path.split(path_separator(platform)).all(|folder| is_absolute(platform, folder)) {
        return Some(());
    }
    node.refuse(
        "PATH has an empty or relative entry",
        "list only absolute folders; `~` and variables are not expanded",
    )
}

pub fn passed_names(node: Node<'_>, environment: Node<'_>, format: Format) -> Option<Vec<String>> {
    let name = |node: Node<'_>| match node.text()? {
        name if !letters(format).admit(name) || name.len() > MAX_ID_BYTES => {
            node.refuse("invalid variable name", letters(format).fix())
        }
        name if environment.get(name).value().is_some() => {
            node.refuse("a passed variable is also in \"environment\"", "keep only one of the two")
        }
        name => Some(name.to_owned()),
    };
    node.distinct(0..=MAX_ITEMS, name, |name| name, "duplicate variable")
}

/// Reads the settings of a policy that [needs them](Policy::needs_settings) into that policy.
pub fn merge(policy: &mut Policy, document: &Document, platform: Platform) -> Result<(), Error> {
    let settings =
        read(document, platform).map_err(|fault| Error::rejected(DEFAULT_PATH, &fault))?;
    check_fit(DEFAULT_PATH, &settings, policy)?;
    policy.tool_paths = settings.tools;
    policy.env = settings.environment;
    policy.pass_env = settings.pass_env;
    policy.max_total_ms = settings.max_total_ms;
    Ok(())
}

/// The settings have the policy's format, and exactly its tools.
pub fn check_fit(path: &str, settings: &ExecutionSettings, policy: &Policy) -> Result<(), Error> {
    if settings.format != policy.format {
        let cause = format!(
            "format_version is {}, and the policy's is {}",
            settings.format.number(),
            policy.format.number()
        );
        return Err(Error::new(path, cause, "give both the same"));
    }
    if let Some(check) =
        policy.checks.iter().find(|check| !settings.tools.contains_key(check.tool()))
    {
        let cause = format!("\"tools\" lacks {}, which check {} runs", check.tool(), check.id);
        return Err(Error::new(path, cause, "add its absolute path"));
    }
    match settings.tools.keys().find(|name| policy.checks.iter().all(|check| check.tool() != *name))
    {
        Some(name) => {
            Err(Error::new(path, format!("\"tools\" has {name}, which no check runs"), "remove it"))
        }
        None => Ok(()),
    }
}
