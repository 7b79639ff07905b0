//! Other checkouts of the repository.

use super::machine::Machine;
use super::site::{CONFINED, Site, on};

fn add_worktrees(site: &Site) {
    site.shell(
        "git add .; git -c user.name=a -c user.email=a@example.test commit -qm a; \
         git worktree add -q ../beside; git worktree add -q out/nested",
    );
}

#[test]
fn they_are_hidden_when_isolated_and_git_still_works() {
    let checkouts = ["project", "beside", "project/out/nested"];
    for ours in checkouts {
        on(CONFINED, |site| {
            add_worktrees(site);
            site.project = ours;
            let reads = checkouts.map(|it| (format!("cat {}/src/a", site.path(it)), it == ours));
            let reads =
                reads.iter().map(|(read, own)| (read.as_str(), *own || !site.is_isolated()));
            let plant = format!("echo > {}/.git/planted", site.path("project"));
            let git = [
                ("git status && git log && git diff --exit-code", true),
                (&plant, ours == "project"),
            ];
            site.assert_works(&Vec::from_iter(reads.chain(git)));
        });
    }
}

#[test]
fn a_forged_one_cannot_hide_inputs() {
    on(&[Machine::Whole], |site| {
        site.shell(
            "git add .; own=$PWD/.git/worktrees/forged; mkdir -p $own; \
             echo ../.. > $own/commondir; echo $PWD/src/.git > $own/gitdir; echo gitdir: $own > src/.git",
        );
        site.passes("cat src/a");
    });
}

#[test]
fn a_project_below_the_top_sees_the_rest_and_cannot_write_it() {
    on(CONFINED, |site| {
        site.scratch.write("project/part/a", "");
        site.project = "project/part";
        site.assert_works(&[
            ("cat ../src/a && git status && echo > a.tmp", true),
            ("echo > ../a.tmp", false),
        ]);
    });
}
