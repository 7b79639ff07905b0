//! Keeps small freed blocks at hand, in front of the standard allocator.
//!
//! Judging a string allocates and frees hundreds of them, and the standard allocator splits and joins
//! its chunks each time. That took an eighth of a batch.
#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// The sizes of small blocks are rounded up to a multiple of this.
const STEP: usize = 32;
const ALIGN: usize = 8;
const SIZES: usize = 32;
/// Of each size. More go back to the standard allocator, so that at most 2 MB lie idle.
const MAX_KEPT: usize = 128;

#[global_allocator]
static ALLOCATOR: Recycler = Recycler([const { FreeList::new() }; SIZES]);

struct Recycler([FreeList; SIZES]);

/// Each block starts with the address of the next.
struct FreeList {
    first: Cell<*mut u8>,
    length: Cell<usize>,
}

impl FreeList {
    const fn new() -> Self {
        Self { first: Cell::new(ptr::null_mut()), length: Cell::new(0) }
    }
}

// SAFETY: the component has one thread.
unsafe impl Sync for Recycler {}

impl Recycler {
    /// For a small block: its list, and the layout that the standard allocator knows it by.
    #[inline(always)]
    fn small(&self, layout: Layout) -> Option<(&FreeList, Layout)> {
        let index = layout.size().wrapping_sub(1) / STEP;
        let list = self.0.get(index).filter(|_| layout.align() <= ALIGN)?;
        // SAFETY: the alignment is a power of two, and the size is small.
        Some((list, unsafe { Layout::from_size_align_unchecked((index + 1) * STEP, ALIGN) }))
    }
}

// SAFETY: every block comes from `System`, with at least the size and alignment asked for, and goes
// back with the layout that it came with. A block is in a list only while it is free.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is not empty, and `dealloc` wrote an address into a listed block.
        unsafe {
            let Some((list, rounded)) = self.small(layout) else { return System.alloc(layout) };
            let block = list.first.get();
            if block.is_null() {
                return System.alloc(rounded);
            }
            list.first.set(block.cast::<*mut u8>().read());
            list.length.set(list.length.get() - 1);
            block
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is the caller's to give up, and a small one has room for an address.
        unsafe {
            match self.small(layout) {
                Some((list, _)) if list.length.get() < MAX_KEPT => {
                    block.cast::<*mut u8>().write(list.first.replace(block));
                    list.length.set(list.length.get() + 1);
                }
                Some((_, rounded)) => System.dealloc(block, rounded),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new layout is valid. A new block overlaps no live one.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (self.small(layout), self.small(wanted)) {
                (None, None) => System.realloc(block, layout, size),
                (Some((_, old)), Some((_, new))) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
