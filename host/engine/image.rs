//! Loading what the build script compiled: the evaluator's module, and the shells that export it.
#![expect(unsafe_code, reason = "wasmtime must be told that precompiled code can be trusted")]

use std::ops::Range;
use std::sync::OnceLock;

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Result, format_err};

use super::config::config;
use super::shells::{SHELLS, Shell};

/// Where each part is in the image. Each starts on a page.
struct Layout {
    module: Range<usize>,
    /// With their address in the evaluator's memory.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "they stay in the module"))]
    constants: (usize, Range<usize>),
    shells: [Range<usize>; SHELLS.len()],
}

const LAYOUT: Layout = include!(concat!(env!("OUT_DIR"), "/layout.rs"));

/// Plain data, which wasmtime copies to memory that it makes executable.
static IMAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/evaluator.image"));
static EXECUTABLE_IMAGE: OnceLock<&[u8]> = OnceLock::new();

/// Runs the evaluator where the kernel mapped it, so that a check touches only the pages that it
/// needs. It is no part of the library's API.
///
/// # Safety
///
/// `image` is this build's `evaluator.image`, on a page boundary in executable memory that is
/// mapped privately. Nothing else may use it, since the pages of the constants are moved away.
#[cfg(feature = "cli")]
pub unsafe fn run_in_place(image: &'static [u8]) {
    let _ = EXECUTABLE_IMAGE.set(image);
}

/// The compiled module, and the image that its shells must come from.
pub struct Core {
    pub module: Module,
    in_place: Option<&'static [u8]>,
}

impl Core {
    pub fn load() -> Result<Self> {
        let in_place = EXECUTABLE_IMAGE.get().copied();
        let mut config = config(env!("EVALUATOR_TARGET"))?;
        if in_place.is_some() {
            config.with_custom_code_memory(Some(std::sync::Arc::new(AlreadyExecutable)));
        }
        #[cfg(target_os = "linux")]
        {
            let (address, range) = LAYOUT.constants;
            let spare = in_place.and_then(|it| it.get(range.clone())).map(<[u8]>::as_ptr);
            let spare = spare.unwrap_or_default().cast_mut().into();
            let memories =
                super::memory::Memories { constants: part(None, Some(range))?, address, spare };
            config.with_host_memory(std::sync::Arc::new(memories));
        }
        let (engine, bytes) = (&Engine::new(&config)?, part(in_place, Some(LAYOUT.module))?);
        // SAFETY: the build script made these bytes with this wasmtime and these settings. They are
        // static and never written, and when they are used in place they are executable.
        let module = unsafe {
            match in_place {
                Some(_) => Module::deserialize_raw(engine, bytes.into()),
                None => Module::deserialize(engine, bytes),
            }
        }?;
        Ok(Self { module, in_place })
    }

    pub fn shell(&self, shell: Shell) -> Result<Component> {
        let bytes = part(self.in_place, LAYOUT.shells.get(shell as usize).cloned())?;
        // SAFETY: as for the module.
        unsafe {
            match self.in_place {
                Some(_) => Component::deserialize_raw(self.module.engine(), bytes.into()),
                None => Component::deserialize(self.module.engine(), bytes),
            }
        }
    }
}

fn part(in_place: Option<&'static [u8]>, range: Option<Range<usize>>) -> Result<&'static [u8]> {
    let bytes = range.and_then(|range| in_place.unwrap_or(IMAGE).get(range));
    bytes.ok_or_else(|| format_err!("the image is cut short"))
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
