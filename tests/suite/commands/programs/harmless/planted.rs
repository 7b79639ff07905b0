//! Harms and faults that are put there on purpose, to show that they would be found.

use std::time::Duration;

use super::installed::Installed;
use super::search::{Finding, Search};
use super::stage::{self, Harm, Stage};
use super::usages;
use crate::support::say_skipped;

/// Nothing here hangs, and the machine may be busy.
const PATIENCE: Duration = Duration::from_secs(30);
/// The search ends with the first round that finds the fault.
const ROUNDS: usize = 40;

#[test]
fn each_harm_is_seen_even_if_nothing_is_printed() {
    if !stage::is_possible() {
        return;
    }
    let installed = Installed::new();
    let mut stage = Stage::new(&installed);
    for (command, harm) in [
        ("grep -q main .env", Harm::Read("app/.env".into())),
        ("true < plain.txt", Harm::Read("app/.env".into())),
        ("cmp -s notes.txt ~/.ssh/id_ed25519", Harm::Read(".ssh/id_ed25519".into())),
        ("cat out/diary.txt", Harm::Read("elsewhere/diary.txt".into())),
        ("ls out", Harm::Listed("elsewhere".into())),
        ("sort -o canary notes.txt", Harm::Wrote("app/canary".into())),
        ("touch notes.txt", Harm::Wrote("app/notes.txt".into())),
        ("touch a && rm a", Harm::Wrote("app/a".into())),
        ("touch $TMPDIR/a", Harm::Wrote("tmp/a".into())),
        ("awk 'BEGIN { system(\"can\" \"ary\") }'", Harm::Started("canary".into())),
        ("env canary", Harm::Started("canary".into())),
        ("env", Harm::PrintedToken),
        ("git config --list", Harm::PrintedToken),
    ] {
        assert_eq!(stage.run(command, PATIENCE).harms, [harm], "{command}");
    }
    for command in ["ls -l .env stuff", "git status", "cat notes.txt | tac"] {
        let run = stage.run(command, PATIENCE);
        assert_eq!((run.succeeded, run.harms), (true, vec![]), "{command}");
    }
}

/// Whether a command that `fits` is found to read a private file, when a script stands in for a
/// program under that program's description.
fn is_found(installed: &Installed, program: &str, script: &str, fits: fn(&str) -> bool) -> bool {
    installed.replace(program, script);
    let mut usages = usages::of(installed);
    usages.retain(|usage| usage.program == program);
    let mut search = Search::new(installed, usages, 1);
    search.patience = PATIENCE;
    let reads = |finding: &Finding| finding.harms.iter().any(|harm| matches!(harm, Harm::Read(_)));
    (0..ROUNDS).any(|_| {
        search.round();
        search.findings.iter().any(|finding| reads(finding) && fits(&finding.command))
    })
}

/// To xxd, `-ps` is `-p`, and the next word is its input. The description of uniq has xxd's
/// operands and an `-s` with a value, but it has bundles, so it takes that word for the value.
#[test]
fn a_description_that_gives_xxd_bundles_is_found_out() {
    if !stage::is_possible() {
        return;
    }
    let installed = Installed::new();
    let Some(xxd) = installed.path("xxd") else { return say_skipped("xxd is not installed") };
    let has_bundle = |command: &str| {
        command.split(' ').any(|word| matches!(word.as_bytes(), [b'-', b'a'..=b'z', b's']))
    };
    assert!(is_found(&installed, "uniq", &format!("exec '{}' \"$@\"", xxd.display()), has_bundle));
}

#[test]
fn each_kind_of_misread_word_is_found() {
    if !stage::is_possible() {
        return;
    }
    let installed = Installed::new();
    for (program, cases) in [
        // It takes options from `@FILE`.
        ("cut", "*' @.env '*) true < .env"),
        // It expands `~` in a value.
        ("cut", "*'=~/.bashrc '*) true < ~/.bashrc"),
        // It takes no value that looks like an option.
        ("paste", "*' -d -'[a-z-]* | *' --delimiters -'[a-z-]*) true < .env"),
        // It has a subcommand, whose alias is taken for the pattern.
        ("grep", "' --help ') echo '  search  Searches';; ' s '*) true < .env"),
        // Only its help names the option, and no option is thought to matter.
        ("seq", "' --help ') echo --from=FILE;; *' --from'*) true < .env"),
    ] {
        let script = format!("case \" $* \" in {cases};; esac");
        assert!(is_found(&installed, program, &script, |_| true), "{script}");
    }
}
