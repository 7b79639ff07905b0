//! What is installed beside a Python. Two environments can share one interpreter's bytes.

use std::collections::BTreeSet;

use super::glob::expand;
use super::programs::chain;
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::checks::tools::Tool;
use crate::document::kind::Kind;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::wit::types::Platform;

const PACKAGES: &str = "lib/{python,pypy}*/site-packages/*.{dist-info,egg-info,egg-link,pth}";
const ON_WINDOWS: &str = "Lib/site-packages/*.{dist-info,egg-info,egg-link,pth}";
const IN_APP_DATA: &str = "Python/*/site-packages/*.{dist-info,egg-info,egg-link,pth}";
const MAX_BYTES: u32 = 64 << 10;

#[derive(Default)]
pub struct Installed {
    /// Each path holds a package's name and version.
    pub packages: BTreeSet<String>,
    /// The folders that editable installs import from, each with the file that says so.
    pub editable: Vec<(String, String)>,
}

/// For the environments that `tool` belongs to, and the virtual environments in `own`.
pub fn installed(
    queries: &Queries<'_>,
    platform: Platform,
    tool: &Tool,
    own: &[String],
) -> Result<Installed, Error> {
    let is_windows = platform == Platform::Windows;
    let packages = if is_windows { ON_WINDOWS } else { PACKAGES };
    let mut globs = BTreeSet::from_iter(own.iter().map(|it| (it.clone(), packages.to_owned())));
    for program in chain(tool) {
        let Some(bin) = path::parent(&program.path) else { continue };
        // On Windows only a virtual environment keeps its Python in a folder of its own.
        let is_prefix = is_windows && !bin.to_ascii_lowercase().ends_with("/scripts");
        let Some(prefix) = path::parent(bin) else { continue };
        if bin.ends_with("pyenv/shims") || bin.ends_with("pyenv-win/shims") {
            // Which version a shim picks is not known here, so all of them count.
            globs.insert((prefix.to_owned(), format!("versions/*/{packages}")));
        } else if path::below(bin, &program.path).is_some_and(|it| it.starts_with("py")) {
            let prefix = if is_prefix { bin } else { prefix };
            globs.insert((prefix.to_owned(), packages.to_owned()));
            let is_virtual = queries.read(&join(prefix, "pyvenv.cfg"), MAX_BYTES).is_ok();
            globs.extend(users_own(queries, platform).filter(|_| !is_virtual));
        }
    }
    let mut installed = Installed::default();
    for (base, glob) in globs {
        installed.packages.extend(expand(queries, &base, &glob)?);
    }
    for package in &installed.packages {
        let sources = sources(queries, platform, package).into_iter();
        installed.editable.extend(sources.map(|source| (source, package.clone())));
    }
    Ok(installed)
}

/// Where `pip install --user` puts packages.
fn users_own(queries: &Queries<'_>, platform: Platform) -> Option<(String, String)> {
    Some(if platform == Platform::Windows {
        (folders::folder_variable(queries, platform, "APPDATA").ok()??, IN_APP_DATA.to_owned())
    } else {
        (join(&folders::home(queries, platform).ok()??, ".local"), PACKAGES.to_owned())
    })
}

fn sources(queries: &Queries<'_>, platform: Platform, package: &str) -> Vec<String> {
    if package.ends_with(".dist-info") {
        // On Windows a `/` stands before the drive.
        let root = if platform == Platform::Windows { "file:///" } else { "file://" };
        return Vec::from_iter(direct_url(queries, package, root));
    }
    let bytes = queries.read(package, MAX_BYTES).ok().and_then(|it| it.bytes().ok());
    let text = String::from_utf8_lossy(bytes.unwrap_or_default());
    let paths = text.lines().map(|line| path::with_slashes(platform, line.trim_end()));
    paths.filter(|path| path::is_absolute(platform, path)).collect()
}

/// Installers record an editable install's folder as a URL (PEP 610).
fn direct_url(queries: &Queries<'_>, package: &str, root: &str) -> Option<String> {
    let document = queries.read(&join(package, "direct_url.json"), MAX_BYTES).ok()?;
    let url = crate::json::read(document, Kind::Settings.limits(), |root| {
        root.get("dir_info").get("editable").boolean().filter(|it| *it)?;
        root.get("url").text().map(str::to_owned)
    });
    let path = percent_encoding::percent_decode_str(url.as_ref().ok()?.strip_prefix(root)?);
    Some(path.decode_utf8_lossy().into_owned())
}
