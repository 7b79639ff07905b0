# Drive the real Claude Code, Codex, Gemini CLI, Copilot CLI and OpenCode, and the Claude Agent SDK, against a mock model
[working-directory('tests/agents')]
real-agents: embed
    cmp -s package-lock.json node_modules/.installed || { npm ci --silent --ignore-scripts && cp package-lock.json node_modules/.installed; }
    cargo build --locked
    HOLDSHORT="$PWD/../../target/debug/holdshort" python3 -m unittest -v

# Lint those tests
[working-directory('tests/agents')]
lint-agents: _client-packages
    ../clients/.venv/bin/ruff check && ../clients/.venv/bin/ruff format --check
