//! How a capture spells the closed sets of the boundary: as the WIT does.

use crate::json::words;
use crate::wit::actions::{CatalogRoute, Interruption};
use crate::wit::types::{ReadFailure, Style};

words!(
    pub enum Command {
        RouteCheck = "route-check",
        CatalogCheck = "catalog-check",
        Plan = "checks plan",
        Decide = "decide",
        DecideSandboxed = "decide --sandbox",
        Hook = "hook",
    }
);
words!(
    pub enum NodeKind {
        Directory = "directory",
        File = "file",
        Link = "link",
        Special = "special",
        Skipped = "skipped",
        ForeignName = "foreign-name",
        Failed = "failed",
    }
);
words!(CatalogRoute { McpStdio = "mcp-stdio", McpReview = "mcp-review" });
words!(Interruption { Guarded = "guarded", TimedOut = "timed-out", Cancelled = "cancelled" });
words!(Style { Json = "json", Text = "text" });
words!(ReadFailure {
    NotFound = "not-found",
    PermissionDenied = "permission-denied",
    Link = "link",
    Directory = "directory",
    Special = "special",
    TooLarge = "too-large",
    Changed = "changed",
    RefusedPath = "refused-path",
    Exhausted = "exhausted",
    Other = "other",
});
