//! Compiles the committed component for the target, so that no compiler runs at start-up.

#[path = "../engine/config.rs"]
mod config;
mod split;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const COMPONENT: &str = "host/evaluator.wasm";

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
    let parts = split::split(&component)?;
    fs::write(out.join("module.cwasm"), engine.precompile_module(parts.module)?)?;
    fs::write(out.join("whole.cwasm"), engine.precompile_component(&parts.whole_shell)?)?;
    fs::write(out.join("decisions.cwasm"), engine.precompile_component(&parts.decisions_shell)?)?;
    fs::write(out.join("evaluator.wit"), joined_wit()?)?;
    Ok(())
}

/// The WIT package as one text, the world first.
fn joined_wit() -> std::io::Result<String> {
    let mut paths =
        fs::read_dir("wit")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "wit"));
    paths.sort_by_key(|path| (!path.ends_with("world.wit"), path.clone()));
    Ok(paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
