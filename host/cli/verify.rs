//! `verify`, `status`, `trust` and `attest`.

use clap::{Args, Subcommand, ValueHint};

use super::print::{self, Format};
use super::sandbox;
use super::terminal::drive;
use crate::engine::wit::session::{
    AttestCommand, Command, SignedEvidence, StatusCommand, TrustCommand, VerifyCommand,
    VerifyOptions,
};

const VERIFY_HELP: &str = "\
A check that has passed on exactly these bytes is not run again. It works from any folder of the project.
Exit 0: passed. 1: failed. 3: stale, because an input changed while it ran. 2: an error.

Examples:
  holdshort verify
  holdshort verify --clean
  holdshort verify test --force --show-output";

const STATUS_HELP: &str = "\
It runs no check, only the policy's `versions` commands.
Exit 0: passed. 1: failed. 3: stale, with no evidence for these bytes. 2: an error.

Examples:
  holdshort status
  holdshort status --commit HEAD --format json";

const ATTEST_HELP: &str = "\
It prints an in-toto statement in a DSSE envelope, which holds no output, path or variable.
Exit 0, or 2 unless the checks passed with no ignored file in sight, as under `verify --clean`.

Examples:
  holdshort attest --key ~/.ssh/id_ed25519.pub > ../run.json
  holdshort status --attestation ../run.json --signers ../allowed_signers";

const TRUST_HELP: &str = "\
Nothing in a project's check policy or command rules runs or allows until you have trusted it.
Exit 0: trusted. 1: you said no. 2: an error.

Examples:
  holdshort trust
  holdshort trust --revoke";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verification {
    /// Run the checks that have not passed on these bytes, and keep the evidence
    #[command(after_help = VERIFY_HELP)]
    Verify {
        #[command(flatten)]
        args: VerifyArgs,
        /// Run them even if they have passed
        #[arg(long)]
        force: bool,
        /// Hide the ignored files that a clone lacks, as `status --commit` and `attest` require
        #[arg(long)]
        clean: bool,
        /// Run at most this many checks at once, where they are isolated [default: 4]
        #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        jobs: Option<u32>,
    },
    /// Say whether the checks have passed on these bytes
    #[command(after_help = STATUS_HELP)]
    Status {
        #[command(flatten)]
        args: VerifyArgs,
        /// Ask about this commit's files, whatever the working tree holds
        #[arg(long, value_name = "REV")]
        commit: Option<String>,
        /// Judge by what `attest` printed, with no need of tools, evidence or trust here
        #[arg(long, value_name = "FILE", requires = "signers", value_hint = ValueHint::FilePath)]
        attestation: Option<String>,
        /// Who may sign, as an OpenSSH allowed_signers file
        #[arg(long, value_name = "FILE", requires = "attestation", value_hint = ValueHint::FilePath)]
        signers: Option<String>,
    },
    /// Sign the current passes, for another machine to accept
    #[command(after_help = ATTEST_HELP)]
    Attest {
        /// An OpenSSH Ed25519 key, or its .pub with the key in ssh-agent
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        key: String,
        /// Wrap the envelope in a Sigstore bundle
        #[arg(long)]
        bundle: bool,
    },
    /// Read the project's checks and command rules, and accept them
    #[command(after_help = TRUST_HELP)]
    Trust {
        /// Accept without being asked
        #[arg(long)]
        yes: bool,
        /// Also accept that checks run with all your rights where they cannot be confined
        #[arg(long)]
        unconfined: bool,
        /// Forget all that was trusted here
        #[arg(long, conflicts_with = "unconfined")]
        revoke: bool,
    },
}

#[derive(Args)]
pub struct VerifyArgs {
    /// Only these checks
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Text for people, or JSON for programs
    #[arg(long, default_value = "text")]
    format: Format,
    /// Show the checks' output, whether or not they fail
    #[arg(long)]
    show_output: bool,
    /// For CI: in place of trust, refuse unless the policy has this digest
    #[arg(long, value_name = "DIGEST")]
    expect_policy: Option<String>,
    /// Refuse unless the settings of a format 1 or 2 policy have this digest
    #[arg(long, value_name = "DIGEST")]
    expect_settings: Option<String>,
    /// With --expect-policy: accept that checks run with all your rights where they cannot be confined
    #[arg(long)]
    unconfined: bool,
}

impl From<VerifyArgs> for VerifyOptions {
    fn from(args: VerifyArgs) -> Self {
        let VerifyArgs { ids, format, show_output, expect_policy, expect_settings, unconfined } =
            args;
        Self {
            ids,
            style: format.into(),
            show_output,
            expect_policy,
            expect_settings,
            unconfined,
            clean: false,
        }
    }
}

impl Verification {
    pub fn run(self) -> u8 {
        let command = self.command();
        sandbox::forward(&command).unwrap_or_else(|| print::report(&drive(&command)))
    }

    fn command(self) -> Command {
        match self {
            Self::Verify { args, force, clean, jobs } => {
                let options = VerifyOptions { clean, ..args.into() };
                Command::Verify(VerifyCommand { options, force, jobs })
            }
            Self::Status { args, commit, attestation, signers } => {
                let signed = attestation
                    .zip(signers)
                    .map(|(attestation, signers)| SignedEvidence { attestation, signers });
                Command::Status(StatusCommand { options: args.into(), commit, signed })
            }
            Self::Attest { key, bundle } => Command::Attest(AttestCommand { key, bundle }),
            Self::Trust { revoke: true, .. } => Command::RevokeTrust,
            Self::Trust { yes, unconfined, .. } => Command::Trust(TrustCommand { yes, unconfined }),
        }
    }
}
