//! The errors of compilers and type checkers, which keep tests from running at all.

use super::reading::{Outcome, Reading, indent};

pub fn read(lines: &[&str], reading: &mut Reading) {
    let is_go = lines.iter().any(|line| line.ends_with(" [build failed]"));
    for (index, line) in lines.iter().enumerate() {
        let is_placed = lines.get(index + 1).is_some_and(|next| is_rust_place(next));
        let name = match placed(line) {
            _ if line.starts_with("error") && is_placed => (*line).to_owned(),
            _ if line.starts_with("error: could not compile ") => {
                line.split(" due to ").next().unwrap_or(line).to_owned()
            }
            Some((file, message))
                if message.starts_with("error")
                    || message.starts_with("fatal error")
                    || is_go && file.ends_with(".go") =>
            {
                format!("{file}: {message}")
            }
            _ => continue,
        };
        reading.name(name, Outcome::Error);
        // A quoted line of Rust may start with its number.
        reading
            .failure_from(lines, index, |line| line.is_empty() || indent(line) == 0 && !is_placed);
    }
}

fn is_rust_place(line: &str) -> bool {
    line.trim_start().starts_with("--> ")
}

/// The file and the message of `a.c:3:5: message`, `a.ts(3,5): message` or `a.ts:3:5 - message`.
fn placed(line: &str) -> Option<(&str, &str)> {
    let (place, message) = line.split_once(' ')?;
    let file =
        place.trim_end_matches(|letter: char| letter.is_ascii_digit() || ":(),".contains(letter));
    let has_line = place.get(file.len()..)?.contains(|letter: char| letter.is_ascii_digit());
    (has_line && file.contains('.')).then(|| (file, message.trim_start_matches("- ")))
}
