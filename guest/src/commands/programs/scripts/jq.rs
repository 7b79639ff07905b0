//! jq and yq filters that see nothing but their input.

use super::Scan;

const ENVIRONMENT: &str = "it may print the environment";
const LOADS: &str = "it may read another file";

/// Strings are searched too, since `\(…)` puts code in them.
pub fn jq(filter: &str) -> Scan<'_> {
    let mut is_field = false;
    for piece in filter.split_inclusive(|it: char| !is_in_name(it)) {
        let name = piece.trim_end_matches(|it: char| !is_in_name(it));
        match name {
            _ if is_field => {}
            "env" | "ENV" => return Err(ENVIRONMENT),
            "import" | "include" | "modulemeta" => return Err(LOADS),
            _ => {}
        }
        is_field = piece.ends_with('.');
    }
    Ok(Vec::new())
}

/// Two programs go by this name. One hands its filter to jq. The other needs no space around an
/// operator, so these are refused even inside a name.
pub fn yq(filter: &str) -> Scan<'_> {
    if ["env", "load", "eval", "system"].iter().any(|word| filter.contains(word)) {
        return Err("it may read the environment or another file");
    }
    jq(filter)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
