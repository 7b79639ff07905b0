//! The exports of `execution`.

use super::Evaluator;
use crate::actions::execution;
use crate::wit::execution::{
    AttemptFacts, Broker, CallError, CallFacts, Closure, Endpoint, EndpointObservation, Guest,
    RunFacts, ServerFacts, Service, Verdict,
};
use crate::wit::types::{Output, Runtime};

impl Guest for Evaluator {
    fn prepare(facts: AttemptFacts) -> Verdict {
        execution::prepare(&facts)
    }

    fn conclude(facts: RunFacts) -> Output {
        execution::conclude(&facts)
    }

    fn excerpt(tail: Vec<u8>, total: u64) -> String {
        crate::base::excerpt::excerpt(&tail, total)
    }

    fn open_server(facts: ServerFacts) -> Result<Service, Output> {
        execution::open_server(&facts)
    }

    fn admit_call(facts: CallFacts) -> Result<(), CallError> {
        execution::admit_call(facts)
    }

    fn open_broker(port: u16, secret: (u64, u64, u64, u64)) -> Broker {
        execution::open_broker(port, secret)
    }

    fn read_endpoint(
        runtime: Runtime,
        observation: EndpointObservation,
    ) -> Result<Endpoint, Output> {
        execution::read_endpoint(runtime, &observation)
    }

    fn close(why: Closure) -> Output {
        execution::close(why)
    }
}
