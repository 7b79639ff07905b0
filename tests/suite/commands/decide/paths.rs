//! The path rules.

use serde_json::json;

use super::{Machine, all_presets, presets_and};

#[test]
fn a_path_counts_where_it_leads() {
    let machine = Machine::new();
    machine.link("me/app/dangling", "../elsewhere/new").link("me/app/loop", "loop");
    machine.link("me/app/deep", "sub/../../elsewhere").link("me/app/here", "/proc/self/cwd");
    machine.link("me/elsewhere/back", "../app/notes.txt");
    machine.expect(
        &all_presets(),
        "allow cat inner/a.rs /etc/hosts ~/.cargo/registry/x
         allow echo x > missing/../inner/new
         allow echo x > @/temp/new 2> /dev/stderr < /dev/null
         defer echo x > dangling
         defer echo x > out/../new
         defer echo x > missing/../out/new
         defer cat deep/diary.txt
         defer cat loop
         defer rm ../elsewhere/back
         defer cat /home/someone/notes /dev/null
         defer cat /HOME/someone/notes
         defer cat here/notes.txt
         defer cat /proc/self/cwd/notes.txt
         defer cat /proc/1/root/etc/hosts
         defer cat /dev/fd/7
         defer cat /dev/sda
         defer echo x < /etc/hosts > /dev/stdin
         defer rm /dev/null
         ask   grep -r key /
         ask   grep -r key /proc
         ask   grep -r key @/
         defer cd /etc && make test",
    );
}

#[test]
fn secrets_are_asked_about_under_any_name() {
    let machine = Machine::new();
    machine.0.write("me/app/config/real", "").write("me/app/sub/db.sqlite", "");
    machine.0.write("me/app/tool/.env/lib.py", "").write("vault/token", "");
    machine.link("me/app/.env.local", "config/real").link("me/app/plain", ".env");
    machine.link("me/vault", "../vault");
    let mut rules = all_presets();
    rules["paths"] = json!({"secret": ["*.sqlite", "sub/{b,c}.txt", "~/vault"]});
    rules["allow"] = json!(["mytool *"]);
    machine.expect(
        &rules,
        "allow cat .env.example tool/.env/lib.py id_rsa.pub
         allow ls -l .env
         allow cat src/*.pem
         ask mytool missing.pem
         ask mytool --name=.env.production
         ask unknowntool ~/.aws/missing
         ask cat .ENV
         ask cat plain
         ask cat config/real
         ask cat .en?
         ask cat .[a-f]nv
         ask cat < .env
         ask echo x >> .env
         ask cat /proc/1/environ
         ask cat /proc/self/environ
         ask cat sub/.npmrc
         ask cat sub/db.sqlite
         ask cat SUB/B.txt
         ask cat @/vault/token
         ask mytool .env
         ask mytool --file=.env
         ask mytool -d @.env
         ask cp -r sub @/temp/copy",
    );
}

#[test]
fn protected_paths_are_asked_about_at_any_depth() {
    let machine = Machine::new();
    machine.0.write("me/app/dotfiles/shell", "").write("temp/kit/.claude/settings.json", "");
    machine.0.write("temp/.envrc", "").write("temp/repo/.git/HEAD", "");
    machine.link("me/.zshrc", "app/dotfiles/shell").link("me/app/hooks", ".git/hooks");
    machine.link("me/.config/holdshort/rules.json", "../../app/dotfiles/rules");
    machine.expect(
        &all_presets(),
        "allow cat .git/HEAD
         allow touch .gitignore .github/ci.yml .claude/plans/a.md .claude/worktrees/one/src/a.rs
         ask touch sub/.GIT/config
         ask touch hooks/pre-commit
         ask touch .claude/worktrees/one/.claude/settings.json
         ask touch .claude/worktrees/one/.git
         ask touch .claude/plans/../settings.json
         ask touch .mcp.j\u{17f}on
         ask touch dotfiles/shell
         ask touch dotfiles/rules
         ask touch @/rules.json
         ask cp @/temp/.envrc sub
         ask mkdir new && cp @/temp/.envrc new
         ask cp -r @/temp/kit/. sub
         ask cp -r @/temp/kit sub
         ask mv @/temp/kit sub
         ask rm -r @/temp/repo",
    );
}

#[test]
fn a_fact_does_not_outlive_a_change() {
    let machine = Machine::new();
    machine.link("temp/kit/link", "/etc").link("temp/into/old/file", "/etc/hosts");
    machine.expect(
        &all_presets(),
        "allow cat notes.txt; mv notes.txt renamed.txt
         allow mv notes.txt src && cat src/a.rs
         allow rm -rf @/temp/old && mkdir @/temp/old && cp notes.txt @/temp/old/
         allow cp -r src @/temp/copy
         defer mv inner moved; echo x > moved/new
         defer mv inner MOVED; echo x > moved/new
         defer echo x > moved/new | mv inner moved
         defer echo x > moved/new & mv inner moved
         defer while true; do echo x > moved/new; mv inner moved; done
         defer bash -c 'mv inner moved' && echo x > moved/../new
         defer rm inner && echo x > inner/new
         defer touch ./-rf; rm *.txt -- && rm ?rf
         defer cp -r @/temp/kit sub
         defer cp -r @/temp/old @/temp/into
         defer git switch main && echo x > sub/new
         defer echo x > sub/HEAD; cd sub && git status",
    );
}

#[test]
fn only_the_temp_folder_loses_whole_folders() {
    Machine::new().expect(
        &all_presets(),
        "allow rm -rf @/temp/old
         allow rm notes.txt
         defer rm -rf src
         defer rm -rf @/temp
         defer rm -rf @/me/elsewhere
         defer rm -rf @/temp/../me/elsewhere",
    );
}

#[test]
fn a_project_that_holds_a_home_grants_none_of_it() {
    let machine = Machine::new();
    let table = "defer touch @/me/new\n defer cat @/me/elsewhere/diary.txt\n allow echo hi";
    for project in [machine.0.path("me"), machine.0.root().into(), "/".into()] {
        machine.expect_with(&all_presets(), table, |it| _ = it.arg("--project").arg(&project));
    }
    machine
        .expect_with(&all_presets(), "defer touch /etc/new", |it| _ = it.args(["--project", "/"]));
}

#[test]
fn without_a_home_only_the_tilde_is_lost() {
    let table = "allow touch new\n defer cat ~/notes\n defer cat /root/notes\n defer cat /home/a/b";
    Machine::new().expect_with(&all_presets(), table, |it| _ = it.env_remove("HOME"));
}

#[test]
fn a_shell_may_remember_the_link_that_led_to_it() {
    let machine = Machine::new();
    machine.link("me/elsewhere/way", "../app/sub");
    let adjust = |it: &mut std::process::Command| {
        it.current_dir(machine.0.path("me/app/sub")).env("PWD", machine.0.path("me/elsewhere/way"));
    };
    machine.expect_with(&all_presets(), "allow touch new\n defer cd .. && touch new", adjust);
}

#[test]
fn the_rules_add_paths() {
    let mut rules = all_presets();
    rules["paths"] = json!({"read": ["~/elsewhere"], "write": ["../lib"]});
    Machine::new().expect(
        &rules,
        "allow cat out/diary.txt
         allow touch ../lib/new
         defer touch out/new
         defer touch ../library/new
         ask touch ../lib/.envrc",
    );
}

#[test]
fn a_folder_that_is_shown_whole_is_judged_file_by_file() {
    let machine = Machine::new();
    machine.0.write("me/app/config/deep/.env", "").write("temp/kit/id_rsa", "");
    machine.link("me/app/linked/hosts", "../../elsewhere/diary.txt");
    machine.expect(
        &json!({"presets": ["read"], "allow": ["tar *"]}),
        "allow git diff --no-index src sub
         allow git diff -- src config
         allow git diff main..topic @/me/app/config
         allow diff src sub
         allow tar -cf - src
         ask git diff --no-index src config
         ask git diff src config --no-index
         ask git diff @/temp/old config
         ask git diff ../../temp/ol* config
         ask cd @/temp && git diff old kit
         ask diff -rN --no-dereference src config
         ask diff --from-file=config src
         ask tar -cf - config
         defer diff src linked",
    );
}

#[test]
fn a_wildcard_covers_no_secret_or_protected_file_that_a_subcommand_implies() {
    Machine::new().expect(
        &json!({"presets": ["read"], "allow": ["{git,gh,npm,kubectl} *"]}),
        "allow git config alias.x
         allow git config get alias.x
         allow git config --list
         allow kubectl config current-context
         ask git config core.pager sh
         ask git config --global alias.x '!sh'
         ask git config core.hooksPath --get
         ask git config set alias.x y
         ask git config --comment get alias.x y
         ask git config --unse alias.x
         ask git config edit
         ask git --attr-source HEAD config alias.x y
         ask git credential fill
         ask git credential-store get
         ask gh auth token
         ask gh auth status -at
         ask gh alias set x '!sh'
         ask npm config set script-shell x
         ask kubectl config view --raw
         defer git --attr-source HEAD -c core.pager=sh log
         defer git hook run pre-commit
         defer git init --template=sub",
    );
}

#[test]
fn a_report_lists_a_path_once() {
    for report in
        Machine::new().reports(&all_presets(), &["cargo test", "cat notes.txt ./notes.txt"], |_| {})
    {
        assert_eq!(report["parts"][0]["paths"].as_array().unwrap().len(), 1, "{report}");
    }
}

#[test]
fn a_guarded_name_is_spared_only_where_it_can_do_no_harm() {
    let machine = Machine::new();
    machine.write(".git/index.lock dotfiles/shell ../../temp/kit/.claude/settings.json", "");
    machine.link("me/.zshrc", "app/dotfiles/shell");
    machine.link("me/app/hooks", ".git/hooks");
    let rules = presets_and(&json!({"paths": {"write": [".config"]}}));
    machine.expect(
        &rules,
        r#"defer rm .git/index.lock
           ask   touch .git/index.lock
           ask   rm .git/HEAD
           defer mkdir .claude/new
           allow echo x > @/temp/row.key
           ask   echo x > row.key
           ask   cat @/temp/row.key
           allow touch @/temp/.bashrc
           ask   touch .bashrc
           ask   touch .venv/bin/holdshort
           ask   touch .config/git/config
           ask   rm -r dotfiles
           allow diff -r --no-dereference @/temp/kit src
           allow ls -R @/temp/kit
           defer eval "$x" hooks .claude/worktrees/one
           defer eval "$x" tool=curl"#,
    );
}

#[test]
fn a_folder_that_holds_a_home_or_a_secret_is_not_taken_whole() {
    let machine = Machine::new();
    machine.write("../.config/tool/a ../../temp/kit/a", "");
    let rules =
        presets_and(&json!({"paths": {"read": ["~"], "secret": ["../../temp/old/deep/*.db"]}}));
    machine.expect(
        &rules,
        "allow ls @/
         defer ls -R @/
         allow ls -R @/temp/old
         defer cp -r @/temp/old new
         defer cp -r ~/.config new
         allow cp -r @/temp/kit new
         defer rmdir @/temp
         allow touch @/temp
         defer mv notes.txt /dev/null",
    );
    let rules = presets_and(&json!({"paths": {"secret": ["../../temp/*/a.db"]}}));
    machine.expect(&rules, "defer cp -r @/temp/kit new");
}

#[test]
fn a_project_in_the_temp_folder_is_not_scratch() {
    let machine = Machine::new();
    machine.expect_with(
        &all_presets(),
        "defer rm -rf @/temp/old/file
         allow rm -rf @/temp/other",
        |command| _ = command.arg("--project").arg(machine.0.path("temp/old")),
    );
}

#[test]
fn outside_the_project_nothing_that_exists_is_destroyed() {
    let machine = Machine::new();
    machine.write("../.cache/tool/a", "");
    machine.link("me/app/diary", "../elsewhere/diary.txt");
    let rules =
        presets_and(&json!({"allow": ["rm *"], "paths": {"write": ["~/elsewhere", "~/.cache"]}}));
    machine.expect(
        &rules,
        "allow rm diary
         defer echo x > diary
         allow echo x >> diary
         allow { ls; } >> diary
         allow touch diary
         allow echo x > out/new
         defer rm -r out/
         defer mv ~/elsewhere new
         allow prettier --write ~/elsewhere
         allow rm ~/.cache/tool/a",
    );
}

#[test]
fn a_copy_is_judged_by_what_earlier_parts_left_at_both_ends() {
    let machine = Machine::new();
    machine.write("../../temp/kit/hooks/a ../../temp/to/.github/a", "");
    machine.link("temp/into/old/file", "../../../me/app/notes.txt");
    machine.link("me/app/alias", "notes.txt");
    machine.link("me/app/dangling", "nowhere");
    machine.expect(
        &all_presets(),
        "allow cp -R @/temp/kit @/temp/to/.github
         allow touch @/temp/to/.github; rm notes.txt; cp -R @/temp/kit @/temp/to/.github
         ask   rm -r @/temp/to/.github; cp -R @/temp/kit @/temp/to/.github
         defer cp -r @/temp/old @/temp/into
         defer mv inner sub/moved; cp -r sub new
         allow cp -R @/temp/old sub; cat sub/b.txt
         defer cp -R @/temp/old/. sub; cat sub/b.txt
         defer cp -R @/temp/ol*/ sub; cat sub/b.txt
         allow cp -R @/temp/old/. .
         defer sed -i s/a/b/ alias; cat alias
         allow cat moved/a | cat; mv inner moved
         allow touch a | touch b
         allow git checkout topic
         defer git checkout dangling
         defer touch topic; git checkout topic
         defer mkdir -p topic/a; git checkout topic",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn only_the_open_files_of_a_process_are_read() {
    let machine = Machine::new();
    machine.expect(
        &all_presets(),
        "allow cat /proc/meminfo /proc/1/status /proc/self/status
         defer cat /proc/1/cmdline
         defer cat /proc/self/maps
         defer cat /proc/self/../../etc/hosts",
    );
}

#[test]
fn the_shells_surroundings_count() {
    let machine = Machine::new();
    machine.write("../../temp/tmp.XXXXXXXXXX", "");
    machine.expect(
        &all_presets(),
        r#"allow cd a:b && touch CON C:/new
           defer d=$(mktemp -d); rm -rf "$d"
           allow cat <<< text
           defer cat <<< "$TOKEN"
           allow cat /dev/stdin < notes.txt
           defer tee /dev/stdin < /etc/hosts
           defer LD_PRELOAD=x true"#,
    );
    machine.expect_with(
        &all_presets(),
        "defer cd sub && ls
         allow cd ./sub && ls",
        |command| _ = command.env("CDPATH", "/"),
    );
    let rules = presets_and(&json!({"allow": ["cat *", "mytool"]}));
    machine.expect_with(
        &rules,
        "allow cat /etc/hosts
         defer cat --unknown /etc/hosts
         defer git branch
         defer mytool",
        |command| {
            _ = command
                .arg("--project")
                .arg(machine.0.path("me/app"))
                .current_dir(machine.0.path("me/elsewhere"))
        },
    );
}

#[test]
fn a_whole_folder_is_judged_by_its_folders_and_by_what_may_be_in_it_by_then() {
    let machine = Machine::new();
    std::fs::create_dir_all(machine.0.path("temp/bare/.git")).unwrap();
    machine.link("temp/old/hooks", "../../me/app/.git/hooks").write("../../temp/kit/a", "");
    let allow = ["rm *", "rmdir /home/someone", "rmdir /opt/someone"];
    machine.expect(
        &presets_and(&json!({"allow": allow})),
        "ask   cp -r @/temp/bare new
         allow rm -r @/temp/old
         allow rm -r sub
         defer cp -R @/temp/kit/. sub; rm -r sub
         defer rm notes.txt; mkdir notes.txt; mv inner notes.txt/a; cp -r notes.txt new
         ask   touch tools/holdshort
         allow rmdir /opt/someone
         defer rmdir /home/someone",
    );
}

#[test]
fn a_removed_folder_is_searched_for_protected_names_without_a_dot() {
    let machine = Machine::new();
    for name in
        ["web/OpenCode.json", "tools/bin/holdshort", "lib/.github/hooks/a", "debug/holdshort"]
    {
        machine.0.write(&format!("me/app/{name}"), "text\n");
    }
    machine.expect(
        &json!({"allow": ["rm *"]}),
        "ask   rm -r web
         ask   rm -r tools/bin
         ask   rm -r lib/.github
         allow rm -r debug src",
    );
}
