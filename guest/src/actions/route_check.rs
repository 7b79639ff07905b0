//! The route check.

use super::guard;
use super::judge::judge;
use super::report::{Finding, Setting};
use crate::wit::actions::{RouteFacts, RouteObservation, RouteVerdict};

pub fn route_check(facts: &RouteFacts) -> RouteVerdict {
    let RouteFacts { route, runtime, terminal, ref observation } = *facts;
    let (finding, err) = match observation {
        _ if guard(runtime).is_none() => (Finding::RuntimeUnsupported, None),
        RouteObservation::Interrupted(interruption) => (Finding::Interrupted(*interruption), None),
        RouteObservation::Read(files) => {
            let judged = judge(runtime.platform, files);
            (Finding::of(&judged), judged.err().map(|flaw| flaw.line(None)))
        }
    };
    let output =
        Setting { route, runtime, terminal }.report(finding, None, err.unwrap_or_default());
    RouteVerdict { decision: finding.decision(), output }
}
