name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    name: ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        # A pull request waits only for the first.
        script: ${{ fromJSON(github.event_name == 'pull_request' && '["run"]' || '["run", "full --skip-run"]') }}
    runs-on: ubuntu-latest
    timeout-minutes: ${{ matrix.script == 'run' && 25 || 60 }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95.0 --profile default && rustup default 1.95.0
      - run: bash .ci/${{ matrix.script }}

  other:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: cargo test --locked
