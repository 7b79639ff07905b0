//! How each check would start on this machine, and the digests of all that it stands on but its inputs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde::{Deserialize, Serialize};

use super::check_set::CheckSet;
use super::checkouts::{exists, foreign};
use super::environment::Environment;
use super::key::Key;
use super::programs::{Programs, Wanted, chain};
use super::{commit, history, launch, python, watch};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{self, join};
use crate::base::platform::path_separator;
use crate::checks::paths;
use crate::checks::policy::Check;
use crate::checks::tools::Tool;
use crate::checks::watch::default_versions;
use crate::io::session::Session;
use crate::json;
use crate::wit::gate::ToolState;
use crate::wit::types::Platform;

const VIRTUAL_ENVIRONMENT: &str = ".venv";
const NODE_MODULES: &str = "node_modules";

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub start: Start,
    /// Its `inputs` are not filled in yet.
    pub key: Key,
}

/// What the system is given to start a command, but for its arguments.
#[derive(Serialize, Deserialize)]
pub struct Start {
    /// As it was found: a rustup proxy or a virtual environment's Python goes by that path.
    pub executable: String,
    pub folder: String,
    pub env: Vec<(String, String)>,
}

/// What the checks that run in one folder share.
struct Site {
    folder: String,
    search_path: String,
    virtual_environments: Vec<String>,
    /// PATH's folders in other checkouts, which the checks do not get, with those checkouts.
    withheld: BTreeMap<String, String>,
    /// With those folders still in it.
    whole_search_path: String,
}

/// One for each of the set's checks.
pub async fn observe(session: &Session, set: &CheckSet) -> Result<Vec<Setup>> {
    let environment = Environment::of(set, &session.context)?;
    let watched = watch::digest(session, set).await?.to_string();
    let history = history::observe(session, set).await?;
    let mut finder = Finder { set, environment, programs: Programs::default() };
    let (mut sites, mut tools, mut setups) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (_, check) in set.checks() {
        let (site, versions) = match sites.entry(&check.cwd) {
            Entry::Occupied(found) => found.into_mut(),
            Entry::Vacant(slot) => {
                let site = finder.site(session, &check.cwd).await?;
                let versions = finder.versions(session, &site, &check.cwd).await?;
                slot.insert((site, versions))
            }
        };
        let named = (&check.cwd, check.tool());
        let (tool, digest) = match tools.entry(named) {
            Entry::Occupied(found) => found.into_mut(),
            Entry::Vacant(slot) => slot.insert(finder.tool(session, site, check).await?),
        };
        let session = &*session.context;
        let keyed = &finder.environment.keyed;
        let key = Key::new(set, session, check, keyed, *digest, &watched, *versions);
        let key = key.with_history(set, check, &history);
        setups.push(Setup { start: finder.start(site, tool), key });
    }
    Ok(setups)
}

struct Finder<'s> {
    set: &'s CheckSet,
    environment: Environment,
    programs: Programs,
}

impl Finder<'_> {
    async fn site(&self, session: &Session, cwd: &str) -> Result<Site> {
        let (project, platform) = (&self.set.project, session.platform());
        let above =
            std::iter::successors(Some(cwd), |it| (*it != paths::ROOT).then(|| paths::parent(it)));
        let above = Vec::from_iter(above.map(|folder| project.path(folder)));
        let scripts = if platform == Platform::Windows { "Scripts" } else { "bin" };
        let (own, virtual_environments, borrowed) = session
            .observe(|queries| {
                let (mut own, mut virtual_environments) = (Vec::new(), Vec::new());
                for folder in above.iter().filter(|_| self.set.policy.inherits_environment) {
                    let (python, node) =
                        (join(folder, VIRTUAL_ENVIRONMENT), join(folder, NODE_MODULES));
                    if exists(queries, &python) {
                        own.push(join(&python, scripts));
                        virtual_environments.push(python);
                    }
                    own.extend(exists(queries, &node).then(|| join(&node, ".bin")));
                }
                // Node looks for packages in every folder above, which for a nested worktree is the main one.
                let has =
                    |name: &str| above.iter().any(|folder| exists(queries, &join(folder, name)));
                let main = project.checkout.as_ref().and_then(|it| it.main.as_deref());
                let main = main.filter(|main| path::below(main, &project.checks_dir).is_some());
                let borrowed = main.map(|main| join(main, NODE_MODULES));
                let borrowed = borrowed.filter(|it| exists(queries, it) && has("package.json"));
                Ok((own, virtual_environments, borrowed.filter(|_| !has(NODE_MODULES))))
            })
            .await?;
        let inherited = self.environment.folders();
        let all = Vec::from_iter(own.iter().chain(&inherited).map(String::as_str));
        let suspects = Vec::from_iter(all.iter().copied().chain(borrowed.as_deref()));
        let withheld = foreign(session, project, &suspects).await?;
        if let Some((folder, top)) =
            own.iter().chain(&borrowed).find_map(|it| withheld.get_key_value(it.as_str()))
        {
            return Err(elsewhere(folder, "it leads into", top));
        }
        let joined = |folders: Vec<&str>| folders.join(&path_separator(platform).to_string());
        Ok(Site {
            folder: project.path(cwd),
            search_path: joined(
                all.iter().copied().filter(|it| !withheld.contains_key(it)).collect(),
            ),
            whole_search_path: joined(all),
            withheld: withheld.into_iter().map(|(folder, top)| (folder.to_owned(), top)).collect(),
            virtual_environments,
        })
    }

    /// A check's tool, and the digest of its bytes, its interpreters' and its Python's packages.
    async fn tool(
        &mut self,
        session: &Session,
        site: &Site,
        check: &Check,
    ) -> Result<(Tool, Digest)> {
        let committed = commit::tool(session, self.set, check).await?;
        let word = self.set.policy.program(check);
        let tool = self.program(session, site, word, committed).await?;
        let (project, platform) = (&self.set.project, session.platform());
        let own = &site.virtual_environments;
        let installed = session.observe(|it| python::installed(it, platform, &tool, own)).await?;
        let paths = chain(&tool).flat_map(|it| [&it.path, &it.canonical_path]);
        let paths = paths.filter_map(|path| Some((path::parent(path)?, path, "it lies in")));
        let editable = installed.editable.iter();
        let editable = editable.map(|(to, file)| (to.as_str(), file, "it is installed from"));
        let suspects = Vec::from_iter(paths.chain(editable));
        let found =
            foreign(session, project, &Vec::from_iter(suspects.iter().map(|it| it.0))).await?;
        for (folder, subject, relation) in suspects {
            if let Some(top) = found.get(folder) {
                return Err(elsewhere(subject, relation, top));
            }
        }
        let names = installed.packages.iter().map(String::as_bytes);
        let packages = Digest::frame("holdshort-check-packages-v3", names).to_string();
        let fields = chain(&tool).map(|it| it.sha256.as_bytes()).chain([packages.as_bytes()]);
        let digest = Digest::frame("holdshort-check-tools-v3", fields);
        Ok((tool, digest))
    }

    /// The program that the user's own shell would find, unless that lies in another checkout.
    async fn program(
        &mut self,
        session: &Session,
        site: &Site,
        word: &str,
        given: Option<ToolState>,
    ) -> Result<Tool> {
        let (folder, format) = (&site.folder, self.set.policy.format);
        let wanted = Wanted { word, folder, search_path: &site.whole_search_path, format };
        let tool = self.programs.find(session, wanted, given).await?;
        for program in chain(&tool) {
            let folder = path::parent(&program.path).unwrap_or_default();
            let mut withheld = site.withheld.iter();
            if let Some((_, top)) = withheld.find(|(it, _)| it.trim_end_matches('/') == folder) {
                return Err(elsewhere(&program.path, "it lies in", top));
            }
        }
        Ok(tool)
    }

    /// A shim picks its toolchain by the folder, so these run wherever a check does.
    async fn versions(&mut self, session: &Session, site: &Site, cwd: &str) -> Result<Digest> {
        let policy = &self.set.policy;
        let mut printed = Vec::new();
        for argv in &policy.versions {
            printed.extend([json::compact(argv), self.version(session, site, argv).await?]);
        }
        for argv in &default_versions(policy, cwd) {
            let ends_the_command =
                |kind| matches!(kind, ErrorKind::Cancelled | ErrorKind::Protocol);
            match self.version(session, site, argv).await {
                Ok(output) => printed.extend([json::compact(argv), output]),
                Err(error) if error.kinds().any(ends_the_command) => return Err(error),
                // Nobody asked for it. Evidence from a time when it did run is stale all the same.
                Err(_) => {}
            }
        }
        Ok(Digest::frame("holdshort-check-versions-v3", printed.iter().map(String::as_bytes)))
    }

    async fn version(&mut self, session: &Session, site: &Site, argv: &[String]) -> Result<String> {
        let name = argv.first().map_or("", String::as_str);
        let tool = self.program(session, site, name, None).await?;
        launch::version(session, self.set, self.start(site, &tool), argv).await
    }

    fn start(&self, site: &Site, tool: &Tool) -> Start {
        let env = self.environment.for_child(&site.search_path);
        Start { executable: tool.path.clone(), folder: site.folder.clone(), env }
    }
}

fn elsewhere(subject: &str, relation: &str, top: &str) -> Error {
    Error::new(
        subject,
        format_args!("{relation} another checkout, {top}, so a check would test the code there"),
        "install the dependencies in this checkout, in a .venv or node_modules of its own, and \
         deactivate the other one's environment",
    )
}
