//! `test` and `printf`. As builtins they can set variables and evaluate subscripts, which run code.

use super::reader::{Reader, is_single};
use super::table::Value;
use super::vocabulary::Role;
use super::{Access, GapKind};
use crate::commands::word::{Source, Word};

const FILE_TESTS: &str = "-b -c -d -e -f -g -G -h -k -L -N -O -p -r -s -S -u -w -x";

impl<'a> Reader<'a, '_> {
    pub fn test(&mut self) {
        let mut words = self.words;
        if let ("[", [inside @ .., last]) = (self.name, words)
            && last.text() == Some("]")
        {
            words = inside;
        }
        // POSIX settles the meaning of up to four words by their number. With more, a word of
        // unknown value could be an operator.
        let joins = words.iter().any(|word| matches!(word.text(), Some("-a" | "-o")));
        for (at, word) in words.iter().enumerate() {
            let is_number = matches!(word, Word::Unknown(it) if it.source == Source::Number);
            if !is_single(word) || joins && word.text().is_none() && !is_number {
                self.fault(GapKind::Unknown, Some(at), "could be an operator of");
            }
        }
        let mut at = 0;
        while at < words.len() {
            at += self.primary(words.get(at..).unwrap_or_default(), at);
            match words.get(at).map(Word::text) {
                None | Some(Some("-a" | "-o")) => at += 1,
                Some(_) => return self.fault(GapKind::Unknown, Some(at), "is not a known form of"),
            }
        }
    }

    /// Reads one test, and says how many words it has.
    fn primary(&mut self, words: &[Word<'a>], at: usize) -> usize {
        let text = |index: usize| words.get(index).and_then(Word::text).unwrap_or_default();
        let negations = usize::from(text(0) == "!" && words.len() > 1);
        let (first, second) = (text(negations), text(negations + 1));
        let at = at + negations;
        let is_in = |list: &str, word: &str| list.split(' ').any(|item| item == word);
        let (length, roles): (usize, &[Option<Role>]) = match words.len() - negations {
            3.. if is_in("= == != < >", second) => (3, &[]),
            3.. if is_in("-eq -ne -lt -le -gt -ge", second) => {
                (3, &[Some(Role::Text), None, Some(Role::Text)])
            }
            3.. if is_in("-nt -ot -ef", second) => (3, &[Some(Role::List), None, Some(Role::List)]),
            2.. if is_in("-n -z", first) => (2, &[]),
            2.. if first == "-t" && is_in("0 1 2", second) => (2, &[]),
            2.. if is_in(FILE_TESTS, first) => (2, &[None, Some(Role::List)]),
            _ => (1, &[]),
        };
        if length == 1 && words.len() > negations + 1 && first.starts_with(['-', '(', '!']) {
            self.fault(GapKind::Unknown, Some(at), "is not a known form of");
        }
        for ((role, word), at) in roles.iter().zip(words.iter().skip(negations)).zip(at..) {
            if let Some(role) = role {
                self.value(Value::from(*role), word.clone(), Some(at));
            }
        }
        negations + length
    }

    pub fn printf(&mut self) {
        let first = usize::from(self.words.first().and_then(Word::text) == Some("--"));
        let format =
            self.words.get(first).and_then(Word::text).filter(|format| !format.starts_with("-v"));
        let Some(numeric) = format.and_then(conversions) else {
            return self.fault(
                GapKind::Unknown,
                Some(first),
                "could set a variable, as the format of",
            );
        };
        let (mut is_aligned, has_numbers) = (true, numeric.contains(&true));
        for ((at, word), is_numeric) in
            self.words.iter().enumerate().skip(first + 1).zip(numeric.iter().cycle())
        {
            is_aligned &= is_single(word);
            // zsh evaluates the argument of `%d` as arithmetic.
            if (*is_numeric || has_numbers && !is_aligned) && !is_number(word) {
                self.fault(GapKind::Unknown, Some(at), "could be evaluated as arithmetic by");
            }
        }
        for (at, word) in self.words.iter().enumerate() {
            match word {
                Word::Glob(_) => drop(self.touch(word.clone(), Some(at), Access::List)),
                _ if word.may_be_secret() => self.secret(Some(at)),
                _ => {}
            }
        }
    }
}

/// For each argument that a format takes, whether it is a number. `None` if the format is not plain.
fn conversions(format: &str) -> Option<Vec<bool>> {
    // To zsh, `\u0025` is a `%` like any other.
    let is_percent = |code: &str| code.trim_start_matches('0').starts_with("25");
    if format
        .split('\\')
        .skip(1)
        .filter_map(|escape| escape.strip_prefix(['u', 'U']))
        .any(is_percent)
    {
        return None;
    }
    let (mut numeric, mut letters) = (Vec::new(), format.chars());
    while letters.any(|letter| letter == '%') {
        match letters.find(|letter| !letter.is_ascii_digit() && !"-+ #.'".contains(*letter))? {
            '%' => {}
            's' | 'b' | 'c' | 'q' => numeric.push(false),
            'd' | 'i' | 'o' | 'u' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => numeric.push(true),
            _ => return None,
        }
    }
    Some(numeric)
}

fn is_number(word: &Word<'_>) -> bool {
    let is_whole = matches!(word, Word::Known(_))
        || matches!(word, Word::Unknown(it) if it.source == Source::Number);
    is_whole
        && word.prefix().chars().all(|letter| letter.is_ascii_digit() || "-+.".contains(letter))
}
