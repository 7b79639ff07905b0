//! Closed sets of words, each spelled once for reading and writing.

/// An enum whose cases are fixed words in documents.
pub trait Keyword: Copy + 'static {
    const ALL: &'static [Self];
    const WORDS: &'static [&'static str];

    fn word(self) -> &'static str;
}

/// Spells an enum's cases, and makes it serialise as those words.
macro_rules! words {
    ($name:ident { $($case:ident = $word:literal),+ $(,)? }) => {
        impl $crate::json::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$case),+];
            const WORDS: &'static [&'static str] = &[$($word),+];

            fn word(self) -> &'static str {
                match self { $(Self::$case => $word),+ }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str($crate::json::Keyword::word(*self))
            }
        }
    };
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($case:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        $visibility enum $name { $($case),+ }
        $crate::json::words!($name { $($case = $word),+ });
    };
}
pub(crate) use words;

/// The word that `given` most likely misspells.
pub fn nearest<'a>(given: &str, words: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_MISSPELLING: usize = 64;
    if given.len() > LONGEST_MISSPELLING {
        return None;
    }
    let given = given.trim().to_ascii_lowercase();
    words
        .into_iter()
        .map(|word| (strsim::osa_distance(&given, &word.to_ascii_lowercase()), word))
        .filter(|(distance, word)| *distance <= word.len().div_ceil(3))
        .min()
        .map(|(_, word)| word)
}
