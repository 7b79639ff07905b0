//! The command that tells which toolchain stands behind a tool, which may be only a shim.

/// Tools, and then that command.
const FAMILIES: [(&str, &str); 7] = [
    ("cargo", "rustc --version"),
    ("go", "go version"),
    ("node npm npx pnpm yarn vitest jest mocha tsc eslint", "node --version"),
    ("python python3 pytest mypy tox nox poetry pdm hatch", "python3 --version"),
    ("mvn mvnw gradle gradlew", "java -version"),
    ("ruby bundle rake rspec", "ruby --version"),
    ("dotnet", "dotnet --version"),
];

pub fn version_command(tool: &str) -> Option<Vec<&'static str>> {
    let name = tool.rsplit('/').next()?;
    let (_, command) = FAMILIES.iter().find(|(tools, _)| tools.split(' ').any(|it| it == name))?;
    Some(command.split(' ').collect())
}
