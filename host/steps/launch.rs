//! The order to launch.

use crate::cancel::Cancel;
use crate::engine::wit::steps::{LaunchOrder, Launched};
use crate::process::{self, Options, Tail};

pub fn run(order: LaunchOrder, cancel: &Cancel) -> Launched {
    let mut tail = Tail::new(order.tail_bytes);
    let on_output = &mut |_, bytes: &[u8]| tail.push(bytes);
    let outcome = process::launch(
        &order.launch.into(),
        Options { cancel, show_output: order.show_output, on_output },
    );
    Launched {
        outcome: outcome.fact(),
        details: outcome.details(),
        duration_ms: outcome.ended.duration_since(outcome.started).as_millis() as u64,
        tail: tail.into_bytes(),
    }
}
