//! A cheap sign of whether packages were installed or removed, which no checkpoint shows.

use super::check_set::CheckSet;
use super::glob::expand;
use crate::base::error::Result;
use crate::base::path::join;
use crate::checks::watch;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::left_out::{self, Reason};
use crate::project::store::name_for;

const PROGRAM_FOLDERS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];
const MAX_PROGRAMS: u32 = 10_000;

/// A digest of when the installers wrote their records, and of which programs they left. It reads no file.
pub async fn stamp(session: &Session, set: &CheckSet) -> Result<String> {
    let globs = watch::globs(&set.policy);
    let is_installed = |glob: &str| {
        let first = glob.split(['/', ',', '{']).find(|name| !name.is_empty()).unwrap_or_default();
        left_out::why(first.as_bytes(), true) == Some(Reason::Dependencies)
    };
    let stamp = |queries: &Queries<'_>| {
        let mut fields = Vec::new();
        for (base, glob) in globs.iter().filter(|(_, glob)| is_installed(glob)) {
            let folder = set.project.path(base);
            for record in expand(queries, &folder, glob).unwrap_or_default() {
                let written = queries.modified_ns(&record).ok().flatten();
                fields.extend(written.map(|ns| format!("{record} {ns}")));
            }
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
        fields.sort_unstable();
        fields.dedup();
        Ok(name_for(&Vec::from_iter(fields.iter().map(String::as_str))))
    };
    session.observe(stamp).await
}
