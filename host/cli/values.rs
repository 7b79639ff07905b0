//! The library's enums, as words on a command line.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::{CatalogRoute, Decision, Platform, Route};

macro_rules! values {
    ($type:ty { $($variant:ident = $word:literal: $help:literal),+ $(,)? }) => {
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($word).help($help)),+
                })
            }
        }
    };
}

values!(Decision {
    Deny = "deny": "It never runs",
    Ask = "ask": "It runs only after a person confirms it",
    Allow = "allow": "It may run",
});

values!(Platform {
    Linux = "linux": "Paths start with `/`",
    Macos = "macos": "Paths start with `/`",
    Windows = "windows": "Paths start with a drive letter",
});

values!(Route {
    Direct = "direct": "`holdshort exec`",
    Terminal = "terminal": "`holdshort confirm`, which needs a terminal",
    McpStdio = "mcp-stdio": "`holdshort mcp-stdio`",
    McpReview = "mcp-review": "`holdshort mcp-review`, which needs a terminal",
});

values!(CatalogRoute {
    McpStdio = "mcp-stdio": "`holdshort mcp-catalog-stdio`",
    McpReview = "mcp-review": "`holdshort mcp-catalog-review`, which needs a terminal",
});
