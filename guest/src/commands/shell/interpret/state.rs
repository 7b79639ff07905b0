//! What is known about the shell at one point of the string.

use std::rc::Rc;

use super::directory::{union, union_cost};
use crate::commands::shell::Directories;
use crate::commands::shell::arithmetic::Integer;
use crate::commands::word::{Source, Word};

/// Cheap to copy, and to join with itself.
#[derive(Clone, PartialEq, Eq)]
pub struct State<'a>(Rc<Facts<'a>>);

#[derive(Clone, PartialEq, Eq)]
pub struct Facts<'a> {
    /// False after `exit` or `break`. Such commands are still listed, but change nothing later.
    pub reachable: bool,
    pub directories: Directories,
    /// Where `cd -` leads, if that is known.
    pub previous: Option<Directories>,
    /// The variables that the string may have set, in order of name.
    pub variables: Vec<Variable<'a>>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Variable<'a> {
    pub name: &'a str,
    /// One word. A glob stands for one of its matches.
    pub value: Rc<Word<'a>>,
    /// Whether programs may see it.
    pub exported: bool,
}

/// The states after a command, by its exit status.
pub struct Flow<'a> {
    pub ok: State<'a>,
    pub failed: State<'a>,
}

impl<'a> State<'a> {
    pub fn new(directories: Directories) -> Self {
        Self(Rc::new(Facts { reachable: true, directories, previous: None, variables: Vec::new() }))
    }

    pub fn facts(&self) -> &Facts<'a> {
        &self.0
    }

    pub fn edit(&mut self) -> &mut Facts<'a> {
        Rc::make_mut(&mut self.0)
    }

    pub fn directories(&self) -> Directories {
        Rc::clone(&self.0.directories)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable<'a>> {
        let variables = &self.0.variables;
        variables.get(variables.binary_search_by_key(&name, |variable| variable.name).ok()?)
    }

    /// Sets a variable. One that is exported stays so.
    pub fn set(&mut self, name: &'a str, value: Word<'a>, exported: bool) {
        let exported = exported || self.variable(name).is_some_and(|old| old.exported);
        let variables = &mut self.edit().variables;
        variables.retain(|variable| variable.name != name);
        let place = variables.partition_point(|variable| variable.name < name);
        variables.insert(place, Variable { name, value: Rc::new(value), exported });
    }

    /// About how much work it is to copy or compare.
    pub fn size(&self) -> usize {
        let variable = |variable: &Variable<'_>| {
            4 + (variable.name.len() + variable.value.prefix().len()) / 16
        };
        let Facts { variables, directories, previous, .. } = self.facts();
        let sets = [directories].into_iter().chain(previous);
        variables.iter().map(variable).sum::<usize>() + sets.map(union_cost).sum::<usize>()
    }

    pub fn unreachable(&self) -> Self {
        let mut state = self.clone();
        state.edit().reachable = false;
        state
    }

    /// What holds whichever of the two is the case.
    pub fn join(&self, other: &Self) -> Self {
        let (one, two) = (self.facts(), other.facts());
        if Rc::ptr_eq(&self.0, &other.0) || (one.reachable && !two.reachable) {
            return self.clone();
        }
        if two.reachable && !one.reachable {
            return other.clone();
        }
        let both = |one: &Option<Directories>, two: &Option<Directories>| {
            Some(union(one.as_ref()?, two.as_ref()?))
        };
        let only_other =
            two.variables.iter().filter(|variable| self.variable(variable.name).is_none());
        let mut variables: Vec<Variable<'a>> = one
            .variables
            .iter()
            .map(|variable| variable.join(other.variable(variable.name)))
            .collect();
        for variable in only_other {
            let place = variables.partition_point(|known| known.name < variable.name);
            variables.insert(place, variable.join(None));
        }
        Self(Rc::new(Facts {
            reachable: one.reachable,
            directories: union(&one.directories, &two.directories),
            previous: both(&one.previous, &two.previous),
            variables,
        }))
    }
}

impl Variable<'_> {
    /// Without `other`, the variable may still be as the shell inherited it.
    fn join(&self, other: Option<&Self>) -> Self {
        let value = match other {
            Some(other) if other.value == self.value => Rc::clone(&self.value),
            Some(other) => Rc::new(either(&self.value, &other.value)),
            None => Rc::new(Word::unknown(Source::Inherited, false)),
        };
        Self {
            name: self.name,
            value,
            exported: self.exported || other.is_some_and(|other| other.exported),
        }
    }
}

/// One word that is either of two.
pub fn either<'a>(one: &Word<'a>, two: &Word<'a>) -> Word<'a> {
    if one == two {
        one.clone()
    } else if Integer::of(one).is_some() && Integer::of(two).is_some() {
        let has_no_sign = is_number(one) && is_number(two);
        Word::unknown(if has_no_sign { Source::Number } else { Source::Integer }, false)
    } else {
        Word::unknown(
            if one.may_be_secret() || two.may_be_secret() {
                Source::Inherited
            } else {
                Source::Output
            },
            false,
        )
    }
}

/// Whether the word holds nothing but digits.
pub fn is_number(word: &Word<'_>) -> bool {
    let is_whole = matches!(word, Word::Known(_))
        || matches!(word, Word::Unknown(it) if it.source == Source::Number);
    is_whole && word.prefix().bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Flow<'a> {
    /// The state does not depend on the exit status.
    pub fn both(state: State<'a>) -> Self {
        Self { ok: state.clone(), failed: state }
    }

    pub fn join(&self, other: &Self) -> Self {
        Self { ok: self.ok.join(&other.ok), failed: self.failed.join(&other.failed) }
    }

    /// The state whatever the exit status.
    pub fn any(&self) -> State<'a> {
        self.ok.join(&self.failed)
    }
}
