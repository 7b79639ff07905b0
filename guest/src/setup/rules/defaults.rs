//! The rules that every project starts with. What must never run is built in: see `judge::protections`.

use crate::wit::commands::CommandDecision::{self as Decision, Ask};

const PUBLISHING: &str = "Publishing is the user's call.";

/// Each with its reason, which the model reads.
pub const RULES: [(Decision, &str, &str); 6] = [
    (Ask, "git push *", "Pushing is the user's call."),
    (Ask, "{npm,pnpm,yarn,bun,cargo,uv,poetry} publish *", PUBLISHING),
    (Ask, "{docker,podman,gem} push *", PUBLISHING),
    (Ask, "twine upload *", PUBLISHING),
    (Ask, "{mvn,mvnw,gradle,gradlew} * {deploy,publish} *", PUBLISHING),
    (Ask, "gh release create *", PUBLISHING),
];
