//! Refusing in plain text. It shows no source line, which could hold an environment value.

use std::fmt::{Display, Write};

use super::diagnostic::diagnostics_as;
use super::kind::{Kind, recognise_small};
use crate::actions::LIMITS;
use crate::actions::documents::{self, Action, Policy};
use crate::escape::visible;
use crate::json::{self, Node, Rejection};
use crate::wit::authoring::{ActionSources, Source};
use crate::wit::types::{Output, Platform};

/// Lines of `error:` and `help:`.
pub struct Complaint(String);

impl Complaint {
    pub fn new(cause: impl Display, fix: impl Display) -> Self {
        let (cause, fix) = (cause.to_string(), fix.to_string());
        Self(format!("error: {}\n  help: {}\n", visible(&cause), visible(&fix)))
    }

    /// Every fault of a file that should be of `kind`.
    pub fn rejected(source: &Source, kind: Kind, rejection: &Rejection) -> Self {
        let each = diagnostics_as(kind, source, rejection).into_iter().map(|it| {
            let mut cause = source.path.clone();
            if let Some(span) = it.span {
                let _ = write!(cause, ":{}:{}", span.start.line, span.start.column);
            }
            Self::new(format_args!("{cause}: {}{}", it.message, at(&it.key)), it.help).0
        });
        Self(each.collect())
    }

    /// Every fault of a text that we made. Nobody has seen it, so positions would not help.
    pub fn would_be_invalid(subject: &str, rejection: &Rejection) -> Self {
        let each = rejection.faults().map(|fault| {
            let cause = format!("{subject} would be invalid: {}{}", fault.cause, at(&fault.key));
            Self::new(cause, &fault.help).0
        });
        Self(each.collect())
    }
}

fn at(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!(" (at {key})") }
}

impl From<Complaint> for Output {
    fn from(complaint: Complaint) -> Self {
        Self { out: String::new(), err: complaint.0, status: 2 }
    }
}

pub fn read<T>(
    source: &Source,
    kind: Kind,
    schema: impl FnOnce(Node<'_>) -> Option<T>,
) -> Result<T, Complaint> {
    json::read(&source.document, LIMITS, schema)
        .map_err(|rejection| Complaint::rejected(source, kind, &rejection))
}

pub fn read_request(platform: Platform, source: &Source) -> Result<Action, Complaint> {
    read(source, Kind::Request, |root| documents::request(root, platform))
}

pub fn read_policy(platform: Platform, source: &Source) -> Result<Policy, Complaint> {
    read(source, Kind::Policy, |root| documents::policy(root, platform))
}

/// Both files, or the faults of both.
pub fn read_pair(platform: Platform, files: &ActionSources) -> Result<(Policy, Action), Complaint> {
    let ActionSources { policy, request } = files;
    let is = |source: &Source, kind| recognise_small(&source.document) == Some(kind);
    match (read_policy(platform, policy), read_request(platform, request)) {
        (Ok(policy), Ok(action)) => Ok((policy, action)),
        _ if is(policy, Kind::Request) && is(request, Kind::Policy) => Err(Complaint::new(
            format_args!(
                "the files are swapped: {} is a request, and {} is a policy",
                policy.path, request.path
            ),
            "give the policy first, then the request",
        )),
        (Err(of_policy), Err(of_request)) => Err(Complaint(of_request.0 + &of_policy.0)),
        (Err(complaint), _) | (_, Err(complaint)) => Err(complaint),
    }
}
