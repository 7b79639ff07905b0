//! The formats of check documents, and everything in which they differ.
//!
//! Other code asks a format for a feature or a bound and never compares it with a constant, so a
//! new format does not compile until each choice has been made for it.

use serde::{Serialize, Serializer};

use crate::base::error::Error;
use crate::document::kind::Kind;
use crate::json::{self, Node, Rejection};
use crate::wit::types::Document;

/// Ends a format 1 error that format 2 would not make.
pub const LIFTED: &str = "\"format_version\": 2 allows this";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    One,
    Two,
    Three,
}

// The advice to upgrade must know every format.
const _: () = assert!(Kind::CheckPolicy.version().latest == Format::ALL.len() as u64);

/// What a format can express.
pub struct Features {
    /// `$schema` and `description`.
    pub annotations: bool,
    /// A policy's `exclude`, and a plan's list of what it removed.
    pub exclude: bool,
    /// `.` as an input.
    pub root_input: bool,
    /// Names beyond the portable ASCII set.
    pub any_name: bool,
    /// `.env.example` and its like are ordinary files.
    pub env_templates: bool,
    /// A symbolic link is an input, by the text of its target.
    pub links: bool,
    /// The execute bit is part of an input.
    pub execute_bit: bool,
    /// A tool may be a script, fingerprinted with its interpreters.
    pub scripts: bool,
    /// Variables taken from the caller.
    pub pass_env: bool,
    /// Names of variables such as `http_proxy`.
    pub lower_case_variables: bool,
    /// A run may be accepted on another machine.
    pub any_host: bool,
    /// The policy says all that a run needs, and has defaults. There are no settings, reviews, runs
    /// or manifests.
    pub self_contained: bool,
}

/// Inclusive.
pub struct Bounds {
    pub path_bytes: usize,
    pub all_path_bytes: u64,
    pub file_bytes: u64,
    pub total_bytes: u64,
    pub entries: u32,
    pub excluded: u32,
    pub depth: usize,
    pub timeout_ms: u64,
    pub output_bytes: u64,
    pub run_ms: u64,
    pub age_ms: u64,
    pub saved_run_bytes: u32,
}

/// The framing domains, and a plan's `contract`.
pub struct Domains {
    pub contract: &'static str,
    pub inputs: &'static str,
    pub plan: &'static str,
    pub review: &'static str,
}

const HOUR_MS: u64 = 3_600_000;

const FEATURES_OF_TWO: Features = Features {
    annotations: true,
    exclude: true,
    root_input: true,
    any_name: true,
    env_templates: true,
    links: true,
    execute_bit: true,
    scripts: true,
    pass_env: true,
    lower_case_variables: true,
    any_host: true,
    self_contained: false,
};

const BOUNDS_OF_TWO: Bounds = Bounds {
    path_bytes: 4_096,
    // 250,000 paths of 4,096 bytes would not fit a 32-bit component.
    all_path_bytes: 32 << 20,
    file_bytes: 4 << 30,
    total_bytes: 64 << 30,
    entries: 250_000,
    excluded: 250_000,
    depth: 64,
    timeout_ms: 6 * HOUR_MS,
    output_bytes: 1 << 30,
    run_ms: 24 * HOUR_MS,
    age_ms: 24 * HOUR_MS,
    saved_run_bytes: 128 << 20,
};

impl Format {
    /// Oldest first.
    pub const ALL: [Self; 3] = [Self::One, Self::Two, Self::Three];
    /// Whose path rule and bounds apply before a document has said its format.
    pub const WIDEST: Self = Self::Two;

    pub const fn features(self) -> &'static Features {
        match self {
            Self::One => &Features {
                annotations: false,
                exclude: false,
                root_input: false,
                any_name: false,
                env_templates: false,
                links: false,
                execute_bit: false,
                scripts: false,
                pass_env: false,
                lower_case_variables: false,
                any_host: false,
                self_contained: false,
            },
            Self::Two => &FEATURES_OF_TWO,
            Self::Three => &Features { self_contained: true, ..FEATURES_OF_TWO },
        }
    }

    /// The format that [`LIFTED`] recommends in place of this one.
    pub const fn lifted_by(self) -> Option<Self> {
        match self {
            Self::One => Some(Self::Two),
            Self::Two | Self::Three => None,
        }
    }

    pub const fn bounds(self) -> &'static Bounds {
        match self {
            Self::One => &Bounds {
                path_bytes: 512,
                all_path_bytes: 512 * 10_000,
                file_bytes: 2_000_000,
                total_bytes: 64_000_000,
                entries: 10_000,
                excluded: 0,
                depth: 64,
                timeout_ms: 300_000,
                output_bytes: 1 << 20,
                run_ms: 900_000,
                age_ms: 24 * HOUR_MS,
                saved_run_bytes: 16 << 20,
            },
            Self::Two => &BOUNDS_OF_TWO,
            Self::Three => &Bounds { age_ms: 366 * 24 * HOUR_MS, ..BOUNDS_OF_TWO },
        }
    }

    pub const fn domains(self) -> Domains {
        match self {
            Self::One => Domains {
                contract: "checks.v1",
                inputs: "ah-check-inputs-v1",
                plan: "ah-check-plan-v1",
                review: "ah-check-execution-review-v1",
            },
            Self::Two => Domains {
                contract: "checks.v2",
                inputs: "holdshort-check-inputs-v2",
                plan: "holdshort-check-plan-v2",
                review: "holdshort-check-execution-review-v2",
            },
            Self::Three => Domains {
                contract: "checks.v3",
                inputs: "holdshort-check-inputs-v3",
                plan: "holdshort-check-plan-v3",
                review: "holdshort-check-execution-review-v3",
            },
        }
    }

    pub const fn number(self) -> u8 {
        match self {
            Self::One => 1,
            Self::Two => 2,
            Self::Three => 3,
        }
    }

    /// The format to read a document by. [`Self::read`] reports a version that is unknown.
    pub fn declared(kind: Kind, root: Node<'_>) -> Self {
        let number = match root.get("format_version").value().map(|value| &value.kind) {
            Some(json::Kind::Number(text)) => text.parse().ok(),
            _ => None,
        };
        number.and_then(|number| Self::numbered(kind, number)).unwrap_or(Self::One)
    }

    pub fn read(kind: Kind, version: Node<'_>) -> Option<Self> {
        Self::numbered(kind, version.version(kind.version().latest)?)
    }

    fn numbered(kind: Kind, number: u64) -> Option<Self> {
        let mut known = Self::ALL.into_iter().take(kind.version().latest as usize);
        known.find(|format| u64::from(format.number()) == number)
    }
}

/// The keys or phrases that come with a feature.
pub fn with(feature: bool, words: &'static [&'static str]) -> &'static [&'static str] {
    if feature { words } else { &[] }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(self.number())
    }
}

/// Reads a document by its declared format. A fault that format 2 lifts says so.
pub fn read<T>(
    kind: Kind,
    document: &Document,
    schema: impl Fn(Node<'_>, Format) -> Option<T>,
) -> Result<T, Rejection> {
    let mut wider = None;
    let read = kind.read(document, |root| {
        let format = Format::declared(kind, root);
        wider = format.lifted_by();
        schema(root, format)
    });
    read.map_err(|mut rejection| {
        let Some(wider) = wider else { return rejection };
        let in_wider = kind.read(document, |root| schema(root, wider)).err();
        let remaining: Vec<_> =
            in_wider.iter().flat_map(Rejection::faults).map(|fault| fault.place).collect();
        for fault in rejection.faults_mut().filter(|fault| !remaining.contains(&fault.place)) {
            fault.help = format!("{}; {LIFTED}", fault.help);
        }
        rejection
    })
}

/// Applies `rule` in `format`. An error that format 2 lifts says so.
pub fn apply<T>(format: Format, rule: impl Fn(Format) -> Result<T, Error>) -> Result<T, Error> {
    rule(format).map_err(|error| {
        let is_lifted = format.lifted_by().is_some_and(|wider| rule(wider).is_ok());
        if is_lifted { error.and(LIFTED) } else { error }
    })
}
