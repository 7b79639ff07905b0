//! Puts the functions that a hook call runs next to each other.
//!
//! Their machine code is laid out in the same order, and the kernel maps a program in pieces of 64 KiB
//! as it is touched. In the linker's order, a call touches nearly twice as many pieces.

use std::convert::Infallible;

use anyhow::{Context, Result, ensure};
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{
    CodeSectionReader, FunctionBody, FunctionSectionReader, Operator, Parser, Payload,
};

/// How the exports' names end. A hook runs most of `decide` too, so that comes first.
const FIRST: [&str; 2] = ["/commands@2.0.0#decide", "/hooks#hook"];

/// The same module, with its functions renumbered. It must have no imports.
pub fn hook_first(module: &[u8]) -> Result<Vec<u8>> {
    let (mut exports, mut calls) = (Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => ensure!(imports.count() == 0, "it has imports"),
            Payload::ExportSection(found) => {
                exports = found.into_iter().collect::<Result<_, _>>()?
            }
            Payload::CodeSectionEntry(body) => calls.push(callees(&body)?),
            _ => {}
        }
    }
    let first = FIRST.map(|ending| {
        let export = exports.iter().find(|export| export.name.ends_with(ending));
        export.map(|export| export.index).with_context(|| format!("no export ends in {ending}"))
    });
    let mut waiting = first.into_iter().collect::<Result<Vec<_>>>()?;
    waiting.extend(0..u32::try_from(calls.len())?);
    waiting.reverse();
    let mut numbering = Numbering { new: vec![None; calls.len()], order: Vec::new() };
    while let Some(old) = waiting.pop() {
        if let Some(new @ None) = numbering.new.get_mut(old as usize) {
            *new = Some(u32::try_from(numbering.order.len())?);
            numbering.order.push(old as usize);
            waiting.extend(calls.get(old as usize).into_iter().flatten().rev());
        }
    }
    let mut renumbered = Module::new();
    numbering.parse_core_module(&mut renumbered, Parser::new(0), module)?;
    Ok(renumbered.finish())
}

fn callees(body: &FunctionBody<'_>) -> Result<Vec<u32>> {
    let mut callees = Vec::new();
    for operator in body.get_operators_reader()? {
        if let Operator::Call { function_index } = operator? {
            callees.push(function_index);
        }
    }
    Ok(callees)
}

struct Numbering {
    /// By a function's old number.
    new: Vec<Option<u32>>,
    /// The old numbers, in the new order.
    order: Vec<usize>,
}

impl Numbering {
    fn arranged<'a, T>(&self, items: &'a [T]) -> Vec<&'a T> {
        self.order.iter().filter_map(|old| items.get(*old)).collect()
    }
}

impl Reencode for Numbering {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, Error> {
        Ok(self.new.get(old as usize).copied().flatten().unwrap_or(old))
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader<'_>,
    ) -> Result<(), Error> {
        let types = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        for type_index in self.arranged(&types) {
            functions.function(*type_index);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader<'_>,
    ) -> Result<(), Error> {
        let bodies = section.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.arranged(&bodies)
            .into_iter()
            .try_for_each(|body| self.parse_function_body(code, body.clone()))
    }
}
