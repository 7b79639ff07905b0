//! The evaluator's memory on Linux, with its constants already in it.
//!
//! wasmtime would copy them for each instance, and touching those pages takes a tenth of a whole
//! decision. So the build script keeps them out of the module, and the binary maps them instead.
#![expect(unsafe_code, reason = "a linear memory is a raw mapping")]

use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use rustix::mm::{self, MapFlags, MprotectFlags, MremapFlags, ProtFlags};
use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

use super::config::RESERVATION;

pub struct Memories {
    /// Whole pages, and the address at which they start in a memory.
    pub constants: &'static [u8],
    pub address: usize,
    /// A second copy, in a private mapping that nothing else uses. The first memory takes it.
    pub spare: AtomicPtr<u8>,
}

struct Memory {
    base: *mut c_void,
    size: usize,
    capacity: usize,
}

// SAFETY: a memory owns its mapping, and wasmtime orders all access to it.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

// SAFETY: each memory is a new mapping, zero but for the constants. The engine wants no guard pages,
// and its code checks every access against the size.
unsafe impl MemoryCreator for Memories {
    fn new_memory(
        &self,
        _: MemoryType,
        minimum: usize,
        _: Option<usize>,
        _: Option<usize>,
        guard_bytes: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        let length = self.constants.len();
        if guard_bytes != 0 || self.address + length > minimum {
            return Err("this is not the evaluator's memory".into());
        }
        let memory = Memory::new(minimum).map_err(|error| error.to_string())?;
        let spare = self.spare.swap(null_mut(), Ordering::SeqCst);
        // SAFETY: the place lies in the new mapping, and `spare` is as long, and ours alone now.
        unsafe {
            let place = memory.base.byte_add(self.address);
            if spare.is_null() {
                ptr::copy_nonoverlapping(self.constants.as_ptr(), place.cast(), length);
            } else {
                mm::mremap_fixed(spare.cast(), length, length, MremapFlags::MAYMOVE, place)
                    .and_then(|_| {
                        mm::mprotect(place, length, MprotectFlags::READ | MprotectFlags::WRITE)
                    })
                    .map_err(|error| error.to_string())?;
            }
        }
        Ok(Box::new(memory))
    }
}

impl Memory {
    fn new(size: usize) -> rustix::io::Result<Self> {
        let capacity = size.saturating_add(RESERVATION as usize);
        let (rights, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: the kernel picks a free address.
        let base = unsafe { mm::mmap_anonymous(null_mut(), capacity, rights, flags) }?;
        Ok(Self { base, size, capacity })
    }
}

// SAFETY: `size` bytes from `base` are always mapped, and they move only when `capacity` is passed.
unsafe impl LinearMemory for Memory {
    fn byte_size(&self) -> usize {
        self.size
    }

    fn byte_capacity(&self) -> usize {
        self.capacity
    }

    fn grow_to(&mut self, size: usize) -> wasmtime::Result<()> {
        if size > self.capacity {
            let larger = Self::new(size)?;
            // SAFETY: they are two mappings, each of at least the old size.
            unsafe {
                ptr::copy_nonoverlapping::<u8>(self.base.cast(), larger.base.cast(), self.size)
            };
            *self = larger;
        }
        self.size = size;
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        self.base.cast()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it is ours, and the instance that used it is gone.
        let _ = unsafe { mm::munmap(self.base, self.capacity) };
    }
}
