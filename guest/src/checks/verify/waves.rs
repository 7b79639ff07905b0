//! Which checks may run side by side.
//!
//! An isolated check leaves nothing behind but in `keep`, so two of them cannot affect each other
//! unless they share such a folder or the machine's network. Every check can reach every kept folder,
//! so all share them, unless a check's `inputs` say that it reads nothing in that part of the project.
//! The folder is then hidden from it, so that it cannot pass on a half-written build.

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

fn uses(check: &Check, kept: &str) -> bool {
    let parent = paths::parent(kept);
    let may_read = |inputs: &Vec<String>| inputs.iter().any(|input| paths::meet(parent, input));
    check.inputs.as_ref().is_none_or(may_read)
        || paths::is_within(&check.cwd, parent)
        || check.argv.iter().any(|argument| argument.contains(kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(cwd: &str) -> Check {
        let inputs = (cwd != ".").then(|| vec![cwd.to_owned()]);
        Check {
            cwd: cwd.to_owned(),
            inputs,
            ..Check::new("id".to_owned(), vec!["true".to_owned()])
        }
    }

    #[test]
    fn a_kept_folder_is_shared_unless_a_check_s_inputs_lie_elsewhere() {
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
