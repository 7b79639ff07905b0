//! The exports of `attestations`.

use super::Evaluator;
use crate::checks::attest;
use crate::wit::attestations::{AttestationFacts, Guest};
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Output, Style};

impl Guest for Evaluator {
    fn check(facts: AttestationFacts, style: Style) -> Output {
        let verdict = attest::check(&facts, &VerifyOptions::about_all(style));
        verdict.map_or_else(|error| error.in_style(style), |it| it.output(style))
    }
}
