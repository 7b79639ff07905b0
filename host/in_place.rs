//! The compiled evaluator, among the binary's own code. Copying it would take longer than a check.
//! Only the binary does this: the library puts nothing in its caller's executable sections.
#![expect(unsafe_code, reason = "the linker and wasmtime must be told that these bytes are code")]

#[repr(C, align(4096))]
struct PageAligned<T: ?Sized>(T);

macro_rules! image {
    () => {
        include_bytes!(concat!(env!("OUT_DIR"), "/evaluator.image"))
    };
}

#[unsafe(link_section = ".text.evaluator")]
static IMAGE: PageAligned<[u8; image!().len()]> = PageAligned(*image!());

pub fn image() -> holdshort::Image {
    // SAFETY: it is the build script's image, aligned, in a section that is mapped executable.
    unsafe { holdshort::Image::in_place(&IMAGE.0) }
}
