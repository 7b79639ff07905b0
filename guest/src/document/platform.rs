//! Platforms and absolute paths, as documents spell them.

use crate::base::platform::{fix_for_relative, is_absolute};
use crate::json::{Node, words};
use crate::wit::types::Platform;

words!(Platform { Linux = "linux", Macos = "macos", Windows = "windows", Other = "other" });

pub fn absolute_path(node: Node<'_>, platform: Platform) -> Option<String> {
    let path = node.os_string()?;
    if is_absolute(platform, &path) {
        return Some(path);
    }
    node.refuse("expected an absolute path", fix_for_relative(platform, &path))
}
