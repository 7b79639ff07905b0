# List and call tools with the official TypeScript and Python MCP clients
mcp-clients: _client-packages
    cargo build --locked
    HOLDSHORT="$PWD/target/debug/holdshort" tests/clients/.venv/bin/python -m unittest discover -v -s tests/clients

# Lint those tests
lint-clients: _client-packages
    cd tests/clients && .venv/bin/ruff check && .venv/bin/ruff format --check && npx --no eslint .

_client-packages:
    cd tests/clients && npm ci --silent --ignore-scripts
    cd tests/clients && python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt
