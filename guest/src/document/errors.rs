//! Refusing a faulty document. No source line is shown, since it could hold an environment value.

use std::fmt::Write;

use super::diagnostic::diagnostics_as;
use super::kind::Kind;
use crate::base::error::{Error, at_key};
use crate::json::{Node, Rejection};
use crate::wit::authoring::Source;

/// Reads a file that should be of `kind`, or names every fault in it.
pub fn read<T>(
    source: &Source,
    kind: Kind,
    schema: impl FnOnce(Node<'_>) -> Option<T>,
) -> Result<T, Error> {
    kind.read(&source.document, schema).map_err(|it| Error::every_fault(source, kind, &it))
}

impl Error {
    pub fn every_fault(source: &Source, kind: Kind, rejection: &Rejection) -> Self {
        let each = diagnostics_as(kind, source, rejection).into_iter().map(|it| {
            let mut place = source.path.clone();
            if let Some(span) = it.span {
                let _ = write!(place, ":{}:{}", span.start.line, span.start.column);
            }
            Self::new(place, format_args!("{}{}", it.message, at_key(&it.key)), it.help)
        });
        each.collect()
    }

    /// Every fault of a text that we made. Silent has seen it, so positions would not help.
    pub fn would_be_invalid(subject: &str, rejection: &Rejection) -> Self {
        let each = rejection.faults().map(|fault| {
            let cause = format_args!("{}{}", fault.cause, at_key(&fault.key));
            Self::new(format_args!("{subject} would be invalid"), cause, &fault.help)
        });
        each.collect()
    }
}
