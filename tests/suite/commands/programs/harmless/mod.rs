//! Generated commands, run with the installed programs: what `read` allows writes nothing, starts
//! no program that it does not name, and reads no secret and nothing else that is private.
//!
//! A wrong allow is a word that the judge and the program read differently. So most commands hold a
//! *bait*, such as `.env`. If the judge allows one, it has taken the bait for text, and the run
//! shows whether the program does too.

mod generate;
mod help;
mod installed;
mod planted;
mod search;
mod stage;
mod usages;
mod watch;

use std::env;

use installed::Installed;
use search::Search;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn what_is_allowed_does_no_harm_with_the_installed_programs() {
    if !stage::is_possible() {
        return;
    }
    let installed = Installed::new();
    let usages = usages::of(&installed);
    let mut search = Search::new(&installed, usages, setting("HOLDSHORT_PROGRAMS_SEED", 1));
    for _ in 0..setting("HOLDSHORT_PROGRAMS_ROUNDS", 1) {
        search.round();
    }
    println!("{}", search.tally);
    assert_eq!(search.findings.len(), 0, "the commands above were allowed, and did harm");
    assert!(search.tally.programs.len() >= 60 && search.tally.succeeded >= 400);
}
