//! `shell-model STRINGS SEED`: compares the judge with the model on that many distinct strings.

use std::env;
use std::process::ExitCode;

use holdshort_fuzz::shell_model;

fn main() -> ExitCode {
    let numbers = Vec::from_iter(env::args().skip(1).map(|argument| argument.parse()));
    let [Ok(strings), Ok(seed)] = numbers[..] else {
        eprintln!("usage: shell-model STRINGS SEED");
        return ExitCode::from(2);
    };
    let tally = shell_model::compare(strings, seed);
    println!("{tally}");
    ExitCode::from(u8::from(!tally.faults.is_empty()))
}
