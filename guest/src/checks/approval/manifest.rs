//! The evidence manifest, which binds a run, governance reports and their references by digest.

use std::collections::BTreeSet;

use serde::Serialize;

use super::governance::{self, Identity};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::{self, Format};
use crate::checks::plan::locate;
use crate::document::kind::Kind;
use crate::json::{Node, Rejection};
use crate::wit::checks::WantedFile;
use crate::wit::gate::ProjectFile;
use crate::wit::types::{Document, ReadFailure};

pub const KIND: &str = Kind::Manifest.tag();
const MAX_REFERENCE_BYTES: u32 = 2_000_000;
/// Over all reports, and again over all references.
const MAX_TOTAL_BYTES: usize = 8 << 20;

#[derive(Serialize)]
pub struct Manifest {
    #[serde(rename = "format_version")]
    pub format: Format,
    pub kind: &'static str,
    pub run: Bound,
    pub governance: Vec<BoundReport>,
    pub references: Vec<BoundReference>,
}

#[derive(Serialize)]
pub struct Bound {
    pub path: String,
    pub digest: Digest,
}

#[derive(Serialize)]
pub struct BoundReport {
    #[serde(flatten)]
    pub file: Bound,
    pub producer: Identity,
}

#[derive(Serialize)]
pub struct BoundReference {
    pub name: String,
    #[serde(flatten)]
    pub file: Bound,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Run(Format),
    Governance,
    Reference,
}

impl Role {
    pub fn max_bytes(self) -> u32 {
        match self {
            Self::Run(format) => format.bounds().saved_run_bytes,
            Self::Governance => Kind::Governance.limits().bytes,
            Self::Reference => MAX_REFERENCE_BYTES,
        }
    }

    /// The file at `path`, if it was read and is within this role's limit.
    pub fn read<'a>(
        self,
        path: &str,
        files: &'a [ProjectFile],
    ) -> Result<(&'a Document, &'a [u8]), Error> {
        let file = files.iter().find(|file| file.path == path);
        let content = &file.ok_or_else(|| Error::unread(path, ReadFailure::Other))?.content;
        match content.bytes() {
            Ok(bytes) if bytes.len() <= self.max_bytes() as usize => Ok((content, bytes)),
            Ok(_) | Err(ReadFailure::TooLarge) => Err(Error::new(
                path,
                format!("more than {} bytes", self.max_bytes()),
                ReadFailure::TooLarge.fix(),
            )),
            Err(ReadFailure::NotFound) => {
                Err(Error::new(path, "not found", "give its path relative to TARGET"))
            }
            Err(failure) => Err(Error::unread(path, failure)),
        }
    }
}

pub fn locate_manifest(path: &str) -> Option<WantedFile> {
    locate(path, Kind::Manifest.limits().bytes)
}

pub fn manifest_files(document: &Document) -> Vec<WantedFile> {
    let Ok(manifest) = read(document) else { return Vec::new() };
    manifest
        .bound()
        .map(|(role, file)| WantedFile { path: file.path.clone(), max_bytes: role.max_bytes() })
        .collect()
}

impl Manifest {
    fn bound(&self) -> impl Iterator<Item = (Role, &Bound)> {
        let reports = self.governance.iter().map(|report| (Role::Governance, &report.file));
        let references = self.references.iter().map(|reference| (Role::Reference, &reference.file));
        [(Role::Run(self.format), &self.run)].into_iter().chain(reports).chain(references)
    }

    /// Each file stands once, has its digest, and keeps to the limits.
    pub fn check_files(&self, files: &[ProjectFile]) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        let (mut reports, mut references) = (0, 0);
        for (role, Bound { path, digest }) in self.bound() {
            if !seen.insert(path) {
                return Err(Error::new(
                    path,
                    "the path repeats in the manifest",
                    "bind each file once",
                ));
            }
            let (_, bytes) = role.read(path, files)?;
            reports += if role == Role::Governance { bytes.len() } else { 0 };
            references += if role == Role::Reference { bytes.len() } else { 0 };
            if reports.max(references) > MAX_TOTAL_BYTES {
                let cause = format!(
                    "more than {MAX_TOTAL_BYTES} bytes of reports, or of references, in all"
                );
                return Err(Error::new(path, cause, "bind fewer or smaller files"));
            }
            if Digest::of(bytes) != *digest {
                let fix = "restore the file, or make and approve a new manifest with `holdshort checks evidence`";
                return Err(Error::new(path, "its digest differs from the manifest's", fix));
            }
        }
        Ok(())
    }
}

pub fn read(document: &Document) -> Result<Manifest, Rejection> {
    format::read(Kind::Manifest, document, manifest)
}

pub fn manifest(root: Node<'_>, format: Format) -> Option<Manifest> {
    let [version, kind, run, reports, references] =
        root.fields(["format_version", "kind", "run", "governance", "references"]);
    Format::read(Kind::Manifest, version);
    kind.one_of_or(&[KIND], "give what `holdshort checks evidence` printed");
    let bound = |path: Node<'_>, digest: Node<'_>| {
        let (path, digest) = (fields::path(path, format), fields::digest(digest));
        Some(Bound { path: path?, digest: digest? })
    };
    let [path, digest] = run.fields(["path", "digest"]);
    let run = bound(path, digest);
    let governance = reports.list(0..=MAX_ITEMS, |node| {
        let [path, digest, producer] = node.fields(["path", "digest", "producer"]);
        let (file, producer) = (bound(path, digest), governance::identity(producer));
        Some(BoundReport { file: file?, producer: producer? })
    });
    let reference = |node: Node<'_>| {
        let [name, path, digest] = node.fields(["name", "path", "digest"]);
        let (name, file) = (fields::text(name), bound(path, digest));
        Some(BoundReference { name: name?, file: file? })
    };
    let references = references.distinct(
        0..=MAX_ITEMS,
        reference,
        |reference| &reference.name,
        "duplicate reference name",
    );
    Some(Manifest {
        format,
        kind: KIND,
        run: run?,
        governance: governance?,
        references: references?,
    })
}
