//! jq and yq filters that see nothing but their input.

use super::Scan;

const ENVIRONMENT: &str = "it may print the environment";
const LOADS: &str = "it may read another file";

/// Strings are searched too, since `\(…)` puts code in them.
pub fn jq(filter: &str) -> Scan<'_> {
    let has_comments = filter.contains('#');
    let mut rest = filter;
    let mut is_field = false;
    // Whether an object was opened with no bracket or quote since, and whether a key of it is due.
    let (mut in_object, mut at_key) = (false, false);
    for piece in filter.split_inclusive(|letter: char| !is_in_name(letter)) {
        let name = piece.trim_end_matches(|letter: char| !is_in_name(letter));
        let follows = |marks: &[char]| {
            rest.strip_prefix(name).is_some_and(|after| after.trim_start().starts_with(marks))
        };
        match name {
            _ if is_field => {}
            "env" if at_key && !has_comments && follows(&[':']) => {}
            "env" | "ENV" => return Err(ENVIRONMENT),
            // A directive is followed by a string.
            "import" | "include" if follows(&[',', '}', ':']) => {}
            "import" | "include" | "modulemeta" => return Err(LOADS),
            _ => {}
        }
        rest = rest.strip_prefix(piece).unwrap_or_default();
        is_field = piece.ends_with('.');
        in_object =
            piece.ends_with('{') || in_object && !piece.ends_with(['}', '[', ']', '(', ')', '"']);
        at_key = in_object && piece.ends_with(['{', ',']) || at_key && piece.trim().is_empty();
    }
    Ok(Vec::new())
}

/// Two programs go by this name. One hands its filter to jq. The other needs no space around an
/// operator, so these are refused even inside a name, unless that is a field's.
pub fn yq(filter: &str) -> Scan<'_> {
    let mut is_field = false;
    let mut starts_path = true;
    for piece in filter.split_inclusive(|letter: char| !is_in_name(letter)) {
        if !is_field && ["env", "load", "eval", "system"].iter().any(|word| piece.contains(word)) {
            return Err("it may read the environment or another file");
        }
        // The dots of `..` and `1.` start no field.
        is_field = piece.ends_with('.') && if piece == "." { starts_path } else { is_field };
        starts_path = !piece.ends_with('.');
    }
    jq(filter)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
