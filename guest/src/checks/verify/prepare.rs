//! How a check would start on this machine, and the digests of all that it depends on but its inputs.
//!
//! Checks share most of this: the watched files and git's state with every other check, and PATH and
//! the toolchains' versions with those in the same directory. A [`Preparer`] observes each part when
//! a check first needs it and remembers the result, so it must be replaced whenever a check has run.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::check_set::{CheckSet, per_check};
use super::checkouts::{exists, foreign};
use super::environment::Environment;
use super::evidence::Store;
use super::history::{self, History};
use super::key::Key;

use super::programs::{Programs, Wanted, chain};

use super::{commit, launch, python, watch};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{self, join};
use crate::base::platform::path_separator;
use crate::checks::paths;
use crate::checks::policy::{Check, Policy};
use crate::checks::tools::Tool;
use crate::checks::watch::default_versions;
use crate::ecosystems::version_command;
use crate::io::queries::{NoFact, Queries};
use crate::io::session::Session;
use crate::io::task::join_all;
use crate::json;
use crate::wit::gate::ToolState;
use crate::wit::queries::FileKind;
use crate::wit::types::{Platform, ReadFailure};

const VIRTUAL_ENVIRONMENT: &str = ".venv";
const NODE_MODULES: &str = "node_modules";

pub struct Setup {
    pub start: Start,
    /// Its `inputs` and `ignored` are not filled in yet.
    pub key: Key,
}

/// What the system is given to start a command, but for its arguments.
pub struct Start {
    /// As it was found: a rustup proxy or a virtual environment's Python goes by that path.
    pub executable: String,
    pub folder: String,
    pub env: Vec<(String, String)>,
    /// The folders that its Python's editable installs import from.
    pub editable: Vec<String>,
}

/// What the checks that run in one directory share.
struct Site {
    folder: String,
    search_path: String,
    /// The folders of PATH that belong to the project, such as `node_modules/.bin`.
    own_folders: Vec<String>,
    virtual_environments: Vec<String>,
    /// PATH's folders in other checkouts, which the checks do not get, with those checkouts.
    withheld: BTreeMap<String, String>,
    /// With those folders still in it.
    whole_search_path: String,
}

#[derive(Clone)]
struct FoundTool {
    executable: String,
    /// Of its bytes, its interpreters' and its Python's packages.
    digest: Digest,
    editable: Vec<String>,
}

/// A version command, and the digests of what it printed.
struct Version {
    argv: Vec<String>,
    printed: Result<String>,
}

pub struct Preparer<'s> {
    set: &'s CheckSet,
    environment: Environment,
    programs: Programs,
    watched: Option<Result<Digest>>,
    history: Option<Result<History>>,
    /// These two are by `cwd`.
    sites: BTreeMap<&'s str, Result<Rc<Site>>>,
    versions: BTreeMap<&'s str, Rc<[Version]>>,
    /// By `cwd` and first word.
    tools: BTreeMap<(&'s str, &'s str), Result<FoundTool>>,
}

impl<'s> Preparer<'s> {
    pub fn new(session: &Session, set: &'s CheckSet) -> Result<Self> {
        Ok(Self {
            set,
            environment: Environment::of(set, &session.context)?,
            programs: Programs::default(),
            watched: None,
            history: None,
            sites: BTreeMap::new(),
            versions: BTreeMap::new(),
            tools: BTreeMap::new(),
        })
    }

    pub async fn setup(&mut self, session: &Session, check: &'s Check) -> Result<Setup> {
        self.require_directory(session, check).await?;
        let watched = self.watched(session).await?.to_string();
        let history = self.history(session, check).await?;
        let site = self.site(session, &check.cwd).await?;
        let FoundTool { executable, digest: tool, editable } =
            match self.tool(session, &site, check).await {
                Ok(found) => found,
                Err(error) => return Err(self.blame_for_tool(session, &site, check, error).await),
            };
        let versions = self.versions(session, &site, &check.cwd).await;
        let versions = versions_digest(&self.set.policy, check, &versions)?;
        let variables = &self.environment.keyed;
        let key = Key::new(self.set, &session.context, check, variables, tool, &watched, versions);
        let key = key.with_history(self.set, check, &history);
        Ok(Setup { start: Start { editable, ..self.start(&site, executable) }, key })
    }

    /// A commit is judged whatever the working tree holds.
    async fn require_directory(&self, session: &Session, check: &Check) -> Result<()> {
        if check.cwd == paths::ROOT || self.set.commit.is_some() {
            return Ok(());
        }
        let folder = self.set.project.path(&check.cwd);
        let require = |queries: &Queries<'_>| {
            let cause = match queries.resolve(&folder) {
                Ok(found) if !found.links.is_empty() => ReadFailure::Link.cause(),
                Ok(found) if found.kind == FileKind::Directory => return Ok(()),
                Ok(found) if found.kind == FileKind::Missing => ReadFailure::NotFound.cause(),
                Err(NoFact::Failed(failure)) => failure.cause(),
                Ok(_) | Err(NoFact::Pending) => "not a directory",
            };
            Err(check.bad_directory(cause))
        };
        session.observe(require).await
    }

    async fn watched(&mut self, session: &Session) -> Result<Digest> {
        if let Some(known) = &self.watched {
            return known.clone();
        }
        self.watched.insert(watch::digest(session, self.set).await).clone()
    }

    async fn history(&mut self, session: &Session, check: &Check) -> Result<History> {
        if !history::is_read_by(&self.set.policy, check) {
            return Ok(History::default());
        }
        if let Some(known) = &self.history {
            return known.clone();
        }
        self.history.insert(history::observe(session, self.set).await).clone()
    }

    async fn site(&mut self, session: &Session, cwd: &'s str) -> Result<Rc<Site>> {
        if let Some(known) = self.sites.get(cwd) {
            return known.clone();
        }
        let site = self.observe_site(session, cwd).await.map(Rc::new);
        self.sites.entry(cwd).or_insert(site).clone()
    }

    async fn tool(
        &mut self,
        session: &Session,
        site: &Site,
        check: &'s Check,
    ) -> Result<FoundTool> {
        let name = (check.cwd.as_str(), check.tool());
        if let Some(known) = self.tools.get(&name) {
            return known.clone();
        }
        let tool = self.observe_tool(session, site, check).await;
        self.tools.entry(name).or_insert(tool).clone()
    }

    /// Launches the version commands side by side. A shim picks its toolchain by the directory, so
    /// they run wherever a check does.
    async fn versions(&mut self, session: &Session, site: &Site, cwd: &'s str) -> Rc<[Version]> {
        if let Some(known) = self.versions.get(cwd) {
            return Rc::clone(known);
        }
        let set = self.set;
        let mut launches = Vec::new();
        for argv in set.policy.versions.iter().cloned().chain(default_versions(&set.policy, cwd)) {
            let word = argv.first().map_or("", String::as_str);
            let tool = self.program(session, site, word, None).await;
            let start = tool.map(|tool| self.start(site, tool.path));
            launches.push(async move {
                let printed = match start {
                    Ok(start) => launch::version(session, set, &start, &argv).await,
                    Err(error) => Err(error),
                };
                Version { argv, printed }
            });
        }
        let versions = join_all(launches).await.into();
        Rc::clone(self.versions.entry(cwd).or_insert(versions))
    }

    async fn observe_site(&self, session: &Session, cwd: &str) -> Result<Site> {
        let project = &self.set.project;
        let platform = session.platform();
        let above = std::iter::successors(Some(cwd), |folder| {
            (*folder != paths::ROOT).then(|| paths::parent(folder))
        });
        let above = Vec::from_iter(above.map(|folder| project.path(folder)));
        let scripts = if platform == Platform::Windows { "Scripts" } else { "bin" };
        let (own_folders, virtual_environments, borrowed) = session
            .observe(|queries| {
                let mut own_folders = Vec::new();
                let mut virtual_environments = Vec::new();
                for folder in above.iter().filter(|_| self.set.policy.inherits_environment) {
                    let python = join(folder, VIRTUAL_ENVIRONMENT);
                    if exists(queries, &python) {
                        own_folders.push(join(&python, scripts));
                        virtual_environments.push(python);
                    }
                    let node = join(folder, NODE_MODULES);
                    own_folders.extend(exists(queries, &node).then(|| join(&node, ".bin")));
                }
                Ok((own_folders, virtual_environments, self.borrowed_packages(queries, &above)))
            })
            .await?;
        let inherited = self.environment.folders();
        let all = Vec::from_iter(own_folders.iter().chain(&inherited).map(String::as_str));
        let suspects = Vec::from_iter(all.iter().copied().chain(borrowed.as_deref()));
        let withheld = foreign(session, project, &suspects).await?;
        for folder in own_folders.iter().chain(&borrowed) {
            if let Some(top) = withheld.get(folder.as_str()) {
                return Err(elsewhere(folder, "it leads into", top));
            }
        }
        let separator = path_separator(platform).to_string();
        let given =
            Vec::from_iter(all.iter().copied().filter(|folder| !withheld.contains_key(folder)));
        Ok(Site {
            folder: project.path(cwd),
            search_path: given.join(&separator),
            whole_search_path: all.join(&separator),
            withheld: withheld.into_iter().map(|(folder, top)| (folder.to_owned(), top)).collect(),
            own_folders,
            virtual_environments,
        })
    }

    /// Node looks for packages in every directory above, which for a nested worktree is the main one.
    fn borrowed_packages(&self, queries: &Queries<'_>, above: &[String]) -> Option<String> {
        let project = &self.set.project;
        let has = |name: &str| above.iter().any(|folder| exists(queries, &join(folder, name)));
        let main = project.checkout.as_ref()?.main.as_deref()?;
        let packages =
            path::contains(main, &project.checks_dir).then(|| join(main, NODE_MODULES))?;
        (exists(queries, &packages) && has("package.json") && !has(NODE_MODULES))
            .then_some(packages)
    }

    async fn observe_tool(
        &mut self,
        session: &Session,
        site: &Site,
        check: &Check,
    ) -> Result<FoundTool> {
        let committed = commit::tool(session, self.set, check).await?;
        let word = self.set.policy.program(check);
        let tool = self.program(session, site, word, committed).await?;
        let installed = session
            .observe(|queries| {
                python::installed(queries, session.platform(), &tool, &site.virtual_environments)
            })
            .await?;
        let paths = chain(&tool).flat_map(|program| [&program.path, &program.canonical_path]);
        let paths = paths.filter_map(|path| Some((path::parent(path)?, path, "it lies in")));
        let editable = installed.editable.iter();
        let editable =
            editable.map(|(folder, file)| (folder.as_str(), file, "it is installed from"));
        let suspects = Vec::from_iter(paths.chain(editable));
        let folders = Vec::from_iter(suspects.iter().map(|(folder, ..)| *folder));
        let found = foreign(session, &self.set.project, &folders).await?;
        for (folder, subject, relation) in suspects {
            if let Some(top) = found.get(folder) {
                return Err(elsewhere(subject, relation, top));
            }
        }
        let names = installed.packages.iter().map(String::as_bytes);
        let packages = Digest::frame("holdshort-check-packages-v3", names).to_string();
        let fields = chain(&tool).map(|program| program.sha256.as_bytes());
        let digest = Digest::frame("holdshort-check-tools-v3", fields.chain([packages.as_bytes()]));
        let editable = installed.editable.into_iter().map(|(folder, _)| folder).collect();
        Ok(FoundTool { executable: tool.path, digest, editable })
    }

    /// A tool that the project once had, or still has a broken file for, is the project's to restore.
    async fn blame_for_tool(
        &self,
        session: &Session,
        site: &Site,
        check: &Check,
        error: Error,
    ) -> Error {
        if !error.kinds().any(|kind| kind == ErrorKind::MissingTool) {
            return error;
        }
        let was_own = session.observe(|queries| {
            let last_run = Store::of(self.set).last_run(queries, &check.id);
            let is_left_behind = |folder: &String| {
                let path = join(folder, check.tool());
                let found = queries.resolve(&path);
                found.is_ok_and(|found| {
                    found.kind != FileKind::Missing || found.links.contains(&path)
                })
            };
            let ran_own = last_run.is_some_and(|run| run.own_tool.as_deref() == Some(check.tool()));
            Ok(ran_own || site.own_folders.iter().any(is_left_behind))
        });
        match was_own.await {
            Ok(true) => error.of_kind(ErrorKind::Invalid),
            Ok(false) => error,
            Err(other) => other,
        }
    }

    /// The program that the user's own shell would find, unless that lies in another checkout.
    async fn program(
        &mut self,
        session: &Session,
        site: &Site,
        word: &str,
        given: Option<ToolState>,
    ) -> Result<Tool> {
        let wanted = Wanted {
            word,
            folder: &site.folder,
            project: &self.set.project.checks_dir,
            search_path: &site.whole_search_path,
            format: self.set.policy.format,
        };
        let tool = self.programs.find(session, wanted, given).await?;
        for program in chain(&tool) {
            let parent = path::parent(&program.path).unwrap_or_default();
            let mut withheld = site.withheld.iter();
            if let Some((_, top)) =
                withheld.find(|(folder, _)| folder.trim_end_matches('/') == parent)
            {
                return Err(elsewhere(&program.path, "it lies in", top));
            }
        }
        Ok(tool)
    }

    fn start(&self, site: &Site, executable: String) -> Start {
        let env = self.environment.for_child(&site.search_path);
        Start { executable, folder: site.folder.clone(), env, editable: Vec::new() }
    }
}

/// A command that fails stops the check only if the policy lists it, and it is not the usual one for
/// other checks' tools alone. Any other is left out, so evidence from when it did run is stale.
fn versions_digest(policy: &Policy, check: &Check, versions: &[Version]) -> Result<Digest> {
    let mut fields = Vec::new();
    for Version { argv, printed } in versions {
        let uses = |user: &Check| version_command(user.tool()).is_some_and(|usual| usual == argv);
        let is_for_others = !uses(check) && policy.checks.iter().any(uses);
        match per_check(printed.clone())? {
            Ok(printed) => fields.extend([json::compact(argv), printed]),
            Err(error) if policy.versions.contains(argv) && !is_for_others => return Err(error),
            Err(_) => {}
        }
    }
    Ok(Digest::frame("holdshort-check-versions-v3", fields.iter().map(String::as_bytes)))
}

fn elsewhere(subject: &str, relation: &str, top: &str) -> Error {
    Error::new(
        subject,
        format_args!("{relation} another checkout, {top}, so a check would test the code there"),
        "install the dependencies in this checkout, in a .venv or node_modules of its own, and \
         deactivate the other one's environment",
    )
}
