//! `HOLDSHORT_TRACE`: a line on stderr for each effect, with the time that it took.

use std::io::{self, Write};
use std::time::Instant;

use crate::engine::wit::effects::Effect;
use crate::engine::wit::sandbox::SandboxEffect;

pub struct Trace(Option<(Instant, String)>);

impl Trace {
    pub fn start(effect: &Effect) -> Self {
        let is_wanted = std::env::var_os("HOLDSHORT_TRACE")
            .is_some_and(|value| !value.is_empty() && value != "0");
        Self(is_wanted.then(|| (Instant::now(), describe(effect))))
    }

    pub fn finish(self) {
        if let Some((started, effect)) = self.0 {
            let line =
                format!("trace: {:9.3} ms  {effect}\n", started.elapsed().as_secs_f64() * 1e3);
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }
}

/// Paths and arguments are escaped. Contents and variables are left out, since they may be secrets.
fn describe(effect: &Effect) -> String {
    match effect {
        Effect::Observe(queries) => format!("observe {} facts", queries.len()),
        Effect::Fingerprint(files) => format!("fingerprint {} files", files.len()),
        Effect::Snapshot(snapshot) => format!("snapshot {:?}", snapshot.target),
        Effect::Checkpoint(effect) => format!("checkpoint in {:?}", effect.store),
        Effect::Git(git) => format!("git {:?} in {:?}", git.run.args, git.folder),
        Effect::Launch(effect) => {
            format!("launch {:?} {:?}", effect.launch.executable, effect.launch.args)
        }
        Effect::Sandbox(effect) => match effect {
            SandboxEffect::Open(holder) => format!("open the sandbox of {:?}", holder.project),
            SandboxEffect::Run(entry) => {
                format!("run {:?} in the sandbox", entry.launch.executable)
            }
            SandboxEffect::Search(search) => format!("search {:?}", search.root),
            _ => "tend the sandbox".to_owned(),
        },
        Effect::Sign(sign) => format!("sign with {:?}", sign.key),
        Effect::Ask(_) => "ask".to_owned(),
        Effect::Say(_) => "say".to_owned(),
        Effect::Store(file) | Effect::StoreProgram(file) => format!("store {:?}", file.path),
        Effect::Edit(file) => format!("edit {:?}", file.path),
        Effect::Remove(paths) => format!("remove {} paths", paths.len()),
        Effect::Unlock => "unlock".to_owned(),
        Effect::Link(links) => format!("link {} paths", links.len()),
        Effect::Lock(lock) => format!("lock {:?}", lock.path),
        Effect::Touch(touch) => format!("touch {} files", touch.paths.len()),
        Effect::Prune(prune) => format!("prune {:?}", prune.folder),
        Effect::Log(line) => format!("log to {:?}", line.path),
    }
}
