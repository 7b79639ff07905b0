//! Java and Kotlin, through Maven or Gradle.

use super::{Ecosystem, Name, UserCache};
use super::proposal::{Folder, Proposals, ProposedCheck};
use crate::wit::types::Platform;

pub const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: MANIFESTS,
    propose,
    tools: &["mvn", "mvnw", "gradle", "gradlew"],
    version_command: &["java", "-version"],
    location_variables: &["JENV_ROOT", "SDKMAN_DIR"],
    toolchain_variables: &["JAVA_HOME", "JENV_VERSION"],
    user_caches: &[UserCache::in_home(".gradle").moved_by("GRADLE_USER_HOME").only(&["caches", "daemon", "native", ".tmp"]), UserCache::in_home(".m2").only(&["repository"])],
    user_tools: &[".sdkman", ".jenv", ".jdks", ".konan", ".ivy2", ".sbt/boot"],
    project_caches: &[Name::Folder(&["target", ".gradle", ".kotlin"])],
    ..Ecosystem::EMPTY
};

/// Maven's, and then Gradle's.
const MANIFESTS: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

fn propose(folder: &Folder<'_, '_>, proposals: &mut Proposals) {
    let (maven, gradle) = MANIFESTS.split_at(1);
    // One run at the outermost manifest builds the modules below it.
    let is_outermost = |names: &[&str]| {
        folder.has_any(names) && !folder.upwards().skip(1).any(|above| above.has_any(names))
    };
    let tool = |wrapper: &str, installed: &str| {
        let is_wrapped = folder.platform != Platform::Windows && folder.holds(wrapper);
        if is_wrapped { format!("./{wrapper}") } else { installed.to_owned() }
    };
    if is_outermost(maven) {
        let command = format!("{} --batch-mode --offline test", tool("mvnw", "mvn"));
        proposals.checks.push(ProposedCheck {
            keep: &["target"],
            generated: &["*/target", "*/*/target"],
            ..ProposedCheck::test(folder, &command)
        });
    }
    if is_outermost(gradle) {
        let command = format!("{} --offline --no-daemon test", tool("gradlew", "gradle"));
        let check = ProposedCheck::test(folder, &command);
        proposals.checks.push(ProposedCheck { keep: &["build", ".gradle"], ..check });
    }
}
