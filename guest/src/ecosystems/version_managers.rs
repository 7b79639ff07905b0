//! The managers that serve any language: asdf, mise, proto, direnv and devenv.

use super::{Ecosystem, Name};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    watched: &[".tool-versions", "mise.local.toml"],
    location_variables: &["ASDF_DIR", "ASDF_DATA_DIR", "ASDF_CONFIG_FILE", "MISE_DATA_DIR", "MISE_CONFIG_DIR", "MISE_CACHE_DIR", "MISE_STATE_DIR", "MISE_GLOBAL_CONFIG_FILE", "MISE_TRUSTED_CONFIG_PATHS", "PROTO_HOME"],
    toolchain_variables: &["MISE_ENV"],
    user_tools: &[".asdf", ".local/share/mise", ".local/state/mise", ".config/mise", ".proto", ".nix-profile", ".local/state/nix", ".linuxbrew"],
    user_settings: &[".tool-versions", ".asdfrc", ".config/mise/config.toml"],
    dependencies: &[Name::Folder(&[".direnv", ".devenv"])],
    ..Ecosystem::EMPTY
};

/// As in `ASDF_NODEJS_VERSION`, which chooses one tool's version for a shell.
pub fn chooses_one_version(variable: &str) -> bool {
    (variable.starts_with("ASDF_") || variable.starts_with("MISE_")) && variable.ends_with("_VERSION")
}
