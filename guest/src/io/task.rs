//! Suspending a command until the host has performed what it asked for.
//!
//! A command is an ordinary `async` function. The component imports nothing, so it cannot call the
//! host. Instead, awaiting an effect leaves a request in the [`Exchange`] and returns from the export.
//! The [`Task`] stays in the instance's memory, and the next export puts the replies in the exchange
//! and polls it again. Nothing but the host can wake a task, so no waker is needed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{self, Poll, Waker};

use crate::base::error::{Error, ErrorKind, Result};
use crate::wit::effects::{Effect, EffectOutcome};
use crate::wit::session::{Progress, Reply, Request};
use crate::wit::types::{Output, Style};

/// The requests on their way out, and the replies on their way in.
#[derive(Default)]
pub struct Exchange {
    requests: RefCell<Vec<Request>>,
    replies: RefCell<BTreeMap<u32, EffectOutcome>>,
    next_id: Cell<u32>,
    now_ms: Cell<u64>,
}

impl Exchange {
    pub async fn request(&self, effect: Effect) -> EffectOutcome {
        let id = self.next_id.replace(self.next_id.get() + 1);
        self.requests.borrow_mut().push(Request { id, effect });
        poll_fn(|_| self.replies.borrow_mut().remove(&id).map_or(Poll::Pending, Poll::Ready)).await
    }

    /// When the latest reply was given.
    pub fn now_ms(&self) -> u64 {
        self.now_ms.get()
    }
}

/// A command that has started.
pub struct Task {
    command: Pin<Box<dyn Future<Output = Result<Output>>>>,
    exchange: Rc<Exchange>,
    /// How an error is printed.
    style: Style,
}

impl Task {
    pub fn new(
        exchange: Rc<Exchange>,
        style: Style,
        command: impl Future<Output = Result<Output>> + 'static,
    ) -> Self {
        Self { command: Box::pin(command), exchange, style }
    }

    /// Runs the command as far as these replies take it. Drop the task once it has finished.
    pub fn resume(&mut self, replies: Vec<Reply>) -> Progress {
        for Reply { id, at_ms, outcome } in replies {
            self.exchange.now_ms.set(at_ms);
            self.exchange.replies.borrow_mut().insert(id, outcome);
        }
        match self.command.as_mut().poll(&mut task::Context::from_waker(Waker::noop())) {
            Poll::Pending => Progress::Waiting(self.exchange.requests.take()),
            Poll::Ready(Ok(output)) => Progress::Finished(output),
            Poll::Ready(Err(error)) => Progress::Finished(error.in_style(self.style)),
        }
    }

    pub fn cancel(self) -> Output {
        let error = Error::new("holdshort", "cancelled", "run it again");
        error.of_kind(ErrorKind::Cancelled).in_style(self.style)
    }
}

/// Keeps a large step out of its caller's stack frame.
///
/// The compiler inlines an `async` function that is awaited in one place, and a frame then has room
/// for every such step, not just the one that is running. The evaluator's stack is small.
pub fn apart<F: Future>(future: F) -> impl Future<Output = F::Output> {
    #[inline(never)]
    fn poll<F: Future>(future: Pin<&mut F>, context: &mut task::Context<'_>) -> Poll<F::Output> {
        future.poll(context)
    }
    let mut future = Box::pin(future);
    poll_fn(move |context| poll(future.as_mut(), context))
}

/// Has the effects of all of `futures` under way at once, and gives their results in order.
pub async fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    join_limited(usize::MAX, futures).await
}

/// As [`join_all`], where a future starts only once fewer than `limit` are under way.
pub async fn join_limited<F: Future>(
    limit: usize,
    futures: impl IntoIterator<Item = F>,
) -> Vec<F::Output> {
    let mut slots: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
    poll_fn(|context| {
        let mut under_way = 0;
        for (future, result) in slots.iter_mut().filter(|(_, result)| result.is_none()) {
            match future.as_mut().poll(context) {
                Poll::Ready(value) => *result = Some(value),
                Poll::Pending => under_way += 1,
            }
            if under_way == limit {
                break;
            }
        }
        match slots.iter().all(|(_, result)| result.is_some()) {
            true => Poll::Ready(slots.drain(..).filter_map(|(_, result)| result).collect()),
            false => Poll::Pending,
        }
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_effects_at_once() -> Task {
        let exchange = Rc::<Exchange>::default();
        Task::new(Rc::clone(&exchange), Style::Text, async move {
            let effects =
                ["first", "second"].map(|text| exchange.request(Effect::Say(text.into())));
            Ok(Output::success(format!("{:?}", join_all(effects).await)))
        })
    }

    fn reply(id: u32, cause: &str) -> Vec<Reply> {
        vec![Reply { id, at_ms: 0, outcome: EffectOutcome::Failed(cause.into()) }]
    }

    #[test]
    fn effects_are_asked_for_once_and_may_be_answered_in_any_order() {
        let mut task = two_effects_at_once();
        assert!(
            matches!(task.resume(Vec::new()), Progress::Waiting(requests) if requests.len() == 2)
        );
        assert_eq!(task.resume(reply(1, "late")), Progress::Waiting(Vec::new()));
        let Progress::Finished(output) = task.resume(reply(0, "early")) else { panic!("it waits") };
        assert!(output.out.find("early").unwrap() < output.out.find("late").unwrap());
    }

    #[test]
    fn a_cancelled_command_ends_with_an_error() {
        let mut task = two_effects_at_once();
        task.resume(Vec::new());
        let output = task.cancel();
        assert_eq!((output.status, output.err.contains("cancelled")), (2, true));
    }
}
