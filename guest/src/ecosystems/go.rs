//! Go.

use super::{Ecosystem, UserCache};
use super::proposal::{Folder, Proposals, ProposedCheck};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &[MANIFEST],
    propose,
    watched: &["go.work"],
    tools: &["go"],
    version_command: &["go", "version"],
    location_variables: &["GOPATH", "GOCACHE", "GOMODCACHE", "GOENV_ROOT"],
    toolchain_variables: &["GOROOT", "GOTOOLCHAIN", "GOENV_VERSION"],
    user_caches: &[UserCache::in_home("go").moved_by("GOPATH").only(&["pkg"]), UserCache::at("GOCACHE"), UserCache::at("GOMODCACHE")],
    ..Ecosystem::EMPTY
};

const MANIFEST: &str = "go.mod";

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    if folder.has(MANIFEST) {
        proposals.checks.push(ProposedCheck::test(folder, "go test ./..."));
    }
}
