//! Takes the component apart, so that a decision need not load the types of every interface.
//!
//! Loading costs time for each exported type and function. So the core module is compiled once, by
//! itself, and the component's own remaining sections become two *shells* that import it: all of
//! them, and those up to the export of `actions`.

use std::error::Error;

use wasm_encoder::{
    Component, ComponentImportSection, ComponentTypeRef, CoreTypeSection, EntityType, MemoryType,
    ModuleType, RawSection, ValType,
};
use wasmparser::{Chunk, Parser, Payload, Validator, types};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LAST_FOR_DECISIONS: &str = "holdshort:evaluator/actions@";

pub struct Parts<'a> {
    pub module: &'a [u8],
    pub whole_shell: Vec<u8>,
    pub decisions_shell: Vec<u8>,
}

pub fn split(component: &[u8]) -> Result<Parts<'_>> {
    let sections = sections(component)?;
    let Some(((Payload::ModuleSection { .. }, module), rest)) = sections.split_first() else {
        return Err("the component does not start with its module".into());
    };
    let exports_actions = |(payload, _): &(Payload<'_>, _)| match payload {
        Payload::ComponentExportSection(exports) => exports
            .clone()
            .into_iter()
            .flatten()
            .any(|it| it.name.name.starts_with(LAST_FOR_DECISIONS)),
        _ => false,
    };
    let for_decisions = rest.split_inclusive(exports_actions).next().unwrap_or_default();
    let types = Validator::new().validate_all(module.data)?;
    Ok(Parts {
        module: module.data,
        whole_shell: shell(types.as_ref(), rest)?,
        decisions_shell: shell(types.as_ref(), for_decisions)?,
    })
}

/// The component's outermost sections.
fn sections(component: &[u8]) -> Result<Vec<(Payload<'_>, RawSection<'_>)>> {
    let mut parser = Parser::new(0);
    let mut rest = component;
    let mut sections = Vec::new();
    while !rest.is_empty() {
        let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? else { break };
        let mut end = component.len() - rest.len() + consumed;
        if let Some((id, range)) = payload.as_section() {
            end = range.end;
            sections.push((
                payload,
                RawSection { id, data: component.get(range).ok_or("a section is cut short")? },
            ));
        }
        rest = component.get(end..).unwrap_or_default();
    }
    Ok(sections)
}

/// These sections, after an import of the module with the exports that they use.
fn shell(
    module: types::TypesRef<'_>,
    sections: &[(Payload<'_>, RawSection<'_>)],
) -> Result<Vec<u8>> {
    let is_used = |name: &str| {
        sections.iter().any(|(_, raw)| raw.data.windows(name.len()).any(|it| it == name.as_bytes()))
    };
    let mut imported = ModuleType::new();
    for (name, entity) in
        module.core_exports().into_iter().flatten().filter(|(name, _)| is_used(name))
    {
        let entity = match entity {
            types::EntityType::Func(id) => {
                let function = module.get(id).ok_or("an export has no type")?.unwrap_func();
                imported.ty().function(values(function.params())?, values(function.results())?);
                EntityType::Function(imported.type_count() - 1)
            }
            types::EntityType::Memory(_) => EntityType::Memory(MemoryType {
                minimum: 0,
                maximum: None,
                memory64: false,
                shared: false,
                page_size_log2: None,
            }),
            _ => continue,
        };
        imported.export(name, entity);
    }
    let mut types = CoreTypeSection::new();
    types.ty().module(&imported);
    let mut shell = Component::new();
    shell
        .section(&types)
        .section(ComponentImportSection::new().import("core", ComponentTypeRef::Module(0)));
    for (_, section) in sections {
        shell.section(section);
    }
    Ok(shell.finish())
}

fn values(types: &[wasmparser::ValType]) -> Result<Vec<ValType>> {
    let value = |value: &wasmparser::ValType| match value {
        wasmparser::ValType::I32 => Ok(ValType::I32),
        wasmparser::ValType::I64 => Ok(ValType::I64),
        _ => Err("the boundary passes only integers".into()),
    };
    types.iter().map(value).collect()
}
