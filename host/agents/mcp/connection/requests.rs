//! The requests in progress.
//!
//! The SDK keeps one cancellation for each id. A reused id would leave a running call with none,
//! or give a new call the result of a cancelled one. So the SDK sees only numbers of our own.

use rmcp::model::RequestId;

const MAX_OPEN: usize = 64;

#[derive(Default)]
pub struct Requests {
    count: i64,
    open: Vec<Open>,
}

struct Open {
    ours: RequestId,
    clients: RequestId,
}

impl Requests {
    /// Our id for a new request, unless too many are in progress.
    pub fn begin(&mut self, clients: &RequestId) -> Option<RequestId> {
        (self.open.len() < MAX_OPEN).then(|| {
            self.count += 1;
            let ours = RequestId::Number(self.count);
            self.open.push(Open { ours: ours.clone(), clients: clients.clone() });
            ours
        })
    }

    /// The client's id for an answer, unless it has cancelled that request.
    pub fn end(&mut self, ours: &RequestId) -> Option<RequestId> {
        self.open.extract_if(.., |it| it.ours == *ours).next().map(|it| it.clients)
    }

    /// Our ids of all the requests that the client gave this id.
    pub fn cancel(&mut self, clients: &RequestId) -> Vec<RequestId> {
        self.open.extract_if(.., |it| it.clients == *clients).map(|it| it.ours).collect()
    }
}
