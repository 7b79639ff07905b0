//! The two formats of check documents, and every bound and name in which they differ.

use serde::{Serialize, Serializer};

use crate::json::{self, Limits, Node, Rejection};
use crate::refusal::Refusal;
pub use crate::wit::tree::Format;
use crate::wit::types::Document;

/// The bounds on a policy, settings and an evidence manifest.
pub const LIMITS: Limits = Limits { bytes: 262_144, depth: 8, values: 16_384 };
/// Ends a format 1 refusal that format 2 would not make.
pub const LIFTED: &str = "\"format_version\": 2 allows this";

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

/// The framing domains.
pub struct Domains {
    pub inputs: &'static str,
    pub plan: &'static str,
    pub review: &'static str,
}

const HOUR_MS: u64 = 3_600_000;

impl Format {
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
            Self::Two => &Bounds {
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
            },
        }
    }

    pub const fn domains(self) -> Domains {
        match self {
            Self::One => Domains {
                inputs: "ah-check-inputs-v1",
                plan: "ah-check-plan-v1",
                review: "ah-check-execution-review-v1",
            },
            Self::Two => Domains {
                inputs: "holdshort-check-inputs-v2",
                plan: "holdshort-check-plan-v2",
                review: "holdshort-check-execution-review-v2",
            },
        }
    }

    pub const fn number(self) -> u8 {
        match self {
            Self::One => 1,
            Self::Two => 2,
        }
    }

    /// The optional keys that only format 2 has.
    pub fn added(self, keys: &'static [&'static str]) -> &'static [&'static str] {
        if self == Self::Two { keys } else { &[] }
    }

    /// The format to read a document by. [`Self::read`] reports a version that is neither.
    pub fn declared(root: Node<'_>) -> Self {
        match root.get("format_version").value().map(|value| &value.kind) {
            Some(json::Kind::Number("2")) => Self::Two,
            _ => Self::One,
        }
    }

    pub fn read(version: Node<'_>) -> Option<Self> {
        version.version(2).map(|number| if number == 1 { Self::One } else { Self::Two })
    }
}

impl Serialize for Format {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(self.number())
    }
}

/// Reads a policy or settings by its declared format. A fault that format 2 lifts says so.
pub fn read<T>(
    document: &Document,
    schema: impl Fn(Node<'_>, Format) -> Option<T>,
) -> Result<T, Rejection> {
    json::read(document, LIMITS, |root| schema(root, Format::declared(root))).map_err(
        |mut rejection| {
            let in_two = json::read(document, LIMITS, |root| schema(root, Format::Two)).err();
            let remaining: Vec<_> =
                in_two.iter().flat_map(Rejection::faults).map(|it| it.place).collect();
            for fault in rejection.faults_mut().filter(|fault| !remaining.contains(&fault.place)) {
                fault.help = format!("{}; {LIFTED}", fault.help);
            }
            rejection
        },
    )
}

/// Applies `rule` in `format`. A refusal that format 2 lifts says so.
pub fn apply<T>(format: Format, rule: impl Fn(Format) -> Result<T, Refusal>) -> Result<T, Refusal> {
    rule(format).map_err(|refusal| {
        if format == Format::One && rule(Format::Two).is_ok() {
            refusal.and(LIFTED)
        } else {
            refusal
        }
    })
}
