//! The rules that every project starts with.

use crate::wit::commands::CommandDecision::{self as Decision, Ask, Deny};

const PUBLISHING: &str = "Publishing is the user's call.";
const ONLY_INSIDE: &str = "Name the project's own files.";

/// Each with its reason, which the model reads.
pub const RULES: [(Decision, &str, &str); 12] = [
    (Ask, "git push *", "Pushing is the user's call."),
    (Ask, "{npm,pnpm,yarn,bun,cargo,uv,poetry} publish *", PUBLISHING),
    (Ask, "{docker,podman,gem} push *", PUBLISHING),
    (Ask, "twine upload *", PUBLISHING),
    (Ask, "{mvn,mvnw,gradle,gradlew} * {deploy,publish} *", PUBLISHING),
    (Ask, "gh release create *", PUBLISHING),
    (Deny, "git push * {-f,--force,+*} *", "Use --force-with-lease."),
    (Deny, "git reset * --hard *", "It loses uncommitted work. Use git stash."),
    (Deny, "git clean * {-f*,-df*,-xf*,-dxf*,-xdf*,--force} *", "Remove the files by name."),
    (Deny, "rm * -*{r,R}* * / *", ONLY_INSIDE),
    // Any wider, and `rm *.log` could complete these, and would ask.
    (Deny, "rm -rf * ~ *", ONLY_INSIDE),
    (Deny, "rm -rf * ~/ *", ONLY_INSIDE),
];
