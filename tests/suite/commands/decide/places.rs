//! `decide --sandbox`: where a string runs, and the decision there.

use serde_json::{Value, json};

use super::{Machine, REMOTE, all_presets, presets_and};

impl Machine {
    /// Each line of `table` is a decision, a place and a string.
    #[track_caller]
    fn expect_places(&self, rules: &Value, table: &str) {
        let rows = table.lines().filter_map(|line| {
            let (decision, rest) = line.trim().split_once(' ')?;
            let (place, text) = rest.trim().split_once(' ')?;
            Some((json!([decision, place]), text.trim()))
        });
        let (wanted, strings): (Vec<_>, Vec<_>) = rows.unzip();
        let search_path = format!("{}:/usr/bin", self.0.path("me/app/.venv/bin").display());
        let reports = self.reports(rules, &strings, |command| {
            command.arg("--sandbox").env("PATH", &search_path);
        });
        let wrong =
            wanted.iter().zip(&strings).zip(&reports).filter_map(|((wanted, text), got)| {
                let found = json!([got["decision"], got["place"]]);
                (found != *wanted).then(|| format!("{text}\n    got {found}: {}", got["reason"]))
            });
        let wrong = Vec::from_iter(wrong);
        assert!(!strings.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
    }

    fn place_in_project(&self, string: &str) -> Value {
        let ran = self.run(&["decide", "--sandbox", "--format", "json", string]);
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        json!([report["decision"], report["place"]])
    }
}

#[test]
fn a_string_that_starts_outside_the_project_stays_outside() {
    let machine = Machine::new();
    let file = machine.save("rules.json", &all_presets());
    let temp = machine.0.path("temp");
    for (cwd, place) in [
        ("src", "sandbox"),
        ("/usr", "outside"),
        (temp.to_str().unwrap(), "outside"),
        ("out", "outside"),
    ] {
        let ran = machine.run(&[
            "decide",
            "--sandbox",
            "--rules",
            &file,
            "--cwd",
            cwd,
            "--format",
            "json",
            "mytool",
        ]);
        assert_eq!(ran.json()["place"], place, "{cwd}");
    }
}

#[test]
fn anything_else_is_allowed_in_the_sandbox() {
    let table = r#"
        allow sandbox npm test
        allow sandbox python3 -c 'print(1)'
        allow sandbox ./scripts/dev &
        allow sandbox rm -rf build
        allow sandbox eval "$(unknowntool)"
        allow sandbox f() { ls; }; f
        allow sandbox kill $(cat pid)
        allow sandbox grep -r token .
        allow sandbox find . -name '*.pyc' -delete
        allow sandbox rsync -a --exclude .git src/ copy
        allow sandbox git commit --amend -m x && git rebase main
        allow sandbox git worktree add @/temp/tree
        allow sandbox git clone . @/temp/copy
        allow sandbox cd @/temp && node a.js > out.txt
        allow sandbox curl -s http://localhost:3000/a -H 'Origin: https://example.com'
        allow sandbox curl 127.0.0.1:8000 -o out.html
        allow sandbox wget -O out.html 'http://[::1]:8000'
        allow sandbox npm run install
        allow sandbox npm test -- -g name
        allow sandbox cat ~/.claude/skills/a/SKILL.md ~/.cargo/registry/a /etc/hosts
        allow sandbox unknowntool /api/users
        allow sandbox npm ci --offline
        allow sandbox docker --version
        allow sandbox holdshort verify && holdshort status"#;
    let machine = Machine::new();
    machine.expect_places(&all_presets(), table);
    machine.expect_places(&json!({}), table);
}

#[test]
fn what_is_stopped_today_is_stopped_as_before() {
    let machine = Machine::new();
    machine.0.write("me/app/.env", "TOKEN=long-enough\n");
    machine.expect_places(
        &presets_and(&json!({"ask": ["make deploy *"], "deny": ["terraform destroy *"]})),
        r#"
        ask   outside make deploy
        ask   outside make $target
        deny  outside ls; terraform destroy
        ask   outside eval 'terraform destroy'
        deny  outside git reset --hard
        deny  outside rm -rf ~
        ask   outside cat .env
        ask   outside eval "$x" < .env
        ask   outside unknowntool ~/.ssh/id_ed25519
        ask   outside echo x > .git/hooks/pre-commit
        ask   outside f() { :; }; touch .agentic/rules.json
        ask   outside git add -A
        ask   outside git config user.name me
        defer outside mkdir .claude/skills
        defer outside perl -pi -e s/a/b/ .git/config
        deny  outside holdshort trust --yes
        defer outside holdshort unknown
        defer outside holdshort sandbox stop
        deny  outside holdshort sandbox run -- git reset --hard
        allow outside holdshort sandbox status
        allow outside holdshort sandbox status --format json
        allow outside holdshort log"#,
    );
}

#[test]
fn what_the_sandbox_lacks_takes_a_string_outside() {
    let machine = Machine::new();
    machine.0.write("me/app/.git/config", REMOTE);
    machine.0.write("me/app/.git/packed-refs", "0 refs/remotes/origin/theirs\n");
    machine.expect_places(
        &all_presets(),
        r#"
        defer outside npm install
        defer outside yarn
        defer outside npm rm -g a
        defer outside python3 -m pip install -r requirements.txt
        defer outside uv sync
        defer outside cargo add serde
        defer outside go get example.com/a
        defer outside go run example.com/a@latest
        defer outside npx absent
        defer outside timeout 9 docker ps
        defer outside aws s3 ls
        defer outside ssh host ls
        defer outside sudo ls
        defer outside curl -s https://example.com/a | head
        defer outside curl http://localhost@example.com/
        defer outside wget example.com
        defer outside git -C sub push
        defer outside git clone https://example.com/a.git
        defer outside git remote add other ../other
        defer outside git worktree add ../tree
        defer outside cat ~/elsewhere/diary.txt
        defer outside cat out/*
        defer outside ~/elsewhere/tool
        defer outside echo x > /etc/motd
        defer outside eval "$x" ~/elsewhere/diary.txt
        allow outside gh pr view 1 | head
        allow outside git fetch origin && git status
        allow outside git switch -c mine origin/theirs
        allow outside git switch theirs
        allow sandbox git switch -c mine --no-track origin/theirs
        allow sandbox git switch -c mine
        ask   outside gh pr view 1; grep -r token ."#,
    );
}

#[test]
fn no_preset_takes_the_projects_code_outside() {
    let machine = Machine::new();
    machine.0.write("me/app/.git/config", REMOTE);
    machine.0.write("me/app/sub/.git/config", REMOTE);
    let rules = presets_and(&json!({
        "allow": ["./scripts/dev", "./scripts/ls", "npm ci", "make docs", "git push"],
        "sandbox": {"outside": ["cargo test *", "make docs"]},
    }));
    machine.expect_places(
        &rules,
        r#"
        defer outside gh pr view 1 && npm test
        defer outside gh pr view 1 && ./scripts/dev
        defer outside gh pr view 1 && ./scripts/ls
        defer outside holdshort log; ./scripts/dev
        defer outside npm ci && npm test
        defer outside cargo test
        defer outside git -C sub fetch origin
        defer outside git add sub && git status && git push
        defer outside cp notes.txt .venv/bin/gh && gh pr list
        defer outside cp notes.txt .venv/bin/ls; ls; gh pr list
        defer outside mv src .venv && gh pr list
        allow outside npm ci | tail
        allow outside make docs
        allow outside git commit -m x && git push
        allow outside gh pr view 1 && git status
        allow sandbox cargo build"#,
    );
    machine.0.write("me/app/.git/hooks/pre-commit", "");
    machine.expect_places(&rules, "defer outside git commit -m x && git push");
    machine.0.write("me/app/.git/index", b"DIRC\0\0\0\x02\0\0\xe0\0");
    machine.expect_places(&rules, "defer outside gh pr view 1 && git status");
    machine.0.write("me/app/.venv/bin/holdshort", "");
    machine.expect_places(&rules, "defer outside holdshort log");
    machine.0.write("me/app/.venv/bin/gh", "");
    machine.expect_places(&rules, "defer outside gh pr view 1");
}

#[test]
fn a_file_too_large_to_save_costs_a_prompt_only_where_it_would_be_lost() {
    let machine = Machine::new();
    std::fs::File::create(machine.0.path("me/app/huge")).unwrap().set_len(129 << 20).unwrap();
    machine.expect(&all_presets(), "ask rm huge\n defer unknowntool; rm huge");
    machine.expect_places(&all_presets(), "allow sandbox rm huge");
}

#[test]
fn a_commit_that_must_be_signed_runs_outside() {
    let machine = Machine::new();
    machine.0.write("me/.gitconfig", "[include]\n\tpath = signing\n");
    machine.0.write("me/signing", "[commit]\n\tgpgSign = true\n[tag]\n\tgpgsign\n");
    machine.expect_places(
        &all_presets(),
        "allow outside git commit -m x
         defer outside git rebase main
         defer outside git tag v1
         allow sandbox git tag -l
         allow sandbox git commit --no-gpg-sign -m x",
    );
    machine.0.write("me/app/.git/config", "[commit]\n\tgpgsign = false\n");
    machine.expect_places(
        &all_presets(),
        "allow sandbox git commit -m x
         defer outside git commit -S -m x",
    );
}

#[test]
fn the_rules_change_the_sandbox() {
    let machine = Machine::new();
    let expect = |more: Value, table: &str| machine.expect_places(&presets_and(&more), table);
    expect(json!({"otherwise": "ask"}), "ask sandbox unknowntool \n allow sandbox npm test");
    expect(json!({"otherwise": "deny"}), "deny sandbox unknowntool \n deny outside npm ci");
    expect(json!({"sandbox": false}), "defer outside npm test \n allow outside ls");
    expect(json!({"sandbox": {"network": true}}), "allow sandbox npm ci \n defer outside git push");
    expect(json!({"sandbox": {"show": ["TOKEN"]}}), "allow sandbox grep -r token .");
    expect(
        json!({"sandbox": {"show": [".env"]}}),
        "ask outside grep -r x . \n ask outside cat .env",
    );
    expect(json!({"paths": {"read": ["~/elsewhere"]}}), "allow sandbox unknowntool out/diary.txt");
}

#[test]
fn a_projects_file_opens_nothing_until_it_is_trusted() {
    let machine = Machine::new();
    let (inside, outside) = (json!(["allow", "sandbox"]), json!(["defer", "outside"]));
    machine.save("me/app/.agentic/rules.json", &json!({}));
    assert_eq!(machine.place_in_project("unknowntool"), outside);
    assert_eq!(machine.run(&["trust", "--yes"]).status, 0);
    assert_eq!(machine.place_in_project("unknowntool"), inside);

    let open = json!({"sandbox": {"network": true, "outside": ["unknowntool"]}});
    machine.save("me/app/.agentic/rules.json", &open);
    assert_eq!(machine.place_in_project("unknowntool"), inside);
    assert_eq!(machine.place_in_project("npm ci"), outside);
    assert!(machine.run(&["trust", "--yes"]).stdout.contains("network"));
    assert_eq!(machine.place_in_project("unknowntool"), outside);
    assert_eq!(machine.place_in_project("npm ci"), inside);
}

#[test]
fn a_faulty_sandbox_key_is_refused_by_its_cause() {
    let machine = Machine::new();
    for (sandbox, cause) in [
        (json!(true), "expected false or an object"),
        (json!({"port": [1]}), "did you mean \"ports\"?"),
        (json!({"ports": [65_536]}), "choose a number in that range"),
        (json!({"ports": Vec::from_iter(1..=65)}), "it has 65"),
        (json!({"show": ["$TOKEN"]}), "without `$`"),
        (json!({"show": ["~other"]}), "only `~/` is expanded"),
        (json!({"show": [""]}), "not a file or a variable"),
        (json!({"outside": ["a | b"]}), "sandbox.outside[0]"),
    ] {
        let file = machine.save("rules.json", &json!({"sandbox": sandbox}));
        let ran = machine.run(&["decide", "--rules", &file, "ls"]);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{sandbox}: {}", ran.stderr);
    }
}

#[test]
fn the_place_is_printed_and_replayed() {
    let machine = Machine::new();
    let file = machine.save("rules.json", &all_presets());
    let arguments = ["capture", "decide", "--sandbox", "--rules", &file, "npm ci"];
    let live = machine.run(&arguments[1..]);
    assert!(live.stdout.contains("\nplace: outside (`npm ci`: it needs the network)\n"));
    machine.0.write("me/app/capture.json", machine.run(&arguments).stdout);
    let replayed = machine.run(&["replay", "capture.json"]);
    assert_eq!((replayed.stdout, replayed.status), (live.stdout, live.status));
    assert!(
        !machine
            .run(&["decide", "--rules", &file, "--format", "json", "ls"])
            .stdout
            .contains("place")
    );
}

#[test]
fn a_capture_holds_no_name_from_a_secret_folder() {
    let machine = Machine::new();
    machine.link("me/app/keys", "../.ssh").0.write("me/app/vault/plans", "text\n");
    machine.save("me/.config/holdshort/rules.json", &json!({"paths": {"secret": ["vault"]}}));
    for string in ["grep -r x ~/.ssh", "grep -r x keys/", "rg x vault", "cd ~/.ssh && rg x"] {
        let capture = machine.run(&["capture", "decide", string]).stdout;
        assert!(capture.contains("observations"));
        assert!(!capture.contains("id_ed25519") && !capture.contains("plans"), "{string}");
    }
}

#[test]
fn a_branch_that_tracks_a_remote_one_is_made_and_removed_outside() {
    let machine = Machine::new();
    machine.write(".git/config", &format!("{REMOTE}[branch \"tracking\"]\n"));
    machine.write(".git/packed-refs", "0 refs/remotes/origin/theirs\n");
    machine.expect_places(
        &all_presets(),
        "allow outside git branch mine origin/theirs
         allow sandbox git branch mine main
         allow sandbox git branch theirs
         allow sandbox git branch --list a origin/theirs
         defer outside git branch -d tracking
         allow sandbox git branch -d other
         defer outside git worktree add @/temp/tree theirs
         allow sandbox git switch other",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn only_what_the_sandbox_really_lacks_counts() {
    let machine = Machine::new();
    machine.install("node_modules/.bin/eslint");
    machine.expect_places(
        &all_presets(),
        r#"allow sandbox npx eslint src
           allow sandbox git clone /usr/share/a @/temp/copy
           allow sandbox ~/elsewhere/holdshort verify
           allow sandbox mkdir holdshort
           defer outside git clone . ../copy
           defer outside git clone . /opt/copy
           defer outside curl http://127.example.com/
           defer outside curl http://192.0.2.1/
           defer outside wget "$(ls)" example.com
           allow sandbox eval "$x" out ~/elsewhere/missing
           defer outside cat ~/elsewhere/missing
           defer outside make -C /usr test
           allow sandbox ls /usr
           allow sandbox echo x > /dev/tty
           allow sandbox cat /proc/meminfo @/temp/old/file
           allow outside ls /run"#,
    );
}

#[test]
fn gits_settings_are_read_by_section_and_in_order() {
    let machine = Machine::new();
    machine.write(".git/config", REMOTE);
    machine.write("../on", "[commit]\n\tgpgsign\n");
    machine.write("../off", "[commit]\n\tgpgsign = no\n");
    machine.write(
        "../.gitconfig",
        "[include]\n\tpath = on\n\tpath = off\n[commit]\n\tverbose\n[other]\n\tgpgsign\n",
    );
    machine.expect_places(
        &all_presets(),
        "allow sandbox git commit -m x
         allow outside git commit -m x && git fetch origin",
    );
    machine.write("../.gitconfig", "[commit]\n\tverbose\n[other]\n\tgpgsign\n");
    machine.expect_places(&all_presets(), "allow sandbox git commit -m x");
    machine.write("../.gitconfig", "[core]\n\thooksPath = hooks\n");
    machine.expect_places(&all_presets(), "defer outside git commit -m x && git fetch origin");
    machine.write("../.gitconfig", "[include]\n\tpath = elsewhere\n");
    machine.expect_places(&all_presets(), "defer outside git commit -m x && git fetch origin");
}
