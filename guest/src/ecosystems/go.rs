//! Go.

use super::{Ecosystem, UserCache};
use super::proposal::{Folder, Proposals, ProposedCheck, below};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &[MANIFEST],
    is_surveyed: is_test,
    propose,
    watched: &["go.work"],
    tools: &["go"],
    version_command: &["go", "version"],
    location_variables: &["GOPATH", "GOCACHE", "GOMODCACHE", "GOENV_ROOT"],
    toolchain_variables: &["GOROOT", "GOTOOLCHAIN", "GOENV_VERSION"],
    user_caches: &[UserCache::in_home("go").moved_by("GOPATH").only(&["pkg"]), UserCache::at("GOCACHE"), UserCache::at("GOMODCACHE")],
    user_tools: &[".goenv", ".gvm", "sdk"],
    user_settings: &[".config/go/env"],
    ..Ecosystem::EMPTY
};

const MANIFEST: &str = "go.mod";

fn is_test(name: &str) -> bool {
    name.ends_with("_test.go")
}

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    if !folder.has(MANIFEST) {
        return;
    }
    // Such a module is a sample or a list of tools, whose dependencies few have fetched.
    let is_nested = folder.upwards().skip(1).any(|above| above.has(MANIFEST));
    if is_nested && folder.own_files(&[MANIFEST], is_test).is_empty() {
        let path = below(folder.name, MANIFEST);
        return proposals.notes.push(format!("{path}: the module gets no check, since it has no tests."));
    }
    proposals.checks.push(ProposedCheck::test(folder, "go test ./..."));
}
