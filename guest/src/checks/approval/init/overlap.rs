//! Whether two globs without braces can match the same path. In doubt, they can.

#[derive(PartialEq)]
enum Token<'a> {
    Star,
    /// Git and our matcher both match a byte at a time, so `??` matches `é`.
    Literal(u8),
    /// `?` or a `[…]`.
    Class(&'a str),
}

pub fn overlap(first: &str, second: &str) -> bool {
    if has_slash_in_class(first) || has_slash_in_class(second) {
        return true;
    }
    let (first, second) = (Vec::from_iter(first.split('/')), Vec::from_iter(second.split('/')));
    sequences(
        &first,
        &second,
        |part| *part == "**",
        |first, second| {
            sequences(
                &tokens(first),
                &tokens(second),
                |token| *token == Token::Star,
                same_character,
            )
        },
    )
}

/// Such a glob cannot be compared a part at a time.
fn has_slash_in_class(glob: &str) -> bool {
    let is_valid = |text: &str| fast_glob::validate(text).is_ok();
    is_valid(glob) && !glob.split('/').all(is_valid)
}

fn same_character(first: &Token<'_>, second: &Token<'_>) -> bool {
    match (first, second) {
        (Token::Literal(first), Token::Literal(second)) => first == second,
        (Token::Literal(byte), Token::Class(class))
        | (Token::Class(class), Token::Literal(byte)) => {
            !byte.is_ascii() || fast_glob::glob_match(class, [*byte])
        }
        _ => true,
    }
}

fn tokens(part: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut characters = part.chars();
    loop {
        let rest = characters.as_str();
        let Some(character) = characters.next() else { return tokens };
        let literal =
            |letter: char| letter.to_string().into_bytes().into_iter().map(Token::Literal);
        match (character, class(rest)) {
            ('*', _) => tokens.push(Token::Star),
            ('?', _) => tokens.push(Token::Class("?")),
            ('\\', _) => tokens.extend(literal(characters.next().unwrap_or('\\'))),
            ('[', _) if rest.contains("[:") => {
                // The end of a named class is not worth finding.
                tokens.push(Token::Star);
                return tokens;
            }
            (_, Some((class, after))) => {
                characters = after.chars();
                tokens.push(Token::Class(class));
            }
            _ => tokens.extend(literal(character)),
        }
    }
}

/// The `[…]` that `text` starts with, and what follows it.
fn class(text: &str) -> Option<(&str, &str)> {
    let ends = text.starts_with('[').then(|| text.match_indices(']'))?;
    ends.map(|(end, _)| text.split_at(end + 1))
        .find(|(class, _)| fast_glob::validate(class).is_ok())
}

/// Whether two sequences, in which a star stands for any run of items, describe a common one.
fn sequences<T>(
    first: &[T],
    second: &[T],
    is_star: impl Fn(&T) -> bool,
    same: impl Fn(&T, &T) -> bool,
) -> bool {
    let width = second.len() + 1;
    let mut seen = vec![false; (first.len() + 1) * width];
    let mut pending = vec![(0, 0)];
    while let Some((i, j)) = pending.pop() {
        if seen.get_mut(i * width + j).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        match (first.get(i), second.get(j)) {
            (None, None) => return true,
            (ours, theirs) if ours.is_some_and(&is_star) || theirs.is_some_and(&is_star) => {
                pending.extend(ours.map(|_| (i + 1, j)));
                pending.extend(theirs.map(|_| (i, j + 1)));
            }
            (Some(ours), Some(theirs)) if same(ours, theirs) => pending.push((i + 1, j + 1)),
            _ => {}
        }
    }
    false
}
