//! Loading the component that the build script compiled.
#![expect(unsafe_code, reason = "wasmtime must be told that precompiled code can be trusted")]

use wasmtime::component::Component;
use wasmtime::{Engine, Result};

use super::config::config;

macro_rules! compiled {
    () => {
        include_bytes!(concat!(env!("OUT_DIR"), "/evaluator.cwasm"))
    };
}

/// Runs the code where the kernel mapped it, so that a check touches only the pages it needs.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub fn load() -> Result<Component> {
    #[repr(C, align(4096))]
    struct PageAligned<T>(T);

    #[unsafe(link_section = ".text.evaluator")]
    static IMAGE: PageAligned<[u8; compiled!().len()]> = PageAligned(*compiled!());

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

    let mut config = config(env!("EVALUATOR_TARGET"))?;
    config.with_custom_code_memory(Some(std::sync::Arc::new(AlreadyExecutable)));
    // SAFETY: the build script made these bytes with this wasmtime and these settings. They are
    // static, never written, and in an executable section.
    unsafe { Component::deserialize_raw(&Engine::new(&config)?, IMAGE.0.as_slice().into()) }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
pub fn load() -> Result<Component> {
    let engine = Engine::new(&config(env!("EVALUATOR_TARGET"))?)?;
    // SAFETY: the build script made these bytes with this wasmtime and these settings.
    unsafe { Component::deserialize(&engine, compiled!()) }
}
