//! Compiles the committed component for the target, so that no compiler runs at start-up.

mod cache;
#[path = "../engine/config.rs"]
mod config;
mod constants;
#[path = "../engine/export_sets.rs"]
mod export_sets;
mod split;

use std::error::Error;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

use self::export_sets::EXPORT_SETS;

const COMPONENT: &str = "host/evaluator.wasm";
const PAGE_BYTES: usize = 4096;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={COMPONENT}");
    println!("cargo::rerun-if-changed=wit/public");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = match env::var_os("CARGO_FEATURE_PULLEY") {
        Some(_) => format!("pulley{}", env::var("CARGO_CFG_TARGET_POINTER_WIDTH")?),
        None => env::var("TARGET")?,
    };
    println!("cargo::rustc-env=EVALUATOR_TARGET={target}");
    // Clippy links nothing, and Cargo gives it an output directory that no real build reads.
    let image = if cfg!(clippy) { Image::default() } else { Image::compile(&target)? };
    fs::write(out.join("layout.rs"), image.layout())?;
    fs::write(out.join("evaluator.image"), image.bytes)?;
    fs::write(out.join("evaluator.wit"), joined_wit()?)?;
    Ok(())
}

/// The bytes that `engine/image.rs` loads, and where each part is in them.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    module: Range<usize>,
    constants_address: usize,
    constants: Range<usize>,
    spare_constants: Range<usize>,
    export_sets: [Range<usize>; EXPORT_SETS.len()],
}

impl Image {
    fn compile(target: &str) -> Result<Self, Box<dyn Error>> {
        let engine = wasmtime::Engine::new(&config::config(target)?)?;
        let component = fs::read(COMPONENT)?;
        let parts = split::Parts::of(&component)?;
        let (module, constants) = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
            "linux" => constants::take_out(parts.module)?,
            _ => (parts.module.to_vec(), constants::Constants::default()),
        };
        let mut bytes = Vec::new();
        let mut append = |part: &[u8]| {
            let start = bytes.len().next_multiple_of(PAGE_BYTES);
            bytes.resize(start, 0);
            bytes.extend_from_slice(part);
            start..bytes.len()
        };
        let mut image = Self {
            module: append(&cache::precompile(&engine, target, &module)?),
            constants_address: constants.address,
            constants: append(&constants.bytes),
            spare_constants: append(&constants.bytes),
            ..Self::default()
        };
        for (range, (name, interfaces)) in image.export_sets.iter_mut().zip(EXPORT_SETS) {
            let compiled = parts
                .export_set(*interfaces)
                .and_then(|export_set| Ok(engine.precompile_component(&export_set)?));
            *range =
                append(&compiled.map_err(|error| format!("the export set {name:?}: {error:#}"))?);
        }
        Ok(Self { bytes, ..image })
    }

    /// A Rust expression.
    fn layout(&self) -> String {
        let Self { module, constants_address, constants, spare_constants, export_sets, .. } = self;
        let constants = format!(
            "Constants {{ address: {constants_address}, bytes: {constants:?}, spare: {spare_constants:?} }}"
        );
        format!(
            "Layout {{ module: {module:?}, constants: {constants}, export_sets: {export_sets:?} }}"
        )
    }
}

/// The public WIT package as one text, the world first.
fn joined_wit() -> std::io::Result<String> {
    let mut paths = fs::read_dir("wit/public")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "wit"));
    paths.sort_by_key(|path| (!path.ends_with("world.wit"), path.clone()));
    Ok(paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?.join("\n"))
}
