//! The ways an action can be launched.

use crate::engine::wit::actions;

/// The entry that a route check stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// `holdshort exec`
    Direct,
    /// `holdshort confirm`, which needs a terminal
    Terminal,
    /// `holdshort mcp-stdio`
    McpStdio,
    /// `holdshort mcp-review`, which needs a terminal
    McpReview,
}

/// The entry that a catalog check stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CatalogRoute {
    /// `holdshort mcp-catalog-stdio`
    McpStdio,
    /// `holdshort mcp-catalog-review`, which needs a terminal
    McpReview,
}

impl Route {
    pub(super) fn fact(self) -> actions::Route {
        match self {
            Self::Direct => actions::Route::Direct,
            Self::Terminal => actions::Route::Terminal,
            Self::McpStdio => actions::Route::McpStdio,
            Self::McpReview => actions::Route::McpReview,
        }
    }
}

impl CatalogRoute {
    pub(super) fn fact(self) -> actions::CatalogRoute {
        match self {
            Self::McpStdio => actions::CatalogRoute::McpStdio,
            Self::McpReview => actions::CatalogRoute::McpReview,
        }
    }
}
