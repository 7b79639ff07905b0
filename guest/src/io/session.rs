//! Writing a step machine as straight code.
//!
//! A command runs from its start on every call. Each order that it gives takes the next reply, and
//! the first order that has none ends the call and goes to the host.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::Refusal;
use crate::io::process;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::json;
use crate::wit::execution::{Answer, Prompt};
use crate::wit::gate::{ToolState, WantedTool};
use crate::wit::steps::{
    FoldOrder, GitOrder, LaunchOrder, Launched, Order, OutcomeOfOrder, Session, SignOrder, Signed,
    SnapshotOrder, Stock,
};
use crate::wit::types::{Output, Platform, Style};

/// Why a command has no result yet, or will have none.
pub enum Pause {
    Order(Box<Order>),
    Refused(Refusal),
}

impl From<Refusal> for Pause {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub type Flow<T> = Result<T, Pause>;

/// The host's words for why it could not carry an order out.
pub type Failure<'a> = &'a str;
/// The failure of a lock that another process holds.
pub const BUSY: Failure<'_> = "another process holds it";

pub struct Steps<'a> {
    pub session: &'a Session,
    /// Where the project is looked for. It starts as the session's folder.
    pub folder: String,
    /// When the latest reply was given.
    pub now_ms: u64,
    taken: usize,
    /// The stock that was taken last.
    stock: Option<&'a Stock>,
    /// How many folds are open.
    depth: u32,
}

/// The next order of `command`. A refusal is plain text unless JSON was asked for.
pub fn next_order<'a>(
    session: &'a Session,
    style: Style,
    command: impl FnOnce(&mut Steps<'a>) -> Flow<Output>,
) -> Order {
    let result = if session.cancelled {
        Err(Refusal::new("holdshort", "cancelled", "run it again").into())
    } else {
        command(&mut Steps {
            session,
            folder: session.folder.clone(),
            now_ms: 0,
            taken: 0,
            stock: None,
            depth: 0,
        })
    };
    match result {
        Ok(output) => Order::Finish(output),
        Err(Pause::Order(order)) => *order,
        Err(Pause::Refused(refusal)) => Order::Finish(refusal.in_style(style)),
    }
}

/// For a command that goes on after a refusal.
pub fn refusal_apart<T>(flow: Flow<T>) -> Flow<Result<T, Refusal>> {
    match flow {
        Err(Pause::Refused(refusal)) => Ok(Err(refusal)),
        other => other.map(Ok),
    }
}

/// A fact that the command cannot do without.
pub fn needed<T>(subject: &str, fact: Fact<T>) -> Result<T, Refusal> {
    fact.map_err(|missing| match missing {
        NoFact::Failed(failure) => Refusal::unread(subject, failure),
        // `Steps::observe` asks again, and drops this.
        NoFact::Pending => misfit(),
    })
}

pub fn misfit() -> Refusal {
    Refusal::new("replies", "one does not answer its order", "follow the WIT's `steps`")
}

impl<'a> Steps<'a> {
    pub fn platform(&self) -> Platform {
        self.session.runtime.platform
    }

    fn order(&mut self, order: impl FnOnce() -> Order) -> Flow<&'a OutcomeOfOrder> {
        let reply = self.session.replies.get(self.taken);
        let reply = reply.ok_or_else(|| Pause::Order(order().into()))?;
        (self.taken, self.now_ms) = (self.taken + 1, reply.at_ms);
        Ok(&reply.outcome)
    }

    /// Gives an order that is answered with `done`.
    pub fn carry_out(&mut self, order: impl FnOnce() -> Order) -> Flow<Result<(), Failure<'a>>> {
        match self.order(order)? {
            OutcomeOfOrder::Done => Ok(Ok(())),
            OutcomeOfOrder::Busy => Ok(Err(BUSY)),
            OutcomeOfOrder::Failed(cause) => Ok(Err(cause)),
            _ => Err(misfit().into()),
        }
    }

    pub fn say(&mut self, text: impl Into<String>) -> Flow<()> {
        self.carry_out(|| Order::Say(text.into())).map(drop)
    }

    /// What `work` gives once all that it asks for is known. Each use observes afresh.
    pub fn observe<T>(&mut self, work: impl Fn(&Queries<'_>) -> Result<T, Refusal>) -> Flow<T> {
        let mut observations = Vec::new();
        loop {
            let queries = Queries::new(&observations);
            let result = work(&queries);
            let wanted = queries.wanted();
            if wanted.is_empty() {
                return Ok(result?);
            }
            let count = wanted.len();
            match self.order(|| Order::Observe(wanted))? {
                OutcomeOfOrder::Observed(new) if new.len() == count => {
                    observations.extend_from_slice(new);
                }
                _ => return Err(misfit().into()),
            }
        }
    }

    pub fn fingerprint(&mut self, files: Vec<WantedTool>) -> Flow<&'a [ToolState]> {
        let count = files.len();
        if count == 0 {
            return Ok(&[]);
        }
        match self.order(|| Order::Fingerprint(files))? {
            OutcomeOfOrder::Fingerprints(states) if states.len() == count => Ok(states),
            _ => Err(misfit().into()),
        }
    }

    /// Never call this inside a fold.
    pub fn snapshot(&mut self, order: impl FnOnce() -> SnapshotOrder) -> Flow<&'a Stock> {
        match (self.order(|| Order::Snapshot(order()))?, self.stock) {
            (OutcomeOfOrder::Stock(stock), _) | (OutcomeOfOrder::SameStock, Some(stock)) => {
                Ok(*self.stock.insert(stock))
            }
            (OutcomeOfOrder::Failed(message), _) => Err(Refusal::worded(message).into()),
            _ => Err(misfit().into()),
        }
    }

    pub fn git(&mut self, folder: &str, args: &[&str]) -> Flow<Result<&'a [u8], Failure<'a>>> {
        let args = args.iter().map(|it| (*it).to_owned()).collect();
        match self.order(|| Order::Git(GitOrder { folder: folder.to_owned(), args }))? {
            OutcomeOfOrder::Printed(bytes) => Ok(Ok(bytes)),
            OutcomeOfOrder::Failed(cause) => Ok(Err(cause)),
            _ => Err(misfit().into()),
        }
    }

    pub fn launch(&mut self, order: LaunchOrder) -> Flow<&'a Launched> {
        process::require_text_arguments(self.platform(), &order.launch)?;
        let executable = order.launch.executable.clone();
        match self.order(|| Order::Launch(order))? {
            OutcomeOfOrder::Launched(launched) => Ok(launched),
            OutcomeOfOrder::Failed(cause) => {
                let cause = format!("it did not run: {cause}");
                Err(Refusal::new(executable, cause, "mend that, and run it again").into())
            }
            _ => Err(misfit().into()),
        }
    }

    pub fn sign(&mut self, order: SignOrder) -> Flow<Result<&'a Signed, Failure<'a>>> {
        match self.order(|| Order::Sign(order))? {
            OutcomeOfOrder::Signed(signed) => Ok(Ok(signed)),
            OutcomeOfOrder::Failed(cause) => Ok(Err(cause)),
            _ => Err(misfit().into()),
        }
    }

    pub fn ask(&mut self, prompt: impl FnOnce() -> Prompt) -> Flow<&'a Answer> {
        match self.order(|| Order::Ask(prompt()))? {
            OutcomeOfOrder::Answered(answer) => Ok(answer),
            _ => Err(misfit().into()),
        }
    }

    /// Does `work` once. From then on its result stands in for its replies and its computing.
    pub fn fold<T: Serialize + DeserializeOwned>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        // Nested folds can start at the same reply, so a note says whose it is.
        let (keep, mark) = (self.taken, format!("{} ", self.depth));
        if let Some(reply) = self.session.replies.get(keep)
            && let OutcomeOfOrder::Note(note) = &reply.outcome
            && let Some(result) = note.strip_prefix(&mark)
        {
            (self.taken, self.now_ms) = (keep + 1, reply.at_ms);
            return serde_json::from_str(result).map_err(|_| misfit().into());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        let note = mark + &json::compact(&result?);
        Err(Pause::Order(Order::Fold(FoldOrder { keep: keep as u32, note }).into()))
    }
}
