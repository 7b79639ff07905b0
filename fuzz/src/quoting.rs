//! Quoting text for a shell, without the evaluator's help.

pub fn single_quoted(text: &str) -> String {
    ["'", &in_single_quotes(text), "'"].concat()
}

pub fn in_single_quotes(text: &str) -> String {
    text.replace('\'', r"'\''")
}

pub fn in_double_quotes(text: &str) -> String {
    escaped(text, |letter| matches!(letter, '$' | '`' | '"' | '\\'))
}

/// With a backslash before each chosen character.
pub fn escaped(text: &str, is_chosen: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len() + 4);
    for letter in text.chars() {
        if is_chosen(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
