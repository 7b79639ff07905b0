//! Loading what the build script compiled: the evaluator's module, and the shells that export it.
#![expect(unsafe_code, reason = "wasmtime must be told that precompiled code can be trusted")]

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Result};

use super::config::config;

/// Where this holds, the code runs where the kernel mapped it, and a check touches only the pages
/// that it needs. Elsewhere wasmtime copies it.
const IN_PLACE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

macro_rules! image {
    ($name:literal) => {{
        #[repr(C, align(4096))]
        struct PageAligned<T: ?Sized>(T);

        #[cfg_attr(
            all(target_os = "linux", target_arch = "x86_64"),
            unsafe(link_section = ".text.evaluator")
        )]
        static IMAGE: PageAligned<[u8; include_bytes!(concat!(env!("OUT_DIR"), $name)).len()]> =
            PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), $name)));
        IMAGE.0.as_slice()
    }};
}

/// Which interfaces an instance has. Fewer load faster.
#[derive(Clone, Copy)]
pub enum Shell {
    /// Only `actions`.
    Decisions,
    Whole,
}

pub fn module() -> Result<Module> {
    let mut config = config(env!("EVALUATOR_TARGET"))?;
    if IN_PLACE {
        config.with_custom_code_memory(Some(std::sync::Arc::new(AlreadyExecutable)));
    }
    let (engine, image) = (&Engine::new(&config)?, image!("/module.cwasm"));
    // SAFETY: the build script made these bytes with this wasmtime and these settings. They are
    // static and never written, and when they are used in place their section is executable.
    unsafe {
        if IN_PLACE {
            Module::deserialize_raw(engine, image.into())
        } else {
            Module::deserialize(engine, image)
        }
    }
}

pub fn shell(module: &Module, shell: Shell) -> Result<Component> {
    let (engine, image) = match shell {
        Shell::Decisions => (module.engine(), image!("/decisions.cwasm")),
        Shell::Whole => (module.engine(), image!("/whole.cwasm")),
    };
    // SAFETY: as for the module.
    unsafe {
        if IN_PLACE {
            Component::deserialize_raw(engine, image.into())
        } else {
            Component::deserialize(engine, image)
        }
    }
}

struct AlreadyExecutable;

impl wasmtime::CustomCodeMemory for AlreadyExecutable {
    fn required_alignment(&self) -> usize {
        1
    }

    fn publish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }

    fn unpublish_executable(&self, _: *const u8, _: usize) -> Result<()> {
        Ok(())
    }
}
