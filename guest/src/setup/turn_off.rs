//! `holdshort init --remove`: turning Holdshort off for one project.
//!
//! Deleting `.agentic` does not, since an agent could do that: the trusted copies go on counting. So
//! this ends the trust too. The hooks stay, for the user's other projects.

use std::collections::BTreeSet;

use super::trust;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path::{self, join};
use crate::document::foreign::LIMITS;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::project::{CHECKS, Project, RULES};
use crate::wit::effects::{Effect, StoredFile};
use crate::wit::queries::FileKind;
use crate::wit::session::Consent;
use crate::wit::types::Output;

const COMMAND: &str = "holdshort init --remove";
const FOLDER: &str = ".agentic";

/// A file to take out. A link has no content of its own, and what it leads to is left alone.
struct Removal {
    path: String,
    content: Option<Vec<u8>>,
}

pub async fn turn_off(session: &Session, consent: Consent) -> Result<Output> {
    let project = Project::find(session).await?;
    let top = if project.checkout.is_some() { &project.root } else { &project.checks_dir };
    let folders = parts(session, &project, top).await?;
    let (platform, shown_top) = (session.platform(), visible(top));
    let (removals, is_on, own_rules) = session
        .observe(|queries| {
            let removals = removals(queries, top, &folders);
            let is_on = needed(top, Project::around(queries, platform, top))?.is_set_up(queries);
            let own = folders::user_rules(queries, platform).ok().flatten();
            Ok((removals?, is_on, own.filter(|path| exists(queries, path))))
        })
        .await?;
    if !is_on && removals.is_empty() {
        return Ok(Output::success(format!(
            "Nothing to change: Holdshort is off for {shown_top}.\n"
        )));
    }
    let name = |path: &str| path::below(top, path).unwrap_or(path).to_owned();
    let lines =
        removals.iter().map(|file| format!("{} will be removed\n", visible(&name(&file.path))));
    let preview = String::from_iter(lines)
        + "The trusted copies of its checks and rules will be forgotten.\n\n";
    let mut out = match consent {
        Consent::DryRun => {
            return Ok(Output::success(preview + "A dry run: nothing was changed.\n"));
        }
        Consent::Given => preview,
        Consent::Ask => {
            let question = format!("Turn Holdshort off for {shown_top}?");
            if !trust::ask(session, COMMAND, &preview, &question).await? {
                let err = "Nothing was changed.\n".into();
                return Ok(Output { out: String::new(), err, status: 1 });
            }
            String::new()
        }
    };
    project.checks_trust()?;
    let copies =
        project.state.as_ref().map(|state| state.path(&format!("removed/{}", session.now_ms())));
    let copies = copies.unwrap_or_default();
    for Removal { path, content } in &removals {
        let Some(content) = content.clone() else { continue };
        let copy = StoredFile { path: join(&copies, &name(path)), content };
        let refuse =
            |cause| Error::new(&copies, cause, "nothing was changed; fix that and try again");
        session.perform(Effect::Store(copy)).await.map_err(refuse)?;
    }
    // While a subproject's policy is still there to tell where it is.
    for folder in &folders {
        trust::revoke(&session.in_folder(folder)).await?;
    }
    remove(session, removals.iter().map(|file| file.path.clone()).collect()).await?;
    let emptied = session
        .observe(|queries| {
            let is_empty = |folder: &String| queries.list(folder, 1).is_ok_and(<[_]>::is_empty);
            Ok(folders.iter().map(|folder| join(folder, FOLDER)).filter(is_empty).collect())
        })
        .await?;
    remove(session, emptied).await?;
    out += &format!("Holdshort is off for {shown_top}.\n");
    if removals.iter().any(|file| file.content.is_some()) {
        out += &format!("Copies of the files are in {}.\n", visible(&copies));
    }
    out.extend(
        own_rules.map(|path| format!("Your own rules, in {}, still count.\n", visible(&path))),
    );
    Ok(Output::success(
        out + "The hooks stay for your other projects; `holdshort hook remove` takes them out.\n",
    ))
}

/// The top, and each subproject with checks of its own.
async fn parts(session: &Session, project: &Project, top: &str) -> Result<BTreeSet<String>> {
    let pathspec = format!(":(glob)**/{CHECKS}");
    let arguments =
        ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", &pathspec];
    let listed = match project.checkout {
        Some(_) => session.git(top, &arguments).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let listed = String::from_utf8_lossy(&listed);
    let below = listed.split('\0').filter_map(|path| path.strip_suffix(CHECKS));
    let below = below.map(|folder| path::normal(top, folder));
    let all: Vec<String> = below.chain([top.to_owned(), project.checks_dir.to_string()]).collect();
    // A link in a folder's place leads to another project.
    let is_here = |queries: &Queries<'_>, folder: &str| {
        queries.resolve(folder).is_ok_and(|found| found.links.is_empty())
    };
    session
        .observe(|queries| {
            Ok(all.iter().filter(|folder| is_here(queries, folder)).cloned().collect())
        })
        .await
}

fn removals(queries: &Queries<'_>, top: &str, folders: &BTreeSet<String>) -> Result<Vec<Removal>> {
    let paths = folders.iter().map(|folder| join(folder, CHECKS)).chain([join(top, RULES)]);
    let mut removals: Vec<Removal> = Vec::new();
    for path in paths {
        let found = needed(&path, queries.resolve(&path))?;
        let removal = match found.links.first() {
            Some(link) if *link == path || path::parent(&path) == Some(link) => {
                Removal { path: link.clone(), content: None }
            }
            None if found.kind != FileKind::Missing => {
                let bytes = needed(&path, queries.read(&path, LIMITS.bytes))?.bytes();
                Removal { content: bytes.ok().map(<[u8]>::to_vec), path }
            }
            _ => continue,
        };
        if removals.iter().all(|other| other.path != removal.path) {
            removals.push(removal);
        }
    }
    Ok(removals)
}

fn exists(queries: &Queries<'_>, path: &str) -> bool {
    queries.resolve(path).is_ok_and(|found| found.kind != FileKind::Missing)
}

async fn remove(session: &Session, paths: Vec<String>) -> Result<()> {
    let removed = session.perform(Effect::Remove(paths)).await;
    removed.map_err(|cause| {
        Error::new(FOLDER, cause, "its trust has ended, so delete its files yourself")
    })
}
