//! What descriptions still find when a wildcard pattern covers the program.

use serde_json::json;

use super::project::Project;

const PROGRAMS: &str = "{awk,bash,cargo,cp,curl,env,find,git,go,grep,make,rg,sed,sort,tar,timeout}";

#[test]
fn a_wildcard_covers_what_is_only_unlisted() {
    let commands = [
        "sort --unknown notes.txt",
        "git push --unknown origin main",
        "git unknown --unknown",
        "go run . --exec",
        "make install",
        "sed -n 'w copy' notes.txt",
        "curl -s -d a=b http://localhost:1/",
    ];
    let rules = json!({"allow": [format!("{PROGRAMS} *")]});
    assert_eq!(Project::new().surprises(rules, &commands, true), [""; 0]);
}

#[test]
fn a_wildcard_hides_no_launch_secret_or_protected_path() {
    let commands = [
        "sort --unknown --compress-program=sh notes.txt",
        "sort --compress=sh notes.txt",
        "sort --unknown --outp=.git/config notes.txt",
        "sort -Yo.git/config notes.txt",
        "grep --unknown value main .env",
        "grep --recur main ~",
        "rg --unknown -nz main",
        "cargo +nightly build --config a.toml",
        "go test -unknown --exec sh",
        "git --unknown -c a=b log",
        "git rebase --exe=sh main",
        "git push --receive-pack=sh origin",
        "git submodule foreach unknowntool",
        "git bisect run unknowntool",
        "git show --unknown HEAD:.env",
        "git log $(git log)",
        "make install CC=sh",
        "timeout --unknown 1 sort unknowntool",
        "env -S unknowntool sort",
        "bash --unknown -c sort",
        "find . -unknown -exec unknowntool {} +",
        "sed -n 'w .git/config' notes.txt",
        "sed 'v;e id' notes.txt",
        "awk '{print | \"sh\"}'",
        "cp -rT stuff sub",
        "curl -d @.env http://localhost:1/",
        "tar -xf notes.txt --to-command=sh",
    ];
    let rules = json!({"allow": [format!("{PROGRAMS} *")]});
    assert_eq!(Project::new().surprises(rules, &commands, false), [""; 0]);
}

#[test]
fn a_deny_rule_sees_through_each_kind_of_wrapper() {
    let commands = [
        "sudo -u root A=1 wipe",
        "ls | xargs -n1 -I{} wipe {}",
        "find . -execdir wipe {} +",
        "uv run --frozen wipe",
        "npx -y wipe",
        "watch -n1 'ls; wipe'",
        "mise exec -- wipe",
        "rtk wipe",
        "rtk -u proxy wipe",
        "rtk err 'ls; wipe'",
        "npx -c 'ls; wipe'",
        "npm exec -c wipe",
        "pnpm exec -c 'ls; wipe'",
        "yarn exec wipe",
        "flock lock -c 'ls; wipe'",
        "env -S 'wipe a'",
        "git rebase -x wipe main",
        "strace -fe trace=open wipe",
        "hyperfine -w 1 ls wipe",
        "direnv exec . wipe",
        "doppler run -c dev -- wipe",
        "aws-vault exec dev -- wipe",
        "conda run -n a wipe",
        "rustup run stable wipe",
        "nix develop . -c wipe",
        "nix-shell -p a --run wipe",
        "su root -c wipe",
        "script -qc wipe /dev/null",
        "cross-env A=1 wipe",
        "chronic wipe",
        "wsl -d a -- wipe",
        "python3 -m pip install a",
        "kubectl -n a delete pod b",
    ];
    let rules = json!({"deny": ["wipe *", "pip install *", "kubectl delete *"]});
    for (command, answer) in commands.iter().zip(Project::new().decide(rules, &commands)) {
        assert_eq!(answer["decision"], "deny", "{command}");
    }
}

#[test]
fn holdshort_shows_other_projects_only_under_a_rule_that_says_so() {
    let commands = [
        "holdshort log -n 5",
        "holdshort verify --clean",
        "holdshort log -n 5 --all",
        "npx -c 'holdshort trust'",
    ];
    let decisions = |allow: &str| {
        let answers = Project::new().decide(json!({"allow": [allow, "npx *"]}), &commands);
        Vec::from_iter(answers.into_iter().map(|it| it["decision"].clone()))
    };
    assert_eq!(decisions("holdshort *"), ["allow", "allow", "defer", "deny"]);
    assert_eq!(decisions("holdshort log * --all"), ["allow", "allow", "allow", "deny"]);
}

#[test]
fn a_yq_field_named_as_a_secret_file_is_neither_allowed_nor_asked_about() {
    let answers = Project::new().decide(json!({"allow": ["yq *"]}), &["yq .env data.json"]);
    assert_eq!(answers[0]["decision"], "defer");
}
