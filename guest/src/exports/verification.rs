//! The exports of `verification`.

use super::Evaluator;
use crate::checks::{attest, editing, verify};
use crate::io::session::next_order;
use crate::setup::trust;
use crate::wit::steps::{Order, Session};
use crate::wit::types::Style;
use crate::wit::verification::{Guest, Question};

impl Guest for Evaluator {
    fn verify(question: Question, force: bool, session: Session) -> Order {
        next_order(&session, question.style, |steps| {
            Ok(verify::verify(steps, &question, force)?.output(question.style))
        })
    }

    fn status(question: Question, commit: Option<String>, session: Session) -> Order {
        next_order(&session, question.style, |steps| {
            Ok(verify::status(steps, &question, commit.as_deref())?.output(question.style))
        })
    }

    fn attest(key: String, bundle: bool, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| attest::attest(steps, &key, bundle))
    }

    fn attested_status(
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

    fn trust(yes: bool, unconfined: bool, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| trust::trust(steps, yes, unconfined))
    }

    fn revoke_trust(session: Session) -> Order {
        next_order(&session, Style::Text, trust::revoke)
    }

    fn add_check(id: String, argv: Vec<String>, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| editing::add(steps, &id, &argv))
    }

    fn remove_check(id: String, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| editing::remove(steps, &id))
    }
}
