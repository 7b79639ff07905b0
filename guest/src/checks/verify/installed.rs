//! Signs of what no checkpoint shows: that packages were installed or removed, or something was built.

use super::check_set::CheckSet;
use super::glob::expand;
use crate::base::error::Result;
use crate::base::path::{self, join};
use crate::checkpoints::Taken;
use crate::checks::listing::items;
use crate::checks::tools::MAX_TOOL_BYTES;
use crate::checks::watch;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::left_out::{self, Reason};
use crate::project::store::name_for;
use crate::wit::gate::{ToolState, WantedTool};

const PROGRAM_FOLDERS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];
const MAX_PROGRAMS: u32 = 10_000;

/// A digest of the installers' records, and of which programs they left.
pub async fn stamp(session: &Session, set: &CheckSet) -> Result<String> {
    let globs = watch::globs(&set.policy);
    let is_installed = |glob: &str| {
        let first = glob.split(['/', ',', '{']).find(|name| !name.is_empty()).unwrap_or_default();
        left_out::why(first.as_bytes(), true) == Some(Reason::Dependencies)
    };
    let stamp = |queries: &Queries<'_>| {
        let mut fields = Vec::new();
        let mut records = Vec::new();
        for (base, glob) in globs.iter().filter(|(_, glob)| is_installed(glob)) {
            let folder = set.project.path(base);
            records.extend(expand(queries, &folder, glob).unwrap_or_default());
            for programs in PROGRAM_FOLDERS.map(|programs| join(&folder, programs)) {
                let listed = queries.list(&programs, MAX_PROGRAMS).unwrap_or_default();
                for program in listed.iter().filter(|program| program.name != "__pycache__") {
                    let path = join(&programs, &program.name);
                    let is_tool = set.checks().any(|check| check.tool() == program.name);
                    let kind = is_tool.then(|| queries.resolve(&path).map(|found| found.kind));
                    fields.push(format!("{path} {kind:?}"));
                }
            }
        }
        Ok((fields, records))
    };
    let (mut fields, records) = session.observe(stamp).await?;
    let wanted =
        |path: &String| WantedTool { path: path.clone(), max_bytes: MAX_TOOL_BYTES, head_bytes: 0 };
    let states = session.fingerprint(records.iter().map(wanted).collect()).await?;
    for (path, state) in records.iter().zip(states) {
        if let ToolState::Found(record) = state {
            fields.push(format!("{path} {}", record.digest));
        }
    }
    fields.sort_unstable();
    fields.dedup();
    Ok(name_for(&Vec::from_iter(fields.iter().map(String::as_str))))
}

/// When a file was last written that evidence depends on and that the checkpoint does without, as
/// those in an ignored `dist` are.
pub async fn last_built_ms(session: &Session, set: &CheckSet, taken: &Taken) -> Option<u64> {
    let folders = taken.skipped().filter(|folder| left_out::why(folder, true).is_none());
    let folders =
        folders.filter_map(|folder| Some(join(&set.project.root, str::from_utf8(folder).ok()?)));
    let folders = Vec::from_iter(folders);
    folders.first()?;
    let snapshot = set.snapshot(session).await.ok()?;
    let built = items(&snapshot.ignored).filter(|item| {
        let path = set.project.path(item.path);
        item.is_read() && folders.iter().any(|folder| path::contains(folder, &path))
    });
    built.map(|item| (item.stamp.changed / 1_000_000).max(0).cast_unsigned()).max()
}
