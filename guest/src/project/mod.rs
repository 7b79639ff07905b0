//! Which project the user stands in, and where its state is kept.

pub mod binding;
pub mod checkout;
pub mod records;
pub mod repository;
pub mod store;
pub mod trust;

use self::checkout::Checkout;
use self::store::State;
use self::trust::{Trust, UNCONFINED, UNCONFINED_COMMANDS};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{self, RealPath, join};
use crate::document::kind::Kind;
use crate::io::folders;
use crate::io::queries::{Fact, Queries};
use crate::io::session::{Session, needed};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

pub const CHECKS: &str = ".agentic/checks.json";
pub const RULES: &str = ".agentic/rules.json";
/// The fix for a trusted file that was deleted. That ends nothing, since an agent could have done it.
pub const TO_TURN_OFF: &str =
    "restore it, or run `holdshort init --remove` to turn Holdshort off for this project";

/// The two directories differ in a subproject that has checks of its own.
#[derive(Clone)]
pub struct Project {
    /// Where the command rules are: see [`Self::root_around`].
    pub root: RealPath,
    /// Where the check policy is, and where its paths count from.
    pub checks_dir: RealPath,
    pub checkout: Option<Checkout>,
    /// This and both trusts are nothing for a user with no home folder.
    pub state: Option<State>,
    /// Of the checks.
    pub trust: Option<Trust>,
    rules_trust: Option<Trust>,
}

impl Project {
    pub async fn find(session: &Session) -> Result<Self> {
        let (platform, folder) = (session.platform(), session.folder.clone());
        session
            .observe(|queries| needed("the project", Self::around(queries, platform, &folder)))
            .await
    }

    /// The top of the working tree that holds the real path `folder`, or else that folder.
    pub fn root_around<'a>(queries: &Queries<'_>, folder: &'a str) -> Fact<&'a str> {
        Ok(folders::working_tree_top(queries, folder)?.unwrap_or(folder))
    }

    /// Its checks are in the nearest folder with a check policy, though none above the working
    /// tree's top. Without one, they belong in the root.
    pub fn around(queries: &Queries<'_>, platform: Platform, folder: &str) -> Fact<Self> {
        let state = State::find(queries, platform);
        let folder = queries.resolve(folder)?.path.as_str();
        let above = std::iter::successors(Some(folder), |it| path::parent(it));
        let policies = Vec::from_iter(above.map(|it| (it, queries.resolve(&join(it, CHECKS)))));
        let root = Self::root_around(queries, folder)?;
        let checkout = Checkout::around(queries, platform, root)?;
        let mut checks_dir = root;
        for (candidate, policy) in policies {
            if checkout.is_some() && candidate == root || policy?.kind != FileKind::Missing {
                checks_dir = candidate;
                break;
            }
        }
        let state = state?;
        let trust_of = |folder: &str| {
            state
                .as_ref()
                .map(|state| Trust::of(queries, state, folder, checkout.as_ref()))
                .transpose()
        };
        let (trust, rules_trust) = (trust_of(checks_dir), trust_of(root));
        Ok(Self {
            root: RealPath::new(root),
            checks_dir: RealPath::new(checks_dir),
            trust: trust?,
            rules_trust: rules_trust?,
            checkout,
            state,
        })
    }

    /// With the root's checks in place of a subproject's.
    pub fn whole(self) -> Self {
        Self { checks_dir: self.root.clone(), trust: self.rules_trust.clone(), ..self }
    }

    /// `path` may be `.`. It counts from the checks' folder, unless it is that of the rules.
    pub fn path(&self, path: &str) -> String {
        match path {
            "." => self.checks_dir.to_string(),
            RULES => join(&self.root, path),
            _ => join(&self.checks_dir, path),
        }
    }

    /// Whether it has a check policy, or had one that was trusted.
    pub fn has_checks(&self, queries: &Queries<'_>) -> bool {
        self.has(queries, CHECKS)
    }

    /// Whether it has checks or rules, or had some that were trusted.
    pub fn is_set_up(&self, queries: &Queries<'_>) -> bool {
        [CHECKS, RULES].map(|file| self.has(queries, file)).contains(&true)
    }

    fn has(&self, queries: &Queries<'_>, file: &str) -> bool {
        let copy = self.trust_for(file).ok().map(|trust| trust.latest(queries, file, 0));
        let is_missing = queries.resolve(&self.path(file)).map(|it| it.kind == FileKind::Missing);
        is_missing != Ok(true) || !matches!(copy, None | Some(Ok(None)))
    }

    /// Whether the user lets its code run with all their rights where it cannot be confined.
    pub fn accepts_unconfined(&self, queries: &Queries<'_>) -> bool {
        let trusts = [&self.trust, &self.rules_trust].into_iter().flatten();
        let markers = trusts.flat_map(|trust| {
            [UNCONFINED, UNCONFINED_COMMANDS].map(|name| trust.has_marker(queries, name))
        });
        markers.filter(|is_there| *is_there).count() > 0
    }

    /// Whether some rules file was trusted here, whatever has become of it.
    pub fn has_trusted_rules(&self, queries: &Queries<'_>) -> bool {
        let max_bytes = Kind::Rules.limits().bytes;
        let copy = self.rules_trust.as_ref().map(|trust| trust.latest(queries, RULES, max_bytes));
        matches!(copy, Some(Ok(Some(_))))
    }

    /// That of the checks.
    pub fn checks_trust(&self) -> Result<&Trust> {
        self.trust_for(CHECKS)
    }

    /// Where the trusted copies of one of its files are kept.
    pub fn trust_for(&self, file: &str) -> Result<&Trust> {
        let trust = if file == RULES { &self.rules_trust } else { &self.trust };
        trust.as_ref().ok_or_else(|| {
            let fix = "set HOME or XDG_STATE_HOME to an absolute path, and run `holdshort trust`";
            Error::new("the state folder", "there is none, so nothing is trusted", fix)
                .of_kind(ErrorKind::Environment)
        })
    }
}
