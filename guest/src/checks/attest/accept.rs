//! Judging an attestation. It needs no tool, store or trust, and runs nothing.

use super::statement::{Statement, statement};
use super::{envelope, in_project, signers};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::checks::confine::Level;
use crate::checks::listing::{self, Stamp};
use crate::checks::plan::saved;
use crate::checks::policy::{Check, Policy};
use crate::checks::verify::check_set::{CheckSet, refuse_controls};
use crate::checks::verify::check_state::{Basis, expiry};
use crate::checks::verify::evidence::Evidence;
use crate::checks::verify::history;
use crate::checks::verify::report::Verdict;
use crate::io::session::{Session, needed};
use crate::json::{self, Keyword, Limits};
use crate::wit::attestations::AttestationFacts;
use crate::wit::session::VerifyOptions;
use crate::wit::types::Document;

const LIMITS: Limits = Limits { bytes: 256 << 10, depth: 8, values: 2_048 };
const AGAIN: &str = "run `holdshort verify --clean` and `holdshort attest` again";

/// A file, under the name that the user gave.
type Named<'a> = (&'a str, &'a Document);

/// A statement whose signature holds.
struct Vouched<'a> {
    path: &'a str,
    signer: String,
    statement: Statement,
    now_ms: u64,
}

pub async fn status(
    session: &Session,
    options: &VerifyOptions,
    commit: Option<&str>,
    attestation: &str,
    signers: &str,
) -> Result<Verdict> {
    let set = &CheckSet::open_untrusted(session, options, commit).await?.reading_every_byte(true);
    let full = |path| path::absolute(session.platform(), &session.folder, path);
    let attestation_path = full(attestation);
    let signers_path = full(signers);
    let (envelope, allowed, own_place) = session
        .observe(|queries| {
            let envelope = needed(attestation, queries.read(&attestation_path, LIMITS.bytes));
            let allowed = needed(signers, queries.read(&signers_path, signers::LIMITS.bytes));
            let own_place = in_project(queries, &set.project, &attestation_path);
            Ok((envelope?.clone(), allowed?.clone(), own_place))
        })
        .await?;
    let vouched = Vouched::of((attestation, &envelope), (signers, &allowed), session.now_ms())?;
    vouched.require_policy(Digest::of(set.document.bytes().unwrap_or_default()))?;
    let snapshot = set.snapshot(session).await?;
    // No file can vouch for its own bytes.
    let source = listing::source_digest(&listing::without(&snapshot.listing, own_place.as_deref()));
    let head = history::observe(session, set).await?.commit;
    vouched.verdict(&set.policy, set.checks(), options, set.commit.clone(), source, head.as_deref())
}

pub fn check(facts: &AttestationFacts, options: &VerifyOptions) -> Result<Verdict> {
    let attestation = ("the attestation", &facts.attestation);
    let vouched = Vouched::of(attestation, ("the signers", &facts.signers), facts.now_ms)?;
    let plan =
        saved::read(&facts.plan).map_err(|rejection| Error::rejected("the plan", &rejection))?;
    refuse_controls(&plan.policy)?;
    vouched.require_policy(plan.policy_digest)?;
    let listing = listing::encode(&plan.inputs, std::iter::repeat(Stamp::default()));
    let source = listing::source_digest(&listing);
    vouched.verdict(&plan.policy, plan.policy.checks.iter(), options, None, source, None)
}

impl<'a> Vouched<'a> {
    /// Only bytes whose signature holds are read as a statement.
    fn of((path, file): Named<'a>, signers: Named<'_>, now_ms: u64) -> Result<Self> {
        let rejected = |rejection| Error::rejected(path, &rejection);
        let envelope = json::read(file, LIMITS, envelope::envelope).map_err(rejected)?;
        let signer = signers::signer(signers.0, signers.1, &envelope, now_ms)?;
        let statement = json::read(&Document::Bytes(envelope.payload), LIMITS, statement);
        let statement = statement
            .map_err(|rejection| Error::rejected(&format!("{path}'s payload"), &rejection))?;
        Ok(Self { path, signer, statement, now_ms })
    }

    fn require_policy(&self, digest: Digest) -> Result<()> {
        let is_same = self.statement.policy == digest;
        is_same
            .then_some(())
            .ok_or_else(|| Error::new(self.path, "it is for another policy", AGAIN))
    }

    /// `head` is the commit that a check which reads git would see here.
    fn verdict<'c>(
        &self,
        policy: &Policy,
        checks: impl Iterator<Item = &'c Check>,
        options: &VerifyOptions,
        commit: Option<String>,
        source: Digest,
        head: Option<&str>,
    ) -> Result<Verdict> {
        let is_same_commit = head.is_some() && head == self.statement.commit.as_deref();
        let states = checks.map(|check| {
            let evidence = self.evidence(policy, check, options)?.and_then(|evidence| {
                let other = (self.statement.source != source).then_some("other bytes were signed");
                let has_moved = !is_same_commit && history::is_read_by(policy, check);
                let other =
                    other.or(has_moved.then_some("it reads git, and another commit was signed"));
                let flaw = other.or_else(|| expiry(policy, &evidence, self.now_ms));
                flaw.map_or(Ok(evidence), Err)
            });
            Ok((check, evidence.map_or_else(Basis::stale, Basis::Evidence).into()))
        });
        let states = states.collect::<Result<Vec<_>>>()?;
        Ok(Verdict::new(options, commit, states).signed_by(&self.signer))
    }

    fn evidence(
        &self,
        policy: &Policy,
        check: &Check,
        options: &VerifyOptions,
    ) -> Result<Result<Evidence, &'static str>> {
        let least = if check.unconfined { Level::None } else { policy.confine.level };
        let cause = match self.statement.passes.iter().find(|pass| pass.id == check.id) {
            None if !check.required => return Ok(Err("it was not signed for")),
            None => format!("it leaves out the required check {}", check.id),
            Some(pass) if pass.confinement < least && !options.unconfined => format!(
                "{} ran at level {}, and the policy asks for {}",
                check.id,
                pass.confinement.word(),
                least.word(),
            ),
            Some(pass) => {
                return Ok(Ok(Evidence {
                    failure: None,
                    started_at_ms: pass.started_at_ms,
                    duration_ms: pass.duration_ms,
                    confinement: pass.confinement,
                    output: None,
                    output_bytes: 0,
                    counts: None,
                    findings: None,
                }));
            }
        };
        Err(Error::new(self.path, cause, AGAIN))
    }
}
