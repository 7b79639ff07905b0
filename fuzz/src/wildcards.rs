//! The matcher of the tests' own oracles, since the evaluator's cannot vouch for itself.

/// One step of a pattern.
pub enum Step<T> {
    /// Any number of items.
    Any,
    One(T),
}

/// Whether `steps` take all of `items`.
pub fn take_all<T, I>(steps: &[Step<T>], items: &[I], fits: impl Fn(&T, &I) -> bool) -> bool {
    let (mut step, mut item, mut retry) = (0, 0, None);
    while item < items.len() {
        (step, item) = match (steps.get(step), retry) {
            (Some(Step::Any), _) => {
                retry = Some((step + 1, item));
                (step + 1, item)
            }
            (Some(Step::One(wanted)), _) if fits(wanted, &items[item]) => (step + 1, item + 1),
            (_, Some((after, start))) => *retry.insert((after, start + 1)),
            (_, None) => return false,
        };
    }
    steps[step..].iter().all(|step| matches!(step, Step::Any))
}

/// `*` stands for any text, and `?` for one byte.
pub fn matches(pattern: &str, text: &str) -> bool {
    let step = |byte| if byte == b'*' { Step::Any } else { Step::One(byte) };
    let steps = Vec::from_iter(pattern.bytes().map(step));
    take_all(&steps, text.as_bytes(), |wanted, byte| wanted == byte || *wanted == b'?')
}
