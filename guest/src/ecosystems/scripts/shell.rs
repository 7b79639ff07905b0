//! Cutting a script's text into its commands.

use super::{Command, moved};
use crate::ecosystems::proposal::is_in;

const KEYWORDS: &str = "if then elif else fi while until do done esac ! { } time exec";
/// After one of these, what runs and where it is found depend on the machine.
const BRANCHING: &str = "if for while until case . source export eval command which type";

/// The commands of `text`, which starts in `folder`.
pub fn commands(folder: &str, text: &str, is_certain: bool) -> Vec<Command> {
    let lists = word_lists(text);
    let branches = |words: &Vec<String>| words.first().is_some_and(|word| is_in(BRANCHING, word));
    let mut is_certain = is_certain
        && !["||", "$(", "`", "PATH="].iter().any(|mark| text.contains(mark))
        && !lists.iter().any(branches);
    let mut folder = folder.to_owned();
    let mut commands = Vec::new();
    for words in lists {
        let is_prefix = |word: &String| is_in(KEYWORDS, word) || word.contains('=');
        let words: Vec<String> = words.into_iter().skip_while(is_prefix).collect();
        match words.as_slice() {
            [] => {}
            [cd, to] if cd == "cd" && !to.starts_with(['/', '~']) && !to.contains('$') => {
                folder = moved(&folder, to);
                // A subshell may end before the next command.
                is_certain &= !text.contains('(');
            }
            [cd, ..] if cd == "cd" => is_certain = false,
            _ => {
                let folder = folder.clone();
                commands.push(Command { folder, words, is_certain, is_followed: false });
            }
        }
    }
    commands
}

/// The words of each command, without their quotes.
fn word_lists(text: &str) -> Vec<Vec<String>> {
    let (mut lists, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next().filter(|next| *next != '\n')),
            (None, '"' | '\'') => quote = Some(character),
            (None, '#') if word.is_empty() => {
                while characters.next_if(|next| *next != '\n').is_some() {}
            }
            (None, '&') if word.ends_with('>') => word.push(character),
            (None, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '`') => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                if !matches!(character, ' ' | '\t' | '\r') {
                    lists.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(character),
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    lists.push(words);
    lists
}

#[cfg(test)]
mod tests {
    use super::commands;

    #[test]
    fn each_command_has_its_words_and_its_folder() {
        let found = commands("app", "A=1 tsc 2>&1 && cd ../web; jest -t 'a; b' # && rm", true);
        let found = Vec::from_iter(found.iter().map(|one| (&*one.folder, one.words.join(","))));
        assert_eq!(found, [("app", "tsc,2>&1".into()), ("web", "jest,-t,a; b".into())]);
    }

    #[test]
    fn a_script_that_branches_or_changes_its_path_is_not_certain() {
        for text in ["a || b", "if a; then b; fi", ". venv/bin/activate && a", "PATH=bin a"] {
            assert!(commands("", text, true).iter().all(|command| !command.is_certain), "{text}");
        }
    }
}
