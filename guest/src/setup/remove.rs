//! `holdshort hook remove`.

use super::hooks::{self, AgentConfig, Wrapper};
use crate::agents::adapters::{self, Agent};
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::io::session::Session;
use crate::wit::types::Output;

pub async fn remove_hooks(session: &Session, names: &[String]) -> Result<Output> {
    let agents = if names.is_empty() {
        adapters::ALL.to_vec()
    } else {
        hooks::chosen(session, names).await?
    };
    let (mut out, mut faults) = (String::new(), Vec::new());
    for agent in agents {
        faults.extend(remove_from(session, agent, &mut out).await.err());
    }
    Ok(match (faults.is_empty(), out.is_empty()) {
        (true, true) => Output::success("There are no hooks to remove.\n".to_owned()),
        (true, false) => Output::success(out),
        (false, _) => Output { out, ..Error::from_iter(faults).in_text() },
    })
}

/// Adds a line to `out` for each change. The wrapper goes last, since the settings name it.
async fn remove_from(session: &Session, agent: Agent, out: &mut String) -> Result<()> {
    let config = AgentConfig::read(session, agent).await??;
    let wrapper = session.observe(|queries| Ok(Wrapper::observe(queries, &config, ""))).await?;
    let mut text = config.without_hooks()?;
    if let Some(wrapper) = &wrapper {
        text = wrapper.without_variable(&config, text.as_deref().unwrap_or(&config.text))?.or(text);
    }
    if let Some(text) = text {
        config.save(session, &text).await?;
        *out += &format!("{}: removed the hooks\n", visible(&config.path));
    }
    let Some(wrapper) = wrapper.filter(Wrapper::exists) else { return Ok(()) };
    let (path, name) = (visible(&wrapper.path), agent.name());
    if wrapper.is_exported() {
        wrapper.disarm(session).await?;
        *out += &format!(
            "{path}: now only starts the command; delete it once your shell no longer names it\n"
        );
    } else {
        wrapper.remove(session).await?;
        *out += &format!("{path}: removed; restart {name} if it is running\n");
    }
    Ok(())
}
