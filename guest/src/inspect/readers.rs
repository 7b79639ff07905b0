//! Each kind of document, read exactly as the command that uses it does.

use super::capture;
use crate::actions::execution::endpoint::endpoint;
use crate::actions::{catalog, documents};
use crate::checks::approval::{governance, manifest, saved};
use crate::checks::policy;
use crate::checks::settings;
use crate::commands::rules::{self, Origin};
use crate::document::kind::Kind;
use crate::json::Rejection;
use crate::wit::types::{Document, Platform};

pub fn check(kind: Kind, platform: Platform, document: &Document) -> Result<(), Rejection> {
    match kind {
        Kind::Policy => kind.read(document, |root| documents::policy(root, platform)).map(drop),
        Kind::Request => kind.read(document, |root| documents::request(root, platform)).map(drop),
        Kind::Catalog => catalog::admit(platform, document).map(drop),
        Kind::Endpoint => kind.read(document, endpoint).map(drop),
        Kind::CheckPolicy => policy::read(document).map(drop),
        Kind::Settings => settings::read(document, platform).map(drop),
        Kind::Plan | Kind::Review => saved::read(document).map(drop),
        Kind::Run => saved::read_run(document).map(drop),
        Kind::Manifest => manifest::read(document).map(drop),
        Kind::Governance => kind.read(document, governance::report).map(drop),
        Kind::Rules => rules::read(document, Origin::Given).map(drop),
        Kind::Capture => kind.read(document, capture::capture).map(drop),
    }
}
