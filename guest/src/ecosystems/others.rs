//! Names that many ecosystems share, and those of which only a name or two is known: PHP, Swift,
//! Dart, Elm, Elixir, Haskell, Zig, C and Terraform.

use super::{Ecosystem, Name};

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    watched: &["composer.lock"],
    user_tools: &[".ghcup", ".cabal/bin", ".cabal/store", ".cabal/packages", ".stack", ".opam", ".mix", ".hex/packages", ".pub-cache", ".swiftly", ".config/composer/vendor", ".composer/vendor", ".julia"],
    dependencies: &[Name::Folder(&["vendor", "Pods", "Carthage", ".terraform", ".dart_tool", "elm-stuff"])],
    project_caches: &[Name::Folder(&[".cache", ".build", "DerivedData", "_build", ".stack-work", "dist-newstyle", ".zig-cache", ".ccache", ".clangd"]), Name::File(&[".phpunit.result.cache"]), Name::Marker(&["CACHEDIR.TAG"])],
    ..Ecosystem::EMPTY
};
