//! `holdshort hook remove`.

use super::hooks::{self, Settings};
use crate::agents::Agent;
use crate::base::error::Refusal;
use crate::base::escape::visible;
use crate::io::session::{Flow, Steps};
use crate::json::Word;
use crate::wit::types::Output;

pub fn remove_hooks(steps: &mut Steps<'_>, names: &[String]) -> Flow<Output> {
    let agents = if names.is_empty() { Agent::ALL.to_vec() } else { hooks::chosen(steps, names)? };
    let (mut out, mut faults) = (String::new(), Vec::new());
    for agent in agents {
        let change = Settings::read(steps, agent)?.and_then(|it| Ok((it.without_hooks()?, it)));
        match change {
            Ok((None, _)) => {}
            Ok((Some(text), settings)) => match settings.save(steps, &text)? {
                Ok(()) => out += &format!("{}: removed the hooks\n", visible(&settings.path)),
                Err(refusal) => faults.push(refusal),
            },
            Err(refusal) => faults.push(refusal),
        }
    }
    Ok(match (faults.is_empty(), out.is_empty()) {
        (true, true) => Output::success("There are no hooks to remove.\n".to_owned()),
        (true, false) => Output::success(out),
        (false, _) => Output { out, ..Refusal::from_iter(faults).in_text() },
    })
}
