//! The `holdshort` command.

fn main() -> std::process::ExitCode {
    holdshort::main()
}
