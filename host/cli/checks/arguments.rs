//! The arguments of the `checks` commands.

use std::path::PathBuf;

use clap::Args;

use crate::checks::approval::Subject;
use crate::engine::wit::gate::Reference;
use crate::project;

#[derive(Args)]
pub struct Init {
    /// The project's directory
    #[arg(default_value = ".")]
    pub target: PathBuf,
    /// The check. Its program is found on PATH, or by its path from TARGET
    #[arg(last = true, required = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Project {
    /// The project's directory
    #[arg(default_value = ".")]
    target: PathBuf,
    /// The check policy, relative to TARGET [default: .agentic/checks.json]
    #[arg(long, value_name = "PATH")]
    config: Option<String>,
}

#[derive(Args)]
pub struct Reviewed {
    #[command(flatten)]
    project: Project,
    /// The tools and environment, relative to TARGET [default: .agentic/check-execution.json]
    #[arg(long, value_name = "PATH")]
    settings: Option<String>,
    /// Refuse unless the policy has this digest, which you keep outside the project
    #[arg(long, value_name = "DIGEST")]
    expect_policy: Option<String>,
    /// Refuse unless the settings have this digest
    #[arg(long, value_name = "DIGEST")]
    expect_settings: Option<String>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub reviewed: Reviewed,
    /// The approval_digest of the review that you read (required)
    #[arg(long, value_name = "DIGEST")]
    pub approve_review: Option<String>,
    /// Accept that the checks run with all your rights (required)
    #[arg(long)]
    pub allow_unsandboxed: bool,
    /// Pass the checks' output to stderr. The report still holds only counts and hashes
    #[arg(long)]
    pub show_output: bool,
}

#[derive(Args)]
pub struct Evidence {
    /// The project's directory. The other paths are relative to it
    #[arg(default_value = ".")]
    pub target: PathBuf,
    /// What `checks run` printed
    #[arg(long, value_name = "PATH")]
    pub run: String,
    /// A governance report; may be repeated
    #[arg(long, value_name = "PATH")]
    pub governance: Vec<String>,
    /// A file that a report cites by NAME; may be repeated
    #[arg(long, value_name = "NAME=PATH", value_parser = reference)]
    pub reference: Vec<Reference>,
}

#[derive(Args)]
pub struct Complete {
    #[command(flatten)]
    pub reviewed: Reviewed,
    /// The manifest that `checks evidence` printed, relative to TARGET
    #[arg(long, value_name = "PATH")]
    pub evidence: String,
    /// The SHA-256 of the manifest's exact bytes, as `sha256:…`
    #[arg(long, value_name = "DIGEST")]
    pub approve_evidence: String,
    /// Accept a format 2 run from another checkout, machine or version. Tools and host are not compared
    #[arg(long)]
    pub any_host: bool,
}

#[derive(Args)]
pub struct Diff {
    /// A saved plan, review or run
    pub saved: PathBuf,
    #[command(flatten)]
    pub project: Project,
    /// The settings, if they are no longer where the saved file says
    #[arg(long, value_name = "PATH")]
    pub settings: Option<String>,
    /// Compare with this second saved file, not with the project
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "config", "settings"])]
    pub against: Option<PathBuf>,
}

impl From<Project> for project::Project {
    fn from(Project { target, config }: Project) -> Self {
        Self { target, config, shows_progress: true }
    }
}

impl From<Reviewed> for Subject {
    fn from(Reviewed { project, settings, expect_policy, expect_settings }: Reviewed) -> Self {
        Self { project: project.into(), settings, expect_policy, expect_settings }
    }
}

fn reference(given: &str) -> Result<Reference, &'static str> {
    let (name, path) = given.split_once('=').ok_or("write it as NAME=PATH")?;
    Ok(Reference { name: name.to_owned(), path: path.to_owned() })
}
