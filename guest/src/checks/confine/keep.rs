//! The folders of a project whose writes last.

use crate::base::error::Error;
use crate::base::path::join;
use crate::checks::paths::is_within;
use crate::io::queries::Queries;
use crate::io::session::needed;

/// Its real path. `inputs` are below `top`, which is real.
pub fn kept_folder<'a>(
    queries: &Queries<'_>,
    top: &str,
    kept: &str,
    mut inputs: impl Iterator<Item = &'a str>,
) -> Result<String, Error> {
    let (subject, path) = (format!("keep: {kept}"), join(top, kept));
    let real = needed(&subject, queries.resolve(&path))?;
    if let Some(link) = real.links.first() {
        let cause = format!("{link} is a link, so a check would write to {}", real.path);
        return Err(Error::new(subject, cause, "make it a real folder, or take it out of keep"));
    }
    if let Some(input) = inputs.find(|input| is_within(input, kept)) {
        let cause = format!("it holds an input, {input}, which no check may change");
        return Err(Error::new(subject, cause, "keep only build output, and ignore or exclude it"));
    }
    Ok(path)
}
