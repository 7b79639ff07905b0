//! Installing and removing Copilot's hooks and OpenCode's plugin.

use super::{json, project};
use crate::support::BINARY;

const COPILOT: &str = "../home/.copilot/settings.json";
const PLUGIN: &str = "../home/.config/opencode/plugins/holdshort.js";
const INIT: &[&str] = &["init", "--yes", "--agent=copilot", "--agent=opencode"];

#[test]
fn both_are_set_up_once_checked_and_taken_out() {
    let mut rig = project();
    let own = "{\n  // mine\n  \"model\": \"a\"\n}\n";
    rig.write(COPILOT, own).says(0, INIT, "add a plugin").says(0, INIT, "Nothing to change");
    assert!(rig.read(PLUGIN).contains(&format!("const PROGRAMS = [\"{BINARY}\"")));
    rig.says(0, &["doctor"], "ok   opencode").says(0, &["doctor"], "ok   copilot");

    let plugin = rig.read(PLUGIN);
    rig.write(PLUGIN, plugin.replace('\n', "\r\n")).expect(0, &["doctor"]);
    rig.write(PLUGIN, plugin.replace("throw", "return")).says(1, &["doctor"], "out of date");
    rig.write(PLUGIN, plugin.replace(BINARY, "/gone/holdshort")).says(1, &["doctor"], "run /gone/");
    rig.says(0, INIT, "update a plugin");
    assert_eq!(rig.read(PLUGIN), plugin);

    rig.write(".github/copilot/settings.json", r#"{"disableAllHooks": true}"#);
    rig.says(1, &["doctor", "--agent=copilot"], "disableAllHooks switches the hooks off");
    rig.set("OPENCODE_PURE", "1");
    rig.says(1, &["doctor", "--agent=opencode"], "OPENCODE_PURE").expect(0, &["hook", "remove"]);
    assert!(!rig.path(PLUGIN).exists() && rig.read(COPILOT) == own);
}

#[test]
fn they_are_found_where_variables_put_them_and_another_file_is_left_alone() {
    let mut rig = project();
    rig.sh("mkdir -p ../copilot ../config/opencode");
    for (name, folder) in [("COPILOT_HOME", "copilot"), ("XDG_CONFIG_HOME", "config")] {
        rig.set(name, &rig.scratch.path(folder).display().to_string());
    }
    let plugin = "../config/opencode/plugins/holdshort.js";
    rig.write(plugin, "// mine, which calls holdshort\n");
    rig.says(2, &["init", "--yes"], "it is not Holdshort's plugin");
    let hooks = json(&rig, "../copilot/settings.json");
    assert_eq!(hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"], 86_400);
    rig.expect(0, &["hook", "remove"]);
    assert_eq!(rig.read(plugin), "// mine, which calls holdshort\n");
}
