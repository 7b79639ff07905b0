//! `checks add` and `checks remove`.

use super::format::Format;
use super::init::usual_excludes;
use super::policy::{self, Policy};
use super::versions::version_command;
use crate::queries::NoFact;
use crate::refusal::Refusal;
use crate::source::draft::{Draft, or_new, string, unchanged};
use crate::source::kind::Kind;
use crate::state::project::{CHECKS, Project};
use crate::steps::{Flow, Steps, needed};
use crate::summary::command;
use crate::wit::authoring::{Edit, Source};
use crate::wit::steps::{EditedFile, Order};
use crate::wit::types::{Document, Output, ReadFailure};

const LIST: &str = "checks";
const NEXT: &str = "next: `holdshort trust`, and then `holdshort verify`\n";

pub fn add(steps: &mut Steps<'_>, id: &str, argv: &[String]) -> Flow<Output> {
    edit(steps, |project, source, policy| {
        let new = new_policy(project.checkout.is_some());
        let source = or_new(source, &new);
        let mut draft = Draft::new(&source, Kind::CheckPolicy, LIST);
        let checks = policy.as_ref().map_or(&[][..], |it| &it.checks);
        let done = match checks.iter().enumerate().find(|(_, check)| check.id == id) {
            Some((_, check)) if check.argv == argv => {
                return Ok(unchanged(&source, &format!("{id} already runs that")));
            }
            Some((index, _)) => {
                draft.set_json(index, "argv", &list(argv));
                "changed"
            }
            None => {
                draft.append(&format!("{{\"id\": {}, \"argv\": {}}}", string(id), list(argv)));
                "added"
            }
        };
        let known = policy.as_ref().map_or(&[][..], |it| &it.versions);
        let version = argv.first().and_then(|tool| version_command(tool));
        if let Some(version) = version.filter(|it| !known.iter().any(|known| known == it)) {
            draft.append_to("versions", &list(&version));
        }
        finish(draft, &format!("{done} {id}: {}", command(argv)))
    })
}

pub fn remove(steps: &mut Steps<'_>, id: &str) -> Flow<Output> {
    edit(steps, |_, source, policy| {
        let checks = policy.map(|it| it.checks).unwrap_or_default();
        let Some(index) = checks.iter().position(|check| check.id == id) else {
            let fix = "`holdshort checks plan --format text` lists the checks";
            return Err(Refusal::new(id, format_args!("no such check in {CHECKS}"), fix));
        };
        if checks.len() == 1 {
            let fix = format!("add another first, or delete {CHECKS}");
            return Err(Refusal::new(id, "a policy needs a check, and this is its last", fix));
        }
        let mut draft = Draft::new(source, Kind::CheckPolicy, LIST);
        draft.remove(index);
        finish(draft, &format!("removed {id}"))
    })
}

fn edit(
    steps: &mut Steps<'_>,
    change: impl FnOnce(&Project, &Source, Option<Policy>) -> Result<Edit, Refusal>,
) -> Flow<Output> {
    let project = Project::find(steps)?;
    let path = project.path(CHECKS);
    let document = steps.observe(|it| match it.read(&path, Kind::CheckPolicy.limits().bytes) {
        Err(NoFact::Failed(ReadFailure::NotFound)) => Ok(Document::Failed(ReadFailure::NotFound)),
        read => needed(CHECKS, read).cloned(),
    })?;
    let source = Source { path: CHECKS.to_owned(), document, real_path: None };
    let policy = source.document.bytes().is_ok().then(|| policy::read(&source.document));
    let policy = policy.transpose();
    let policy = policy.map_err(|it| Refusal::every_fault(&source, Kind::CheckPolicy, &it))?;
    if let Some(format) = policy.as_ref().map(|it| it.format)
        && !format.features().self_contained
    {
        let cause =
            format!("it has format {}, whose settings must name each tool", format.number());
        let fix = "set its \"format_version\" to 3, or edit it and its settings by hand";
        return Err(Refusal::new(CHECKS, cause, fix).into());
    }
    let Edit { content, mut output } = change(&project, &source, policy)?;
    if let Some(content) = content {
        let order = || Order::Edit(EditedFile { path, before: source.document, content });
        let refuse =
            |cause| Refusal::new(CHECKS, cause, "it was not changed; mend that and try again");
        steps.carry_out(order)?.map_err(refuse)?;
        output.out += NEXT;
    }
    Ok(output)
}

fn finish(draft: Draft<'_>, done: &str) -> Result<Edit, Refusal> {
    draft.finish(|root| policy::policy(root, Format::Three), &crate::escape::visible(done))
}

/// Outside a repository nothing says what is output, so the usual folders are spelled out.
fn new_policy(in_repository: bool) -> String {
    let scope = if in_repository {
        "\"scope\": \"git\"".to_owned()
    } else {
        format!("\"scope\": \"files\",\n  \"exclude\": {}", list(&usual_excludes()))
    };
    format!(
        "{{\n  \"format_version\": 3,\n  \"kind\": \"check-policy\",\n  {scope},\n  \"checks\": []\n}}\n"
    )
}

fn list(words: &[impl AsRef<str>]) -> String {
    format!("[{}]", Vec::from_iter(words.iter().map(|word| string(word.as_ref()))).join(", "))
}
