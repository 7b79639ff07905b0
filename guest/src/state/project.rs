//! Which project the user stands in, and where its state is kept.

use super::State;
use super::checkout::Checkout;
use super::trust::Trust;
use crate::places::{self, join};
use crate::queries::{Fact, Queries};
use crate::refusal::Refusal;
use crate::steps::{Flow, Steps, needed};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

pub const CHECKS: &str = ".agentic/checks.json";
pub const RULES: &str = ".agentic/rules.json";

pub struct Project {
    /// A real path.
    pub top: String,
    pub checkout: Option<Checkout>,
    /// Both are nothing for a user with no home folder.
    pub state: Option<State>,
    pub trust: Option<Trust>,
}

impl Project {
    pub fn find(steps: &mut Steps<'_>) -> Flow<Self> {
        let (platform, folder) = (steps.platform(), &steps.session.folder);
        steps.observe(|queries| needed("the project", Self::around(queries, platform, folder)))
    }

    /// The nearest folder with a check policy, though none above the working tree's top. Without
    /// one it is that top, or else `folder`.
    pub fn around(queries: &Queries<'_>, platform: Platform, folder: &str) -> Fact<Self> {
        let state = State::find(queries, platform);
        let folder = queries.resolve(folder)?.path.as_str();
        let above = std::iter::successors(Some(folder), |it| places::parent(it));
        let policies = Vec::from_iter(above.map(|it| (it, queries.resolve(&join(it, CHECKS)))));
        let checkout = Checkout::around(queries, platform, folder)?;
        let outermost = checkout.as_ref().map(|it| it.top.as_str());
        let mut top = folder;
        for (candidate, policy) in policies {
            if Some(candidate) == outermost || policy?.kind != FileKind::Missing {
                top = candidate;
                break;
            }
        }
        let state = state?;
        let trust = state.as_ref().map(|state| Trust::of(queries, state, top, checkout.as_ref()));
        Ok(Self { top: top.to_owned(), trust: trust.transpose()?, checkout, state })
    }

    /// The working tree's top, or else the user's folder, whatever policies lie between.
    pub fn outermost(steps: &mut Steps<'_>) -> Flow<Self> {
        let (platform, folder) = (steps.platform(), &steps.session.folder);
        let find = |queries: &Queries<'_>| {
            let state = State::find(queries, platform);
            let folder = queries.resolve(folder)?.path.as_str();
            let checkout = Checkout::around(queries, platform, folder)?;
            let (top, state) = (checkout.as_ref().map_or(folder, |it| &it.top).to_owned(), state?);
            let trust = state.as_ref().map(|it| Trust::of(queries, it, &top, checkout.as_ref()));
            Ok(Self { trust: trust.transpose()?, top, checkout, state })
        };
        steps.observe(|queries| needed("the project", find(queries)))
    }

    /// `path` is relative to the top, and may be `.`.
    pub fn path(&self, path: &str) -> String {
        if path == "." { self.top.clone() } else { join(&self.top, path) }
    }

    /// Whether it has a check policy, or had one that was trusted.
    pub fn has_checks(&self, queries: &Queries<'_>) -> bool {
        let copy = self.trust.as_ref().map(|it| it.latest(queries, CHECKS, 0));
        let is_missing = queries.resolve(&self.path(CHECKS)).map(|it| it.kind == FileKind::Missing);
        is_missing != Ok(true) || !matches!(copy, None | Some(Ok(None)))
    }

    pub fn needed_trust(&self) -> Result<&Trust, Refusal> {
        self.trust.as_ref().ok_or_else(|| {
            let fix = "set HOME or XDG_STATE_HOME to an absolute path, and run `holdshort trust`";
            Refusal::new("the state folder", "there is none, so nothing is trusted", fix)
                .for_the_user()
        })
    }
}
