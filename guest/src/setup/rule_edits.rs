//! `holdshort allow`, `ask` and `deny`.

use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path::{self, join};
use crate::commands::advice::{Advice, Breadth, Key, allows_any_code};
use crate::commands::judge::{Arena, Judge, RuleEffect, try_rules};
use crate::commands::rules::{self, KIND, LIMITS, Origin, Rule, Rules, Sources};
use crate::commands::shell_context::ShellContext;
use crate::document::draft::{Draft, or_new, string, unchanged};
use crate::document::kind::Kind;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::json::Keyword;
use crate::project::RULES;
use crate::project::binding;
use crate::project::checkout::Checkout;
use crate::project::store::State;
use crate::project::trust::Trust;
use crate::wit::authoring::{Edit, Source};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::effects::{EditedFile, Effect, LockEffect};
use crate::wit::queries::FileKind;
use crate::wit::session::RuleEdit;
use crate::wit::types::{Document, Output, Platform};

const UNTRUSTED: &str = "The file is not as you trusted it, so it allows nothing new until you run \
    `holdshort trust`.\n";

/// The file to edit.
struct Target {
    /// Past any link, as dotfile managers make them.
    real_path: String,
    source: Source,
    /// For a project's file whose bytes are the trusted ones. No file and no copy count as that.
    trust: Option<Trust>,
}

pub async fn edit(session: &Session, edit: &RuleEdit) -> Result<Output> {
    let (platform, folder) = (session.platform(), &session.folder);
    let state = session
        .observe(|queries| needed("the state folder", State::find(queries, platform)))
        .await?;
    if let Some(path) = state.as_ref().map(|state| state.path("rules.lock")) {
        // Without it, a rival edit is refused or leaves the file untrusted.
        let _ = session.perform(Effect::Lock(LockEffect { path, wait: true })).await;
    }
    let Target { real_path, source, trust } = session
        .observe(|queries| match edit.user {
            true => users(queries, platform),
            false => projects(queries, platform, folder, state.as_ref()),
        })
        .await?;
    let Edit { content, mut output } = change(&source, edit)?;
    if let Some(content) = content {
        if !edit.remove {
            output.out += &require_effect(session, edit, &content).await?;
            if edit.decision == Decision::Allow && allows_any_code(&edit.pattern) {
                output.out += "It allows any code at all.\n";
            }
        }
        let file =
            EditedFile { path: real_path, before: source.document, content: content.clone() };
        let fix = "it was not changed; fix that and try again";
        session
            .perform(Effect::Edit(file))
            .await
            .map_err(|cause| Error::new(&source.path, cause, fix))?;
        if let Some(trust) = &trust {
            binding::bind(session, trust).await?;
            binding::keep(session, trust, Trust::name_of_latest(RULES), &content).await?;
        }
    }
    if trust.is_none() && !edit.user {
        output.out += UNTRUSTED;
    }
    Ok(output)
}

fn users(queries: &Queries<'_>, platform: Platform) -> Result<Target> {
    let path = needed("XDG_CONFIG_HOME", folders::user_rules(queries, platform))?;
    let fix = "set HOME or XDG_CONFIG_HOME to an absolute path";
    let path = path.ok_or_else(|| Error::new("your rules", "they have no folder", fix))?;
    open(queries, &path, &path)
}

fn projects(
    queries: &Queries<'_>,
    platform: Platform,
    folder: &str,
    state: Option<&State>,
) -> Result<Target> {
    let top = ShellContext::observe(queries, platform, folder, None)?.project;
    let path = join(top, RULES);
    let found = needed(RULES, queries.resolve(&path))?;
    if found.kind == FileKind::Missing && !path::contains(top, &found.path) {
        let cause = format!("it leads out of the project, to {}, which is missing", found.path);
        return Err(Error::new(RULES, cause, "remove the link"));
    }
    let target = open(queries, &path, RULES)?;
    let checkout = needed(top, Checkout::around(queries, platform, top))?;
    let trust = state.map(|state| Trust::of(queries, state, top, checkout.as_ref()));
    let trust = needed("the state folder", trust.transpose())?.filter(|trust| {
        let copy = trust.latest(queries, RULES, LIMITS.bytes);
        copy.is_ok_and(|copy| {
            copy.and_then(|document| document.bytes().ok()) == target.source.document.bytes().ok()
        })
    });
    Ok(Target { trust, ..target })
}

fn open(queries: &Queries<'_>, path: &str, shown: &str) -> Result<Target> {
    let real_path = needed(shown, queries.resolve(path))?.path.clone();
    let document = needed(shown, queries.read_or_missing(&real_path, LIMITS.bytes))?;
    let source = Source { path: shown.to_owned(), document, real_path: None };
    Ok(Target { real_path, source, trust: None })
}

fn change(source: &Source, edit: &RuleEdit) -> Result<Edit> {
    let RuleEdit { decision, pattern, remove, .. } = edit;
    if *decision == Decision::Defer {
        return Err(Error::new("defer", "it is what no rule gives", "remove the rule instead"));
    }
    let source =
        &or_new(source, &format!("{{\n  \"format_version\": 1,\n  \"kind\": \"{KIND}\"\n}}\n"));
    let file = rules::read(&source.document, Origin::Given)
        .map_err(|rejection| Error::every_fault(source, Kind::Rules, &rejection))?;
    let (list, shown) = (decision.word(), visible(pattern));
    let in_list = file.rules.iter().filter(|rule| rule.decision == *decision);
    let found = Vec::from_iter(in_list.enumerate().filter(|(_, rule)| rule.text == *pattern));
    let mut draft = Draft::new(source, Kind::Rules, list);
    let done = match (found.is_empty(), remove) {
        (true, true) => {
            let cause = format!("{} has no such pattern in \"{list}\"", source.path);
            return Err(Error::new(pattern, cause, "spell it as the file does"));
        }
        (false, true) => {
            found.iter().rev().for_each(|(index, _)| draft.remove(*index));
            format!("removed from {list}: {shown}")
        }
        (true, false) => {
            draft.append_to(list, &string(pattern));
            format!("added to {list}: {shown}")
        }
        (false, false) => return Ok(unchanged(source, &format!("{list} already has {shown}"))),
    };
    draft.finish(|root| Some(rules::rules_file(root, Origin::Given)), &done)
}

/// Refuses a new rule that would be ignored. Of one that allows its command only with more, says what.
async fn require_effect(session: &Session, edit: &RuleEdit, content: &[u8]) -> Result<String> {
    let (platform, folder) = (session.platform(), session.folder.clone());
    let file = Document::Bytes(content.to_vec());
    let is_new = |rule: &Rule| rule.decision == edit.decision && rule.text == edit.pattern;
    let mut effects = session
        .observe(|queries| Ok(try_rules(queries, platform, &folder, &file, is_new)?))
        .await?;
    match effects.pop().map(|(_, effect)| effect) {
        Some(RuleEffect::Ignored(reason)) => {
            let cause = format!("this rule would have no effect: {reason}");
            let fix = "remove the rule that wins, name a public file in `paths`, or write the rule for the program that is started";
            Err(Error::new(&edit.pattern, cause, fix))
        }
        Some(RuleEffect::Needs(command)) => {
            session
                .observe(|queries| also_needed(queries, platform, &folder, &file, &command))
                .await
        }
        Some(RuleEffect::Obeyed) | None => Ok(String::new()),
    }
}

/// The advice on a command under the rules in `file`. Another file may give the presets.
fn also_needed(
    queries: &Queries<'_>,
    platform: Platform,
    folder: &str,
    file: &Document,
    command: &str,
) -> Result<String> {
    let shell_context = ShellContext::observe(queries, platform, folder, None)?;
    let rules = Rules::from(rules::read(file, Origin::Given).unwrap_or_default());
    let judge = Judge::new(queries, &shell_context, &Sources::default(), &rules);
    let (cwd, texts) = (Some(shell_context.project), Arena::new());
    let advice = Advice::on(&judge, &judge.string(command, cwd, &texts), cwd, Breadth::Command);
    let additions = advice.iter().flat_map(Advice::additions);
    Ok(additions
        .filter(|addition| addition.key != Key::Presets)
        .map(|addition| format!("Its command also needs: {}\n", addition.as_command(platform)))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::memory_host::{MemoryHost, PROJECT};

    fn run(host: &mut MemoryHost, decision: Decision, pattern: &str, remove: bool) -> Output {
        let request = RuleEdit { decision, pattern: pattern.into(), user: false, remove };
        host.run(async move |session| edit(session, &request).await)
    }

    fn rules_text(host: &MemoryHost) -> &str {
        str::from_utf8(&host.files[&join(PROJECT, RULES)]).unwrap()
    }

    #[test]
    fn an_allow_that_opens_an_interpreter_says_so() {
        let mut host = MemoryHost::with(&[]);
        assert!(run(&mut host, Decision::Allow, "python3 *", false).out.contains("any code"));
        assert!(!run(&mut host, Decision::Allow, "make docs", false).out.contains("any code"));
    }

    #[test]
    fn a_rule_is_added_once_and_can_be_removed() {
        let mut host = MemoryHost::with(&[]);
        for _ in 0..2 {
            let output = run(&mut host, Decision::Deny, "make deploy", false);
            assert!(output.status == 0 && !output.out.contains(UNTRUSTED), "{output:?}");
            assert_eq!(rules_text(&host).matches("make deploy").count(), 1);
        }
        assert_eq!(run(&mut host, Decision::Deny, "make deploy", true).status, 0);
        assert!(!rules_text(&host).contains("make deploy"));
    }

    #[test]
    fn an_edit_does_not_trust_what_someone_else_wrote() {
        let planted = format!(r#"{{"format_version": 1, "kind": "{KIND}", "allow": ["curl *"]}}"#);
        let mut host = MemoryHost::with(&[(RULES, &planted)]);
        for pattern in ["make deploy", "make release"] {
            let output = run(&mut host, Decision::Deny, pattern, false);
            assert!(output.out.ends_with(UNTRUSTED), "{output:?}");
        }
    }

    #[test]
    fn an_allow_that_a_deny_overrules_is_refused() {
        let mut host = MemoryHost::with(&[]);
        run(&mut host, Decision::Deny, "make *", false);
        let files = host.files.clone();
        let output = run(&mut host, Decision::Allow, "make deploy", false);
        assert!(output.err.contains("would have no effect"), "{output:?}");
        assert_eq!(host.files, files);
    }
}
