//! Takes the component apart, so that a decision need not load the types of every interface.
//!
//! Loading costs time for each exported type and function. So the core module is compiled once, by
//! itself, and each *export set* is a component that imports it and exports some of its interfaces.

use std::error::Error;

use wasm_encoder::{
    Component, ComponentImportSection, ComponentTypeRef, CoreTypeSection, EntityType, MemoryType,
    ModuleType, RawSection, ValType,
};
use wasmparser::{Chunk, Parser, Payload, ValidPayload, Validator, types};
use wit_component::{ComponentEncoder, DecodedWasm, StringEncoding};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Parts<'a> {
    component: &'a [u8],
    pub module: &'a [u8],
    types: types::Types,
}

impl<'a> Parts<'a> {
    pub fn of(component: &'a [u8]) -> Result<Self> {
        let sections = sections(component)?;
        let Some((Payload::ModuleSection { .. }, module)) = sections.first() else {
            return Err("the component does not start with its module".into());
        };
        let types = types_of(module.data)?;
        Ok(Self { component, module: module.data, types })
    }

    /// An export set with these interfaces, or with all.
    pub fn export_set(&self, interfaces: Option<&[&str]>) -> Result<Vec<u8>> {
        let narrowed = interfaces.map(|names| self.narrow(names)).transpose()?;
        let mut sections = sections(narrowed.as_deref().unwrap_or(self.component))?;
        sections.retain(|(payload, _)| !matches!(payload, Payload::ModuleSection { .. }));
        export_set(self.types.as_ref(), &sections)
    }

    /// The component that the module would make if its world exported only these.
    fn narrow(&self, names: &[&str]) -> Result<Vec<u8>> {
        let DecodedWasm::Component(mut resolve, world) = wit_component::decode(self.component)?
        else {
            return Err("the evaluator is not a component".into());
        };
        let exports = &mut resolve.worlds.get_mut(world).ok_or("it has no world")?.exports;
        let mut missing = names.to_vec();
        exports.retain(|key, _| {
            let wit_parser::WorldKey::Interface(id) = key else { return false };
            let name = resolve.interfaces.get(*id).and_then(|it| it.name.as_deref());
            let index = missing.iter().position(|wanted| Some(*wanted) == name);
            index.map(|index| missing.remove(index)).is_some()
        });
        if !missing.is_empty() {
            return Err(format!("the component lacks {missing:?}; run `just component`").into());
        }
        let mut module = self.module.to_vec();
        wit_component::embed_component_metadata(
            &mut module,
            &resolve,
            world,
            StringEncoding::UTF8,
        )?;
        Ok(ComponentEncoder::default().module(&module)?.encode()?)
    }
}

/// Function bodies are skipped: they take long, and compiling the module validates them.
fn types_of(module: &[u8]) -> Result<types::Types> {
    let mut validator = Validator::new();
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            return Ok(types);
        }
    }
    Err("the module is cut short".into())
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
fn export_set(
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
    let mut export_set = Component::new();
    export_set
        .section(&types)
        .section(ComponentImportSection::new().import("core", ComponentTypeRef::Module(0)));
    for (_, section) in sections {
        export_set.section(section);
    }
    Ok(export_set.finish())
}

fn values(types: &[wasmparser::ValType]) -> Result<Vec<ValType>> {
    let value = |value: &wasmparser::ValType| match value {
        wasmparser::ValType::I32 => Ok(ValType::I32),
        wasmparser::ValType::I64 => Ok(ValType::I64),
        _ => Err("the boundary passes only integers".into()),
    };
    types.iter().map(value).collect()
}
