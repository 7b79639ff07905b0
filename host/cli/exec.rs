//! The execution routes.

mod arguments;
mod help;

use clap::Subcommand;

use self::arguments::{Catalog, Endpoint, Exec, Reviewed, Single};
use super::print;
use super::usage::{CATALOG_REVIEW, CATALOG_STDIO, CONFIRM, CONNECT, EXEC, REVIEW, STDIO};
use crate::actions::execution;
use crate::agents::mcp;
use crate::cancel::Cancel;
use crate::engine::wit::actions::Route;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Routes {
    /// Run a request if its policy allows it
    #[command(long_flag = EXEC.flag, after_help = help::EXEC)]
    Exec(Exec),
    /// Show a request at the terminal, and run it once if you confirm
    #[command(long_flag = CONFIRM.flag, after_help = help::CONFIRM)]
    Confirm(Exec),
    /// Serve one action as an MCP tool on stdio
    #[command(long_flag = STDIO.flag, after_help = help::STDIO)]
    McpStdio(Single),
    /// Serve a catalog as MCP tools on stdio
    #[command(long_flag = CATALOG_STDIO.flag, after_help = help::CATALOG_STDIO)]
    McpCatalogStdio(Catalog),
    /// Serve one action over MCP, and confirm each call at this terminal
    #[command(long_flag = REVIEW.flag, after_help = help::REVIEW)]
    McpReview(Reviewed<Single>),
    /// Serve a catalog over MCP, and confirm each call at this terminal
    #[command(long_flag = CATALOG_REVIEW.flag, after_help = help::CATALOG_REVIEW)]
    McpCatalogReview(Reviewed<Catalog>),
    /// Relay an MCP client's stdio to a review broker
    #[command(long_flag = CONNECT.flag, after_help = help::CONNECT)]
    McpConnect(Endpoint),
}

impl Routes {
    pub fn run(self) -> u8 {
        let exec = |route, exec: Exec| {
            let show_output = exec.shows_output();
            print::report(&execution::run_once(route, &exec.into(), show_output, &signals()))
        };
        let report = match self {
            Self::Exec(it) => return exec(Route::Direct, it),
            Self::Confirm(it) => return exec(Route::Terminal, it),
            Self::McpStdio(it) => mcp::serve(it.into(), None, &signals()),
            Self::McpCatalogStdio(it) => mcp::serve(it.into(), None, &signals()),
            Self::McpReview(it) => mcp::serve(it.served.into(), Some(&it.at.endpoint), &signals()),
            Self::McpCatalogReview(it) => {
                mcp::serve(it.served.into(), Some(&it.at.endpoint), &signals())
            }
            // It owns no child and no file, so a signal may simply end it.
            Self::McpConnect(it) => mcp::relay(&it.endpoint),
        };
        print::last_words(&report)
    }
}

fn signals() -> Cancel {
    crate::signals::catch_endings().unwrap_or_default()
}
