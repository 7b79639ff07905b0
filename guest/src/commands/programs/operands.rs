//! Gives each operand its role.

use super::GapKind;
use super::reader::{Reader, is_single};
use super::table::{Slot, Value};
use super::vocabulary::{Count, Role, Syntax};
use crate::commands::word::Word;

impl Reader<'_, '_> {
    pub fn fill_slots(&mut self) {
        if self.command.syntax == Syntax::Sed {
            self.sed_in_place();
        }
        if self.has_role(Role::Yq) {
            self.skip_yq_subcommand();
        }
        if self.operands.is_empty() {
            self.switched |= self.switches("");
        }
        let (slots, operands) = (self.slots(), std::mem::take(&mut self.operands));
        self.effects.operands.extend(&operands);
        for (index, at) in operands.iter().copied().enumerate() {
            let Some(slot) = slot_for(slots, index, operands.len()) else {
                self.unlisted(at, "is one operand more than is covered for");
                if let Some(slot) = slots.last() {
                    self.operand(slot, at);
                }
                continue;
            };
            if slot.value.role.takes_the_rest() {
                self.inner(slot.value, at);
                break;
            }
            if !slot.count.repeats() {
                self.check_single(slots, at);
            }
            self.operand(slot, at);
        }
        self.check_count(slots, operands.len());
        for at in std::mem::take(&mut self.late_options) {
            match slots.last() {
                Some(slot) if slot.count.repeats() => self.operand(slot, at),
                _ => self.unlisted(at, "follows an operand, and so is another on BSD, of"),
            }
        }
        self.transfer();
    }

    fn operand(&mut self, slot: &Slot, at: usize) {
        if let Some(word) = self.words.get(at) {
            self.value(slot.value, word.clone(), Some(at));
        }
    }

    /// A word that is several arguments, or none, moves the later ones to other slots.
    fn check_single(&mut self, slots: &[Slot], at: usize) {
        match (self.words.get(at), slots) {
            (Some(word), _) if is_single(word) => {}
            (Some(Word::Glob(_)), [first, rest])
                if first.value.role == Role::Text && rest.count.repeats() =>
            {
                self.operand(rest, at);
            }
            _ => self.fault(GapKind::Unknown, Some(at), "could be several arguments of"),
        }
    }

    fn check_count(&mut self, slots: &[Slot], given: usize) {
        let needed = slots.iter().filter(|slot| matches!(slot.count, Count::One | Count::Many));
        if given == 0 && (self.has_role(Role::Script) || self.has_role(Role::ScriptFile)) {
            self.effects.runs_its_input = true;
            self.reads_script_from_input(None);
        } else if given < needed.count() {
            self.gap(GapKind::Unlisted, None, |reader| {
                format!("no preset covers `{}` with so few operands", reader.title())
            });
        }
        let implied = self.command.implied || self.whens().any(|when| when.implied);
        if implied
            && given < slots.len()
            && let Some(slot) = slots.last()
        {
            self.value(Value::from(slot.value.role), Word::from("."), None);
        }
    }
}

/// The slots after a repeating one are filled from the end.
fn slot_for(slots: &[Slot], index: usize, given: usize) -> Option<&Slot> {
    match slots.iter().position(|slot| slot.count.repeats()) {
        Some(repeating) if index >= repeating => {
            slots.get(slots.len().saturating_sub(given - index).max(repeating))
        }
        _ => slots.get(index),
    }
}
