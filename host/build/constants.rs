//! Takes the constants out of the evaluator's module, for `engine/memory.rs` to put in place.

use std::error::Error;

use wasm_encoder::{Module, RawSection};
use wasmparser::{DataKind, Operator, Parser, Payload};

use crate::PAGE_BYTES;

#[derive(Default)]
pub struct Constants {
    /// In the evaluator's memory, on a page boundary.
    pub address: usize,
    /// Whole pages.
    pub bytes: Vec<u8>,
}

/// The module without them, and them.
pub fn take_out(module: &[u8]) -> Result<(Vec<u8>, Constants), Box<dyn Error>> {
    let (mut rest, mut memory, mut first) = (Module::new(), Vec::new(), usize::MAX);
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let DataKind::Active { memory_index: 0, offset_expr } = segment.kind else {
                        return Err("a data segment has no place".into());
                    };
                    let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
                    else {
                        return Err("a data segment's place is not constant".into());
                    };
                    let start = usize::try_from(value)?;
                    if start < memory.len() {
                        return Err("the data segments are out of order".into());
                    }
                    first = first.min(start);
                    memory.resize(start, 0);
                    memory.extend(segment.data);
                }
            }
            Payload::DataCountSection { .. } => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    rest.section(&RawSection { id, data: module.get(range).ok_or("cut short")? });
                }
            }
        }
    }
    memory.resize(memory.len().next_multiple_of(PAGE_BYTES), 0);
    let address = first.min(memory.len()) / PAGE_BYTES * PAGE_BYTES;
    Ok((rest.finish(), Constants { address, bytes: memory.split_off(address) }))
}
