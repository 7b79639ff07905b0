//! The exports of `setup`.

use super::Evaluator;
use crate::io::session::next_order;
use crate::setup;
use crate::wit::setup::{Consent, Guest};
use crate::wit::steps::{Order, Session};
use crate::wit::types::Style;

impl Guest for Evaluator {
    fn init(agents: Vec<String>, consent: Consent, executable: String, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| setup::init(steps, &agents, consent, &executable))
    }

    fn doctor(agents: Vec<String>, executable: String, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| setup::doctor(steps, &agents, &executable))
    }

    fn remove_hooks(agents: Vec<String>, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| setup::remove_hooks(steps, &agents))
    }
}
