//! Secrets are unreadable, and git neither minds nor commits what stands in for them.

use serde_json::json;

use super::rig::in_sandbox;
use crate::confine::site::assert_says;

#[test]
fn no_secret_can_be_read_at_any_depth_or_after_a_move() {
    in_sandbox(|rig| {
        for name in [
            ".env",
            "a b/c/.env.local",
            "a b/id_rsa",
            ".aws/config",
            "target/debug/.env",
            "private/x",
            "conf/real",
            "shut/.env",
        ] {
            rig.scratch.write(&format!("project/{name}"), "made-up");
        }
        rig.scratch.write("project/.env.example", "example");
        rig.rules(&json!({"paths": {"secret": ["private/**"]}}));
        rig.shell("ln -s conf/real .env.production");
        rig.attempts(&[
            ("grep -r made-up .", false),
            ("grep -r example . && cp .env target/.env", true),
            ("echo X=1 >> .env", false),
            ("mv .env plain", false),
            ("rm .env.production", false),
            ("mkdir node_modules; mv 'a b' node_modules", false),
            ("chmod 100 shut; touch conf/CACHEDIR.TAG", true),
            ("git update-index --add --cacheinfo 100644,$(git hash-object -w src/a),.env", true),
        ]);
        rig.attempts(&[("chmod 755 shut; grep -r made-up .", false), ("rm target/.env", true)]);
    });
}

#[test]
fn git_commits_neither_a_mask_nor_a_deletion() {
    in_sandbox(|rig| {
        rig.shell(
            "echo fixture > test.key; echo blank > .env.dev; git add -A; git commit -qm tracked
             echo made-up > .env.dev; echo made-up > .env; mkdir 'a b'; echo made-up > 'a b/x.pem'",
        );
        assert_eq!(
            rig.prints("git status --porcelain; cat test.key .env.dev .env"),
            "fixture\nblank\n"
        );
        rig.prints(
            "echo b >> src/a; git stash -qu; git stash pop -q; git add -A; git commit -qm work",
        );
        assert_ne!(rig.inside("git add -f .env").status, 0);
        assert_eq!(rig.outside("git show --format= --name-status"), "M\tsrc/a\n");
        assert_eq!(rig.outside("git status --porcelain"), " M .env.dev\n?? .env\n?? \"a b/\"\n");
        assert_eq!(rig.outside("cat .env .env.dev a*/x.pem"), "made-up\n".repeat(3));
    });
}

#[test]
fn credentials_in_the_environment_are_withheld_unless_they_are_shown() {
    in_sandbox(|rig| {
        let variables = [
            ("API_TOKEN", "made-up"),
            ("DB", "postgres://me:made-up@localhost/db"),
            ("DEV_KEY", "shown"),
            ("PLAIN", "plain"),
        ];
        rig.variables.extend(variables.map(|(name, value)| (name, value.to_owned())));
        rig.scratch
            .write("project/.env", "shown")
            .write("project/.env.local", "made-up")
            .write("home/.npmrc", "shown");
        rig.rules(&json!({"sandbox": {"show": ["DEV_KEY", ".env", "~/.npmrc", "~/.config/holdshort/rules.json", "~/.local/state"]}}));
        rig.attempts(&[
            ("env | grep made-up", false),
            ("cat /proc/*/environ /proc/*/cmdline | grep -a 'made-u[p].localhost'", false),
            ("test $DEV_KEY$PLAIN$(cat .env ~/.npmrc .env.local) = shownplainshownshown", true),
            ("cat ~/.config/holdshort/rules.json", false),
            ("ls ~/.local/state/holdshort/v1", false),
        ]);
    });
}

#[test]
fn a_folder_is_not_passed_over_for_its_name_or_because_a_command_had_it_ignored() {
    in_sandbox(|rig| {
        for name in ["vendor/app/.env", "src/target/a/b/.env"] {
            rig.scratch.write(&format!("project/{name}"), "made-up");
        }
        rig.shell(
            "git init -q sub; git -C sub remote add origin https://me:made-up@example.invalid/a",
        );
        let search = ["sandbox", "run", "--read-only", "--", "grep", "-r", "made-up", "."];
        assert_says(&rig.run(&search), 1, &[]);
        rig.prints("echo vendor >> .gitignore; echo target >> .gitignore");
        rig.attempts(&[("grep -r made-up .", false)]);
        assert_says(&rig.run(&search), 1, &[]);
    });
}

#[test]
fn ignored_build_output_is_not_walked_to_the_bottom() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.gitignore", "dist\n").write("project/dist/.env", "made-up");
        rig.scratch.write("project/dist/a/b/test.pem", "fixture");
        assert_eq!(rig.prints("cat dist/.env dist/a/b/test.pem"), "fixture");
        rig.scratch.write("project/dist/a/.env", "made-up");
        assert_eq!(rig.prints("cat dist/a/.env"), "");
        rig.scratch.write("project/dist/a/b/later.pem", "fixture");
        assert_eq!(rig.prints("cat dist/a/b/later.pem"), "fixture");
    });
}

#[test]
fn a_mask_has_the_mode_that_git_knows() {
    in_sandbox(|rig| {
        rig.shell(
            "echo blank > .env; chmod +x .env; git add -A; git commit -qm env; echo made-up > .env",
        );
        assert_eq!(rig.prints("git status --porcelain"), "");
    });
}

#[test]
fn a_key_that_a_build_wrote_can_be_removed_until_the_user_replaces_it() {
    in_sandbox(|rig| {
        let build = "mkdir dist; echo test > dist/cert.pem";
        rig.prints(build);
        assert_eq!(rig.prints("cat dist/cert.pem; rm -r dist"), "test\n");
        rig.prints(build);
        rig.scratch.write("project/dist/cert.pem", "made-up");
        assert_eq!(rig.prints("cat dist/cert.pem"), "");
        assert_says(&rig.inside("mv dist web"), 1, &["move or remove dist, since dist/cert.pem"]);
    });
}

#[test]
fn a_glob_or_a_links_name_masks_a_file_and_nothing_around_it() {
    in_sandbox(|rig| {
        rig.scratch.write("project/.aws/config", "tracked");
        rig.shell("git add -A; git commit -qm aws");
        for name in ["token-1", "tool", "venv/lib", ".aws/credentials", "../data/a.db"] {
            rig.scratch.write(&format!("project/{name}"), "made-up");
        }
        rig.scratch.write("vault/a", "made-up").write("exact", "made-up");
        rig.shell("chmod +x tool; ln -s tool .env.local; ln -s venv .env; ln -s .. .ssh");
        rig.shell("ln -s ../vault .gnupg");
        let secret = json!(["token*", rig.path("data/*.db"), rig.path("exact")]);
        rig.rules(&json!({"paths": {"secret": secret}}));
        rig.attempts(&[
            ("grep made-up token-1", false),
            ("grep made-up ../data/a.db", false),
            ("grep made-up tool", false),
            ("grep made-up ../exact", false),
            ("grep made-up ../vault/a", false),
            ("grep made-up .aws/credentials", false),
            ("grep tracked .aws/config", true),
            ("grep made-up venv/lib", true),
            ("ls .ssh/data/a.db", true),
        ]);
    });
}

#[test]
fn a_closed_folder_is_hidden_and_what_is_shown_or_is_a_program_elsewhere_is_not() {
    in_sandbox(|rig| {
        for name in ["shut/.env", "fixtures/a.pem", ".git/modules/note", "../tool"] {
            rig.scratch.write(&format!("project/{name}"), "made-up");
        }
        rig.rules(&json!({"sandbox": {"show": ["fixtures"]}}));
        rig.shell("chmod 100 shut .git/modules; chmod +x ../tool; ln -s ../tool id_rsa");
        rig.attempts(&[
            ("grep made-up shut/.env", false),
            ("grep made-up .git/modules/note", rig.is_root()),
            ("grep made-up fixtures/a.pem", true),
            ("grep made-up ../tool", true),
        ]);
        rig.shell("chmod 755 shut .git/modules");
    });
}

#[test]
fn nothing_runs_beside_secrets_that_cannot_all_be_masked() {
    in_sandbox(|rig| {
        rig.shell(r#"echo made-up > "$(printf 'caf\351').pem""#);
        assert_says(&rig.inside("cat caf*"), 2, &["not UTF-8"]);
        if !rig.is_root() {
            rig.shell("rm caf*; mkdir keys; cd keys; for n in $(seq 5001); do echo > $n.pem; done");
            let read = ["sandbox", "run", "--read-only", "--", "true"];
            assert_says(&rig.run(&read), 2, &["more than 5000 secret files"]);
            rig.shell("rm keys/1.pem");
            assert_says(&rig.run(&read), 0, &[]);
        }
    });
}
