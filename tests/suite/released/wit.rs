//! No released WIT type or function changes or goes.

use std::collections::BTreeMap;
use std::fs;

use wit_parser::{Interface, Resolve, Type, TypeDefKind, WorldItem};

use super::{LATEST, RELEASE};

fn is_internal(interface: &Interface) -> bool {
    interface.docs.contents.as_ref().is_some_and(|docs| docs.contains("Internal:"))
}

/// Each promised type and function by its full name, with every type in it written out.
fn exports(wit: &str) -> BTreeMap<String, String> {
    let mut resolve = Resolve::new();
    let package = resolve.push_source("evaluator.wit", wit).unwrap();
    let world = &resolve.worlds[resolve.packages[package].worlds["evaluator"]];
    let mut exports = BTreeMap::new();
    for (key, item) in &world.exports {
        let WorldItem::Interface { id, .. } = item else { continue };
        let (prefix, interface) = (resolve.name_world_key(key), &resolve.interfaces[*id]);
        if is_internal(interface) {
            continue;
        }
        let mut used = resolve.interface_direct_deps(*id).map(|it| &resolve.interfaces[it]);
        assert!(!used.any(is_internal), "{prefix} uses an internal type, and would freeze it");
        for (name, id) in &interface.types {
            exports.insert(format!("{prefix} {name}"), shape(&resolve, Some(Type::Id(*id))));
        }
        for (name, function) in &interface.functions {
            let params =
                members(&resolve, function.params.iter().map(|it| (&it.name, Some(it.ty))));
            let result = shape(&resolve, function.result);
            let signature = format!("{:?}({params}) -> {result}", function.kind);
            exports.insert(format!("{prefix} {name}"), signature);
        }
    }
    exports
}

fn shape(resolve: &Resolve, of: Option<Type>) -> String {
    let Some(Type::Id(id)) = of else { return format!("{of:?}") };
    let definition = &resolve.types[id];
    let inside = match &definition.kind {
        TypeDefKind::Record(it) => {
            members(resolve, it.fields.iter().map(|field| (&field.name, Some(field.ty))))
        }
        TypeDefKind::Variant(it) => {
            members(resolve, it.cases.iter().map(|case| (&case.name, case.ty)))
        }
        TypeDefKind::Enum(it) => members(resolve, it.cases.iter().map(|case| (&case.name, None))),
        TypeDefKind::Flags(it) => members(resolve, it.flags.iter().map(|flag| (&flag.name, None))),
        TypeDefKind::Tuple(it) => it.types.iter().map(|ty| shape(resolve, Some(*ty))).collect(),
        TypeDefKind::Result(it) => shape(resolve, it.ok) + &shape(resolve, it.err),
        TypeDefKind::Option(it) | TypeDefKind::List(it) | TypeDefKind::Type(it) => {
            shape(resolve, Some(*it))
        }
        other => panic!("say here how to compare a {}", other.as_str()),
    };
    format!("{} {:?}({inside})", definition.kind.as_str(), definition.name)
}

/// In order, since the order is part of the binary interface.
fn members<'a>(resolve: &Resolve, all: impl Iterator<Item = (&'a String, Option<Type>)>) -> String {
    all.map(|(name, ty)| format!("{name}: {}", shape(resolve, ty))).collect::<Vec<_>>().join(", ")
}

fn released() -> String {
    fs::read_to_string(format!("{RELEASE}/evaluator.wit")).unwrap()
}

/// The released names that `wit` has changed or lost.
fn broken(wit: &str) -> Vec<String> {
    let (mut released, current) = (exports(&released()), exports(wit));
    released.retain(|name, shape| current.get(name) != Some(shape));
    released.into_keys().collect()
}

fn broken_by(from: &str, to: &str) -> Vec<String> {
    assert!(released().contains(from), "{from}");
    broken(&released().replacen(from, to, 1))
}

#[test]
fn every_released_type_and_function_is_unchanged() {
    assert_eq!(broken(holdshort::WIT), [""; 0]);
    let current = exports(holdshort::WIT);
    for (name, shape) in exports(&fs::read_to_string(format!("{LATEST}/evaluator.wit")).unwrap()) {
        assert_eq!(current.get(&name), Some(&shape), "{name}");
    }
}

#[test]
fn a_step_machine_is_not_promised() {
    let promised = exports(holdshort::WIT);
    assert!(promised.contains_key("holdshort:evaluator/commands@1.0.0 decide"));
    assert!(!promised.contains_key("holdshort:evaluator/verification@1.0.0 verify"));
}

#[test]
fn a_change_is_found() {
    for (from, to, name) in [
        ("deny, ask, allow", "ask, deny, allow", "actions@1.0.0 decision"),
        ("json, text", "json, text, html", "checks@1.0.0 plan"),
        ("status: u8", "status: u16", "captures@1.0.0 replay"),
        ("status: u8", "status: u8, more: bool", "types@1.0.0 output"),
        ("text(string)", "text(list<u8>)", "types@1.0.0 document"),
        ("func(capture: document)", "func(saved: document)", "captures@1.0.0 replay"),
        ("max-capture-bytes: func() -> u32;", "", "captures@1.0.0 max-capture-bytes"),
        ("interface about {", "/// Internal:\ninterface about {", "about@1.0.0 identify"),
        ("export about;", "", "about@1.0.0 identify"),
        ("evaluator@1.0.0", "evaluator@2.0.0", "about@1.0.0 identity"),
    ] {
        assert!(broken_by(from, to).contains(&format!("holdshort:evaluator/{name}")), "{to}");
    }
}

#[test]
fn an_addition_is_no_change() {
    for (from, to) in [
        ("interface about {", "interface about { enum mood { calm } feel: func() -> mood;"),
        ("world evaluator {", "interface new { go: func(); } world evaluator { export new;"),
    ] {
        assert_eq!(broken_by(from, to), [""; 0]);
    }
}
