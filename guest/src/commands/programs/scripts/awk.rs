//! awk programs that only read their input and print.

use std::iter::Peekable;
use std::str::Chars;

use super::Scan;

const UNCLEAR: &str = "it has a form that is not known";

/// Refused anywhere, even in a string, so that no misreading of the quotes can hide one.
const REFUSED: [(&str, &str); 7] = [
    ("system", "it may run a command"),
    ("getline", "it may read another file"),
    ("ARGV", "it may read another file"),
    ("ENVIRON", "it may print the environment"),
    ("SYMTAB", "it may print the environment"),
    ("extension", "it may load code"),
    ("\\\n", UNCLEAR),
];

/// After these, awks disagree on whether a `/` divides or starts a regular expression.
const KEYWORDS: &str = "BEGIN BEGINFILE END ENDFILE break case continue default delete do else exit \
    for func function if in length next nextfile print printf return switch while";

/// What a `/` would be here.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slash {
    Regex,
    Division,
    Unclear,
}

pub fn awk(program: &str) -> Scan<'_> {
    if let Some((_, why)) = REFUSED.iter().find(|(word, _)| program.contains(word)) {
        return Err(why);
    }
    let mut letters = program.chars().peekable();
    let mut slash = Slash::Regex;
    // For each open parenthesis, what a `/` after its end would be.
    let mut open: Vec<Slash> = Vec::new();
    // How many were open at the `print` of this statement. At that depth, `>` redirects.
    let mut printing: Option<usize> = None;
    while let Some(letter) = letters.next() {
        slash = match letter {
            ' ' | '\t' => slash,
            '#' => {
                letters.find(|letter| *letter == '\n');
                Slash::Unclear
            }
            '"' => string(&mut letters)?,
            '/' if slash == Slash::Regex => regex(&mut letters)?,
            '/' if slash == Slash::Unclear || letters.peek() == Some(&'=') => return Err(UNCLEAR),
            '|' if letters.next_if_eq(&'|').is_none() => return Err("it may run a command"),
            '>' if printing.is_some_and(|depth| open.len() <= depth) => {
                return Err("it may write a file");
            }
            '(' => {
                open.push(if slash == Slash::Unclear { Slash::Unclear } else { Slash::Division });
                Slash::Regex
            }
            ')' => open.pop().ok_or(UNCLEAR)?,
            ']' => Slash::Division,
            ';' | '}' => {
                printing = None;
                Slash::Regex
            }
            '+' | '-' if letters.next_if_eq(&letter).is_some() => Slash::Unclear,
            '$' => Slash::Unclear,
            '\n' if !open.is_empty() => Slash::Unclear,
            _ if "\n{[,+-*/%^=!<>~?:&|".contains(letter) => Slash::Regex,
            '0'..='9' if is_exponent(letters.clone()) => {
                letters.next();
                Slash::Division
            }
            // A name can follow a number directly, as in `1print`.
            '0'..='9' | '.'
                if letters.peek().is_some_and(|letter| letter.is_ascii_alphabetic()) =>
            {
                return Err(UNCLEAR);
            }
            '0'..='9' | '.' => Slash::Division,
            'a'..='z' | 'A'..='Z' | '_' => {
                let mut name = String::from(letter);
                name.extend(std::iter::from_fn(|| {
                    letters.next_if(|letter| letter.is_ascii_alphanumeric() || *letter == '_')
                }));
                if name == "print" || name == "printf" {
                    printing = Some(open.len());
                }
                if name == "length" && letters.peek() == Some(&'(')
                    || !KEYWORDS.split(' ').any(|keyword| keyword == name)
                {
                    Slash::Division
                } else {
                    Slash::Unclear
                }
            }
            _ => return Err(UNCLEAR),
        };
    }
    Ok(Vec::new())
}

/// As after the `1` of `1e3`.
fn is_exponent(mut letters: Peekable<Chars<'_>>) -> bool {
    matches!((letters.next(), letters.next()), (Some('e' | 'E'), Some('0'..='9')))
}

fn string(letters: &mut Peekable<Chars<'_>>) -> Result<Slash, &'static str> {
    loop {
        match letters.next().ok_or(UNCLEAR)? {
            '"' => return Ok(Slash::Division),
            '\\' => drop(letters.next()),
            '\n' => return Err(UNCLEAR),
            _ => {}
        }
    }
}

/// Some awks end a regular expression at a `/` in brackets, and some do not.
fn regex(letters: &mut Peekable<Chars<'_>>) -> Result<Slash, &'static str> {
    let mut depth: usize = 0;
    loop {
        match letters.next().ok_or(UNCLEAR)? {
            '/' if depth == 0 => return Ok(Slash::Unclear),
            '/' | '\n' => return Err(UNCLEAR),
            '\\' => drop(letters.next()),
            '[' => {
                depth += 1;
                letters.next_if_eq(&'^');
                letters.next_if_eq(&']');
            }
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
}
