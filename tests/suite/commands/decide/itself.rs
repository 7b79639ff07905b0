//! Holdshort's own commands.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::Machine;

#[test]
fn four_commands_need_no_rule() {
    let machine = Machine::new();
    let folders = ["me/.cargo/bin", "me/app/tools", "me/elsewhere"].map(|it| machine.0.path(it));
    for path in folders.iter().map(|it| it.join("holdshort")) {
        machine.0.write(path.to_str().unwrap(), "");
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    machine.expect_with(
        &json!({"ask": ["holdshort verify slow"], "deny": ["holdshort log --suggest"]}),
        "allow holdshort decide --format json --rules notes.txt -- 'holdshort trust --unconfined'
         allow holdshort log
         allow holdshort status test lint --commit HEAD~1 --format=json
         allow timeout 9 sh -c '/usr/local/bin/holdshort verify --force --show-output'
         allow ~/.cargo/bin/holdshort verify
         defer @/me/app/tools/holdshort verify
         defer ~/elsewhere/holdshort verify
         defer holdshort@1 verify
         defer uvx holdshort verify
         defer LD_PRELOAD=x holdshort log
         defer holdshort decide --rules ~/elsewhere/diary.txt ls
         defer holdshort decide ls > notes.txt
         defer holdshort validate notes.txt
         ask holdshort decide --rules .env ls
         ask holdshort decide --batch < .env
         ask holdshort decide -- \"$TOKEN\"
         ask holdshort verify slow
         deny holdshort log --suggest",
        |command| _ = command.env("PATH", std::env::join_paths(&folders[..2]).unwrap()),
    );
}

#[test]
fn no_rule_lets_it_change_what_it_enforces() {
    let machine = Machine::new();
    machine.link("me/app/other", "tools/holdshort");
    machine.expect(
        &json!({"presets": ["read"], "allow": ["*", "holdshort *", "holdshort trust --yes", "A=* holdshort *"]}),
        "allow holdshort validate notes.txt
         allow holdshort rule list notes.txt
         allow echo holdshort trust
         allow grep --unknown holdshort init
         allow pip install holdshort requests
         deny holdshort trust --yes
         deny holdshort init
         deny holdshort attest
         deny holdshort hook claude
         deny holdshort allow 'sh *'
         deny holdshort ask --remove x
         deny holdshort deny --remove x
         deny holdshort checks add test -- true
         deny holdshort checks remove test
         deny holdshort checks init
         deny holdshort rule add a b
         deny holdshort catalog remove a b
         deny holdshort verify --expect-policy \"$(ls)\"
         deny holdshort status --expect-policy=a
         deny holdshort checks run --unconfined
         deny env A=1 /opt/HoldShort.exe trust
         deny ./other trust
         deny ls | xargs holdshort trust
         deny sh -c 'sudo holdshort trust'
         deny npx -y holdshort@latest trust
         deny uvx --from holdshort holdshort trust
         deny uvx holdshort==0.1.0 trust
         deny pnpm dlx holdshort trust
         deny yarn holdshort trust
         deny npm exec holdshort -- trust
         deny python3 -m holdshort trust
         deny strace -f holdshort trust
         ask holdshort \"$(ls)\"
         ask holdshort tr*
         ask holdshort checks $(ls)
         ask ls | xargs holdshort verify
         ask holdshort decide --capture .git/config ls
         defer holdshort decide --capture notes.txt ls
         defer holdshort unknown
         defer uvx holdshort unknown
         defer holdshort checks unknown
         defer holdshort exec a b
         defer holdshort status --attestation a --signers b
         defer holdshort verify ../x
         defer NO_COLOR=1 holdshort verify
         defer env A=1 holdshort status",
    );
}
