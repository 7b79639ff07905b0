//! `checks evidence`: a manifest for files as they are now. It approves nothing.

use super::manifest::{self, Bound, BoundReference, BoundReport, Manifest, Role};
use super::{governance, saved};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::fields::MAX_ITEMS;
use crate::checks::format::Format;
use crate::checks::paths;
use crate::checks::plan::{check_target, locate};
use crate::document::kind::Kind;
use crate::json;
use crate::wit::checks::WantedFile;
use crate::wit::gate::{EvidencePaths, ProjectFile};
use crate::wit::types::{Document, Output, ReadFailure};

/// The run's format is not known until it is read.
const ANY_RUN: Role = Role::Run(Format::WIDEST);

pub fn evidence_files(paths: &EvidencePaths) -> Vec<WantedFile> {
    if check_counts(paths).is_err() {
        return Vec::new();
    }
    let reports = paths.governance.iter().map(|path| (Role::Governance, path));
    let references = paths.references.iter().map(|reference| (Role::Reference, &reference.path));
    let all = [(ANY_RUN, &paths.run)].into_iter().chain(reports).chain(references);
    all.filter_map(|(role, path)| locate(path, role.max_bytes())).collect()
}

pub fn evidence(
    target_failure: Option<ReadFailure>,
    paths: &EvidencePaths,
    files: &[ProjectFile],
) -> Output {
    let given = files.first().map(|file| file.path.as_str());
    match check_target(target_failure, given).and_then(|()| manifest_text(paths, files)) {
        Ok(out) => {
            let err = format!(
                "saved as it is, this manifest has the digest {}\n",
                Digest::of(out.as_bytes())
            );
            Output { out, err, status: 0 }
        }
        Err(error) => error.into(),
    }
}

fn check_counts(paths: &EvidencePaths) -> Result<(), Error> {
    if paths.governance.len().max(paths.references.len()) > MAX_ITEMS {
        return Err(Error::new(
            "manifest",
            format!("more than {MAX_ITEMS} reports or references"),
            "bind fewer",
        ));
    }
    Ok(())
}

fn manifest_text(paths: &EvidencePaths, files: &[ProjectFile]) -> Result<String, Error> {
    check_counts(paths)?;
    let bind = |role: Role, given: &str| {
        let path = paths::selected(Format::WIDEST, given)?;
        let (document, bytes) = role.read(path, files)?;
        Ok::<_, Error>((Bound { path: path.to_owned(), digest: Digest::of(bytes) }, document))
    };
    let (run, document) = bind(ANY_RUN, &paths.run)?;
    let saved = Kind::Run
        .read(document, saved::saved_run)
        .map_err(|fault| Error::rejected(&run.path, &fault))?;
    let format = saved.review.plan.policy.format;
    let mut manifest = Manifest {
        format,
        kind: manifest::KIND,
        run,
        governance: Vec::new(),
        references: Vec::new(),
    };
    for path in &paths.governance {
        let (file, document) = bind(Role::Governance, path)?;
        let producer = governance::read(&file.path, document)?.producer;
        manifest.governance.push(BoundReport { file, producer });
    }
    for reference in &paths.references {
        let (file, _) = bind(Role::Reference, &reference.path)?;
        manifest.references.push(BoundReference { name: reference.name.clone(), file });
    }
    // Print only what `complete` would read.
    let text = json::pretty(&manifest);
    manifest::read(&Document::Text(text.clone()))
        .map_err(|fault| Error::rejected("the new manifest", &fault))?
        .check_files(files)?;
    Ok(text)
}
