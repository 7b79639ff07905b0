//! The exports of `attestations`.

use super::Evaluator;
use crate::checks::attest;
use crate::wit::attestations::{AttestationFacts, Guest};
use crate::wit::types::{Output, Style};
use crate::wit::verification::Question;

impl Guest for Evaluator {
    fn check(facts: AttestationFacts, style: Style) -> Output {
        let verdict = attest::check(&facts, &Question::about_all(style));
        verdict.map_or_else(|refusal| refusal.in_style(style), |it| it.output(style))
    }
}
