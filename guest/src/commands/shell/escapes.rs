//! The escapes of `$'…'`.

/// The text that bash and zsh both make of `written`, if they agree and it is printable or a
/// common control character.
pub fn decode(written: &str) -> Option<String> {
    let mut text = String::with_capacity(written.len());
    let mut rest = written;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (letter, after) = escape.split_at_checked(1)?;
        let (decoded, after) = match letter {
            "a" => ('\x07', after),
            "b" => ('\x08', after),
            "e" | "E" => ('\x1b', after),
            "f" => ('\x0c', after),
            "n" => ('\n', after),
            "r" => ('\r', after),
            "t" => ('\t', after),
            "v" => ('\x0b', after),
            "\\" | "'" | "\"" => (letter.chars().next()?, after),
            "x" => number(after, 2, 16)?,
            _ => number(escape, 3, 8)?,
        };
        text.push_str(plain);
        text.push(decoded);
        rest = after;
    }
    Some(text + rest)
}

fn number(text: &str, length: usize, radix: u32) -> Option<(char, &str)> {
    let (digits, after) = text.split_at_checked(length)?;
    let value =
        digits.chars().try_fold(0, |sum, digit| Some(sum * radix + digit.to_digit(radix)?))?;
    Some((char::from_u32(value).filter(|_| (2..0x7f).contains(&value))?, after))
}
