//! What advice needs of a judge: to try a string under more rules, and to vet a path.

use super::Judge;
use crate::commands::rules::Rules;
use crate::commands::work::Work;

impl<'a> Judge<'a> {
    pub fn rules(&self) -> &'a Rules {
        self.rules
    }

    pub fn under<'r>(&'r self, rules: &'r Rules) -> Judge<'r> {
        let (rules_files, targets) = (self.rules_files.clone(), self.targets.without_listings());
        Judge { rules, rules_files, targets, ..*self }
    }

    /// Whether this entry for `paths` leaves the home folders, secrets and protected paths alone.
    pub fn may_advise(&self, entry: &str) -> bool {
        self.paths(&Work::default(), None).is_modest(entry)
    }
}
