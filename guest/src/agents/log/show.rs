//! `holdshort log`.

use std::fmt::Write;

use super::{Entry, Tool};
use crate::base::error::Result;
use crate::base::escape::visible;
use crate::base::summary::age;
use crate::io::session::Session;
use crate::wit::types::Output;

const SHOWN_BYTES: usize = 300;

pub async fn show(session: &Session, count: usize, everywhere: bool) -> Result<Output> {
    let (project, lines) = super::read(session).await?;
    let mut entries = Vec::from_iter(lines.into_iter().map(|line| line.entry));
    let total = entries.len();
    entries.retain(|entry| everywhere || entry.project == project);
    if entries.is_empty() {
        return Ok(Output::success(match total {
            0 => "No decision has been logged. `holdshort doctor` checks the hooks.\n".to_owned(),
            _ => format!("No decision has been logged in {}. Try --all.\n", visible(&project)),
        }));
    }
    let (mut text, mut heading) = (String::new(), None);
    entries.drain(..entries.len().saturating_sub(count));
    entries.iter_mut().for_each(Entry::mask);
    for entry in &entries {
        if everywhere && heading.replace(&entry.project) != Some(&entry.project) {
            let _ = writeln!(text, "in {}", visible(&entry.project));
        }
        write(&mut text, entry, session.now_ms());
    }
    Ok(Output::success(text))
}

fn write(text: &mut String, entry: &Entry<'_>, now_ms: u64) {
    let verb = match entry.tool {
        Tool::Shell | Tool::Run => "",
        Tool::Read => "(read) ",
        Tool::Write => "(write) ",
        Tool::Stop => "(stop)",
    };
    let start = entry.subject.get(..entry.subject.floor_char_boundary(SHOWN_BYTES));
    let start = start.unwrap_or_default();
    let cut = if start.len() < entry.subject.len() { super::CUT } else { "" };
    let (age, agent, decision) =
        (age(now_ms.saturating_sub(entry.at_ms)), &entry.agent, &entry.decision);
    let line = format!("{age:>10}  {agent:<7} {decision:<5}  {verb}{start}{cut}");
    let _ = writeln!(text, "{}", visible(&line.replace('\n', "\\n")));
    if decision != "allow" && !entry.reason.is_empty() {
        let _ = writeln!(text, "{:27}{}", "", visible(&entry.reason));
    }
}
