//! Files that a check can read in the working tree, and that a checkout would lack.

use super::caches::INSTALLED;
use super::job::Job;
use super::stock::{Item, items};
use super::watch;
use crate::checks::exclude::{self, Matcher};
use crate::checks::init::usual_excludes;
use crate::checks::paths::{any_below, is_private, is_within};
use crate::checks::policy::Check;
use crate::escape::visible;
use crate::places;
use crate::steps::{Flow, Steps};
use crate::summary::shortened;
use crate::wit::queries::FileKind;

/// An untracked `.env` is no input, whether or not git ignores it.
const IGNORED: &str = "ls-files -z --others --ignored --directory --exclude-standard \
    --exclude=.env --exclude=.env.*";

/// Why a run says nothing of a checkout: one of its inputs is a link to such a file.
pub fn linked(
    steps: &mut Steps<'_>,
    job: &Job,
    check: &Check,
    listing: &[u8],
) -> Flow<Option<String>> {
    let covers = check.coverage();
    let links = items(listing).filter(Item::is_link).map(|it| it.path);
    let links = Vec::from_iter(links.filter(|link| covers(link)));
    if links.is_empty() {
        return Ok(None);
    }
    let inputs = Vec::from_iter(items(listing).map(|it| it.path));
    let watched = Matcher::new(job.policy.watch.as_deref().unwrap_or_default());
    let is_lacking = |path: &&str| {
        !path.is_empty()
            && inputs.binary_search(path).is_err()
            && !any_below(&inputs, path, |it| it)
            && !path.split('/').any(|name| INSTALLED.contains(&name))
            && !job.policy.confine.keep.iter().any(|kept| is_within(path, kept))
            && !matches!(watched.covering(path, &mut 0), Ok(Some(_)))
    };
    steps.observe(|queries| {
        let reasons = links.iter().filter_map(|link| {
            let real = queries.resolve(&job.project.path(link)).ok();
            let real = real.filter(|it| it.kind != FileKind::Missing)?;
            let way = real.links.iter().chain([&real.path]);
            let end = way.filter_map(|it| places::below(&job.project.top, it)).find(is_lacking)?;
            Some(format!("the link {link} led to {end}, which is no input and is not watched"))
        });
        Ok(Vec::from_iter(reasons).into_iter().next())
    })
}

/// A line that names them, but for dependencies, build output and what the policy names itself.
pub fn warning(steps: &mut Steps<'_>, job: &Job) -> Flow<String> {
    if job.project.checkout.is_none() {
        return Ok(String::new());
    }
    let listed = steps.git(&job.project.top, &Vec::from_iter(IGNORED.split(' ')))?;
    let listed = String::from_utf8_lossy(listed.unwrap_or_default());
    let (policy, confine) = (&job.policy, &job.policy.confine);
    let usual = usual_excludes().into_iter().chain(watch::USUAL);
    let usual = usual.map(|glob| glob.trim_start_matches("**/"));
    let usual = usual.filter(|glob| !is_private(policy.format, glob)).map(|it| format!("**/{it}"));
    let named = confine.keep.iter().chain(&confine.hide).map(exclude::literal);
    let known = Vec::from_iter(usual.chain(named).chain(policy.watch.iter().flatten().cloned()));
    let (known, mut work) = (Matcher::new(&known), 0);
    let paths = listed.split_terminator('\0').map(|path| path.trim_end_matches('/'));
    let paths =
        Vec::from_iter(paths.filter(|it| !matches!(known.covering(it, &mut work), Ok(Some(_)))));
    if paths.is_empty() {
        return Ok(String::new());
    }
    let names = shortened(&paths);
    Ok(format!("warning: a clone lacks ignored files that a check may need: {}\n", visible(&names)))
}
