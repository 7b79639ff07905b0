//! How git is asked: in which repositories, and with nothing of theirs run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::repository::Repository;
use crate::support::{Ran, Scratch};

/// A program that leaves the file `ran` in HOME.
fn plant(folder: &Scratch, name: &str) -> String {
    folder.write(name, "#!/bin/sh\n: > \"$HOME/ran\"\n");
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    folder.path(name).display().to_string()
}

#[test]
fn submodules_and_nested_repositories_are_covered_and_worktrees_are_not() {
    let (inner, repository) = (Repository::new(), Repository::new());
    inner.touch(&["lib/a.c"]).write(".gitignore", "*.o\n").commit();
    repository.write(".gitignore", "lib/\n*.md\n").commit();
    repository.git(&["worktree", "add", "-q", "other/tree"]);
    repository.git(&["submodule", "add", "-q", inner.root().to_str().unwrap(), "sub"]);
    repository.git(&["init", "-q", "clone"]);
    repository.touch(&["clone/a.md", "sub/a.o"]);
    assert_eq!(repository.init(".").stderr, "");
    let expected = [".gitignore", ".gitmodules", "clone/a.md", "sub/.gitignore", "sub/lib/a.c"];
    assert_eq!(Vec::from_iter(repository.planned(".")), expected);

    fs::remove_dir_all(repository.path(".agentic")).unwrap();
    repository.git(&["submodule", "deinit", "-f", "sub"]);
    assert!(repository.init(".").stderr.contains("git lists nothing in sub, "));
}

#[test]
fn nothing_that_the_repository_supplies_is_run_and_its_index_is_not_written() {
    let repository = Repository::new();
    repository.touch(&["a"]).write(".gitattributes", "* filter=f\n").commit().write("a", "new");
    let program = plant(&repository, ".git/hooks/post-index-change");
    for key in ["core.fsmonitor", "core.pager", "pager.ls-files", "filter.f.clean"] {
        repository.git(&["config", key, &program]);
    }
    plant(&repository, "bin/git");
    let index = fs::read(repository.path(".git/index")).unwrap();
    let path =
        format!("bin:{}:{}", repository.path("bin").display(), std::env::var("PATH").unwrap());
    assert!(repository.init_command(".").env("PATH", path).output().unwrap().status.success());
    assert!(!repository.home.path("ran").exists());
    assert_eq!(fs::read(repository.path(".git/index")).unwrap(), index);

    repository.listed(&[]);
    assert!(repository.home.path("ran").exists(), "plain git runs it");
}

#[test]
fn neither_a_hooks_variables_nor_core_worktree_lead_to_other_files() {
    let (other, repository) = (Repository::new(), Repository::new());
    other.touch(&["b"]).commit();
    repository.touch(&["a.log"]).commit().write(".gitignore", "*.log\n").touch(&["b.log"]);
    repository.git(&["config", "core.worktree", other.root().to_str().unwrap()]);
    let mut init = repository.init_command(".");
    init.env("GIT_DIR", other.path(".git")).env("GIT_WORK_TREE", other.root());
    assert!(
        init.env("GIT_INDEX_FILE", other.path(".git/index")).output().unwrap().status.success()
    );
    assert_eq!(Vec::from_iter(repository.planned(".")), [".gitignore", "a.log"]);
}

#[test]
fn a_project_that_the_repository_around_it_ignores_is_taken_whole() {
    let repository = Repository::new();
    repository.write(".gitignore", "*\n").touch(&["work/deep/app/a.rs"]).init("work/deep/app");
    assert_eq!(Vec::from_iter(repository.planned("work/deep/app")), ["a.rs"]);
}

#[test]
fn a_missing_or_failing_git_is_a_refusal() {
    let repository = Repository::new();
    let without_git = repository.init_command(".").env("PATH", repository.home.root()).output();
    Ran::from(without_git.unwrap()).assert_refused("PATH has no git program");
    repository.touch(&["app/.git/HEAD"]);
    let refused = |target| Ran::from(repository.init_command(target).output().unwrap());
    refused("app").assert_refused("git, in ./: fatal: not a git repository");
    repository.write(".git/index", "damaged");
    refused(".").assert_refused("index");
    assert!(!repository.path(".agentic").exists());
}
