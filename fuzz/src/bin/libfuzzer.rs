//! Hands libFuzzer's inputs to the target that `HOLDSHORT_FUZZ_TARGET` names.
#![no_main]

use std::env;
use std::sync::LazyLock;

use holdshort_fuzz::targets::{ALL, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("HOLDSHORT_FUZZ_TARGET").unwrap_or_default();
    ALL.iter().find(|target| target.name == name).expect("a target of fuzz/src/targets/mod.rs")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    (TARGET.check)(bytes);
});
