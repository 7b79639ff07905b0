//! The exports of `attestations`.

use super::Evaluator;
use crate::checks::attest;
use crate::steps::next_order;
use crate::wit::attestations::{AttestationFacts, Guest};
use crate::wit::steps::{Order, Session};
use crate::wit::types::{Output, Style};
use crate::wit::verification::Question;

impl Guest for Evaluator {
    fn attest(key: String, bundle: bool, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| attest::attest(steps, &key, bundle))
    }

    fn status(
        question: Question,
        commit: Option<String>,
        attestation: String,
        signers: String,
        session: Session,
    ) -> Order {
        next_order(&session, question.style, |steps| {
            let verdict =
                attest::status(steps, &question, commit.as_deref(), &attestation, &signers);
            Ok(verdict?.output(question.style))
        })
    }

    fn check(facts: AttestationFacts, style: Style) -> Output {
        let verdict = attest::check(&facts, &Question::about_all(style));
        verdict.map_or_else(|refusal| refusal.in_style(style), |it| it.output(style))
    }
}
