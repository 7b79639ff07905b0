//! An agent's settings, through `init` and `hook remove`: nothing of the user's is lost.

use holdshort_evaluator::agents::adapters::{self, HookPoint};
use holdshort_evaluator::document::foreign::LIMITS;
use holdshort_evaluator::io::memory_host::HOME;
use holdshort_evaluator::{json, setup};
use serde_json::Value;

use super::{assert_well_formed, comments, init, new_project};
use crate::judging::rules_file;

pub fn check(bytes: &[u8]) -> bool {
    let agents = Vec::from_iter(adapters::ALL.iter().filter(|agent| agent.plugin().is_none()));
    let agent = agents[bytes.len() % agents.len()];
    let path = format!("{HOME}/{}/{}", agent.installation().folder, agent.installation().file);
    let rules = rules_file(r#""presets": []"#);
    let mut host = new_project(&[(".agentic/rules.json", rules.as_bytes())]);
    host.files.insert(path.clone(), bytes.to_vec());

    let output = init(&mut host, &[agent.name()]);
    let before = without_mark(bytes);
    if output.status != 0 {
        assert_eq!(host.files[&path], bytes, "refused, but changed");
        let root = json::parse_with_comments(before, LIMITS).ok().filter(|_| before.len() > 1);
        let is_plain = |root: json::Value<'_>| {
            matches!(root.kind, json::Kind::Object(_)) && root.get("hooks").is_none()
        };
        assert!(!root.is_some_and(is_plain), "{output:?}");
        return false;
    }
    let installed = host.files[&path].clone();
    let (value, _) = comments::read(without_mark(&installed));
    for event in HookPoint::ALL.map(|point| agent.event_name(point)) {
        let call = format!("\"/bin/holdshort hook {}\"", agent.name());
        assert!(value["hooks"][event].to_string().contains(&call), "{value}");
    }
    init(&mut host, &[agent.name()]);
    assert_eq!(host.files[&path], installed, "a second run changed it");

    let names = [agent.name().to_owned()];
    let output = host.run(async move |session| setup::remove_hooks(session, &names).await);
    assert_well_formed(&output);
    assert_eq!(output.status, 0, "{output:?}");
    if before.trim().is_empty() {
        return false;
    }
    let (old, old_comments) = comments::read(before);
    // What was Holdshort's own goes, with the comments inside it.
    if !old.to_string().replace(['\\', '\'', '"'], "").contains("holdshort") {
        assert_eq!(comments::read(without_mark(&installed)).1, old_comments);
        let (new, new_comments) = comments::read(without_mark(&host.files[&path]));
        assert_eq!(
            (without_empty_hooks(new), new_comments),
            (without_empty_hooks(old), old_comments)
        );
    }
    true
}

/// Empty for what is not UTF-8.
fn without_mark(bytes: &[u8]) -> &str {
    let text = str::from_utf8(bytes).unwrap_or_default();
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn without_empty_hooks(mut settings: Value) -> Value {
    if let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) {
        events.retain(|_, groups| !groups.as_array().is_some_and(Vec::is_empty));
        if events.is_empty() {
            settings.as_object_mut().unwrap().remove("hooks");
        }
    }
    settings
}
