//! Cargo, Go, Maven and Gradle.

use super::Check;
use super::survey::{Folder, below};
use crate::setup::{in_toml, toml};
use crate::wit::types::Platform;

const CARGO: &str = "Cargo.toml";
const GRADLE: &str = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";

pub fn checks(folder: &Folder<'_, '_>) -> Vec<Check> {
    // One run at the outermost manifest builds the modules below it.
    let is_outermost =
        |names: &str| folder.has(names) && !folder.upwards().skip(1).any(|it| it.has(names));
    let tool = |wrapper: &str, own: &str| {
        let is_wrapped = folder.platform != Platform::Windows && folder.holds(wrapper);
        if is_wrapped { format!("./{wrapper}") } else { own.to_owned() }
    };
    let go = folder.has("go.mod").then(|| Check::test(folder, "go test ./..."));
    let maven = is_outermost("pom.xml").then(|| Check {
        caches: &["target"],
        litter: &["*/target", "*/*/target"],
        ..Check::test(folder, &format!("{} --batch-mode --offline test", tool("mvnw", "mvn")))
    });
    let gradle = is_outermost(GRADLE).then(|| Check {
        caches: &["build", ".gradle"],
        ..Check::test(folder, &format!("{} --offline --no-daemon test", tool("gradlew", "gradle")))
    });
    [cargo(folder), go, maven, gradle].into_iter().flatten().collect()
}

fn cargo(folder: &Folder<'_, '_>) -> Option<Check> {
    let command = match folder.upwards().find_map(|it| Some((it.name, excluded(&it)?))) {
        _ if !folder.has(CARGO) => return None,
        Some((root, _)) if root == folder.name => "cargo test --workspace",
        Some((_, excluded))
            if !folder.upwards().any(|it| excluded.iter().any(|name| name == it.name)) =>
        {
            return None;
        }
        _ => "cargo test",
    };
    Some(Check { caches: &["target"], ..Check::test(folder, command) })
}

/// The folders that the workspace here leaves out. Nothing if there is no workspace here.
fn excluded(folder: &Folder<'_, '_>) -> Option<Vec<String>> {
    let text = folder.has(CARGO).then(|| folder.read(CARGO))??;
    let manifest = toml(&text)?;
    let names =
        in_toml(in_toml(&manifest, &["workspace"])?, &["exclude"]).and_then(|it| it.as_array());
    let names = names.into_iter().flatten().filter_map(|it| it.get_ref().as_str());
    Some(
        names
            .map(|it| below(folder.name, it.trim_start_matches("./").trim_end_matches('/')))
            .collect(),
    )
}
