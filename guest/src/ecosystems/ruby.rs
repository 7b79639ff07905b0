//! Ruby, through Bundler. `init` proposes no check for it.

use super::{Ecosystem, Name};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    watched: &["Gemfile.lock", ".ruby-version"],
    tools: &["ruby", "bundle", "rake", "rspec"],
    version_command: &["ruby", "--version"],
    location_variables: &["RBENV_ROOT"],
    toolchain_variables: &["GEM_HOME", "GEM_PATH", "RBENV_VERSION"],
    user_tools: &[".rbenv", ".rvm", ".rubies", ".gem", ".local/share/gem"],
    user_settings: &[".gemrc"],
    dependencies: &[Name::Folder(&[".bundle"])],
    ..Ecosystem::EMPTY
};
