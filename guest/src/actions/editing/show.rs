//! Showing an action to its owner. It is never shown as a shell line, which would hide where an
//! argument ends.

use crate::actions::documents::Action;
use crate::base::escape::visible;

const MASK: &str = "***";

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", visible(&text.replace('\\', "\\\\").replace('"', "\\\"")))
}

pub fn env_value(value: &str, show_env: bool) -> String {
    if show_env { quoted(value) } else { MASK.into() }
}

/// Four indented lines.
pub fn action(action: &Action, show_env: bool) -> String {
    let or_none =
        |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(" ") };
    let variable =
        |(name, value): &(String, String)| format!("{name}={}", env_value(value, show_env));
    format!(
        "  executable  {}\n  args        {}\n  cwd         {}\n  env         {}\n",
        quoted(&action.executable),
        or_none(action.args.iter().map(|argument| quoted(argument)).collect()),
        quoted(&action.cwd),
        or_none(action.env.iter().map(variable).collect()),
    )
}
