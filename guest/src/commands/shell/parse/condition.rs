//! The plain forms of `[[ … ]]`.

use super::Parser;
use crate::commands::shell::syntax::{Body, Term};

const UNKNOWN_FORM: &str = "only plain tests joined by `&&` and `||` are read inside `[[ ]]`";

impl<'a> Parser<'a> {
    pub(super) fn condition(&mut self, start: usize) -> Body<'a> {
        let mut terms = Vec::new();
        loop {
            self.blanks();
            self.eat_keyword("!");
            let Some(term) = self.term() else { break };
            if !terms.is_empty() && (term.left.is_some() || term.operator.is_empty()) {
                self.differs(
                    start,
                    "dash has no `[[`, and would run what follows `&&` or `||` in it",
                );
            }
            terms.push(term);
            self.blanks();
            if self.eat_keyword("]]") {
                return Body::Condition(terms);
            }
            if !self.eat("&&") && !self.eat("||") {
                break;
            }
        }
        self.fail(start, UNKNOWN_FORM);
        Body::Condition(terms)
    }

    fn term(&mut self) -> Option<Term<'a>> {
        let mut tokens = Vec::new();
        loop {
            self.blanks();
            if self.keyword() == "]]" {
                break;
            }
            let Some(token) = self.next_token() else { break };
            tokens.push(token);
        }
        let right = tokens.pop()?;
        let operator = tokens.pop().map_or(Some(""), |operator| operator.bare())?;
        let left = tokens.pop();
        let first = left.as_ref().unwrap_or(&right).bare();
        let is_operand = !first.is_some_and(|text| text.starts_with('-') || text == "!");
        let fits = match (&left, operator) {
            (None, "") => is_operand,
            (None, _) => {
                matches!(operator.as_bytes(), [b'-', test] if b"bcdefghknprstuwxzGLNOS".contains(test))
            }
            (Some(_), "=" | "==" | "!=" | "=~" | "-nt" | "-ot" | "-ef") => is_operand,
            (Some(_), "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge") => is_operand,
            _ => false,
        };
        (fits && tokens.is_empty()).then_some(Term { left, operator, right })
    }
}
