//! Whether a failure was there at the base. In doubt, it was not.

use crate::checks::results::beyond;
use crate::checks::verify::trial::Outcome;

#[derive(Debug, PartialEq, Eq)]
pub enum Age {
    /// The same tests failed, or where none is named, the same check.
    Old,
    /// These did not fail at the base. With none, the check as a whole did not, or not in this way.
    New(Vec<String>),
    Unknown,
}

/// `now` has failed, or has written to its inputs.
pub fn age(now: &Outcome, before: Option<&Outcome>) -> Age {
    let Some(before) = before else { return Age::Unknown };
    let (results, earlier) = (&now.findings.results, &before.findings.results);
    let added = beyond(results.failures(), earlier.failures());
    if now.evidence.failure.is_some() && !added.is_empty() {
        return Age::New(added.into_iter().map(str::to_owned).collect());
    }
    // Some runners exit with the number of their failures.
    let ending = |outcome: &Outcome| {
        let failure = outcome.evidence.failure.as_deref()?;
        Some(failure.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned())
    };
    let is_named = results.failures().next().is_some();
    let ran_tests = |outcome: &Outcome| outcome.findings.results.counts.is_some();
    let is_missing_more = now.findings.not_installed.is_some()
        && now.findings.not_installed != before.findings.not_installed;
    let fails_otherwise = now.evidence.failure.is_some()
        && (ending(now) != ending(before)
            || is_missing_more
            || before.findings.not_installed.is_some() && now.findings.not_installed.is_none()
            || !is_named && earlier.failures().next().is_some()
            || ran_tests(before) && !ran_tests(now));
    if fails_otherwise || now.is_void && !before.is_void {
        return Age::New(Vec::new());
    }
    // A copy may have failed for being one.
    let is_alike = !before.is_of_a_copy || is_named || now.findings.gist == before.findings.gist;
    let may_hide_more = results.is_cut && (is_named || now.findings.gist.is_empty());
    if is_alike && !may_hide_more { Age::Old } else { Age::Unknown }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::confine::Level;
    use crate::checks::results::Results;
    use crate::checks::verify::evidence::Evidence;
    use crate::checks::verify::findings::Findings;

    fn ended(failure: Option<&str>, output: &str) -> Outcome {
        let evidence = Evidence {
            failure: failure.map(str::to_owned),
            started_at_ms: 0,
            duration_ms: 0,
            confinement: Level::Isolated,
            output: None,
            output_bytes: 0,
            counts: None,
            findings: None,
        };
        let mut findings = Findings::default();
        (findings.results, findings.gist) = (Results::read(output, false), output.to_owned());
        Outcome { evidence, findings, is_void: false, is_of_a_copy: false }
    }

    fn failed(output: &str) -> Outcome {
        ended(Some("exit code 1"), output)
    }

    const A: &str = "1..2\nnot ok 1 a\nok 2 b\n";
    const B: &str = "1..2\nok 1 a\nnot ok 2 b\n";
    const BOTH: &str = "1..2\nnot ok 1 a\nnot ok 2 b\n";

    #[test]
    fn named_failures_are_compared_one_by_one() {
        assert_eq!(age(&failed(A), Some(&failed(BOTH))), Age::Old);
        for now in [B, BOTH] {
            assert_eq!(age(&failed(now), Some(&failed(A))), Age::New(vec!["b".to_owned()]));
        }
    }

    #[test]
    fn other_output_is_compared_by_how_the_check_ended() {
        let new = Age::New(Vec::new());
        assert_eq!(age(&ended(Some("exit code 2"), "no"), Some(&failed("never"))), Age::Old);
        assert_eq!(age(&failed("no"), Some(&ended(None, ""))), new);
        let void = || Outcome { is_void: true, ..ended(None, "") };
        assert_eq!(age(&void(), Some(&ended(None, ""))), new);
        assert_eq!(age(&void(), Some(&void())), Age::Old);
        assert_eq!(age(&ended(Some("it ran past timeout_ms"), ""), Some(&failed(""))), new);
    }

    #[test]
    fn an_old_failure_hides_no_crash_and_no_compile_error() {
        assert_eq!(age(&failed("Segmentation fault"), Some(&failed(A))), Age::New(Vec::new()));
        let uncompiled = failed(&format!("{A}a.ts(3,1): error TS2304: no name\n"));
        assert!(matches!(age(&uncompiled, Some(&failed(A))), Age::New(names) if names.len() == 1));
    }

    #[test]
    fn what_cannot_be_told_is_not_old() {
        let mut cut = failed(A);
        cut.findings.results.is_cut = true;
        assert_eq!(age(&cut, Some(&failed(A))), Age::Unknown);
        assert_eq!(age(&failed(A), None), Age::Unknown);
        let copy = Outcome { is_of_a_copy: true, ..failed("not a git repository") };
        assert_eq!(age(&failed("no"), Some(&copy)), Age::Unknown);
    }
}
