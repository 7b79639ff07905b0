# Other platforms, from Linux on x86-64. CONTRIBUTING.md says what these need.

# Replay every vector on the Windows build under Wine, and on the Arm build under qemu
conformance-cross: embed
    tests/cross/cargo x86_64-pc-windows-gnu build
    tests/cross/cargo aarch64-unknown-linux-gnu build
    tests/cross/wine node embed/conformance/run.js wine target/x86_64-pc-windows-gnu/debug/holdshort.exe replay
    node embed/conformance/run.js -- qemu-aarch64-static -L /usr/aarch64-linux-gnu target/aarch64-unknown-linux-gnu/debug/holdshort replay

# Run the tests that build for Windows under Wine, with the Windows builds of Node and Python
test-wine *filters:
    tests/cross/wine tests/cross/cargo x86_64-pc-windows-gnu test --lib --tests --no-fail-fast -- {{filters}}
    tests/cross/wine tests/cross/cargo x86_64-pc-windows-gnu test --test suite -- --ignored windows::

# Type-check the host for Windows and macOS. No C is compiled, since nothing is linked.
check-platforms:
    for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do tests/cross/cargo $target clippy --package holdshort -- -D warnings || exit; done
