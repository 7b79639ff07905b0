//! What each route does with a decision.

use crate::json::words;
use crate::wit::actions::{Decision, Route};

words!(Route { Direct = "direct", Terminal = "terminal", McpStdio = "mcp-stdio", McpReview = "mcp-review" });

pub enum Handling {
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

    pub fn handling(self, decision: Decision) -> Handling {
        match decision {
            Decision::Deny => Handling::Deny,
            Decision::Allow | Decision::Ask if self.needs_terminal() => Handling::Confirm,
            Decision::Ask => Handling::Unasked,
            Decision::Allow => Handling::Run,
        }
    }
}
