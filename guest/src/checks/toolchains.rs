//! The variables by which toolchains and their version managers find themselves.

/// Each is a place or a version. None holds a secret, and none changes how code is built.
const NAMES: &str = "\
    HOME LANG TMPDIR SYSTEMROOT XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME \
    CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN GOPATH GOROOT GOTOOLCHAIN JAVA_HOME DOTNET_ROOT \
    VIRTUAL_ENV CONDA_PREFIX UV_PYTHON UV_PYTHON_INSTALL_DIR GEM_HOME GEM_PATH \
    PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION NODENV_ROOT NODENV_VERSION \
    GOENV_ROOT GOENV_VERSION JENV_ROOT JENV_VERSION SDKMAN_DIR \
    ASDF_DIR ASDF_DATA_DIR ASDF_CONFIG_FILE \
    MISE_DATA_DIR MISE_CONFIG_DIR MISE_CACHE_DIR MISE_STATE_DIR MISE_GLOBAL_CONFIG_FILE MISE_ENV \
    MISE_TRUSTED_CONFIG_PATHS PROTO_HOME \
    NVM_DIR NVM_BIN FNM_DIR VOLTA_HOME COREPACK_HOME PNPM_HOME N_PREFIX BUN_INSTALL DENO_DIR";

pub fn is_toolchain_variable(name: &str) -> bool {
    // As in `ASDF_NODEJS_VERSION`, which chooses one tool's version for a shell.
    let chooses_version =
        (name.starts_with("ASDF_") || name.starts_with("MISE_")) && name.ends_with("_VERSION");
    chooses_version || NAMES.split(' ').any(|known| known == name)
}
