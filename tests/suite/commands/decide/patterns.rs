//! Patterns, and the rule that a report suggests.

use serde_json::json;

use super::{Machine, REMOTE, all_presets, presets_and};

#[test]
fn allow_matches_strictly() {
    let allow = [
        "make docs",
        "./scripts/* *",
        "tool 'a b' {x,y{1,2}}.txt v*.0",
        "MODE=dry deploy",
        "rg *",
        "rg --pre=./scripts/* *",
        "cat *",
        "cat ~/elsewhere/diary.txt",
        "find *",
        "py* --version",
    ];
    Machine::new().expect(
        &json!({"allow": allow}),
        "allow /usr/bin/make docs
         allow timeout 5 nice make \"do\"cs
         allow NO_COLOR=1 make docs
         allow scripts/dev a b
         allow @/me/app/scripts/dev
         allow tool a\\ b y2.txt v1.2.0
         allow MODE=dry deploy
         allow env MODE=dry deploy
         allow rg --pre=./scripts/dev x src
         allow cat ~/elsewhere/diary.txt
         allow cat < notes.txt
         allow find src -exec cat notes.txt ';'
         defer make docs docs
         defer ./make docs
         defer /opt/make docs
         defer sudo make docs
         defer LD_PRELOAD=x make docs
         defer LD_PRELOAD=x timeout 5 make docs
         defer LD_PRELOAD=x bash -c ''
         defer ./scripts/../../elsewhere/tool
         defer ./scripts/dev \"$ANY\"
         defer ./scripts/dev ../elsewhere/diary.txt
         defer py/thon --version
         defer tool a b x.txt v1.0
         defer deploy
         defer MODE=real deploy
         defer rg --pre=sh x src
         defer cat out/diary.txt
         defer cat notes.txt > copy
         defer find src -exec touch new ';'
         ask ./scripts/dev .git/config",
    );
}

#[test]
fn deny_matches_generously() {
    let deny =
        ["git push * {-f,--force} *", "kubectl delete *", "./scripts/wipe *", "tool ~/x", "tool /"];
    Machine::new().expect(
        &json!({"presets": ["read"], "allow": ["kubectl *"], "ask": ["make deploy"], "deny": deny}),
        "deny git -C sub --no-pager push origin -f
         deny A=1 env B=2 timeout 5 /opt/GIT push --force
         deny sudo git push -f
         deny git push \"$WHERE\" -f
         deny kubectl -n web --context=a delete pod
         deny cd scripts && ./wipe
         deny tool \"$HOME\"/x
         deny eval x; git push -f
         ask git push $FLAG
         ask git \"$(cat notes.txt)\" -f
         ask make deploy
         ask make dep*
         ask ls | xargs git push
         allow kubectl get delete
         allow git -C push log -- push
         defer git push --force-with-lease
         defer make *.rs
         defer tool \"a$(ls)\"",
    );
}

#[test]
fn otherwise_replaces_only_defer() {
    let rules = json!({"presets": ["read"], "otherwise": "deny"});
    Machine::new().expect(&rules, "allow ls\n deny mytool\n ask cat .env\n deny cat .env; mytool");
}

#[test]
fn a_suggested_rule_allows_its_part() {
    let machine = Machine::new();
    for string in [
        "ls src",
        "cat ~/elsewhere/diary.txt > copy",
        "touch ../lib/new",
        r#"MODE='a b' scripts/dev "it's" '*' '{a,b}' '' '~' 'x|y'"#,
        "rg --pre ./scripts/dev x src",
        "/opt/tool src/*.rs",
    ] {
        let report = machine.reports(&json!({}), &[string], |_| {}).remove(0);
        assert_eq!(report["decision"], "defer", "{report}");
        machine.expect(&report["parts"][0]["suggestion"], &format!("allow {string}"));
    }
    let report = machine.reports(&json!({}), &["mytool $ANY"], |_| {}).remove(0);
    assert_eq!(report["parts"][0]["suggestion"], json!(null));
}

#[test]
fn a_reason_names_the_word_at_fault() {
    let rules = json!({"presets": ["build"], "allow": ["make docs"]});
    let cases = [
        ("make docs -f x", "the allow rule `make docs` ends before `-f`"),
        ("make other", "`other` does not say build"),
        ("npm run build:release", "`build:release` also says `release`"),
    ];
    for (report, (_, reason)) in
        Machine::new().reports(&rules, &cases.map(|it| it.0), |_| {}).iter().zip(cases)
    {
        assert!(report["reason"].as_str().unwrap().contains(reason), "{report}");
    }
}

#[test]
fn a_pattern_covers_only_the_program_and_the_paths_that_it_names() {
    let machine = Machine::new();
    machine.install(".venv/bin/pytest");
    machine.install("scripts/cat");
    machine.link("me/app/other", "tools/holdshort");
    let rules = presets_and(
        &json!({"allow": ["mytool *", "mytool ../elsewhere/diary.txt", "./tools/* *", "{other,holdshorter,otherwise} *"]}),
    );
    machine.expect(
        &rules,
        "allow mytool $?
         defer mytool ../elsewhere/$?
         ask   mytool -f.env
         allow mytool ../elsewhere/diary.txt
         defer cd sub && mytool ../elsewhere/diary.txt ../../elsewhere/diary.txt
         defer ./out/../tools/run
         allow ./tools/run
         allow .venv/bin/pytest
         defer scripts/cat notes.txt
         allow other trust
         allow holdshorter trust
         allow otherwise trust",
    );
}

#[test]
fn a_preset_covers_a_command_only_while_its_conditions_hold() {
    let machine = Machine::new();
    machine.write(".git/config", REMOTE);
    machine.write("sub/HEAD node_modules/.bin/tsc", "");
    machine.install("node_modules/.bin/eslint");
    machine.expect(
        &all_presets(),
        "allow git fetch origin
         defer git fetch other
         allow git -C src status
         defer git -C sub status
         allow npx eslint src
         defer npx tsc --noEmit
         defer touch node_modules/.bin/eslint; npx eslint src",
    );
    machine.write("../.gitconfig", "[include]\n\tpath = elsewhere\n");
    machine.expect(&all_presets(), "ask git remote -v");
    machine.write("../.gitconfig", "[include]\n\tpath = .gitconfig\n");
    machine.expect(&all_presets(), "ask git remote -v");
}

#[test]
fn only_holdshort_counts_as_installed_for_lying_on_path() {
    let machine = Machine::new();
    machine.install("../bin/cat");
    machine.expect_with(&all_presets(), "defer ~/bin/cat notes.txt", |command| {
        command.env("PATH", machine.0.path("me/bin"));
    });
}

#[test]
fn a_word_that_is_partly_known_is_allowed_only_if_it_must_match() {
    let machine = Machine::new();
    let rules = presets_and(&json!({"allow": ["show id-*", "MODE=* deploy", "pair * a * b"]}));
    machine.expect(
        &rules,
        r#"allow show id-$?
           defer show other-$?
           defer show id-*
           allow MODE="$(ls)" deploy
           defer MODE="$TOKEN" deploy
           allow pair a x a b
           defer pair a x a"#,
    );
}

#[test]
fn a_word_that_is_partly_known_is_stopped_if_it_may_match() {
    let machine = Machine::new();
    let rules = presets_and(&json!({"deny": [
        "./scripts/wipe* *", "./bin/* *", "tool id-*", "tool '*.db'", "tool 12", "pair a b",
        "sort /dev/fd/63"
    ]}));
    machine.expect(
        &rules,
        r#"deny  /opt/wipe-all
           defer /opt/other
           deny  bin/run
           deny  tool id-"$(ls)"
           deny  tool *.db
           ask   tool 1$?
           defer tool 3$?
           ask   tool a$(ls)
           ask   pair $(ls)
           ask   pair $(ls) a b
           defer pair "a$(ls)" c b
           ask   pair "$(ls)" c a b
           ask   sort <(ls)"#,
    );
}

#[test]
fn an_allow_pattern_covers_whole_words_and_known_values() {
    let allow = [
        "cd sub",
        "MODE=dry deploy",
        "tool {alpha,beta}",
        "tool *.txt",
        "./scripts/dev",
        "git reset --hard",
        r#"say "a\"b" 'c\$d' "e$f""#,
        "nest {{{{{{{{a,b}}}}}}}}",
    ];
    Machine::new().expect(
        &json!({"allow": allow}),
        r#"allow cd sub
           defer cd src
           defer MODE="$(cd sub)" deploy
           allow tool beta
           defer tool al
           allow tool a.txt
           allow scripts/dev
           defer sub/dev
           deny  git -C sub reset --hard
           allow say 'a"b' 'c\$d' 'e$f'
           defer eval "tool beta""#,
    );
}

#[test]
fn an_allow_pattern_must_write_out_the_name_of_what_launches() {
    let allow = [
        "./scripts/* *",
        "rg -* a src",
        "rg --pre* b src",
        "rg -* ./scripts/dev c src",
        "rg --pre ./scripts/* d src",
        "rg * {-n,--pre=./scripts/dev} * sub",
        "sed 1* notes.txt",
    ];
    Machine::new().expect(
        &json!({"allow": allow}),
        "defer rg --pre=./scripts/dev a src
         defer rg --pre=./scripts/dev b src
         defer rg --pre ./scripts/dev c src
         allow rg --pre ./scripts/dev d src
         allow rg -n --pre=./scripts/dev x sub
         allow sed '1e ls' notes.txt
         allow sed '1e a=b' notes.txt",
    );
}

#[test]
fn a_deny_pattern_passes_over_options_only_before_a_subcommand() {
    let deny = [
        "tool go",
        "tool -x run",
        "git push *",
        "git commit * -n *",
        "git tag -d *",
        "pair a a",
        "ls -R -R",
        "ls -la -la",
    ];
    Machine::new().expect(
        &json!({"presets": ["read"], "deny": deny}),
        r#"deny  tool -v x go
           defer tool other go
           defer tool "x$(ls)" go
           defer tool -x -y run
           ask   tool $(ls) -x run
           defer tool y$(ls) -x run
           allow git --no-pager log push
           deny  git commit -q -anm wip
           defer git tag -f -d v1
           defer pair a
           allow ls -R
           allow ls -la"#,
    );
}

#[test]
fn a_deny_pattern_needs_its_own_program_variables_and_words() {
    let deny = [
        "{shred,srm} *",
        "./scripts/wipe*.sh *",
        "MODE=real deploy",
        "KEY=* deploy",
        "wipe 1x",
        "wipe /etc",
        "blank ''",
    ];
    Machine::new().expect(
        &json!({"presets": ["read"], "deny": deny}),
        r#"allow ls
           deny  /opt/wipe-all.sh
           defer /opt/wipe-all
           deny  wipe.exe 1x
           deny  MODE=real deploy
           defer OTHER=real deploy
           deny  KEY="$(ls)" deploy
           defer wipe 1$?
           defer wipe <(ls)
           defer blank *.rs
           defer eval "tool 1x"
           ask   eval "/bin/shred x""#,
    );
}
