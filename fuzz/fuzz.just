# The long runs. CONTRIBUTING.md explains them.

# Fuzz one of the targets that CONTRIBUTING.md lists; needs cargo-fuzz and a C++ compiler
fuzz target seconds="600":
    mkdir -p fuzz/corpus/{{target}}
    HOLDSHORT_FUZZ_TARGET={{target}} CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_STRIP=false \
        cargo fuzz run --sanitizer none --debug-assertions --release --codegen-units 16 --features libfuzzer libfuzzer \
        fuzz/corpus/{{target}} $(ls -d fuzz/seeds/{{target}} fixtures/{{target}} 2>/dev/null) -- \
        -dict=fuzz/words.dict -max_len=8192 -timeout=20 -max_total_time={{seconds}} -print_final_stats=1

# Fuzz every target in turn, for that many seconds each
fuzz-all seconds="600":
    for target in $(sed -n 's/.*Target { name: "\([a-z-]*\)".*/\1/p' fuzz/src/targets/mod.rs); do just fuzz $target {{seconds}} || exit; done

# Mutate the evaluator's rules, and list what the tests miss; needs cargo-mutants, Linux and root
[positional-arguments]
mutants *arguments:
    python3 -m venv target/mutants/venv
    target/mutants/venv/bin/pip install -q -r tests/mutants/requirements.txt
    target/mutants/venv/bin/python -B tests/mutants/run.py "$@"

# Compare the component with the model on a million cases
model-million seed="1":
    HOLDSHORT_MODEL_CASES=1000000 HOLDSHORT_MODEL_SEED={{seed}} cargo test --locked --test suite model:: -- --nocapture

# Compare the judge with the model of the shell on ten million strings
shell-model seed="1" strings="10000000":
    cargo run --locked --profile long-run --package holdshort-fuzz --bin shell-model -- {{strings}} {{seed}}

# Compare the judge, and that model, with real bash, dash and zsh on 200,000 strings each
real-shells seed="1":
    HOLDSHORT_SHELL_CASES=200000 HOLDSHORT_SHELL_SEED={{seed}} cargo test --locked --test suite shells::real_shells -- --nocapture

# Compare the descriptions with the installed programs, on generated commands
real-programs seed="1" rounds="20":
    HOLDSHORT_PROGRAMS_ROUNDS={{rounds}} HOLDSHORT_PROGRAMS_SEED={{seed}} cargo test --locked --test suite harmless::what_is_allowed -- --nocapture
