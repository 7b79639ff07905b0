//! Compiles the committed component for the target, so that no compiler runs at start-up.

#[path = "../engine/config.rs"]
mod config;
mod constants;
#[path = "../engine/shells.rs"]
mod shells;
mod split;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const COMPONENT: &str = "host/evaluator.wasm";
const PAGE_BYTES: usize = 4096;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={COMPONENT}");
    println!("cargo::rerun-if-changed=wit");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = match env::var_os("CARGO_FEATURE_PULLEY") {
        Some(_) => format!("pulley{}", env::var("CARGO_CFG_TARGET_POINTER_WIDTH")?),
        None => env::var("TARGET")?,
    };
    println!("cargo::rustc-env=EVALUATOR_TARGET={target}");
    let engine = wasmtime::Engine::new(&config::config(&target)?)?;
    let component = fs::read(COMPONENT)?;
    let parts = split::Parts::of(&component)?;
    let mut image = Vec::new();
    let mut add = |compiled: Vec<u8>| {
        let start = image.len().next_multiple_of(PAGE_BYTES);
        image.resize(start, 0);
        image.extend(compiled);
        start..image.len()
    };
    let (module, constants) = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "linux" => constants::take_out(parts.module)?,
        _ => (parts.module.to_vec(), constants::Constants::default()),
    };
    let module = add(engine.precompile_module(&module)?);
    let (address, constants) = (constants.address, add(constants.bytes));
    let mut shells = Vec::new();
    for (name, interfaces) in shells::SHELLS {
        let compiled =
            parts.shell(*interfaces).and_then(|it| Ok(engine.precompile_component(&it)?));
        shells.push(add(compiled.map_err(|error| format!("the shell {name:?}: {error:#}"))?));
    }
    fs::write(out.join("evaluator.image"), image)?;
    fs::write(
        out.join("layout.rs"),
        format!(
            "Layout {{ module: {module:?}, constants: ({address}, {constants:?}), shells: {shells:?} }}"
        ),
    )?;
    fs::write(out.join("evaluator.wit"), joined_wit()?)?;
    Ok(())
}

/// The public WIT package as one text, the world first.
fn joined_wit() -> std::io::Result<String> {
    let mut paths =
        fs::read_dir("wit/public")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "wit"));
    paths.sort_by_key(|path| (!path.ends_with("world.wit"), path.clone()));
    Ok(paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
