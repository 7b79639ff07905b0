//! How large each kind of document may be.

use super::kind::Kind;
use crate::json::Limits;

/// No kind of document has wider bounds.
pub const ANY_DOCUMENT: Limits = Kind::Capture.limits();

impl Kind {
    pub const fn limits(self) -> Limits {
        let (bytes, values) = match self {
            Self::Policy => (64 << 10, 2_048),
            Self::Request => (64 << 10, 2_048),
            Self::Catalog => (64 << 10, 2_048),
            Self::Endpoint => (64 << 10, 2_048),
            Self::CheckPolicy => (256 << 10, 16_384),
            Self::Settings => (256 << 10, 16_384),
            Self::Manifest => (256 << 10, 16_384),
            // The bytes leave no room for more values than this.
            Self::Rules => (1 << 20, 1 << 19),
            Self::Governance => (1 << 20, 32_768),
            // These list a whole tree.
            Self::Plan | Self::Review | Self::Run => (128 << 20, 1_500_000),
            Self::Capture => (128 << 20, 4_000_000),
        };
        Limits { bytes, depth: 8, values }
    }
}
