//! TAP, and the `spec` report of Node's runner. Both indent a group's tests, and give the group's own
//! result after them.

use super::reading::{Counts, Outcome, Reading, indent, without_duration};

/// The groups that have begun, outermost first.
#[derive(Default)]
struct Groups<'a>(Vec<Group<'a>>);

struct Group<'a> {
    indent: usize,
    name: &'a str,
    has_tests: bool,
    has_failure: bool,
}

impl<'a> Groups<'a> {
    fn open(&mut self, indent: usize, name: &'a str) {
        self.0.retain(|group| group.indent < indent);
        self.0.push(Group { indent, name, has_tests: false, has_failure: false });
    }

    /// Names a test. A group is named only if it failed and none of its tests did.
    fn result(&mut self, indent: usize, name: &str, outcome: Outcome, reading: &mut Reading) {
        let closed = Vec::from_iter(self.0.extract_if(.., |group| group.indent >= indent));
        let own = closed.first().filter(|group| group.has_tests && group.name == name);
        let is_failure = outcome == Outcome::Failed;
        for group in &mut self.0 {
            group.has_tests = true;
            group.has_failure |= is_failure;
        }
        if own.is_none_or(|group| is_failure && !group.has_failure) {
            let names = Vec::from_iter(self.0.iter().map(|group| group.name).chain([name]));
            reading.name(names.join(" > "), outcome);
        }
    }
}

pub fn spec(lines: &[&str], reading: &mut Reading) {
    if !lines.iter().any(|line| line.starts_with("ℹ tests ")) {
        return;
    }
    let mut groups = Groups::default();
    let mut previous = "";
    for (index, line) in lines.iter().enumerate() {
        reading.count(line.strip_prefix("ℹ ").and_then(total));
        // The list at the end repeats each failure after its place.
        let is_repeated = std::mem::replace(&mut previous, line).starts_with("test at ");
        let Some((mark, text)) = marked(line) else { continue };
        let (text, is_skipped) = without_directive(text);
        let name = without_duration(text);
        let outcome = match mark {
            '▶' if name == text => {
                groups.open(indent(line), name);
                continue;
            }
            _ if name == text && !is_skipped => continue,
            '✖' if !is_skipped => Outcome::Failed,
            '✔' | '▶' if !is_skipped => Outcome::Passed,
            _ => Outcome::Skipped,
        };
        if !is_repeated {
            groups.result(indent(line), name, outcome, reading);
        }
        // Newer releases describe a failure only in that list.
        let is_described = lines.get(index + 1).is_some_and(|next| indent(next) > indent(line));
        if outcome == Outcome::Failed && is_described {
            reading.failure_from(lines, index, |line| {
                marked(line).is_some() || line.starts_with("test at ") || line.starts_with('ℹ')
            });
        }
    }
}

fn marked(line: &str) -> Option<(char, &str)> {
    let mut letters = line.trim_start().chars();
    let mark = letters.next().filter(|mark| "▶✔✖﹣⚠".contains(*mark))?;
    Some((mark, letters.as_str().strip_prefix(' ')?))
}

pub fn tap(lines: &[&str], reading: &mut Reading) {
    if !lines.iter().any(|line| line.starts_with("TAP version ") || plan(line).is_some()) {
        return;
    }
    let mut groups = Groups::default();
    let mut planned = 0_u64;
    let mut seen = 0;
    // The indent of the block of YAML that describes the last result.
    let mut block = None;
    for (index, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        block = block.filter(|depth| text.is_empty() || indent(line) >= *depth);
        if let Some(depth) = block {
            block = block.filter(|_| text != "..." || indent(line) > depth);
        } else if text == "---" && indent(line) > 0 {
            block = Some(indent(line));
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            groups.open(indent(line), name);
        } else if text.starts_with("Bail out!") {
            reading.name(text, Outcome::Error);
        } else if let Some((name, outcome)) = point(text) {
            seen += u64::from(indent(line) == 0);
            groups.result(indent(line), name, outcome, reading);
            if outcome == Outcome::Failed {
                reading.failure_from(lines, index, |line| {
                    let text = line.trim_start();
                    point(text).is_some() || plan(text).is_some() || text.starts_with("# Subtest")
                });
            }
        } else {
            planned = planned.saturating_add(plan(line).unwrap_or_default());
            reading.count(line.strip_prefix("# ").and_then(total));
        }
    }
    if reading.counts.is_none() {
        reading.count_the_names();
    }
    if seen != planned {
        reading.name("the tests that ran are not those of the plan", Outcome::Error);
    }
}

fn plan(line: &str) -> Option<u64> {
    line.strip_prefix("1..")?.split(' ').next()?.parse().ok()
}

/// From `not ok 3 - name # TODO why`. A test with no name goes by its number.
fn point(text: &str) -> Option<(&str, Outcome)> {
    let (rest, outcome) = match text.strip_prefix("not ") {
        Some(rest) => (rest, Outcome::Failed),
        None => (text, Outcome::Passed),
    };
    let rest = rest.strip_prefix("ok")?;
    if !rest.is_empty() && !rest.starts_with(' ') || rest.starts_with("  \t") {
        return None;
    }
    let (rest, is_skipped) = without_directive(rest);
    let rest = rest.split(" # time=").next()?.trim();
    let name = rest.trim_start_matches(|letter: char| letter.is_ascii_digit()).trim_start();
    let name = Some(name.trim_start_matches("- ")).filter(|name| !name.is_empty());
    Some((name.unwrap_or(rest), if is_skipped { Outcome::Skipped } else { outcome }))
}

/// Also says whether there was a `# SKIP` or `# TODO`. Node writes the reason in place of the word.
fn without_directive(text: &str) -> (&str, bool) {
    let is_directive = |rest: &str| {
        let word = rest.get(..4).unwrap_or_default();
        word.eq_ignore_ascii_case("skip") || word.eq_ignore_ascii_case("todo")
    };
    match text.split_once(" # ") {
        Some((name, rest)) if is_directive(rest) || name.ends_with("ms)") => (name, true),
        _ => (text, false),
    }
}

/// From a line of the summary, such as `pass 2`.
fn total(text: &str) -> Option<Counts> {
    let (word, number) = text.split_once(' ')?;
    let outcome = match word {
        "pass" => Outcome::Passed,
        "fail" | "cancelled" => Outcome::Failed,
        "skip" | "skipped" | "todo" => Outcome::Skipped,
        _ => return None,
    };
    Some(Counts::of(outcome, number.trim().parse().ok()?))
}
