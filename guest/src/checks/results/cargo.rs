//! `cargo test` and nextest.

use super::reading::{Counts, Outcome, Reading};

pub fn libtest(lines: &[&str], reading: &mut Reading) {
    // Cargo names each program on stderr, which may be read early or late. So they are paired by order.
    let mut programs = lines.iter().filter_map(|line| program(line));
    let mut program = None;
    let mut is_running = false;
    let mut is_in_list = false;
    for (index, line) in lines.iter().enumerate() {
        if is_start(line) {
            if std::mem::replace(&mut is_running, true) {
                reading.name("a test program ended before its summary", Outcome::Error);
            }
            program = programs.next();
        } else if let Some(summary) = line.strip_prefix("test result: ") {
            reading.count(Counts::in_summary(summary));
            (is_running, is_in_list) = (false, false);
        } else if !is_running {
            continue;
        } else if line.starts_with("---- ") && line.ends_with(" ----") {
            is_in_list = false;
            reading.failure_from(lines, index, |line| {
                line.starts_with("---- ") || line == "failures:"
            });
        } else if *line == "failures:" {
            // This list is there in every mode, and no test's own output can break into its lines.
            is_in_list = true;
        } else if let Some(test) = line.strip_prefix("    ").filter(|_| is_in_list) {
            reading.name(name(program, test), Outcome::Failed);
        } else if let Some((test, word)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            if word == "ok" {
                reading.name(name(program, test), Outcome::Passed);
            } else if word.starts_with("ignored") {
                reading.name(name(program, test), Outcome::Skipped);
            }
        }
    }
    if is_running && lines.iter().any(|line| line.starts_with("error: test failed")) {
        reading.name("a test program ended before its summary", Outcome::Error);
    }
}

fn is_start(line: &str) -> bool {
    let rest = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    rest.is_some_and(|(number, word)| {
        matches!(word, "test" | "tests") && number.parse::<u64>().is_ok()
    })
}

/// The `cart` of `Running tests/cart.rs (target/debug/deps/cart-c3501987bfd67119)`.
fn program(line: &str) -> Option<&str> {
    let path = line.strip_prefix("     Running ")?.strip_suffix(')')?;
    Some(path.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0)
}

fn name(program: Option<&str>, test: &str) -> String {
    let test = test.trim_end_matches(" - should panic");
    match (test.split_once(" (line "), program) {
        (Some((example, _)), _) => example.to_owned(),
        (None, Some(program)) => format!("{program} {test}"),
        (None, None) => test.to_owned(),
    }
}

pub fn nextest(lines: &[&str], reading: &mut Reading) {
    // What follows a summary repeats the failures.
    let mut is_running = false;
    for (index, line) in lines.iter().enumerate() {
        is_running |= line.trim_start().starts_with("Starting ") && line.contains(" across ");
        let Some((status, rest)) = status(line).filter(|_| is_running) else { continue };
        let counter = rest.strip_prefix('(').and_then(|rest| rest.split_once(") "));
        let test = counter.map_or(rest, |(_, test)| test);
        match status.rsplit(' ').next().unwrap_or(status) {
            "Summary" => {
                reading.count(Counts::in_summary(rest));
                is_running = false;
            }
            "SLOW" | "START" | "TERMINATING" | "SETUP" => {}
            _ if status.starts_with("RETRY") || status.starts_with("DELAY") => {}
            outcome => {
                let outcome = match outcome {
                    "PASS" | "LEAK" => Outcome::Passed,
                    "SKIP" => Outcome::Skipped,
                    _ => Outcome::Failed,
                };
                if status.starts_with("TRY ") {
                    // Only a test's last try counts.
                    reading.names.retain(|(name, _)| name != test);
                }
                reading.name(test, outcome);
                if outcome == Outcome::Failed {
                    reading.failure_from(lines, index, |line| self::status(line).is_some());
                }
            }
        }
    }
}

/// The parts of `FAIL [   0.344s] (3/5) shop tests::total` around the time.
fn status(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_at_checked(12)?;
    let (time, rest) = rest.strip_prefix(" [")?.split_once("] ")?;
    (time.ends_with('s') || time.trim().is_empty()).then(|| (status.trim_start(), rest))
}
