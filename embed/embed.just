# The JavaScript and Python packages, and the page. They need Node 20.11 and Python 3.11.

[private]
[working-directory('embed')]
embed-tools:
    cmp -s package-lock.json node_modules/.installed || { npm ci --ignore-scripts --no-audit --no-fund && cp package-lock.json node_modules/.installed; }
    cmp -s requirements.txt .venv/.installed || { python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt && cp requirements.txt .venv/.installed; }

[private]
embed-host name *flags:
    cargo build -q --locked {{flags}}
    mkdir -p embed/.hosts && cp "${CARGO_TARGET_DIR:-target}/debug/holdshort" embed/.hosts/{{name}}

# Build the npm tarball, the wheel and the page into embed/dist
[working-directory('embed')]
embed: embed-tools
    node build.js
    npm pack --silent ./js --pack-destination dist
    .venv/bin/python -m build -q --wheel --no-isolation python --outdir dist

# Build this machine's wheel, npm packages and archive, around the static build, into target/packages
packages: dist (packages-of "target/dist/holdshort")

# The same around any build of the program, which must run here
packages-of binary target=`rustc --print host-tuple`: embed
    rm -rf target/packages
    embed/.venv/bin/python embed/packages/build.py {{quote(binary)}} {{quote(target)}} target/packages

# Install the packages of the debug build in empty folders, and use them there
packages-test: embed (embed-host "native")
    strip -o embed/.hosts/stripped embed/.hosts/native
    embed/.venv/bin/python embed/packages/build.py embed/.hosts/stripped "$(rustc --print host-tuple)" embed/dist/packages
    tests/install/packages embed/dist/packages

# Time wheels and npm tarballs, each against the first of its kind
bench-packages +files: embed-tools
    embed/.venv/bin/python embed/measure.py {{files}}

# Replay every vector on the native host, Pulley, Node, Chromium and Python
conformance *flags: embed (embed-host "pulley" "--features" "pulley") (embed-host "native")
    node embed/conformance/run.js {{flags}}

# Test the packages against the command, the page in Chromium, and the examples of docs/embedding.md
[working-directory('embed')]
embed-test: embed (embed-host "native")
    node --test tests/*.test.js
    PYTHONPATH=python .venv/bin/pytest -q --numprocesses auto --dist worksteal tests

[working-directory('embed')]
lint-embed: embed
    npx eslint .
    .venv/bin/ruff check . && .venv/bin/ruff format --check .
    .venv/bin/mypy --strict python/holdshort conformance packages measure.py

# The JavaScript and Python that has no linter of its own, by the same rules
lint-fixtures: embed-tools
    embed/node_modules/.bin/eslint --config embed/eslint.config.js fixtures/project guest/src tests/released/*/api.mts
    embed/.venv/bin/ruff check --config embed/ruff.toml tests/released tests/mutants
    embed/.venv/bin/ruff format --check --config embed/ruff.toml tests/released tests/mutants
