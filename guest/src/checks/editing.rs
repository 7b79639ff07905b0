//! `checks add` and `checks remove`.

use super::format::Format;
use super::paths::ROOT;
use super::policy::{self, Policy};
use crate::base::error::{Error, Result};
use crate::base::path;
use crate::base::summary::command;
use crate::document::draft::{Draft, or_new, string, unchanged};
use crate::document::kind::Kind;
use crate::document::variables::Letters;
use crate::ecosystems::excludes_without_git;
use crate::io::session::{Session, needed};
use crate::project::{CHECKS, Project};
use crate::wit::authoring::{Edit, Source};
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::types::Output;

const LIST: &str = "checks";
const NEXT: &str = "next: `holdshort trust`, and then `holdshort verify`\n";
const SHELL_OPERATORS: [&str; 10] = ["&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"];

/// The check runs where the user stands. At the top, one that has a `cwd` keeps it.
pub async fn add(session: &Session, id: &str, argv: &[String]) -> Result<Output> {
    refuse_assignment(argv)?;
    let folder = &session.folder;
    let folder = session
        .observe(|queries| Ok(needed(folder, queries.resolve(folder))?.path.clone()))
        .await?;
    let output = edit(session, |project, source, policy| {
        let here = path::below(&project.checks_dir, &folder).filter(|below| !below.is_empty());
        let new = new_policy(project.checkout.is_some());
        let source = or_new(source, &new);
        let mut draft = Draft::new(&source, Kind::CheckPolicy, LIST);
        let checks = policy.as_ref().map_or(&[][..], |policy| &policy.checks);
        let old = checks.iter().enumerate().find(|(_, check)| check.id == id);
        let cwd = here.or(old.map(|(_, check)| check.cwd.as_str())).unwrap_or(ROOT);
        let done = match old {
            Some((_, check)) if check.argv == argv && check.cwd == cwd => {
                return Ok(unchanged(&source, &format!("{id} already runs that")));
            }
            Some((index, _)) => {
                draft.set_json(index, "argv", &list(argv));
                if let Some(here) = here {
                    draft.set_or_add(index, "cwd", here, "argv");
                }
                "changed"
            }
            None => {
                let cwd = here.map(|cwd| format!(", \"cwd\": {}", string(cwd))).unwrap_or_default();
                draft.append(&format!("{{\"id\": {}, \"argv\": {}{cwd}}}", string(id), list(argv)));
                "added"
            }
        };
        let place = if cwd == ROOT { String::new() } else { format!(", in {cwd}") };
        finish(draft, &format!("{done} {id}{place}: {}", command(argv)))
    })
    .await?;
    // Some programs do take one, as `find -exec` takes `;`.
    let operator = argv.iter().find(|word| SHELL_OPERATORS.contains(&word.as_str()));
    let warning = operator.map(|word| {
        format!(
            "warning: no shell is involved, so the program gets `{word}` as an argument; add a \
             check for each command, or write `-- sh -c '…'`\n"
        )
    });
    Ok(Output { err: warning.unwrap_or_default(), ..output })
}

fn refuse_assignment(argv: &[String]) -> Result<()> {
    match argv.first().and_then(|word| word.split_once('=')) {
        Some((name, _)) if Letters::AnyCase.admit(name) => Err(Error::new(
            format_args!("{name}=…"),
            "it is no program, and no shell is involved",
            format_args!("set {name} under \"env\" in {CHECKS}, and give only the command"),
        )),
        _ => Ok(()),
    }
}

pub async fn remove(session: &Session, id: &str) -> Result<Output> {
    edit(session, |_, source, policy| {
        let checks = policy.map(|policy| policy.checks).unwrap_or_default();
        let Some(index) = checks.iter().position(|check| check.id == id) else {
            let fix = "`holdshort checks plan --format text` lists the checks";
            return Err(Error::new(id, format_args!("no such check in {CHECKS}"), fix));
        };
        if checks.len() == 1 {
            let fix = format!("add another first, or delete {CHECKS}");
            return Err(Error::new(id, "a policy needs a check, and this is its last", fix));
        }
        let mut draft = Draft::new(source, Kind::CheckPolicy, LIST);
        draft.remove(index);
        finish(draft, &format!("removed {id}"))
    })
    .await
}

async fn edit(
    session: &Session,
    change: impl FnOnce(&Project, &Source, Option<Policy>) -> Result<Edit>,
) -> Result<Output> {
    let project = Project::find(session).await?;
    let path = project.path(CHECKS);
    let max_bytes = Kind::CheckPolicy.limits().bytes;
    let document = session
        .observe(|queries| needed(CHECKS, queries.read_or_missing(&path, max_bytes)))
        .await?;
    let source = Source { path: CHECKS.to_owned(), document, real_path: None };
    let policy = source.document.bytes().is_ok().then(|| policy::read(&source.document));
    let policy = policy.transpose();
    let policy = policy.map_err(|fault| Error::every_fault(&source, Kind::CheckPolicy, &fault))?;
    if let Some(Policy { format, .. }) = policy.as_ref().filter(|policy| policy.needs_settings()) {
        let cause =
            format!("it has format {}, whose settings must name each tool", format.number());
        let fix = "set its \"format_version\" to 3, or edit it and its settings by hand";
        return Err(Error::new(CHECKS, cause, fix));
    }
    let Edit { content, mut output } = change(&project, &source, policy)?;
    if let Some(content) = content {
        let effect = Effect::Edit(EditedFile { path, before: source.document, content });
        let refuse =
            |cause| Error::new(CHECKS, cause, "it was not changed; fix that and try again");
        session.perform(effect).await.map_err(refuse)?;
        output.out += NEXT;
    }
    Ok(output)
}

fn finish(draft: Draft<'_>, done: &str) -> Result<Edit> {
    draft.finish(|root| policy::policy(root, Format::Three), &crate::base::escape::visible(done))
}

/// Outside a repository nothing says what is output, so the usual folders are spelled out.
fn new_policy(in_repository: bool) -> String {
    let scope = if in_repository {
        "\"scope\": \"git\"".to_owned()
    } else {
        format!("\"scope\": \"files\",\n  \"exclude\": {}", list(&excludes_without_git()))
    };
    format!(
        "{{\n  \"format_version\": 3,\n  \"kind\": \"check-policy\",\n  {scope},\n  \"checks\": []\n}}\n"
    )
}

pub(crate) fn list(words: &[impl AsRef<str>]) -> String {
    format!("[{}]", Vec::from_iter(words.iter().map(|word| string(word.as_ref()))).join(", "))
}
