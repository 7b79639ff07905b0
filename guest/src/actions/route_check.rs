//! The route check.

use super::judge::judge;
use super::report::{Context, RouteResult};
use crate::wit::actions::{RouteFacts, RouteObservation, RouteVerdict};

pub fn route_check(facts: &RouteFacts) -> RouteVerdict {
    let RouteFacts { route, runtime, terminal, ref observation } = *facts;
    let (finding, err) = match observation {
        _ if !runtime.is_supported() => (RouteResult::RuntimeUnsupported, None),
        RouteObservation::Interrupted(interruption) => {
            (RouteResult::Interrupted(*interruption), None)
        }
        RouteObservation::Read(files) => {
            let judged = judge(runtime.platform, files);
            (RouteResult::of(&judged), judged.err().map(|rejected| rejected.line(None)))
        }
    };
    let output =
        Context { route, runtime, terminal }.report(finding, None, err.unwrap_or_default());
    RouteVerdict { decision: finding.decision(), output }
}
