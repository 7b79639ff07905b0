//! Which checks may run side by side.
//!
//! An isolated check leaves nothing behind but in `keep`, so two of them cannot affect each other
//! unless they share such a folder or the machine's network. A policy does not say whose a kept folder
//! is. It is taken for that of every check that runs beside it, above it or below that place, and
//! it is hidden from the rest, so that a wrong guess can give no pass on a half-written build.

use super::check_set::CheckSet;
use super::launch::Run;
use crate::checks::confine::Confine;
use crate::checks::paths;
use crate::checks::policy::Check;

pub fn are_apart(confine: &Confine, one: &Check, other: &Check) -> bool {
    let is_shared = |kept: &String| uses(one, kept) && uses(other, kept);
    !(one.unconfined || other.unconfined || confine.network || confine.keep.iter().any(is_shared))
}

/// The folders of `keep` that are not this check's.
pub fn others_keep(confine: &Confine, check: &Check) -> Vec<String> {
    let is_own =
        |kept: &str| confine.keep.iter().any(|own| uses(check, own) && paths::meet(own, kept));
    confine.keep.iter().filter(|kept| !is_own(kept)).cloned().collect()
}

/// Whether a run beside others failed, and speaks of a folder that was hidden from it.
pub fn may_have_missed(set: &CheckSet, check: &Check, run: &Run) -> bool {
    let is_named = |kept: &String| {
        let name = kept.rsplit('/').next().unwrap_or(kept);
        run.output.contains(name)
    };
    run.evidence.failure.is_some() && others_keep(&set.policy.confine, check).iter().any(is_named)
}

/// A check also uses a folder that its command or its inputs name.
fn uses(check: &Check, kept: &str) -> bool {
    let parent = paths::parent(kept);
    paths::meet(parent, &check.cwd)
        || check.argv.iter().any(|argument| argument.contains(kept))
        || check.inputs.iter().flatten().any(|input| paths::is_within(parent, input))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(cwd: &str) -> Check {
        Check { cwd: cwd.to_owned(), ..Check::new("id".to_owned(), vec!["true".to_owned()]) }
    }

    #[test]
    fn a_kept_folder_is_shared_by_the_checks_around_it() {
        let keeping = |kept: &str| Confine { keep: vec![kept.to_owned()], ..Confine::default() };
        let [top, api, web] = [".", "api", "web"].map(within);
        assert!(are_apart(&Confine::default(), &top, &top));
        assert!(are_apart(&keeping("api/target"), &api, &web));
        assert!(!are_apart(&keeping("api/target"), &api, &top));
        assert!(!are_apart(&keeping("target"), &api, &web));
        assert_eq!(others_keep(&keeping("api/target"), &web), ["api/target"]);
    }

    #[test]
    fn checks_that_could_meet_on_a_port_take_turns() {
        let open = Confine { network: true, ..Confine::default() };
        assert!(!are_apart(&open, &within("api"), &within("web")));
    }
}
