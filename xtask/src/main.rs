//! Builds `host/evaluator.wasm` from `guest/` and `wit/`, with the same bytes on every machine.
//!
//! Usage: `xtask TOOLCHAIN [--check]`, where TOOLCHAIN holds `bin/cargo` and `bin/rustc`.

mod layout;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (toolchain, check) = match arguments.as_slice() {
        [toolchain] => (toolchain, false),
        [toolchain, flag] if flag == "--check" => (toolchain, true),
        _ => bail!("usage: xtask TOOLCHAIN [--check]"),
    };
    let root = env::current_dir()?;
    let module = layout::hook_first(&build_module(Path::new(toolchain), &root)?)?;
    let component =
        wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode()?;
    let path = root.join("host/evaluator.wasm");
    if fs::read(&path).is_ok_and(|committed| committed == component) {
        println!("host/evaluator.wasm matches its sources, byte for byte");
        return Ok(());
    }
    ensure!(!check, "host/evaluator.wasm differs from its sources; run `just component`");
    fs::write(&path, &component)?;
    println!("wrote host/evaluator.wasm, {} bytes", component.len());
    Ok(())
}

fn build_module(toolchain: &Path, root: &Path) -> Result<Vec<u8>> {
    let target = root.join("target/component");
    let status = Command::new(toolchain.join("bin/cargo"))
        .args(["rustc", "--locked", "--package=holdshort-evaluator", "--crate-type=cdylib"])
        .args(["--profile=component", "--target=wasm32-unknown-unknown", "--target-dir"])
        .arg(&target)
        .env("RUSTC", toolchain.join("bin/rustc"))
        .env("CARGO_ENCODED_RUSTFLAGS", remappings(root)?.join("\x1f"))
        .env_remove("CARGO_INCREMENTAL")
        .status()
        .context("starting the component's toolchain")?;
    ensure!(status.success(), "the evaluator did not build");
    Ok(fs::read(target.join("wasm32-unknown-unknown/component/holdshort_evaluator.wasm"))?)
}

/// Keeps this machine's paths, and its registry's name, out of the component.
fn remappings(root: &Path) -> Result<Vec<String>> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home =
        cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo"))).context("no CARGO_HOME")?;
    let mut flags = vec![format!("--remap-path-prefix={}=/holdshort", root.display())];
    for registry in fs::read_dir(cargo_home.join("registry/src"))? {
        flags.push(format!("--remap-path-prefix={}=/crates", registry?.path().display()));
    }
    Ok(flags)
}
