//! The order to launch.

use super::User;
use crate::cancel::Cancel;
use crate::engine::wit::steps::{LaunchOrder, Launched};
use crate::process::{self, Ending, Options, Tail};

pub fn run(order: LaunchOrder, user: &mut dyn User, cancel: &Cancel) -> Launched {
    let mut tail = Tail::new(order.tail_bytes);
    let on_output = &mut |_, bytes: &[u8]| {
        tail.push(bytes);
        if order.show_output {
            user.tell(bytes);
        }
    };
    let outcome = process::launch(&order.launch.into(), Options { cancel, on_output });
    Launched {
        outcome: outcome.fact(),
        start_error: match &outcome.ending {
            Ending::NotStarted(failed) => Some(failed.error.to_string()),
            _ => None,
        },
        duration_ms: outcome.ended.duration_since(outcome.started).as_millis() as u64,
        tail: tail.into_bytes(),
    }
}
