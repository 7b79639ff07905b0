//! .NET. `init` proposes no check for it.

use super::{Ecosystem, UserCache};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    tools: &["dotnet"],
    version_command: &["dotnet", "--version"],
    toolchain_variables: &["DOTNET_ROOT"],
    user_caches: &[UserCache::in_home(".nuget/packages").moved_by("NUGET_PACKAGES")],
    user_tools: &[".dotnet"],
    ..Ecosystem::EMPTY
};
