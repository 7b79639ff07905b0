//! The `launch` effect.

use std::io;

use super::guard::Saved;
use crate::cancel::Cancel;
use crate::engine::wit::effects::{LaunchEffect, Launched};
use crate::process::{self, Launch, Options, Tail};

pub fn run(effect: LaunchEffect, cancel: &Cancel) -> io::Result<Launched> {
    let saved = effect.guard.as_ref().map(Saved::of).transpose()?;
    let mut tail = Tail::new(effect.tail_bytes);
    let mut head = Vec::new();
    let on_output = &mut |_, bytes: &[u8]| {
        let room = effect.head_bytes as usize - head.len();
        let (first, rest) = bytes.split_at(room.min(bytes.len()));
        head.extend_from_slice(first);
        tail.push(rest);
    };
    let options = Options { cancel, show_output: effect.show_output, on_output };
    let launch = Launch { may_be_batch_file: true, ..effect.launch.into() };
    let (outcome, confinement) = match effect.bounds {
        Some(bounds) => {
            let (outcome, achieved) = process::confine::launch(launch, bounds, options);
            (outcome, Some(achieved))
        }
        None => (process::launch(&launch, options), None),
    };
    Ok(Launched {
        confinement,
        undone: saved.and_then(|saved| saved.restore()),
        outcome: outcome.fact(),
        duration_ms: outcome.ended.duration_since(outcome.started).as_millis() as u64,
        head,
        tail: tail.into_bytes(),
    })
}
