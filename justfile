# Every chore. `just --list` shows them.

# Builds share the evaluator's machine code through this directory. See host/build/cache.rs.
export HOLDSHORT_IMAGE_CACHE := env("HOLDSHORT_IMAGE_CACHE", justfile_directory() / "target/image-cache")

# What the benchmarks judge. See bench/README.md.
export RECORDED_COMMANDS := env("RECORDED_COMMANDS", justfile_directory() / "../shared/upstream/agent-commands.jsonl")

import? 'embed/embed.just'
import? 'fuzz/fuzz.just'
import? 'tests/agents/agents.just'
import? 'tests/clients/clients.just'
import? 'tests/cross/cross.just'

# Run the tests, which need only Rust
test:
    cargo test --locked

# Rebuild host/evaluator.wasm after a change to guest/ or wit/; `--check` only compares
component *flags:
    cargo run -q --locked -p xtask -- "$(.ci/toolchain)" {{flags}}

# Take real Rust, JavaScript, Python and Go projects through `verify`, at both levels of confinement
real-projects:
    cargo build --locked
    tests/projects/verify target/debug/holdshort

# Show that the worst legal inputs fit the evaluator's fuel and memory, and what they need
worst:
    cargo test --locked --lib --test suite -- --ignored --nocapture worst_

lint:
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets -- -D warnings

# Needs actionlint
lint-workflows:
    actionlint

# The library alone: none of the command's crates, no warning, and its examples
check-library:
    tree=$(cargo tree --locked --package holdshort --no-default-features -e normal) && ! echo "$tree" | grep -Ew 'clap|tokio|rmcp'
    said=$(cargo test --locked --no-default-features --doc 2>&1); status=$?; echo "$said"; [ $status = 0 ] && ! echo "$said" | grep -q '^warning'

# The static Linux build, at target/dist/holdshort
dist:
    cargo rustc --locked --release --package holdshort --bin holdshort -- -C target-feature=+crt-static -C relocation-model=static
    install -D target/release/holdshort target/dist/holdshort

# Measure against the peers on PATH, in all sections or some; `bench/peers target/peers` fetches most of them
bench *sections: dist
    cargo build --locked --release --package holdshort --package bench
    install -D target/release/holdshort target/installed/holdshort
    PATH="$PATH:$PWD/target/peers/bin" target/release/bench target/installed/holdshort target/dist/holdshort {{sections}}

# Measure two binaries against each other on a hook call, `decide`, a route check and a batch
compare old new:
    cargo run -q --locked --package bench -- compare {{quote(old)}} {{quote(new)}}
