//! `decide --batch`.

use std::io::{self, BufRead, BufReader, Read};

use anyhow::Result;

use super::decider::{Decider, MAX_BYTES, MAX_INPUTS};
use crate::engine::wit::commands::CommandInput;
use crate::engine::wit::types::{Document, ReadFailure};
use crate::report::Report;

/// Hands `print` the answers so far whenever it would otherwise wait, until `print` gives an exit
/// status. Returns what is left to print.
pub fn batch(
    mut decider: Decider,
    input: impl Read,
    mut print: impl FnMut(&Report) -> Option<u8>,
) -> Result<Report> {
    let max_bytes = decider.max_line_bytes()?;
    let mut input = BufReader::with_capacity(MAX_BYTES, input);
    // The first round has no lines, so that unusable rules are refused at once.
    let (mut lines, mut notes) = (Vec::new(), String::new());
    loop {
        let mut report = Report::success(String::new());
        match decider.decide(lines)? {
            Err(refusal) => return Ok(Report::new(refusal.output)),
            Ok(verdicts) => {
                for output in verdicts.into_iter().map(|verdict| verdict.output) {
                    report.stdout += &output.out;
                    if output.err != notes {
                        report.stderr += &output.err;
                        notes = output.err;
                    }
                }
            }
        }
        if let Some(status) = print(&report) {
            return Ok(Report { status, ..Report::success(String::new()) });
        }
        lines = match arrived(&mut input, max_bytes) {
            Ok(lines) if lines.is_empty() => return Ok(Report::success(String::new())),
            Ok(lines) => lines,
            Err(error) => {
                let message = format!("stdin could not be read: {}", error.kind());
                return Ok(Report::diagnostic("invalid-input", &message));
            }
        };
    }
}

/// Waits for one line, and takes the whole ones that came with it.
fn arrived(input: &mut BufReader<impl Read>, max_bytes: u32) -> io::Result<Vec<CommandInput>> {
    let mut lines = Vec::new();
    while lines.is_empty() || lines.len() < MAX_INPUTS && input.buffer().contains(&b'\n') {
        let mut line = Vec::new();
        if input.by_ref().take(u64::from(max_bytes) + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let is_whole =
            line.pop_if(|last| *last == b'\n').is_some() || line.len() <= max_bytes as usize;
        if !is_whole {
            input.skip_until(b'\n')?;
        }
        let line =
            if is_whole { Document::Bytes(line) } else { Document::Failed(ReadFailure::TooLarge) };
        lines.push(CommandInput::Line(line));
    }
    Ok(lines)
}
