//! The one model of a check policy, into which formats 1 to 3 are read.
//!
//! Formats 1 and 2 keep their tools and variables in a second file, the execution settings. Whoever
//! will launch checks reads that file too, and [`super::settings::merge`] puts it into the model.
//! From then on the fields say all that a run needs, and only the rules for paths and digests
//! still depend on the format.
//!
//! A policy serialises with just the keys of its format, because saved plans hold it that way.

mod read;
mod toolchain;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

pub use self::read::{argv, policy, read};
use super::confine::Confine;
use super::exclude::Matcher;
use super::format::Format;
use super::paths::{self, ROOT};
use super::scope::Scope;
use crate::base::error::Error;
use crate::document::kind::Kind;
use crate::json::words;

pub const KIND: &str = Kind::CheckPolicy.tag();

words!(
    pub enum Capability {
        Declared = "declared",
        Delivered = "delivered",
        Checked = "checked",
        Enforced = "enforced",
    }
);

words!(
    /// A policy's `scope`: who says which files there are.
    pub enum Source {
        Files = "files",
        Git = "git",
    }
);

/// A key that its format lacks has its default.
#[derive(PartialEq, Eq)]
pub struct Policy {
    pub schema: Option<String>,
    pub format: Format,
    pub description: Option<String>,
    pub source: Source,
    pub inputs: Vec<String>,
    pub exclude: Option<Vec<String>>,
    pub checks: Vec<Check>,
    pub watch: Option<Vec<String>>,
    pub versions: Vec<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub confine: Confine,
    pub required_controls: Vec<Control>,
    pub max_age_ms: Option<u64>,
    /// The absolute paths of tools, by name. Any other tool is searched for.
    pub tool_paths: BTreeMap<String, String>,
    /// Whether checks get the caller's PATH and toolchain variables, and the project's installed
    /// tools. Otherwise they get only `env` and `pass_env`.
    pub inherits_environment: bool,
    /// How long all checks of one run may take together.
    pub max_total_ms: u64,
}

#[derive(Serialize, PartialEq, Eq)]
pub struct Check {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub argv: Vec<String>,
    pub cwd: String,
    /// From the target, like the policy's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<String>>,
    pub required: bool,
    /// It runs with all the user's rights, as one that needs Docker or `sudo` must.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfined: bool,
    pub timeout_ms: u64,
    pub max_output_bytes: u64,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Control {
    pub rule_id: String,
    pub capability: Capability,
}

impl Check {
    /// With every default.
    pub fn new(id: String, argv: Vec<String>) -> Self {
        Self {
            id,
            description: None,
            argv,
            cwd: ROOT.to_owned(),
            inputs: None,
            required: true,
            unconfined: false,
            timeout_ms: 30 * 60_000,
            max_output_bytes: 1 << 30,
        }
    }

    pub fn tool(&self) -> &str {
        self.argv.first().map_or("", String::as_str)
    }

    /// Its tool's path from the target, if it names one in the project.
    pub fn project_tool(&self) -> Option<String> {
        let is_relative = self.tool().find('/').is_some_and(|first| first > 0);
        paths::joined(&self.cwd, self.tool()).filter(|path| is_relative && path != ROOT)
    }

    /// The error for a `cwd` in which it cannot run.
    pub fn bad_directory(&self, cause: &str) -> Error {
        Error::new(&self.cwd, cause, format!("correct the cwd of check {}", self.id))
    }

    /// The error for one of its `inputs` that names no file. It would have nothing to go stale on.
    pub fn unmatched_input(&self, input: &str) -> Error {
        let cause = format!("this input of check {} matches none of the policy's", self.id);
        Error::new(input, cause, "write a path from the target, with no pattern")
    }

    /// Where its inputs lie, or nothing if it has all of the policy's.
    pub fn roots(&self) -> Option<Vec<String>> {
        Some(self.inputs.clone()?.into_iter().chain(self.project_tool()).collect())
    }

    /// Whether one of the policy's inputs is this check's. A link on the way to a root is.
    pub fn coverage(&self) -> impl Fn(&str) -> bool + use<> {
        let roots = self.roots();
        move |path| {
            roots.as_ref().is_none_or(|roots| roots.iter().any(|root| paths::meet(root, path)))
        }
    }
}

impl Policy {
    /// With every default, and no check yet.
    pub fn empty(format: Format) -> Self {
        Self {
            schema: None,
            format,
            description: None,
            source: Source::Files,
            inputs: vec![ROOT.to_owned()],
            exclude: None,
            checks: Vec::new(),
            watch: None,
            versions: Vec::new(),
            env: BTreeMap::new(),
            pass_env: Vec::new(),
            confine: Confine::default(),
            required_controls: Vec::new(),
            max_age_ms: None,
            tool_paths: BTreeMap::new(),
            inherits_environment: format.features().self_contained,
            max_total_ms: u64::MAX,
        }
    }

    /// Whether its tools and variables are in execution settings, which must be read and trusted too.
    pub fn needs_settings(&self) -> bool {
        !self.format.features().self_contained
    }

    /// The name or path by which to find a check's tool.
    pub fn program<'a>(&'a self, check: &'a Check) -> &'a str {
        self.tool_paths.get(check.tool()).map_or(check.tool(), String::as_str)
    }

    /// The declared inputs, and the checks' tools in the project.
    pub fn scope(&self) -> Scope {
        let exclude = self.exclude.clone().unwrap_or_default();
        let (mut inputs, matcher) = (self.inputs.clone(), Matcher::new(&exclude));
        for tool in self.checks.iter().filter_map(Check::project_tool) {
            // A walk reads its roots even in an excluded folder.
            let is_excluded = self.source == Source::Files
                && matches!(matcher.covering(&tool, &mut 0), Ok(Some(_)));
            if !is_excluded && !inputs.contains(&tool) {
                inputs.push(tool);
            }
        }
        Scope::new(self.format, &inputs, exclude)
    }
}

impl Serialize for Policy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Written<'a> {
            #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
            schema: Option<&'a str>,
            format_version: Format,
            kind: &'static str,
            #[serde(skip_serializing_if = "Option::is_none")]
            description: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            scope: Option<Source>,
            inputs: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            exclude: Option<&'a [String]>,
            checks: &'a [Check],
            #[serde(flatten)]
            execution: Option<Execution<'a>>,
            required_controls: &'a [Control],
            #[serde(skip_serializing_if = "Option::is_none")]
            max_age_ms: Option<u64>,
        }
        #[derive(Serialize)]
        struct Execution<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            watch: Option<&'a [String]>,
            versions: &'a [Vec<String>],
            env: &'a BTreeMap<String, String>,
            pass_env: &'a [String],
            confine: &'a Confine,
        }
        let self_contained = self.format.features().self_contained;
        Written {
            schema: self.schema.as_deref(),
            format_version: self.format,
            kind: KIND,
            description: self.description.as_deref(),
            scope: self_contained.then_some(self.source),
            inputs: &self.inputs,
            exclude: self.exclude.as_deref(),
            checks: &self.checks,
            execution: self_contained.then_some(Execution {
                watch: self.watch.as_deref(),
                versions: &self.versions,
                env: &self.env,
                pass_env: &self.pass_env,
                confine: &self.confine,
            }),
            required_controls: &self.required_controls,
            max_age_ms: self.max_age_ms,
        }
        .serialize(serializer)
    }
}
