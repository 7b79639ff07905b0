//! The digests that a user keeps elsewhere and gives with a flag such as `--expect-policy`.

use crate::base::digest::Digest;
use crate::base::error::Error;

/// Refuses a document whose digest is not the one that the user keeps elsewhere.
pub fn check_expected(
    flag: &str,
    expected: Option<&str>,
    path: &str,
    actual: Digest,
) -> Result<(), Error> {
    let Some(expected) = expected else { return Ok(()) };
    if given_digest(flag, expected)? == actual {
        return Ok(());
    }
    let cause = format!("its digest {actual} is not the one that {flag} gives");
    Err(Error::new(
        path,
        cause,
        "restore the file, or review the change and update the kept digest",
    ))
}

pub fn given_digest(flag: &str, given: &str) -> Result<Digest, Error> {
    Digest::parse(given).ok_or_else(|| {
        Error::new(flag, "not a digest", "give `sha256:` and 64 lowercase hex digits")
    })
}
