//! Launching at the best level that the machine gives, and never below the one that is accepted.

use super::check_set::CheckSet;
use super::ignored;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible;
use crate::checks::confine::{self, Level, Subject, guarded, signing};
use crate::checks::listing::{Item, items};
use crate::checks::policy::Check;
use crate::io::process::Launch;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::wit::confinement::Achieved;
use crate::wit::effects::{LaunchEffect, Launched};
use crate::wit::snapshots::InputSnapshot;
use crate::wit::types::Platform;

pub struct Order<'a> {
    pub launch: Launch,
    pub show_output: bool,
    pub tail_bytes: u32,
    /// A `versions` command runs before the inputs are known, and keeps nothing.
    pub check: Option<(&'a Check, &'a InputSnapshot)>,
    /// It must see none of the snapshot's ignored files.
    pub hides_ignored: bool,
    /// No better level is tried, since an earlier launch did not get it.
    pub best: Level,
}

pub async fn launch(
    session: &Session,
    set: &CheckSet,
    order: &Order<'_>,
) -> Result<(Level, Launched)> {
    let (confine, top) = (&set.policy.confine, set.project.checks_dir.as_str());
    let (check, snapshot) = order.check.unzip();
    let inputs = || snapshot.into_iter().flat_map(|snapshot| items(&snapshot.listing));
    let kept: Vec<String> = session
        .observe(|queries| {
            let kept = confine.keep.iter().filter(|_| check.is_some());
            let kept = kept
                .map(|kept| confine::kept_folder(queries, top, kept, inputs().map(|it| it.path)));
            Vec::from_iter(kept).into_iter().collect()
        })
        .await?;
    let files = Vec::from_iter(inputs().filter(Item::is_file).map(|it| it.path));
    let checkout = set.project.checkout.as_ref();
    let to_hide = snapshot.filter(|_| order.hides_ignored);
    let absent = to_hide.map_or(&[][..], |snapshot| &snapshot.lacking);
    let subject = Subject {
        confine,
        top,
        checkout,
        launch: &order.launch,
        files: &files,
        kept: &kept,
        absent,
    };

    let is_linux = session.platform() == Platform::Linux;
    let is_unconfined = check.is_some_and(|check| check.unconfined);
    let best = if is_linux && !is_unconfined { order.best } else { Level::None };
    let mut reasons = Vec::new();
    for &level in Level::ALL.iter().rev().filter(|it| (set.least_level(check)..=best).contains(it))
    {
        if let Some(names) =
            to_hide.and_then(ignored::in_sight).filter(|_| level != Level::Isolated)
        {
            let who = if is_unconfined { "an unconfined check" } else { "a check on this machine" };
            let cause = format!("only `isolated` hides files, so {who} would see {names}");
            return Err(
                Error::new("--clean", cause, ignored::WAY_OUT).of_kind(ErrorKind::Environment)
            );
        }
        let bounds = match level.to_apply() {
            Some(applied) => {
                Some(session.observe(|queries| confine::bounds(queries, &subject, applied)).await?)
            }
            None => None,
        };
        let mut launch = order.launch.clone();
        if level == Level::Isolated {
            confine::adapt_variables(&mut launch.env);
        }
        if check.is_some() && level != Level::None {
            signing::turn_off(session, &set.project, &mut launch.env).await?;
        }
        let is_guarded = check.is_some() && level != Level::Isolated;
        let guard = if is_guarded {
            Some(guarded::guard(session, &set.project, level).await?)
        } else {
            None
        };
        let launched = session
            .launch(LaunchEffect {
                launch: launch.into(),
                bounds,
                guard,
                show_output: order.show_output,
                tail_bytes: order.tail_bytes,
            })
            .await?;
        let cause = match (&launched.confinement, level) {
            (Some(Achieved::Unavailable(reason)), _) => {
                reasons.push(format!("`{}` ({reason})", level.word()));
                continue;
            }
            (Some(Achieved::Failed(cause)), _) => cause,
            (None, Level::Restricted | Level::Isolated) => "the host did not apply the bounds",
            (Some(Achieved::Applied(_)) | None, _) => {
                if !reasons.is_empty() && check.is_some() {
                    session
                        .say(format!("note: {}\n", visible(&confine::not_given(&reasons))))
                        .await;
                }
                return Ok((level, launched));
            }
        };
        let cause = format!("it could not be confined, so it did not run: {cause}");
        return Err(Error::new(&order.launch.executable, cause, "mend that, and run it again"));
    }
    Err(confine::too_low(confine.level, &reasons).of_kind(ErrorKind::Environment))
}

/// Why a run is no evidence, though the project is as it was: what it read may have been its own edit.
pub fn thrown_away(
    set: &CheckSet,
    listing: &[u8],
    launched: &Launched,
    passed: bool,
) -> Option<String> {
    match &launched.confinement {
        Some(Achieved::Applied(Some(changed))) => confine::changed_inputs(
            &set.project.checks_dir,
            changed,
            items(listing).map(|it| it.path),
        ),
        Some(_) if passed => Some("what it changed could not be told".to_owned()),
        _ => None,
    }
}
