//! Paths in the form that queries use: absolute, with `/` between their names on every platform.

use std::fmt::{self, Display};
use std::ops::Deref;

use serde::Serialize;

use crate::wit::types::Platform;

/// A directory's absolute path as the host resolved it: it has no link, `.` or `..` in it. Only such
/// paths can be compared as text, which is how a project's identity and bounds are decided.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RealPath(String);

impl RealPath {
    /// `resolved` is the path of a `Resolution`, or one of the directories above it.
    pub fn new(resolved: &str) -> Self {
        Self(resolved.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for RealPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Display for RealPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// What follows `/` or `C:/`. Nothing for a relative path.
pub fn below_root(path: &str) -> Option<&str> {
    match path.as_bytes() {
        [b'/', ..] => path.get(1..),
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => path.get(3..),
        _ => None,
    }
}

pub fn is_absolute(platform: Platform, path: &str) -> bool {
    below_root(path).is_some() && path.starts_with('/') != (platform == Platform::Windows)
}

/// A path from the user or the environment, with `/` between its names.
pub fn with_slashes(platform: Platform, path: &str) -> String {
    if platform == Platform::Windows { path.replace('\\', "/") } else { path.to_owned() }
}

/// A path from the user, counted from `folder` unless it is absolute.
pub fn absolute(platform: Platform, folder: &str, path: &str) -> String {
    let path = with_slashes(platform, path);
    if is_absolute(platform, &path) { path } else { join(folder, &path) }
}

pub fn join(folder: &str, below: &str) -> String {
    [folder, if folder.ends_with('/') { "" } else { "/" }, below].concat()
}

/// `path`, counted from the real path `folder`, as it would resolve if it held no link.
pub fn normal(folder: &str, path: &str) -> String {
    let (mut normal, names) = match below_root(path) {
        Some(names) => (path.strip_suffix(names).unwrap_or_default().to_owned(), names),
        None => (folder.to_owned(), path),
    };
    for name in names.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." {
            normal.truncate(parent(&normal).map_or(normal.len(), str::len));
        } else {
            normal.extend([if normal.ends_with('/') { "" } else { "/" }, name]);
        }
    }
    normal
}

/// The folder that holds a real path. Nothing for a root.
pub fn parent(path: &str) -> Option<&str> {
    let names = below_root(path).filter(|names| !names.is_empty())?;
    path.get(..path.len() - names.len() + names.rfind('/').unwrap_or(0))
}

/// The way from `folder` down to `path`, which is empty when they are the same. Both are real paths.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() || folder.ends_with('/') { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `path` is `folder` or lies below it. Both are real paths.
pub fn contains(folder: &str, path: &str) -> bool {
    below(folder, path).is_some()
}
