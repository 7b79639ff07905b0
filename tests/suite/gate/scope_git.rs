//! Plans of scope `git`, on real repositories.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use super::format_3::{paths, policy};
use super::project::POLICY;
use super::repository::Repository;
use crate::support::{Ran, Scratch};

const PLAN: &[&str] = &["checks", "plan"];

impl Repository {
    /// With these files committed, and a policy that git ignores.
    fn of(tracked: &[&str], keys: Value) -> Self {
        let repository = Self::new();
        repository.touch(tracked).write(".git/info/exclude", ".agentic\n*.log\n").commit();
        repository.set_policy("", keys);
        repository
    }

    fn set_policy(&self, folder: &str, mut keys: Value) {
        keys["scope"] = json!("git");
        self.write_json(&format!("{folder}{POLICY}"), &policy(keys));
    }

    fn holdshort(&self, arguments: &[&str]) -> Command {
        self.isolated(self.command(arguments))
    }

    fn ran(&self, arguments: &[&str]) -> Ran {
        self.holdshort(arguments).output().unwrap().into()
    }

    /// Each plan is replayed from its capture too.
    #[track_caller]
    fn plan(&self) -> Ran {
        let (live, capture) = (self.ran(PLAN), self.ran(&["capture", "checks", "plan"]));
        assert_eq!(Scratch::new().write("c", capture.stdout).run(&["replay", "c"]), live);
        live
    }

    #[track_caller]
    fn assert_inputs(&self, inputs: &[&str], excluded: &[&str]) {
        let plan = self.plan().json();
        assert_eq!((paths(&plan), &plan["excluded"]), (inputs.to_vec(), &json!(excluded)));
    }

    fn add_submodule(&self, other: &Self, path: &str) {
        self.git(&["submodule", "add", "-q", other.root().to_str().unwrap(), path]);
        self.git(&["submodule", "update", "-q", "--init", "--recursive"]);
        self.commit();
    }
}

#[test]
fn the_inputs_are_what_git_tracks_or_would_add() {
    let it = Repository::of(&["gone", "out/kept", "test/.env", "é b"], json!({"exclude": ["out"]}));
    it.touch(&["new", "a.log", "forced.log", "out/made", ".env", "d/.env.local", ".env.example"]);
    it.git(&["add", "-f", "forced.log"]);
    fs::remove_file(it.path("gone")).unwrap();
    fs::create_dir(it.path("empty")).unwrap();
    symlink("new", it.path("link")).unwrap();
    it.assert_inputs(
        &[".env.example", "forced.log", "link", "new", "out/kept", "test/.env", "é b"],
        &[".env", "d/.env.local", "out/made"],
    );
}

#[test]
fn the_digest_follows_the_bytes_and_not_the_index() {
    let it = Repository::of(&["a", ".env"], json!({}));
    let digest = || it.plan().json()["source_digest"].clone();
    it.touch(&["new"]);
    let before = digest();
    it.commit().git(&["update-index", "--assume-unchanged", "a"]);
    assert_eq!(digest(), before);
    for name in ["a", ".env"] {
        it.write(name, "y");
        assert_ne!(digest(), before, "{name}");
        it.write(name, "x");
    }
    fs::set_permissions(it.path("a"), Permissions::from_mode(0o755)).unwrap();
    assert_ne!(digest(), before);
}

#[test]
fn inputs_narrow_it_and_must_match() {
    let checks = json!([{"id": "a", "argv": ["./bin/t"]}, {"id": "b", "argv": ["out/missing"]}]);
    let tracked = ["bin/t", "bin/u", "src/a/b", "src/c", "src-2", "[x]/y", ".env"];
    let it =
        Repository::of(&tracked, json!({"inputs": ["src/a", "[x]", ".env"], "checks": checks}));
    it.assert_inputs(&[".env", "[x]/y", "bin/t", "src/a/b"], &[]);
    it.touch(&["a.log", "d/.env"]);
    for input in ["a.log", "d/.env", "sr", "src/*"] {
        it.set_policy("", json!({"inputs": ["src", input]}));
        it.plan().assert_refused(&format!("{input}: this input matches no file"));
    }
}

#[test]
fn the_target_may_be_a_subfolder() {
    let it = Repository::of(&["top", "app/a", "app/b/c"], json!({}));
    it.write(".gitignore", "app/made\nignored\n").touch(&["app/made", "app/new", "ignored/a"]);
    it.set_policy("app/", json!({}));
    assert_eq!(paths(&it.ran(&["checks", "plan", "app"]).json()), ["a", "b/c", "new"]);
    it.set_policy("ignored/", json!({}));
    it.ran(&["checks", "plan", "ignored"]).assert_refused("matches no file");
}

#[test]
fn submodules_count_at_any_depth() {
    let [it, middle, inner] = ["a", "b", ".env"].map(|name| Repository::of(&[name], json!({})));
    middle.add_submodule(&inner, "in");
    it.add_submodule(&middle, "lib/m");
    it.touch(&["lib/m/in/new", "lib/m/.env"]);
    it.set_policy("", json!({"inputs": ["lib"]}));
    let all = ["lib/m/.gitmodules", "lib/m/b", "lib/m/in/.env", "lib/m/in/new"];
    it.assert_inputs(&all, &["lib/m/.env"]);
    it.set_policy("", json!({"inputs": ["lib/m/in/new"]}));
    it.assert_inputs(&["lib/m/in/new"], &[]);

    it.set_policy("", json!({}));
    it.git(&["submodule", "deinit", "-q", "-f", "lib/m"]);
    it.assert_inputs(&[".gitmodules", "a"], &[]);
    it.touch(&["lib/m/copied"]).plan().assert_refused("lib/m: git does not list what this folder");
    fs::remove_dir_all(it.path("lib")).unwrap();
    it.assert_inputs(&[".gitmodules", "a"], &[]);
}

#[test]
fn a_nested_worktree_does_not_count_and_another_repository_does() {
    let [it, other] = ["a", "b"].map(|name| Repository::of(&[name], json!({"exclude": ["*/x"]})));
    other.touch(&["x", ".env"]).commit();
    it.git(&["worktree", "add", "-q", "trees/one"]);
    it.git(&["clone", "-q", other.root().to_str().unwrap(), "clone"]);
    other.git(&["worktree", "add", "-q", it.path("theirs").to_str().unwrap()]);
    it.touch(&["clone/new"]).assert_inputs(
        &["a", "clone/b", "clone/new", "theirs/b"],
        &["clone/.env", "clone/x", "theirs/.env", "theirs/x", "trees/one"],
    );
}

#[test]
fn a_file_and_a_folder_may_change_places() {
    let it = Repository::of(&["a", "b/c"], json!({}));
    fs::remove_file(it.path("a")).unwrap();
    fs::remove_dir_all(it.path("b")).unwrap();
    it.touch(&["a/d", "b"]).assert_inputs(&["a/d", "b"], &[]);
    it.git(&["init", "-q", "a"]);
    let ran = it.plan();
    assert!(
        ran.stdout.contains("\"a/d\"") || ran.stderr.contains("a: git does not list"),
        "{ran:?}"
    );
}

#[test]
fn a_folder_that_became_a_link_needs_that_link_as_an_input() {
    let it = Repository::of(&["a", "src/b"], json!({}));
    fs::rename(it.path("src"), it.home.path("moved")).unwrap();
    symlink(it.home.path("moved"), it.path("src")).unwrap();
    it.assert_inputs(&["a", "src"], &[]);
    it.write(".gitignore", "src\n").plan().assert_refused("src/b: git tracks it, and a folder");
}

#[test]
fn a_file_in_conflict_stands_once() {
    let it = Repository::of(&["a"], json!({}));
    it.write("a", "stashed").git(&["stash", "-q"]);
    it.write("a", "committed").commit();
    assert!(
        !it.isolated(Command::new("git")).args(["stash", "pop"]).output().unwrap().status.success()
    );
    it.assert_inputs(&["a"], &[]);
}

#[test]
fn bounds_and_names_are_judged_before_any_read() {
    let it = Repository::of(&["a"], json!({}));
    File::create(it.path("big")).unwrap().set_len((4 << 30) + 1).unwrap();
    it.plan().assert_refused("big: more than 4294967296 bytes in a file");
    assert!(!it.ran(&["capture", "checks", "plan"]).stdout.contains("false,\"digest\":\"sha"));
    fs::remove_file(it.path("big")).unwrap();
    it.touch(&["b\nc"]).plan().assert_refused("control character");
}

#[test]
fn nothing_that_the_repository_names_or_holds_is_run() {
    let it = Repository::of(&["a"], json!({}));
    let (program, mark) = (it.path("git"), it.home.path("ran"));
    it.write("git", format!("#!/bin/sh\ntouch {mark:?}\n")).write(".gitattributes", "* filter=f");
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    for key in ["core.fsmonitor", "core.pager", "filter.f.clean", "filter.f.process"] {
        it.git(&["config", key, program.to_str().unwrap()]);
    }
    let path = format!(".:{}:{}", it.root().display(), std::env::var("PATH").unwrap());
    let ran = Ran::from(it.write("a", "y").holdshort(PLAN).env("PATH", path).output().unwrap());
    assert_eq!((paths(&ran.json()), mark.exists()), (vec![".gitattributes", "a", "git"], false));
}

#[test]
fn a_hooks_variables_change_nothing() {
    let [it, other] = ["a.log", "b"].map(|name| Repository::of(&["c", name], json!({})));
    it.git(&["add", "-f", "a.log"]);
    let mut command = it.holdshort(PLAN);
    command.env("GIT_DIR", other.path(".git")).env("GIT_INDEX_FILE", other.path(".git/index"));
    assert_eq!(paths(&Ran::from(command.output().unwrap()).json()), ["a.log", "c"]);
}

#[test]
fn without_git_or_a_sound_repository_there_is_no_plan() {
    let it = Repository::of(&["a"], json!({}));
    Ran::from(it.holdshort(PLAN).env("PATH", "").output().unwrap()).assert_refused("not on PATH");
    it.write(".git/index", "damaged").plan().assert_refused("git says: fatal: ");
    it.git(&["config", "core.worktree", it.home.root().to_str().unwrap()]);
    it.plan().assert_refused("not in its repository's working tree");
    fs::remove_dir_all(it.path(".git")).unwrap();
    it.plan().assert_refused("not a git repository");
}

#[test]
fn a_saved_plan_is_valid_and_can_be_compared() {
    let it = Repository::of(&["a", "b"], json!({}));
    it.write("plan.log", it.plan().stdout);
    assert_eq!(it.ran(&["validate", POLICY, "plan.log"]).status, 0);
    assert_eq!(it.ran(&["checks", "diff", "plan.log"]).status, 0);
    it.write("a", "y").git(&["mv", "b", "c"]);
    let diff = it.ran(&["checks", "diff", "plan.log", "--format", "text"]);
    assert_eq!((diff.status, &*diff.stdout), (1, "changed   a\nadded     c\nremoved   b\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_change_between_the_passes_is_refused() {
    let during = |name: &str| {
        let it = Repository::of(&["first", "last"], json!({"exclude": ["cache"]}));
        crate::host::intercept::before_open(it.holdshort(PLAN), "last", 1, || {
            _ = it.write(name, "y")
        })
    };
    for name in ["first", "new"] {
        during(name).assert_refused(&format!("{name}: changed during the snapshot"));
    }
    for name in ["cache", "a.log"] {
        assert_eq!(paths(&during(name).json()), ["first", "last"]);
    }
}
