//! `schema`, `completions` and `man`.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Command, Subcommand};
use clap_complete::Shell;

use super::{man, print};
use crate::documents::schemas;
use crate::report::Report;

const SCHEMA_HELP: &str = "\
One schema covers every format of a check document. `holdshort validate` checks what a schema cannot.

Example:
  holdshort schema policy > policy.schema.json";

const COMPLETIONS_HELP: &str = "\
Example:
  holdshort completions bash > ~/.local/share/bash-completion/completions/holdshort";

const MAN_HELP: &str = "\
Example:
  holdshort man > ~/.local/share/man/man1/holdshort.1";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Reference {
    /// Print the JSON Schema of a document or a report
    #[command(after_help = SCHEMA_HELP)]
    Schema {
        /// The document or report
        #[arg(value_parser = PossibleValuesParser::new(schemas::names().map(PossibleValue::new)))]
        name: String,
    },
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_HELP)]
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Print the man page
    #[command(after_help = MAN_HELP)]
    Man,
}

impl Reference {
    /// `whole` is the definition of the command line.
    pub fn run(self, mut whole: Command) -> u8 {
        match self {
            Self::Schema { name } => made(schemas::bundle(&name).map(String::into_bytes)),
            Self::Completions { shell } => {
                // The generator would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut whole, "holdshort", &mut script);
                print::bytes(&script, 0)
            }
            Self::Man => made(man::page(whole).map_err(Into::into)),
        }
    }
}

fn made(output: anyhow::Result<Vec<u8>>) -> u8 {
    match output {
        Ok(output) => print::bytes(&output, 0),
        Err(error) => print::report(&Report::diagnostic("output-failed", &error.to_string())),
    }
}
