//! The rules that were parsed last, kept for the next round and the next string.
//!
//! The files are still read for every decision. What is kept counts only for the very same bytes,
//! so it can change no verdict.

use std::cell::RefCell;

use super::{Origin, Rules};
use crate::base::error::Error;
use crate::wit::types::ReadFailure;

/// One of the files that rules are made from. It holds nothing if there is no such file.
pub type Observed<Bytes> = (Origin, Result<Option<Bytes>, ReadFailure>);

type Loaded = (Vec<Observed<Vec<u8>>>, Rules);

thread_local! {
    static LAST: RefCell<Option<Loaded>> = const { RefCell::new(None) };
}

/// What `parse` makes of `files`. It must depend on nothing else.
pub fn unless_loaded(
    files: &[Observed<&[u8]>],
    parse: impl FnOnce() -> Result<Rules, Error>,
) -> Result<Rules, Error> {
    let loaded = LAST.take().filter(|(earlier, _)| {
        let earlier = earlier.iter().map(|(origin, read)| {
            (*origin, read.as_ref().map(Option::as_deref).map_err(|failure| *failure))
        });
        earlier.eq(files.iter().copied())
    });
    let (files, rules) = match loaded {
        Some(loaded) => loaded,
        None => {
            let copy = |(origin, read): &Observed<&[u8]>| {
                (*origin, read.map(|bytes| bytes.map(<[u8]>::to_vec)))
            };
            (files.iter().map(copy).collect(), parse()?)
        }
    };
    LAST.set(Some((files, rules.clone())));
    Ok(rules)
}
