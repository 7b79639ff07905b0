//! Sharing the evaluator's machine code between builds.
//!
//! Cargo runs the build script again for each profile, feature set and copy of the sources, and
//! compiling the module is nearly all of its time. So the result is kept in the directory that
//! `HOLDSHORT_IMAGE_CACHE` names. The justfile and CI set that variable. Without it, as under
//! `cargo install`, nothing outside Cargo's output directory is read or written.
//!
//! There is one file for each target, so the cache does not grow. It holds the machine code and then
//! a checksum of the module, the compiler's version and settings, and that code. A file that is
//! stale, damaged or half written fails the same comparison, and is replaced.

use std::error::Error;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use wasmtime::Engine;

const VARIABLE: &str = "HOLDSHORT_IMAGE_CACHE";

/// What `engine.precompile_module` returns.
pub fn precompile(engine: &Engine, target: &str, module: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let Some(directory) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(engine.precompile_module(module)?);
    };
    let path = Path::new(&directory).join(target);
    let explain = |error: io::Error| {
        format!("{}: {error}; set {VARIABLE} to a writable directory, or unset it", path.display())
    };
    // Compiled code records the engine's target and settings, even if it has no function.
    let settings = engine.precompile_module(&wasm_encoder::Module::new().finish())?;
    let lock_file = fs::read_to_string("Cargo.lock")?;
    let versions = compiler_versions(&lock_file);
    let checksum = |code: &[u8]| {
        let mut hasher = DefaultHasher::new();
        (&settings, &versions, module, code).hash(&mut hasher);
        hasher.finish().to_le_bytes()
    };

    // The lock is held while compiling, so that a concurrent build waits and then reuses the result.
    fs::create_dir_all(&directory).map_err(explain)?;
    let (mut file, cached) = lock_and_read(&path).map_err(explain)?;
    if let Some((code, recorded)) = cached.split_last_chunk()
        && *recorded == checksum(code)
    {
        return Ok(code.to_vec());
    }
    let code = engine.precompile_module(module)?;
    overwrite(&mut file, &[&code[..], &checksum(&code)].concat()).map_err(explain)?;
    Ok(code)
}

/// The `name` and `version` lines of the compiler's packages.
fn compiler_versions(lock_file: &str) -> Vec<(&str, &str)> {
    let is_compiler = |line: &str| {
        let name = line.strip_prefix("name = \"").unwrap_or_default();
        ["cranelift", "pulley", "regalloc", "wasmtime"].iter().any(|start| name.starts_with(start))
    };
    lock_file.lines().zip(lock_file.lines().skip(1)).filter(|(name, _)| is_compiler(name)).collect()
}

fn lock_and_read(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    Ok((file, content))
}

fn overwrite(file: &mut File, content: &[u8]) -> io::Result<()> {
    file.set_len(0)?;
    file.rewind()?;
    file.write_all(content)
}
