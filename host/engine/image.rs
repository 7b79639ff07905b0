//! Loading what the build script compiled: the evaluator's module, and the export sets that export it.
//!
//! The image is most of a program's size, so a program must link it only once. The library holds it
//! as plain data. On x86-64 Linux the binary holds it among its own code instead, and the linker
//! drops the library's copy because nothing refers to it. For that to work, the engine names neither
//! copy: `main` and each public entry point of the library install one before they start an engine,
//! and the command never calls those entry points.
#![expect(unsafe_code, reason = "wasmtime must be told that precompiled code can be trusted")]

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wasmtime::component::Component;
use wasmtime::{Engine, Module, Result, format_err};

use super::config::config;
use super::export_sets::{EXPORT_SETS, ExportSet};

/// Where each part is in the image. Each starts on a page.
struct Layout {
    module: Range<usize>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "they stay in the module"))]
    constants: Constants,
    export_sets: [Range<usize>; EXPORT_SETS.len()],
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "they stay in the module"))]
struct Constants {
    /// In the evaluator's memory.
    address: usize,
    bytes: Range<usize>,
    /// The same bytes again, whose pages the first instance may take for itself.
    spare: Range<usize>,
}

const LAYOUT: Layout = include!(concat!(env!("OUT_DIR"), "/layout.rs"));

static INSTALLED: OnceLock<Image> = OnceLock::new();

/// The evaluator's machine code. It is no part of the library's API.
#[derive(Clone, Copy)]
pub struct Image {
    bytes: &'static [u8],
    is_executable: bool,
}

impl Image {
    /// Plain data, which wasmtime copies to memory that it makes executable.
    pub fn as_data() -> Self {
        static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/evaluator.image"));
        Self { bytes: BYTES, is_executable: false }
    }

    /// Code that runs where the kernel mapped it, so that a call touches only the pages it needs.
    ///
    /// # Safety
    ///
    /// `bytes` is this build's `evaluator.image`, on a page boundary in executable memory that is
    /// mapped privately. Nothing else may use it, since the pages of the spare constants are moved away.
    #[cfg(feature = "cli")]
    pub unsafe fn in_place(bytes: &'static [u8]) -> Self {
        Self { bytes, is_executable: true }
    }

    /// Makes this the image of every engine in the process, unless there is one already.
    pub(crate) fn install(self) {
        INSTALLED.get_or_init(|| self);
    }

    fn part(self, range: Range<usize>) -> Result<&'static [u8]> {
        self.bytes.get(range).ok_or_else(|| format_err!("the image is cut short"))
    }
}

/// The compiled module, and the image that its export sets must come from.
pub struct Core {
    pub module: Module,
    image: Image,
}

impl Core {
    pub fn load() -> Result<Self> {
        // Unit tests start engines without passing an entry point.
        #[cfg(test)]
        Image::as_data().install();
        let image = *INSTALLED.get().ok_or_else(|| format_err!("no image is installed"))?;
        let mut config = config(env!("EVALUATOR_TARGET"))?;
        if image.is_executable {
            config.with_custom_code_memory(Some(Arc::new(AlreadyExecutable)));
        }
        #[cfg(target_os = "linux")]
        {
            let Constants { address, bytes, spare } = LAYOUT.constants;
            let spare =
                if image.is_executable { image.part(spare)?.as_ptr() } else { std::ptr::null() };
            config.with_host_memory(Arc::new(super::memory::Memories {
                constants: image.part(bytes)?,
                address,
                spare: spare.cast_mut().into(),
            }));
        }
        let engine = &Engine::new(&config)?;
        let bytes = image.part(LAYOUT.module)?;
        // SAFETY: the build script made these bytes with this wasmtime and these settings. They are
        // static and never written, and when they are used in place they are executable.
        let module = unsafe {
            if image.is_executable {
                Module::deserialize_raw(engine, bytes.into())
            } else {
                Module::deserialize(engine, bytes)
            }
        }?;
        Ok(Self { module, image })
    }

    pub fn export_set(&self, export_set: ExportSet) -> Result<Component> {
        let range = LAYOUT.export_sets.get(export_set as usize).cloned();
        let bytes =
            self.image.part(range.ok_or_else(|| format_err!("no export set {export_set:?}"))?)?;
        // SAFETY: as for the module.
        unsafe {
            if self.image.is_executable {
                Component::deserialize_raw(self.module.engine(), bytes.into())
            } else {
                Component::deserialize(self.module.engine(), bytes)
            }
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
