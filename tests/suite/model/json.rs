//! JSON values that can hold what serde_json's cannot: repeated keys, and a number's spelling.

use fastrand::Rng;

use super::cases::Draw;

#[derive(Clone, Debug)]
pub enum Json {
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

pub fn text(text: impl Into<String>) -> Json {
    Json::Text(text.into())
}

pub fn number(spelling: impl ToString) -> Json {
    Json::Number(spelling.to_string())
}

pub fn texts(texts: &[impl AsRef<str>]) -> Json {
    Json::List(texts.iter().map(|it| text(it.as_ref())).collect())
}

pub fn object<const N: usize>(members: [(&str, Json); N]) -> Json {
    Json::Object(members.map(|(key, value)| (key.to_owned(), value)).into())
}

impl Json {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn number(&self) -> Option<&str> {
        if let Self::Number(spelling) = self { Some(spelling) } else { None }
    }

    pub fn list(&self, fewest: usize, most: usize) -> Option<&[Json]> {
        let Self::List(items) = self else { return None };
        (fewest..=most).contains(&items.len()).then_some(items)
    }

    pub fn members(&self) -> Option<&[(String, Json)]> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// The values of an object with exactly these keys.
    pub fn exactly<const N: usize>(&self, keys: [&str; N]) -> Option<[&Json; N]> {
        let members = self.members().filter(|members| members.len() == N)?;
        let find = |key| members.iter().find(|member| member.0 == key).map(|member| &member.1);
        keys.into_iter().map(find).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    fn children(&self) -> Vec<&Json> {
        match self {
            Self::List(items) => items.iter().collect(),
            Self::Object(members) => members.iter().map(|member| &member.1).collect(),
            _ => Vec::new(),
        }
    }

    pub fn values(&self) -> usize {
        1 + self.children().into_iter().map(Self::values).sum::<usize>()
    }

    pub fn depth(&self) -> usize {
        self.children().into_iter().map(|child| 1 + child.depth()).max().unwrap_or(0)
    }

    pub fn holds(&self, text: &str) -> bool {
        self.text() == Some(text) || self.children().into_iter().any(|child| child.holds(text))
    }

    pub fn repeats_a_key(&self) -> bool {
        let keys: Vec<_> = self.members().unwrap_or(&[]).iter().map(|member| &member.0).collect();
        !distinct(&keys) || self.children().into_iter().any(Self::repeats_a_key)
    }

    /// One small change of shape, anywhere. The rules say whether the result is still valid.
    pub fn disturb(&mut self, rng: &mut Rng) {
        let descend = !rng.one_in(4);
        match self {
            Self::List(items) if descend && !items.is_empty() => {
                let index = rng.below(items.len());
                items[index].disturb(rng);
            }
            Self::Object(members) if !members.is_empty() => {
                let index = rng.below(members.len());
                match rng.below(if descend { 1 } else { 6 }) {
                    0 => members[index].1.disturb(rng),
                    1 => drop(members.remove(index)),
                    2 => members.push(members[index].clone()),
                    3 => members[index].0.push_str(rng.pick(&["s", " ", "QZ"])),
                    4 => members.push(("QZ".to_owned(), text("qz"))),
                    _ => *self = Self::List(members.drain(..).map(|member| member.1).collect()),
                }
            }
            _ => *self = self.lookalike(rng),
        }
    }

    fn lookalike(&self, rng: &mut Rng) -> Self {
        match (rng.below(8), self) {
            (0..3, Self::Text(word)) => rng.pick(&[
                text(word.to_uppercase()),
                text(format!("{word} ")),
                text(""),
                object([(word, Self::Null)]),
            ]),
            (0..3, Self::Number(spelling)) => rng.pick(&[
                text(spelling),
                number(format!("-{spelling}")),
                number(rng.clone().pick(&["0", "1", "2", "3", "1.5", "1e308", "1e309", "731731"])),
            ]),
            (0..4, _) => Self::Null,
            (4, _) => Self::Bool(rng.bool()),
            (5, _) => rng.pick(&[object([]), Self::List(Vec::new())]),
            _ => (0..=rng.below(9)).fold(self.clone(), |inner, _| Self::List(vec![inner])),
        }
    }

    pub fn overflows(&self) -> bool {
        self.number().is_some_and(|spelling| spelling.parse::<f64>().unwrap().is_infinite())
            || self.children().into_iter().any(Self::overflows)
    }
}

pub fn distinct<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().all(|(index, item)| !items[..index].contains(item))
}
