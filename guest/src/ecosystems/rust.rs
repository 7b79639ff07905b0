//! Rust, through Cargo and rustup.

use super::{Ecosystem, Name, UserCache};
use super::proposal::{Folder, Proposals, ProposedCheck, below};
use crate::document::foreign::{in_toml, toml};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &[MANIFEST],
    propose,
    watched: &["Cargo.lock"],
    tools: &["cargo"],
    version_command: &["rustc", "--version"],
    location_variables: &["CARGO_HOME", "RUSTUP_HOME"],
    toolchain_variables: &["RUSTUP_TOOLCHAIN"],
    user_caches: &[UserCache::in_home(".cargo").moved_by("CARGO_HOME").only(&["registry", "git"]), UserCache::at("CARGO_TARGET_DIR")],
    user_tools: &[".rustup", ".config/rustfmt", ".rustfmt.toml"],
    user_settings: &[".cargo/config.toml", ".cargo/config"],
    project_caches: &[Name::Folder(&["target"])],
    excludes: &["target"],
    ..Ecosystem::EMPTY
};

const MANIFEST: &str = "Cargo.toml";

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    if !folder.has(MANIFEST) {
        return;
    }
    let is_among = |names: &[String]| {
        folder.upwards().any(|above| names.iter().any(|name| name == above.name))
    };
    // Cargo otherwise stops at the first target that fails, where an old failure would hide new ones.
    let command = match folder.upwards().find_map(|above| Some((above.name, excluded(&above)?))) {
        Some((root, _)) if root == folder.name => "cargo test --workspace --no-fail-fast",
        // The workspace's check covers its members.
        Some((_, excluded)) if !is_among(&excluded) => return,
        _ => "cargo test --no-fail-fast",
    };
    proposals.checks.push(ProposedCheck { keep: &["target"], ..ProposedCheck::test(folder, command) });
}

/// The folders that the workspace here leaves out. Nothing if there is no workspace here.
fn excluded(folder: &Folder<'_, '_>) -> Option<Vec<String>> {
    let text = folder.has(MANIFEST).then(|| folder.read(MANIFEST))??;
    let manifest = toml(&text)?;
    let workspace = in_toml(&manifest, &["workspace"])?;
    let list = in_toml(workspace, &["exclude"]).and_then(|value| value.as_array());
    let names = list.into_iter().flatten().filter_map(|item| item.get_ref().as_str());
    let names = names.map(|name| name.trim_start_matches("./").trim_end_matches('/'));
    Some(names.map(|name| below(folder.name, name)).collect())
}
