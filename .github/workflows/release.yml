# Builds the packages and keeps them as artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The JavaScript and Python APIs, which are the same everywhere.
  embed:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: extractions/setup-just@v3
      - run: just embed
      - uses: actions/upload-artifact@v4
        with:
          name: embed
          path: embed/dist
          if-no-files-found: error

  packages:
    needs: embed
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/dist/holdshort${{ startsWith(matrix.os, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: extractions/setup-just@v3
        if: runner.os == 'Linux'
      - uses: actions/download-artifact@v4
        with:
          name: embed
          path: embed/dist
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0

      - name: Build for Linux
        if: runner.os == 'Linux'
        run: just dist
      # The hardened runtime, which notarizing needs, kills a program that runs unsigned code.
      # wasmtime maps the evaluator's code without MAP_JIT, so `allow-jit` would not do.
      # The signature is ad hoc: to notarize, put a Developer ID in place of the `-`.
      - name: Build and sign for macOS
        if: runner.os == 'macOS'
        run: |
          cargo build --locked --release --package holdshort --bin holdshort
          mkdir -p target/dist && cp target/release/holdshort "$BINARY"
          codesign --force --sign - --options runtime --entitlements embed/packages/entitlements.plist "$BINARY"
          codesign --verify --strict "$BINARY"
      # With the C runtime inside, it needs no Visual C++ redistributable.
      - name: Build for Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          cargo build --locked --release --package holdshort --bin holdshort --target $env:TARGET
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          New-Item -ItemType Directory -Force target/dist
          Copy-Item target/$env:TARGET/release/holdshort.exe $env:BINARY
        env:
          RUSTFLAGS: -C target-feature=+crt-static

      - name: Run the evaluator
        run: '"$BINARY" validate fixtures/project/.agentic/checks.json'
      - name: Pack
        run: |
          python -m pip install --constraint embed/requirements.txt wheel
          python embed/packages/build.py "$BINARY" "$TARGET" target/packages
      - name: Install and use the packages
        if: runner.os == 'Linux'
        run: tests/install/packages target/packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages
          if-no-files-found: error
