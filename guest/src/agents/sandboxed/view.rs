//! The files that a command sees: the sandbox's second profile.

use std::collections::{BTreeMap, BTreeSet};

use super::Request;
use super::harmless::is_open_in;
use super::record::Record;
use super::repositories;
use super::sandbox::Sandbox;
use super::secrets::SecretNames;
use super::survey::{MAX_NAMES, Survey, may_be_opened, search_for};
use crate::agents::log::mask::{holds_a_credential, mask};
use crate::base::error::Result;
use crate::base::path::{self, contains, join};
use crate::document::variables::PATH;
use crate::io::folders;
use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::project::checkout::Checkout;
use crate::protected::{AGENT_FOLDERS, PROTECTED_IN_HOME, fold, is_a_start_up_file, is_protected};
use crate::sandbox::{
    LINUX, Occupant, Places, access_at, caches, found, git, hidden, home, system,
};
use crate::wit::confinement::{Access, Bounds, Cache, Level, Place};
use crate::wit::queries::FileKind;
use crate::wit::sandbox::{Entry, Found, FoundKind, GivenFile};

/// How the names start, in a temp folder, of other programs' sockets and keys.
const HIDDEN_IN_TEMP: [&str; 8] =
    ["cc-socks", "tmux-", "ssh-", "gpg-", "krb5cc", ".x11-unix", ".ice-unix", "claude-mcp-"];
/// The same, of the folders whose files an agent or an editor acts on.
const READ_ONLY_IN_TEMP: [&str; 8] =
    ["claude-", "codex-", "gemini-", "copilot-", "opencode", "cursor-", "vscode-", NODES_CACHE];
/// Npm loads the code in this folder of the temp folder.
const NODES_CACHE: &str = "node-compile-cache";
/// Below HOME. Tools note things here, and fail where they cannot.
const SCRATCH_IN_HOME: [&str; 3] = [".config", ".local/share", ".local/state"];
/// Claude Code's shell functions run this program.
const AGENTS_PROGRAM: &str = "CLAUDE_CODE_EXECPATH";
const MAX_SESSIONS: usize = 200;
/// A filter that is required and has no command, so that git refuses the file.
const FILTER: &str = "holdshort-hides-this-secret";
/// A mask that holds a blob must not be converted a second time.
const AS_IT_IS: &str = " -filter -text -ident !working-tree-encoding";

pub struct View {
    pub places: Places,
    launch: Launch,
    network: bool,
    caches: Vec<Cache>,
    files: BTreeMap<String, Vec<u8>>,
    /// Those of the files that are executable.
    executables: BTreeSet<String>,
    /// Protected and secret links, which take no mount of their own.
    links: Vec<String>,
    folders: Vec<String>,
}

struct Builder<'b, 'q> {
    view: View,
    queries: &'b Queries<'q>,
    sandbox: &'b Sandbox<'b>,
    root: &'b str,
    /// Of the project.
    access: Access,
}

impl View {
    /// `user` is the user's number.
    pub async fn of(
        sandbox: &Sandbox<'_>,
        request: &Request<'_>,
        mut launch: Launch,
        survey: &Survey,
        record: &Record,
        user: u32,
    ) -> Result<Self> {
        let (session, root) = (sandbox.session, sandbox.project.root.as_str());
        survey.masks.require_few(root)?;
        if !survey.masks.patterns.is_empty() {
            git::set(&mut launch.env, &[(&format!("filter.{FILTER}.required"), "true")]);
        }
        let temp_folders = |queries: &Queries<'_>| {
            Ok(Vec::from_iter(
                system::places_of_a_command(queries).1.into_iter().map(str::to_owned),
            ))
        };
        let mut in_temp = Vec::new();
        for folder in session.observe(temp_folders).await? {
            in_temp.extend(
                sandbox
                    .search(search_for(&folder, 1, &[HIDDEN_IN_TEMP, READ_ONLY_IN_TEMP].concat()))
                    .await?,
            );
        }
        let build = |queries: &Queries<'_>| {
            let (places, temp) = system::places_of_a_command(queries);
            let view = Self {
                places,
                launch: launch.clone(),
                network: sandbox.rules.sandbox.network,
                caches: Vec::new(),
                files: BTreeMap::new(),
                executables: survey.masks.executables.clone(),
                links: Vec::new(),
                folders: Vec::from_iter(record.placeholder.clone()),
            };
            let access = if request.reads_only { Access::ReadOnly } else { Access::Writable };
            let mut builder = Builder { view, queries, sandbox, root, access };
            home::hide(&mut builder.view.places, queries);
            builder.guard_temp(&temp, &in_temp, user);
            builder.add_project(record);
            builder.add_home(&launch);
            builder.mask_configurations(survey);
            builder.protect(survey, record);
            builder.mask(survey)?;
            let files = request.writable_files.iter().filter_map(|file| queries.resolve(file).ok());
            let to_make = files.filter(|real| {
                real.kind == FileKind::Missing
                    && real.links.is_empty()
                    && !is_protected(&fold(&real.path))
                    && access_at(&builder.view.places, &real.path) != Access::Writable
            });
            let to_make = Vec::from_iter(to_make.map(|real| real.path.clone()));
            Ok((builder.view, to_make))
        };
        let (mut view, to_make) = session.observe(build).await?;
        for path in to_make {
            sandbox.store(&path, Vec::new()).await?;
            view.places.insert(path, Access::Writable);
        }
        Ok(view)
    }

    pub fn entry(&self, own_streams: bool, tail_bytes: u32) -> Entry {
        // Moving a folder above a place would put that place out of the next command's reckoning.
        let above =
            self.places.keys().chain(&self.links).flat_map(|path| {
                std::iter::successors(path::parent(path), |path| path::parent(path))
            });
        let may_move = |path: &&str| {
            !self.places.contains_key(*path) && access_at(&self.places, path) == Access::Writable
        };
        let pinned = BTreeSet::from_iter(
            above.chain(self.links.iter().map(String::as_str)).filter(may_move),
        );
        let places =
            self.places.iter().map(|(path, access)| Place { path: path.clone(), access: *access });
        Entry {
            launch: self.launch.clone().into(),
            bounds: Bounds {
                level: Level::Isolated,
                network: self.network,
                places: places.collect(),
                caches: self.caches.clone(),
                temp_parent: None,
                absent: Vec::new(),
                layer: None,
            },
            files: self
                .files
                .iter()
                .map(|(path, content)| GivenFile {
                    path: path.clone(),
                    content: content.clone(),
                    executable: self.executables.contains(path),
                })
                .collect(),
            pinned: pinned.into_iter().map(str::to_owned).collect(),
            folders: self.folders.clone(),
            own_streams,
            tail_bytes,
        }
    }
}

impl Builder<'_, '_> {
    fn access_at(&self, path: &str) -> Access {
        access_at(&self.view.places, path)
    }

    fn set(&mut self, path: &str, access: Access) {
        self.view.places.insert(path.to_owned(), access);
    }

    /// Takes writing away, and shows nothing that is absent.
    fn freeze(&mut self, path: &str) {
        if self.access_at(path) == Access::Writable {
            self.set(path, Access::ReadOnly);
        }
    }

    fn give(&mut self, path: &str, content: Vec<u8>) {
        self.set(path, Access::Hidden);
        self.view.files.insert(path.to_owned(), content);
    }

    fn guard_temp(&mut self, temp: &[&str], found: &[Found], user: u32) {
        let claudes =
            Vec::from_iter(temp.iter().map(|folder| join(folder, &format!("claude-{user}"))));
        for Found { path, kind, .. } in found {
            let Ok(path) = str::from_utf8(path) else { continue };
            let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
            if temp.contains(&path) || matches!(kind, FoundKind::Closed | FoundKind::Link) {
                continue;
            } else if HIDDEN_IN_TEMP.iter().any(|start| name.starts_with(start)) {
                self.set(path, Access::Hidden);
            } else if *kind == FoundKind::Folder {
                self.set(path, Access::ReadOnly);
            }
        }
        // A command could otherwise make these, and the user's programs would take them for their own.
        let node = temp.first().map(|folder| (join(folder, NODES_CACHE), Access::ReadOnly));
        let tmux =
            temp.last().map(|folder| (join(folder, &format!("tmux-{user}")), Access::Hidden));
        for (folder, access) in node.into_iter().chain(tmux) {
            if !found.iter().any(|found| found.path == folder.as_bytes()) {
                self.set(&folder, access);
                self.view.folders.push(folder);
            }
        }
        let has_claude = home::has_claude(self.queries);
        for (index, folder) in claudes.into_iter().enumerate() {
            // Claude Code would take one that a command had made for its own.
            if has_claude && index == 0 || self.view.places.contains_key(&folder) {
                self.view
                    .folders
                    .extend((!self.view.places.contains_key(&folder)).then(|| folder.clone()));
                self.set(&folder, Access::Hidden);
                self.show_sessions(&folder);
            }
        }
    }

    /// Claude Code keeps each session's command output there, and a scratch folder that it tells the model to use.
    fn show_sessions(&mut self, claudes: &str) {
        let started = std::iter::successors(Some(self.sandbox.session.folder.as_str()), |path| {
            path::parent(path)
        });
        for project in started.take_while(|folder| contains(self.root, folder)).chain([self.root]) {
            let name = project.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
            let is_folder = |path: &str| {
                found(self.queries, path)
                    .is_some_and(|real| real.kind == FileKind::Directory && real.links.is_empty())
            };
            let folder = join(claudes, &name);
            if is_folder(&folder) {
                let sessions = self.queries.list(&folder, MAX_NAMES).unwrap_or_default().iter();
                let pads =
                    sessions.map(|session| join(&folder, &format!("{}/scratchpad", session.name)));
                let pads = Vec::from_iter(pads.filter(|pad| is_folder(pad)).take(MAX_SESSIONS));
                self.set(&folder, Access::ReadOnly);
                pads.iter().for_each(|pad| self.set(pad, Access::Writable));
            }
        }
    }

    fn add_project(&mut self, record: &Record) {
        let (queries, root) = (self.queries, self.root);
        let main =
            self.sandbox.project.checkout.as_ref().and_then(|checkout| checkout.main.as_ref());
        if let Some(main) = main.filter(|main| self.access_at(main) == Access::Writable) {
            self.set(main, Access::Hidden);
        }
        self.set(root, self.access);
        let paths = &self.sandbox.rules.paths;
        let mut opened = Vec::new();
        let entries = paths.read.iter().map(|entry| (entry, Access::ReadOnly));
        for (entry, access) in
            Vec::from_iter(paths.write.iter().map(|entry| (entry, self.access)).chain(entries))
        {
            let path = home::expanded(queries, root, entry).map(|path| path::normal("/", &path));
            if path.is_some_and(|path| !contains(root, &path)) {
                let real = home::open(&mut self.view.places, queries, root, entry, access);
                opened.extend(real.filter(|_| access == Access::Writable));
            }
        }
        let Some(common) = &self.sandbox.git_folder else { return };
        if !contains(root, common) {
            self.set(common, self.access);
        }
        let worktrees = join(common, "worktrees");
        for entry in queries.list(&worktrees, MAX_NAMES).unwrap_or_default() {
            let own = join(&worktrees, &entry.name);
            let top = Checkout::linked(queries, LINUX, &own)
                .ok()
                .flatten()
                .filter(|_| entry.kind == FileKind::Directory);
            let Some(top) = top else { continue };
            if home::is_absent(&self.view.places, top) {
                // Git would take it for a removed one, and prune its index and HEAD.
                self.set(&join(top, ".git"), Access::ReadOnly);
                self.freeze(&own);
            } else if !contains(root, top)
                && !self.view.places.contains_key(top)
                && !record.made.contains(&join(&own, "commondir"))
                && !opened.iter().any(|opened| contains(opened, top))
            {
                // It is the user's, and no checkpoint of this project holds it.
                self.freeze(top);
                self.freeze(&own);
            }
        }
    }

    /// A remote's address can hold a token.
    fn mask_configurations(&mut self, survey: &Survey) {
        for file in repositories::configurations(self.queries, self.sandbox, &survey.tops) {
            let text = git::text(self.queries, &file).filter(|text| holds_a_credential(text));
            if let Some(text) = text.filter(|_| !home::is_absent(&self.view.places, &file)) {
                self.give(&file, mask(text, "").0.into_bytes());
            }
        }
    }

    fn add_home(&mut self, launch: &Launch) {
        let (queries, root) = (self.queries, self.root);
        let occupant = Occupant { top: root, checkout: None, launch, network: self.view.network };
        let in_home = SCRATCH_IN_HOME.iter().filter_map(|folder| home::located(queries, folder));
        let mut scratch = Vec::from_iter(in_home.map(|folder| (folder, false)));
        scratch.extend(
            caches::folders(queries, &occupant).into_iter().map(|(_, folder)| (folder, true)),
        );
        let before = self.view.places.clone();
        caches::add(&mut self.view.places, queries, &occupant, Level::Isolated);
        // A cache in the project, or in another place that is writable anyway, is no overlay.
        self.view.places.retain(|path, access| {
            *access != Access::Overlaid
                || !contains(root, path) && access_at(&before, path) != Access::Writable
        });
        self.view.places.extend(before.into_iter().filter(|(path, _)| path == root));
        for (folder, is_cache) in scratch {
            let Ok(real) = queries.resolve(&folder) else { continue };
            if real.kind == FileKind::Missing
                && self.view.places.get(&real.path) == Some(&Access::Overlaid)
            {
                self.view.folders.push(real.path.clone());
            } else if self.access_at(&real.path) == Access::Hidden
                && (!is_cache || real.kind == FileKind::Missing)
            {
                self.view.places.entry(real.path.clone()).or_insert(Access::Private);
            }
        }
        let places = &mut self.view.places;
        let mut settings = home::show_tools(places, queries, &occupant);
        let start_up = PROTECTED_IN_HOME.iter().filter(|name| is_a_start_up_file(&join("/", name)));
        settings.extend(start_up.filter_map(|name| {
            Some(home::open(places, queries, root, &join("~", name), Access::ReadOnly)?.to_owned())
        }));
        let own = found(queries, "/proc/self/exe").map(|real| real.path.as_str());
        for program in own.into_iter().chain(occupant.variable(AGENTS_PROGRAM)) {
            home::show(places, queries, root, program);
        }
        home::show(places, queries, root, system::RESOLVER);
        if let Some(common) = &self.sandbox.git_folder {
            let files = git::named(
                queries,
                vec![join(common, "config")],
                self.sandbox.home.as_deref(),
                root,
            )
            .files;
            // As an identity for work often is. A repository that a command made could name any other file.
            let is_for_git = |file: &String| {
                file.rsplit('/').next().is_some_and(|name| name.contains("gitconfig"))
            };
            files
                .iter()
                .filter(|file| is_for_git(file))
                .for_each(|file| home::show(places, queries, root, file));
            settings
                .extend(files.iter().filter_map(|file| Some(found(queries, file)?.path.clone())));
        }
        self.view.caches = caches::make_lasting(places, queries, &occupant, &self.sandbox.folder);
        // The user's shell runs what is in these.
        let on_path = occupant
            .variable(PATH)
            .unwrap_or_default()
            .split(':')
            .filter(|folder| folder.starts_with('/'));
        let on_path = on_path.filter_map(|folder| Some(found(queries, folder)?.path.as_str()));
        let is_open_by_name =
            |path: &&str| contains(root, path) || self.view.places.contains_key(*path);
        for path in Vec::from_iter(on_path.chain(own).filter(|path| !is_open_by_name(path))) {
            self.freeze(path);
        }
        for file in settings.iter().filter(|file| !contains(root, file) || file.contains("/.git/"))
        {
            match git::text(queries, file).filter(|text| holds_a_credential(text)) {
                Some(text) if !home::is_absent(&self.view.places, file) => {
                    self.give(file, mask(text, "").0.into_bytes())
                }
                _ if self.access_at(file) == Access::Overlaid => self.set(file, Access::ReadOnly),
                _ => self.freeze(file),
            }
        }
    }

    fn protect(&mut self, survey: &Survey, record: &Record) {
        let (queries, root) = (self.queries, self.root);
        // A socket holds nothing, and its server must be able to make it again.
        let unsaved = record
            .unsaved
            .iter()
            .filter(|path| !queries.resolve(path).is_ok_and(|real| real.kind == FileKind::Special));
        unsaved.for_each(|path| self.freeze(path));
        let hooks = self.sandbox.git_folder.as_ref().map(|folder| join(folder, "hooks"));
        if let Some(hooks) = hooks.filter(|hooks| survey.missing.contains(hooks)) {
            self.freeze(&hooks);
            self.view.folders.push(hooks);
        }
        let opened = self
            .sandbox
            .rules
            .paths
            .write
            .iter()
            .filter_map(|entry| found(queries, &home::expanded(queries, root, entry)?));
        let opened = Vec::from_iter(
            opened.filter(|real| real.links.is_empty() && may_be_opened(root, &real.path)),
        );
        for (path, is_link) in survey.mounted(record) {
            if is_link {
                self.view.links.push(path.clone());
                continue;
            }
            let mut open = Vec::from_iter(
                opened
                    .iter()
                    .filter(|real| contains(path, &real.path))
                    .map(|real| real.path.clone()),
            );
            if let Some(agents) =
                AGENT_FOLDERS.iter().find(|name| path.rsplit('/').next() == Some(name))
            {
                let entries = queries.list(path, MAX_NAMES).unwrap_or_default().iter();
                let entries = entries.filter(|entry| {
                    entry.kind == FileKind::Directory && is_open_in(agents, &entry.name)
                });
                open.extend(entries.map(|entry| join(path, &entry.name)));
            }
            open.retain(|inner| self.access_at(inner) == Access::Writable);
            self.freeze(path);
            open.iter().for_each(|inner| self.set(inner, Access::Writable));
        }
    }

    fn mask(&mut self, survey: &Survey) -> Result<()> {
        let (queries, root) = (self.queries, self.root);
        // A folder that cannot be listed may hold a secret, and its owner could open it.
        for path in
            survey.masks.secrets.iter().chain(survey.closed.iter().filter(|folder| *folder != root))
        {
            match survey.masks.contents.get(path) {
                _ if home::is_absent(&self.view.places, path) => {}
                Some(content) => self.give(path, content.clone()),
                None => self.set(path, Access::Hidden),
            }
        }
        self.view.links.extend(survey.masks.links.iter().cloned());
        for (git_folder, patterns) in &survey.masks.patterns {
            if self.sandbox.holds(git_folder) && found(queries, &join(git_folder, "HEAD")).is_some()
            {
                self.keep_from_git(&join(git_folder, "info"), patterns);
            }
        }
        let shown = SecretNames::of(self.sandbox).shown;
        let shown = Vec::from_iter(shown.iter().filter(|path| !contains(root, path)));
        let own = [folders::state_folder(queries, LINUX), folders::config_folder(queries, LINUX)];
        let own = Vec::from_iter(
            own.into_iter()
                .filter_map(|folder| Some(queries.resolve(&folder.ok()??).ok()?.path.as_str())),
        );
        let stores = hidden::secrets(queries, root, &[])?;
        let closed = stores.iter().chain(&survey.masks.secrets).chain(&survey.closed);
        let closed =
            BTreeSet::from_iter(closed.map(String::as_str).filter(|store| !contains(store, root)));
        let is_in_sight = |path: &str| {
            let mut above = std::iter::successors(path::parent(path), |path| path::parent(path));
            !above.any(|folder| closed.contains(folder))
        };
        self.view.places.retain(|path, _| is_in_sight(path));
        self.view.files.retain(|path, _| is_in_sight(path));
        for store in &stores {
            self.view.files.remove(store);
            if !home::is_absent(&self.view.places, store) {
                self.set(store, Access::Hidden);
            }
        }
        for path in shown {
            let is_own =
                |real: &str| own.iter().any(|own| contains(own, real) || contains(real, own));
            if found(queries, path).is_some_and(|real| !is_own(&real.path)) {
                home::open(&mut self.view.places, queries, root, path, Access::ReadOnly);
            }
        }
        Ok(())
    }

    /// Git's `info` folder is replaced, since either of the two files may be missing.
    fn keep_from_git(&mut self, info: &str, patterns: &[(String, bool)]) {
        let queries = self.queries;
        if home::is_absent(&self.view.places, info)
            || !queries.resolve(info).is_ok_and(|real| real.links.is_empty())
        {
            return;
        }
        self.view.folders.push(info.to_owned());
        self.set(info, Access::Private);
        let kept = queries
            .list(info, MAX_NAMES)
            .unwrap_or_default()
            .iter()
            .filter(|entry| entry.name != "refs");
        kept.for_each(|entry| self.set(&join(info, &entry.name), Access::ReadOnly));
        let refusal = format!(" filter={FILTER}");
        for (name, untracked, tracked) in [("exclude", "", ""), ("attributes", &refusal, AS_IT_IS)]
        {
            let path = join(info, name);
            // A command may have made this repository, and a link in it to any file.
            let own = found(queries, &path)
                .filter(|real| real.links.is_empty())
                .and_then(|_| queries.read(&path, git::MAX_BYTES).ok());
            let mut content = own.and_then(|file| file.bytes().ok()).unwrap_or_default().to_vec();
            for (pattern, is_tracked) in patterns {
                content.extend(
                    format!("\n{pattern}{}\n", if *is_tracked { tracked } else { untracked })
                        .bytes(),
                );
            }
            self.give(&path, content);
        }
    }
}
