//! sed scripts, as both GNU and BSD read them.

use super::{Access, Scan};

const UNCLEAR: &str = "it has a form that is not known";
const RUNS: &str = "it runs a command";

pub fn sed(script: &str) -> Scan<'_> {
    let (mut rest, mut files) =
        (Rest { text: script, has_lines: script.contains('\n') }, Vec::new());
    loop {
        rest.skip(|letter| letter.is_ascii_whitespace() || letter == ';');
        if rest.text.is_empty() {
            return Ok(files);
        }
        rest.address()?;
        if rest.eat(',') {
            rest.address()?;
        }
        rest.skip(|letter| is_blank(letter) || letter == '!');
        match rest.next()? {
            '{' => continue,
            '#' => drop(rest.line()),
            '}' | '=' | 'd' | 'D' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x' | 'z' => {}
            'l' | 'q' | 'Q' => rest.skip(|letter| is_blank(letter) || letter.is_ascii_digit()),
            ':' | 'b' | 't' | 'T' => rest.label()?,
            'a' | 'i' | 'c' => rest.inserted()?,
            'y' => {
                let delimiter = rest.delimiter()?;
                rest.until(delimiter, false)?;
                rest.until(delimiter, false)?;
            }
            's' => {
                let delimiter = rest.delimiter()?;
                rest.until(delimiter, true)?;
                rest.until(delimiter, false)?;
                rest.skip(|letter| letter.is_ascii_digit() || "gpiImM".contains(letter));
                if rest.eat('e') {
                    return Err(RUNS);
                } else if rest.eat('w') {
                    files.push((Access::Write, rest.line()));
                }
            }
            'r' | 'R' => files.push((Access::Read, rest.line())),
            'w' | 'W' => files.push((Access::Write, rest.line())),
            'e' => return Err(RUNS),
            _ => return Err(UNCLEAR),
        }
        rest.skip(is_blank);
        if !rest.text.is_empty() && !rest.text.starts_with([';', '\n', '}']) {
            return Err(UNCLEAR);
        }
    }
}

fn is_blank(letter: char) -> bool {
    matches!(letter, ' ' | '\t')
}

/// What is left of the script.
struct Rest<'s> {
    text: &'s str,
    /// Whether the whole script has several lines.
    has_lines: bool,
}

impl<'s> Rest<'s> {
    fn next(&mut self) -> Result<char, &'static str> {
        let mut letters = self.text.chars();
        let letter = letters.next().ok_or(UNCLEAR)?;
        self.text = letters.as_str();
        Ok(letter)
    }

    fn eat(&mut self, letter: char) -> bool {
        self.text.strip_prefix(letter).map(|rest| self.text = rest).is_some()
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.text = self.text.trim_start_matches(skipped);
    }

    fn line(&mut self) -> &'s str {
        self.skip(is_blank);
        let (line, rest) = self.text.split_at(self.text.find('\n').unwrap_or(self.text.len()));
        self.text = rest;
        line
    }

    fn address(&mut self) -> Result<(), &'static str> {
        self.skip(is_blank);
        if self.eat('/') {
            self.until('/', true)?;
            self.skip(|letter| letter == 'I' || letter == 'M');
        } else if self.eat('\\') {
            let delimiter = self.delimiter()?;
            self.until(delimiter, true)?;
        } else if !self.eat('$') {
            self.skip(|letter| letter.is_ascii_digit() || letter == '~' || letter == '+');
        }
        self.skip(is_blank);
        Ok(())
    }

    fn delimiter(&mut self) -> Result<char, &'static str> {
        Some(self.next()?).filter(|letter| "/|#,:@!%_~=+;-".contains(*letter)).ok_or(UNCLEAR)
    }

    fn until(&mut self, delimiter: char, is_regex: bool) -> Result<(), &'static str> {
        loop {
            match self.next()? {
                '\\' => drop(self.next()?),
                '\n' => return Err(UNCLEAR),
                '[' if is_regex => self.brackets(delimiter)?,
                letter if letter == delimiter => return Ok(()),
                _ => {}
            }
        }
    }

    /// In brackets, the delimiter and `\` are plain.
    fn brackets(&mut self, delimiter: char) -> Result<(), &'static str> {
        self.eat('^');
        self.eat(']');
        loop {
            match self.next()? {
                ']' => return Ok(()),
                '\n' => return Err(UNCLEAR),
                '[' if self.text.starts_with(['.', '=']) => return Err(UNCLEAR),
                '[' if self.eat(':') => {
                    self.skip(|letter| letter.is_ascii_lowercase());
                    if delimiter == ':' || !self.eat(':') || !self.eat(']') {
                        return Err(UNCLEAR);
                    }
                }
                _ => {}
            }
        }
    }

    /// GNU ends a label at `;`, and BSD at the end of the line, so they could disagree on what
    /// the next line is.
    fn label(&mut self) -> Result<(), &'static str> {
        self.skip(is_blank);
        self.skip(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        self.skip(is_blank);
        if self.has_lines && !self.text.is_empty() && !self.text.starts_with('\n') {
            Err(UNCLEAR)
        } else {
            Ok(())
        }
    }

    /// The text of `a`, `i` or `c`: to the end of a line that no `\` continues.
    fn inserted(&mut self) -> Result<(), &'static str> {
        self.skip(is_blank);
        // Versions disagree on whether the second `\` of `a\\` escapes what follows.
        if self.text.starts_with("\\\\") {
            return Err(UNCLEAR);
        }
        while !self.text.is_empty() && !self.text.starts_with('\n') {
            if self.next()? == '\\' && !self.text.is_empty() {
                self.next()?;
            }
        }
        Ok(())
    }
}
