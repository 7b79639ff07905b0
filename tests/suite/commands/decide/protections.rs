//! The protections that need no rule.

use serde_json::json;

use super::{Machine, presets_and};

const HARMFUL: &str = "
    deny  git push -fu origin topic
    deny  git -C sub push origin +topic
    deny  git push --mirror
    deny  git reset --har HEAD~
    deny  git clean -qfd
    deny  git clean -Xf
    deny  git clean -n --no-dry-run -f
    deny  git checkout .
    deny  git checkout HEAD -- src
    deny  git checkout -qf
    ask   git checkout src
    deny  git restore :/
    deny  git restore -SW '*'
    deny  git switch --discard-changes main
    deny  git rm -rf .
    deny  git stash clear
    deny  rm -rf .
    deny  rm -fR ./*
    deny  cd src && rm --recursive ..
    deny  rm -r ~
    deny  sudo rm -rf /*
    deny  find . -type f -delete
    deny  find ~ -exec rm -rf {} +";

const HARMLESS: &str = "
    allow git push --force-with-lease
    allow git push -nf
    allow git -C push status
    allow git reset --soft HEAD~
    allow git clean -fdn
    allow git checkout -- notes.txt
    allow git checkout -b src
    allow git restore --staged .
    allow git rm -r --cached .
    allow git commit -m --hard
    allow rm -rf src
    allow rm -rf src/*
    defer rm -rf \"$BUILD\"
    defer find . -name '*.pyc' -delete";

#[test]
fn they_see_options_as_the_program_does() {
    let rules = json!({"presets": ["read"], "allow": ["git *", "rm *", "sudo *", "find *"]});
    Machine::new().expect(&rules, &[HARMFUL, HARMLESS].concat());
}

#[test]
fn the_rules_that_the_first_init_wrote_get_them_too() {
    let inside = "Name the project's own files.";
    let rules = json!({
        "presets": ["read"],
        "allow": ["git *", "rm *", "sudo *", "find *", "git reset --hard HEAD"],
        "deny": [
            {"pattern": "git push * {-f,--force,+*} *", "reason": "Use --force-with-lease."},
            {"pattern": "git reset * --hard *", "reason": "It loses uncommitted work. Use git stash."},
            {"pattern": "git clean * {-f*,-df*,-xf*,-dxf*,-xdf*,--force} *", "reason": "Remove the files by name."},
            {"pattern": "rm * -*{r,R}* * / *", "reason": inside},
            {"pattern": "rm -rf * ~ *", "reason": inside},
        ],
    });
    Machine::new().expect(&rules, &[HARMFUL, HARMLESS, "\ndeny git reset --hard HEAD"].concat());
}

#[test]
fn a_rule_that_spells_the_deciding_word_takes_their_place() {
    let rules = json!({
        "allow": ["git reset --hard *", "git push *", "git stash *"], "ask": ["git checkout ."]
    });
    Machine::new().expect(
        &rules,
        "allow git reset --hard origin/main
         ask   git checkout .
         deny  git stash clear
         deny  git push --force",
    );
}

#[test]
fn a_users_own_pattern_sees_options_as_the_program_does() {
    let rules = json!({"allow": ["git *", "rm *"], "deny": ["git commit * -n *", "rm -r -f *", "git log *"]});
    Machine::new().expect(
        &rules,
        "deny  git commit -anm wip
         deny  rm -rf src
         allow rm -r src
         allow git commit -mn
         allow git -C log status
         deny  git -C log log",
    );
}

#[test]
fn they_tell_files_from_folders_and_a_link_from_its_target() {
    let machine = Machine::new();
    machine.link("me/app/self", ".");
    let rules = presets_and(&json!({"allow": ["git *", "rm *", "git stash clear"]}));
    machine.expect(
        &rules,
        "deny  git read-tree -u --reset HEAD
         allow git read-tree HEAD
         deny  git checkout-index -af
         allow git rm -rf --cached .
         allow git checkout -f -- notes.txt
         deny  git checkout -f --
         deny  git checkout HEAD src
         allow git checkout src -- notes.txt
         deny  git restore src/*
         allow git restore note* su*/*
         allow git stash clear
         deny  rm -rf self/
         deny  rm -rf /home/someone
         ask   rm -rf self",
    );
}

#[test]
fn an_ask_rule_in_the_words_of_the_first_init_is_the_users_own() {
    let reason = "It loses uncommitted work. Use git stash.";
    let ask = json!([{"pattern": "git reset * --hard *", "reason": reason}]);
    let rules = json!({"allow": ["git reset --hard HEAD"], "ask": ask});
    Machine::new().expect(&rules, "ask git reset --hard HEAD");
}
