//! What each route does with a decision.

use crate::json::words;
use crate::wit::actions::{Decision, Route};

words!(Route { Direct = "direct", Terminal = "terminal", McpStdio = "mcp-stdio", McpReview = "mcp-review" });

pub enum Course {
    Run,
    /// Run only on the operator's yes.
    Confirm,
    /// It needs a yes, and this route cannot ask for one.
    Unasked,
    Deny,
}

impl Route {
    pub fn needs_terminal(self) -> bool {
        matches!(self, Self::Terminal | Self::McpReview)
    }

    pub fn course(self, decision: Decision) -> Course {
        match decision {
            Decision::Deny => Course::Deny,
            Decision::Allow | Decision::Ask if self.needs_terminal() => Course::Confirm,
            Decision::Ask => Course::Unasked,
            Decision::Allow => Course::Run,
        }
    }
}
