//! `holdshort hook remove`.

use super::hooks::{self, AgentConfig};
use crate::agents::adapters;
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
        let change = AgentConfig::read(session, agent)
            .await?
            .and_then(|config| Ok((config.without_hooks()?, config)));
        match change {
            Ok((None, _)) => {}
            Ok((Some(text), config)) => match config.save(session, &text).await {
                Ok(()) => out += &format!("{}: removed the hooks\n", visible(&config.path)),
                Err(error) => faults.push(error),
            },
            Err(error) => faults.push(error),
        }
    }
    Ok(match (faults.is_empty(), out.is_empty()) {
        (true, true) => Output::success("There are no hooks to remove.\n".to_owned()),
        (true, false) => Output::success(out),
        (false, _) => Output { out, ..Error::from_iter(faults).in_text() },
    })
}
