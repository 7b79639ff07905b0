# The long runs. CONTRIBUTING.md explains them.

# Fuzz `json`, `documents`, `text` or `shell`; needs cargo-fuzz and a C++ compiler
fuzz target seconds="600":
    mkdir -p fuzz/corpus/{{target}}
    cargo fuzz run --sanitizer none --debug-assertions --release {{target}} fuzz/corpus/{{target}} fuzz/seeds fixtures -- -dict=fuzz/words.dict -max_len=8192 -timeout=20 -max_total_time={{seconds}} -print_final_stats=1

# Mutate the evaluator's rules, and list what the tests miss; needs cargo-mutants, Linux and root
[positional-arguments]
mutants *arguments:
    python3 -m venv target/mutants/venv
    target/mutants/venv/bin/pip install -q -r tests/mutants/requirements.txt
    target/mutants/venv/bin/python -B tests/mutants/run.py "$@"

# Compare the component with the model on a million cases
model-million seed="1":
    HOLDSHORT_MODEL_CASES=1000000 HOLDSHORT_MODEL_SEED={{seed}} cargo test --locked --test suite model:: -- --nocapture

# Compare the shell reader with real bash, dash and zsh on 200,000 strings
real-shells seed="1":
    HOLDSHORT_SHELL_CASES=200000 HOLDSHORT_SHELL_SEED={{seed}} cargo test --locked --test suite shells::real_shells -- --nocapture
