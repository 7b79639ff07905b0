//! What git's configuration files hold.

use crate::base::path::{self, join, parent};
use crate::commands::paths::Paths;
use crate::io::folders;
use crate::io::queries::{NoFact, Queries};
use crate::sandbox::git::{MAX_BYTES, MAX_FILES, own_files, text};
use crate::sandbox::git_settings::{Setting, settings};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

/// The name of a setting that holds a credential ends in one of these.
const SECRET_NAMES: [&str; 6] = ["extraheader", "token", "pass", "password", "secret", "apikey"];
/// A user's name in a URL that is this long is taken for a token.
const SHORTEST_TOKEN: usize = 20;

/// Whether the repository's own file has a section such as `[remote "origin"]`.
pub fn has_section(queries: &Queries<'_>, folder: &str, kind: &str, name: &str) -> bool {
    let heading = format!("[{kind} \"{name}\"]");
    git_folders(queries, folder)
        .and_then(|(_, common)| text(queries, &join(&common, "config")))
        .is_some_and(|text| text.lines().any(|line| line.trim() == heading))
}

pub fn has_ref(queries: &Queries<'_>, folder: &str, name: &str) -> bool {
    let Some((_, common)) = git_folders(queries, folder) else { return false };
    let packed = text(queries, &join(&common, "packed-refs")).unwrap_or_default();
    queries.resolve(&join(&common, name)).is_ok_and(|found| found.kind == FileKind::File)
        || packed.lines().any(|line| line.split(' ').nth(1) == Some(name))
}

/// Whether git would run a hook in `folder`. What cannot be looked at may hold one.
pub fn has_hooks(paths: &Paths<'_>, folder: &str) -> bool {
    const MAX_HOOKS: u32 = 256;
    let queries = paths.queries;
    let Some((_, common)) = git_folders(queries, folder) else { return true };
    let has_own = match queries.list(&join(&common, "hooks"), MAX_HOOKS) {
        Ok(hooks) => hooks.iter().any(|hook| !hook.name.ends_with(".sample")),
        Err(failure) => failure != NoFact::Failed(ReadFailure::NotFound),
    };
    let mut is_moved = false;
    let is_read = each_setting(paths, folder, |setting| is_moved |= setting.name == "hookspath");
    has_own || is_moved || !is_read
}

/// Whether the last file that sets the key turns it on. Both names are in lower case.
pub fn is_on(paths: &Paths<'_>, folder: &str, section: &str, name: &str) -> bool {
    let mut is_on = false;
    each_setting(paths, folder, |setting| {
        if *setting.section == *section && setting.name == name {
            let value = setting.value.as_deref().map(str::to_ascii_lowercase);
            is_on = !matches!(value.as_deref(), Some("false" | "no" | "off" | "0" | ""));
        }
    });
    is_on
}

/// Whether a setting with the text `shown` holds a credential, in any file that git would read in
/// `folder`. One that cannot be read may.
pub fn may_show_credential(paths: &Paths<'_>, folder: &str, shown: &str) -> bool {
    let mut found = false;
    let is_read = each_setting(paths, folder, |Setting { section, name, value }| {
        let value = value.as_deref().unwrap_or_default().to_ascii_lowercase();
        let texts = [&**section, name, &value];
        // One long heading can stand over many settings.
        found |= !paths.work.spend(section.len())
            || texts.iter().any(|text| text.contains(shown))
                && (texts.into_iter().any(has_login) || is_secret(name, &value));
    });
    !is_read || found
}

/// Gives `look` each setting that git would read in `folder`, with an included file after the one
/// that names it. Returns whether all of them could be read.
fn each_setting(paths: &Paths<'_>, folder: &str, mut look: impl FnMut(&Setting)) -> bool {
    let (queries, home) = (paths.queries, paths.shell_context.real_home());
    let mut files = own_files(queries, paths.shell_context.platform, home);
    if let Some((own, common)) = git_folders(queries, folder) {
        files.extend([join(&common, "config"), join(&own, "config.worktree")]);
    }
    let (mut is_read, mut next) = (true, 0);
    // No early end at a fact that is pending, so that one round asks about them all.
    while let Some(file) = files.get(next).cloned() {
        next += 1;
        let content = match queries.resolve(&file) {
            Ok(place) if place.kind == FileKind::Missing || place.path == "/dev/null" => continue,
            Ok(place) => {
                queries.read(&place.path, MAX_BYTES).ok().and_then(|file| file.bytes().ok())
            }
            Err(_) => None,
        };
        if next > MAX_FILES || !paths.work.spend(1_024 + content.map_or(0, <[u8]>::len)) {
            return false;
        }
        is_read &= content.is_some();
        let mut position = next;
        for setting in settings(&String::from_utf8_lossy(content.unwrap_or_default())) {
            look(&setting);
            let included = setting.value.as_deref().filter(|_| setting.name == "path");
            let included = included.and_then(|path| match path.strip_prefix("~/") {
                Some(path) => Some(join(home?, path)),
                None => Some(counted_from(parent(&file)?, path)),
            });
            if let Some(included) = included {
                files.insert(position, included);
                position += 1;
            }
        }
    }
    is_read
}

fn has_login(text: &str) -> bool {
    text.split("://").skip(1).any(|url| {
        let login = url.split('/').next().and_then(|authority| authority.rsplit_once('@'));
        login.is_some_and(|(user, _)| user.contains(':') || user.len() >= SHORTEST_TOKEN)
    })
}

fn is_secret(name: &str, value: &str) -> bool {
    SECRET_NAMES.iter().any(|secret| name.ends_with(secret)) && !name.ends_with("askpass")
        || ["password=", "token="].iter().any(|key| value.contains(key))
}

/// The working tree's own git folder, and the one that it shares with others.
fn git_folders(queries: &Queries<'_>, folder: &str) -> Option<(String, String)> {
    let top = folders::working_tree_top(queries, folder).ok()??;
    let git = join(top, ".git");
    if queries.resolve(&git).ok()?.kind == FileKind::Directory {
        return Some((git.clone(), git));
    }
    // In a worktree or a submodule, `.git` is a file that says where the rest is.
    let own = counted_from(top, text(queries, &git)?.strip_prefix("gitdir: ")?.trim_end());
    let common =
        text(queries, &join(&own, "commondir")).map(|common| counted_from(&own, common.trim_end()));
    Some((own.clone(), common.unwrap_or(own)))
}

fn counted_from(folder: &str, path: &str) -> String {
    match path::below_root(path) {
        Some(_) => path.to_owned(),
        None => join(folder, path),
    }
}
