//! `holdshort attest`.

use std::collections::BTreeSet;

use super::envelope::{Envelope, PublicKey, message};
use super::in_project;
use super::statement::{Pass, Statement};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::shortened;
use crate::checks::confine;
use crate::checks::listing;
use crate::checks::verify::check_set::CheckSet;
use crate::checks::verify::project_state::ProjectState;
use crate::checks::verify::{self, history};
use crate::io::session::Session;
use crate::wit::effects::SignEffect;
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Output, Platform, Style};

const KEY_FIX: &str = "give an OpenSSH Ed25519 key, or its .pub after `ssh-add`";

pub async fn attest(session: &Session, key: &str, as_bundle: bool) -> Result<Output> {
    let options = &VerifyOptions { clean: true, ..VerifyOptions::about_all(Style::Text) };
    let set = &CheckSet::open(session, options, None).await?.reading_every_byte(true);
    let key_path = path::absolute(session.platform(), &session.folder, key);
    let (holds_key, destination) = session
        .observe(|queries| {
            let place = |path| in_project(queries, &set.project, path);
            Ok((
                place(&key_path).is_some_and(|place| !place.ends_with(".pub")),
                place("/dev/stdout"),
            ))
        })
        .await?;
    if holds_key {
        let cause = "it lies in the project, where every check can read it";
        return Err(Error::new(key, cause, "keep it in ~/.ssh, or in ssh-agent"));
    }
    let is_exposed = is_exposed(session, set, &key_path).await?;
    let commit = history::observe(session, set).await?.commit;
    let mut project = ProjectState::observe(session, set, set.checks()).await?;
    // The shell has just made the file that this is redirected to.
    let listing = listing::without(&project.snapshot.listing, destination.as_deref());
    project.rekey(&listing);
    let verdict = verify::judge(session, set, options, &mut project, &[]).await?;
    verdict.require_pass()?;
    for check in set.checks() {
        let Some((id, _)) = verdict.passes().find(|(id, _)| *id == check.id) else { continue };
        if commit.is_none() && history::is_read_by(&set.policy, check) {
            let cause = "it reads git, so it is signed only for a commit, with nothing staged";
            return Err(Error::new(id, cause, "commit, and run `holdshort verify --clean`"));
        }
    }
    let passes = verdict.passes().map(|(id, evidence)| Pass {
        id: id.to_owned(),
        confinement: evidence.confinement,
        started_at_ms: evidence.started_at_ms,
        duration_ms: evidence.duration_ms,
    });
    let statement = Statement {
        source: listing::source_digest(&listing),
        policy: Digest::of(set.document.bytes().unwrap_or_default()),
        passes: passes.collect(),
        commit,
    };
    let payload = statement.text().into_bytes();
    let signed = session.sign(SignEffect { key: key_path, message: message(&payload) }).await;
    let signed = signed.map_err(|cause| Error::new(key, cause, KEY_FIX))?;
    let envelope = Envelope { payload, signatures: vec![signed.signature.clone()] };
    let signer = signed.public_key.as_slice().try_into().ok().map(PublicKey);
    let signer = signer.filter(|signer| envelope.is_signed_by(*signer));
    let signer = signer.ok_or_else(|| Error::new(key, "its signature does not hold", KEY_FIX))?;
    let mut err = untracked_warning(session, set, &listing).await?;
    if is_exposed {
        let fix = "keep it in ~/.ssh or in ssh-agent, or name it in `confine.hide`";
        err += &format!("warning: every check can read {}: {fix}\n", visible(key));
    }
    Ok(Output { out: envelope.text(signer, as_bundle), err, status: 0 })
}

/// A clone lacks these inputs, and so will not accept the signature until they are committed.
async fn untracked_warning(session: &Session, set: &CheckSet, listing: &[u8]) -> Result<String> {
    let Ok(tracked) =
        session.git(&set.project.checks_dir, &["ls-files", "-z", "--recurse-submodules"]).await
    else {
        return Ok(String::new());
    };
    let tracked = BTreeSet::from_iter(tracked.split(|byte| *byte == 0));
    let inputs = listing::items(listing).filter(listing::Item::is_read).map(|item| item.path);
    let untracked = Vec::from_iter(inputs.filter(|path| !tracked.contains(path.as_bytes())));
    if untracked.is_empty() {
        return Ok(String::new());
    }
    Ok(format!(
        "warning: this signs untracked files, so a clone accepts it only once they are committed: {}\n",
        visible(&shortened(&untracked))
    ))
}

/// Whether confinement leaves this private key in sight.
async fn is_exposed(session: &Session, set: &CheckSet, key: &str) -> Result<bool> {
    if session.platform() != Platform::Linux || key.ends_with(".pub") {
        return Ok(false);
    }
    session
        .observe(|queries| {
            let key = queries.resolve(key);
            let hidden =
                confine::secrets(queries, &set.project.checks_dir, &set.policy.confine.hide)?;
            Ok(key.is_ok_and(|key| !hidden.iter().any(|secret| path::contains(secret, &key.path))))
        })
        .await
}
