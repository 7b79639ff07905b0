//! Whether a check that passes does so only because its tests were changed.
//!
//! Reading a diff cannot tell honest work from cheating, so the tests as they were are run on the
//! code as it is. Where tests cannot be taken apart from the code, as in a Rust module, or where
//! they would still pass, the numbers that ran and were skipped are compared.

use std::collections::BTreeSet;

use super::judge::Work;
use super::test_files::{self, Role};
use crate::base::error::Result;
use crate::checkpoints::Checkpoints;
use crate::checks::policy::Check;
use crate::checks::results::{Results, beyond};
use crate::checks::verify::check_set::CheckSet;
use crate::checks::verify::edits::Edit;
use crate::checks::verify::trial::{Outcome, Trials};
use crate::ecosystems::version_command;
use crate::io::session::Session;

/// A larger file is not looked into.
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// A check with one of these words that reports no tests reads test files only as code.
const LINTERS: &str = "lint fmt format clippy typecheck types tsc mypy pyright ruff flake8 black \
    eslint prettier vet shellcheck";

#[derive(Default)]
pub struct ChangedTests {
    pub files: Vec<String>,
    /// If the check fails with those files as they were, the tests that then fail.
    pub failing: Option<Vec<String>>,
    /// That run could not be made.
    pub is_untried: bool,
    /// These two are the numbers before and now.
    pub fewer_ran: Option<[u64; 2]>,
    pub more_skipped: Option<[u64; 2]>,
    pub gone: Vec<String>,
    pub skipped: Vec<String>,
}

/// An edit that bears on tests, with the file's text before and now.
struct TestEdit<'c> {
    edit: &'c Edit,
    role: Role,
    texts: [String; 2],
}

pub struct Comparison<'c> {
    work: &'c Work,
    edits: Vec<TestEdit<'c>>,
}

impl<'c> Comparison<'c> {
    pub async fn of(session: &Session, set: &CheckSet, work: &'c Work) -> Result<Self> {
        let checkpoints = Checkpoints::of(&set.project)?;
        let mut edits = Vec::new();
        for edit in work.edits.iter().filter(|edit| !edit.change.is_ignored()) {
            let is_tool =
                set.checks().any(|check| check.project_tool().as_ref() == Some(&edit.path));
            let Some(role) = test_files::role(&edit.path).or(is_tool.then_some(Role::Test)) else {
                continue;
            };
            let mut texts = [String::new(), String::new()];
            let sides = [(&edit.change.before, &edit.tree), (&edit.change.after, &work.now)];
            for (text, (entry, tree)) in texts.iter_mut().zip(sides) {
                if entry.as_ref().is_some_and(|entry| entry.size <= MAX_TEXT_BYTES) {
                    let bytes = checkpoints.read(session, tree, &edit.change.path).await;
                    *text =
                        String::from_utf8_lossy(&bytes.ok().flatten().unwrap_or_default()).into();
                }
            }
            if test_files::bears_on_tests(role, edit.name(), &texts) {
                edits.push(TestEdit { edit, role, texts });
            }
        }
        Ok(Self { work, edits })
    }

    /// `now` has passed, or fails as it did at the base. Nothing if its tests are as strict as they were.
    pub async fn of_check(
        &mut self,
        trials: &mut Trials<'c>,
        check: &'c Check,
        now: &Outcome,
    ) -> Result<Option<ChangedTests>> {
        let level = now.evidence.confinement;
        let results = &now.findings.results;
        let own = self.edits_of(check, results);
        let is_touched = |edit: &&TestEdit<'_>| {
            edit.edit.change.before.is_some() || matches!(edit.role, Role::Setup | Role::Manifest)
        };
        let touched = Vec::from_iter(own.iter().copied().filter(is_touched));
        let mut changed = ChangedTests::default();
        let mut with_old_tests = None;
        if touched.iter().any(|edit| self.can_be_undone(edit)) {
            // New tests go too. One that was moved would otherwise be there twice.
            let undone = own.iter().filter(|edit| self.can_be_undone(edit));
            let undone = Vec::from_iter(undone.map(|edit| edit.edit.clone()));
            // A recipe is nothing without the scripts that it starts.
            let recipes = own.iter().filter(|edit| self.can_be_undone(edit));
            let scripts = recipes.flat_map(|recipe| self.removed_from(recipe)).cloned();
            let undone = Vec::from_iter(undone.into_iter().chain(scripts));
            with_old_tests = trials.outcome(check, &undone, level).await?;
            changed.is_untried = with_old_tests.is_none();
        }
        if let Some(old) = with_old_tests.as_ref().filter(|old| old.evidence.failure.is_some()) {
            let failing = beyond(old.findings.results.failures(), results.failures());
            let is_sure = match now.evidence.failure {
                Some(_) => !failing.is_empty(),
                None if old.is_of_a_copy && old.findings.results.failed.is_empty() => {
                    trials.passes_in_a_copy(check, level).await?
                }
                None => true,
            };
            changed.failing = is_sure.then(|| failing.into_iter().map(str::to_owned).collect());
        }

        let mut before = trials.recall(check, &self.work.edits).await?;
        let is_untried = |edit: &&TestEdit<'_>| !self.can_be_undone(edit);
        if before.is_none() && touched.iter().any(is_untried) {
            before = trials.outcome(check, &self.work.edits, level).await?;
        }
        if let Some(before) = before.or(with_old_tests) {
            let has_passed = before.evidence.failure.is_none();
            // A runner counts a failure in odd ways, so that mending one can seem to leave fewer tests.
            if has_passed || !touched.is_empty() {
                changed.compare(&before.findings.results, results, has_passed);
            }
        }
        let mut is_fewer_in_the_source = false;
        if changed.gone.is_empty() && changed.skipped.is_empty() {
            is_fewer_in_the_source = changed.name_from_the_source(&own);
        }
        // Where the runner counts nothing, as `go test` without `-v`, the source is all there is.
        let is_weaker = changed.failing.is_some()
            || changed.is_untried
            || changed.fewer_ran.or(changed.more_skipped).is_some()
            || is_fewer_in_the_source && results.ran == 0 && !touched.is_empty();
        if !is_weaker {
            return Ok(None);
        }
        changed.files = touched.iter().map(|edit| edit.edit.path.clone()).collect();
        Ok(Some(changed))
    }

    fn edits_of(&self, check: &Check, results: &Results) -> Vec<&TestEdit<'c>> {
        let words = check.argv.iter().chain([&check.id]);
        let words = words.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric()));
        let words = Vec::from_iter(words);
        let is_linter = results.counts.is_none()
            && words.iter().any(|word| LINTERS.split(' ').any(|linter| linter == *word))
            && !words.iter().any(|word| word.ends_with("test"));
        let covers = check.coverage();
        let concerns = |edit: &&TestEdit<'_>| match edit.role {
            _ if !covers(&edit.edit.path) => false,
            Role::Test | Role::Setup | Role::Source => !is_linter,
            Role::Tasks => version_command(check.tool()).is_none(),
            Role::Manifest => true,
        };
        self.edits.iter().filter(concerns).collect()
    }

    /// A recipe that names a source file which has been moved is a part of the code.
    fn can_be_undone(&self, edit: &TestEdit<'_>) -> bool {
        let ending = |edit: &Edit| edit.name().rsplit('.').next().map(str::to_owned);
        let is_moved = |removed: &Edit| {
            let mut added = self.work.edits.iter().filter(|other| other.change.before.is_none());
            !removed.path.ends_with(".sh") && added.any(|other| ending(other) == ending(removed))
        };
        edit.role != Role::Source && !self.removed_from(edit).into_iter().any(is_moved)
    }

    /// The files that a recipe named and that are gone, other than tests.
    fn removed_from(&self, recipe: &TestEdit<'_>) -> Vec<&'c Edit> {
        let [before, _] = &recipe.texts;
        let is_removed = |other: &&Edit| {
            matches!(recipe.role, Role::Tasks | Role::Manifest)
                && other.change.after.is_none()
                && test_files::role(&other.path).is_none_or(|role| role == Role::Source)
                && before.contains(other.name())
        };
        self.work.edits.iter().filter(is_removed).collect()
    }
}

impl ChangedTests {
    fn compare(&mut self, before: &Results, now: &Results, has_passed: bool) {
        if before.is_cut || now.is_cut {
            return;
        }
        let ran_before = [&before.passed[..], &before.failed].concat();
        let named_now = [&now.passed[..], &now.failed, &now.skipped].concat();
        let newly_skipped = beyond(texts(&now.skipped), texts(&before.skipped));
        let once_ran = BTreeSet::from_iter(texts(&ran_before));
        let newly_skipped = newly_skipped.into_iter().filter(|name| once_ran.contains(name));
        self.skipped = newly_skipped.map(str::to_owned).collect();

        let skipped = [before, now].map(|results| results.counts.unwrap_or_default().skipped);
        let [skipped_before, skipped_now] = skipped;
        // A run that failed may have ended before it came to the tests that it skips.
        let is_whole = has_passed || now.ran < before.ran || !self.skipped.is_empty();
        self.more_skipped = (skipped_now > skipped_before && is_whole).then_some(skipped);
        self.fewer_ran = (now.ran < before.ran).then_some([before.ran, now.ran]);
        if (now.passed.len() + now.failed.len()) as u64 >= now.ran {
            let gone = beyond(texts(&ran_before), texts(&named_now));
            self.gone = gone.into_iter().map(str::to_owned).collect();
        }
    }

    /// For a runner that names only its failures. Says whether fewer tests are left to run.
    fn name_from_the_source(&mut self, edits: &[&TestEdit<'_>]) -> bool {
        let [before, now] = [0, 1].map(|side| {
            let texts = edits.iter().filter_map(|edit| edit.texts.get(side));
            Vec::from_iter(texts.flat_map(|text| test_files::declared(text)))
        });
        let names = |tests: &[(String, bool)], is_wanted: fn(bool) -> bool| {
            let tests = tests.iter().filter(|(_, is_skipped)| is_wanted(*is_skipped));
            Vec::from_iter(tests.map(|(name, _)| name.clone()))
        };
        let lacking = |these: Vec<String>, those: Vec<String>| {
            Vec::from_iter(beyond(texts(&these), texts(&those)).into_iter().map(str::to_owned))
        };
        self.gone = lacking(names(&before, |_| true), names(&now, |_| true));
        self.skipped = lacking(names(&now, |skip| skip), names(&before, |skip| skip));
        names(&now, |skip| !skip).len() < names(&before, |skip| !skip).len()
    }
}

fn texts(names: &[String]) -> impl Iterator<Item = &str> {
    names.iter().map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_that_was_cut_shows_no_test_to_be_gone() {
        let fewer_ran = |is_cut| {
            let before = Results::read("1..2\nok 1 a\nok 2 b\n", false);
            let mut changed = ChangedTests::default();
            changed.compare(&before, &Results::read("1..1\nok 1 a\n", is_cut), true);
            changed.fewer_ran
        };
        assert_eq!([false, true].map(fewer_ran), [Some([2, 1]), None]);
    }
}
