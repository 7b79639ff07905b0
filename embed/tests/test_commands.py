"""Command rules: both packages give the binary's bytes, on a disk and in memory."""

import json
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import holdshort
import pytest
from hosts import binary, lay_out, node

RULES = json.dumps(
    {
        "format_version": 1,
        "kind": "command-rules",
        "presets": ["read", "build", "edit"],
        "allow": ["./tool *"],
        "deny": ["git push *"],
    }
)
FILES = {
    "home/.ssh/id_rsa": "",
    "home/notes/todo": "",
    "home/dotfiles/rules.json": RULES,
    "home/.config/holdshort/rules.json": {"symlink": "../../dotfiles/rules.json"},
    "home/app/.git/HEAD": "",
    "home/app/.env": "",
    "home/app/src/é.rs": "",
    "home/app/src/\ufeffmarked": "",
    "home/app/tool": {"text": "", "mode": 0o755},
    "home/app/node_modules/.bin/tsc": {"text": "", "mode": 0o755},
    "home/app/node_modules/.bin/eslint": "",
    "home/app/inside": {"symlink": "src/./é.rs"},
    "home/app/notes": {"symlink": "../notes/"},
    "home/app/chain": {"symlink": "keys/key"},
    "home/app/keys/key": {"symlink": "../../.ssh/id_rsa"},
    "home/app/system": {"symlink": "//holdshort-absent/file"},
    "home/app/dangling": {"symlink": "absent/new"},
    "home/app/hook": {"symlink": ".git/hooks/pre-commit"},
    "home/app/loop": {"symlink": "loop"},
}
ALLOWED = [
    "cat src/é.rs inside | wc -l",
    "cat src/*",
    "cat absent/../src/é.rs/below",
    "cat system",
    "echo > dangling",
    "cd src && ls ..",
    "./tool 🛫",
    "npx tsc",
]
REFUSED = [
    "cat chain",
    "cat keys/*",
    "cat .e*",
    "cat */*",
    "cat notes/todo",
    "cat notes/../.ssh/id_rsa",
    "cat absent/../chain",
    "cat ~/.ssh/id_rsa",
    "cat loop",
    "echo > hook",
    "echo > system",
    "npx prettier --check .",
    "ls && git push",
    'echo "open',
]
COMMANDS = [*ALLOWED, *REFUSED, "npx eslint .", "cp -r keys copy", "cat src/é.rs/*", ""]


@pytest.fixture
def app(tmp_path, monkeypatch):
    root = tmp_path.resolve()
    lay_out(root, FILES)
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "CDPATH", "PWD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(root / "home"))
    monkeypatch.chdir(root / "home/app")
    return root / "home/app"


def printed(app, commands, *flags):
    """The lines of `decide --batch`."""
    lines = "".join(json.dumps({"command": command}) + "\n" for command in commands)
    report = binary(app, "decide", "--batch", *flags, stdin=lines.encode())
    assert report.status == 0, report.stderr
    return report.stdout.splitlines(keepends=True)


def from_both(app, commands, **options):
    verdicts = holdshort.decide_commands(commands, **options)
    options = {name.replace("_file", "File"): value for name, value in options.items()}
    assert node(app, "decideCommands", commands, options) == [vars(it) for it in verdicts]
    return verdicts


@pytest.mark.parametrize(
    "options",
    [{}, {"rules": RULES}, {"rules_file": "../.config/holdshort/rules.json"}],
    ids=["usual", "text", "file"],
)
def test_links_and_globs(app, options):
    flags = ["--rules", "../dotfiles/rules.json"] if options else []
    verdicts = from_both(app, COMMANDS, **options)
    assert [it.json for it in verdicts] == printed(app, COMMANDS, *flags)
    decisions = {command: it.decision for command, it in zip(COMMANDS, verdicts, strict=True)}
    assert [it for it in ALLOWED if decisions[it] != "allow"] == []
    assert [it for it in REFUSED if decisions[it] == "allow"] == []


def test_the_sandbox_s_decision_has_its_place(app):
    commands = ["python3 -c 'print(1)'", "npm install", "cat chain", *COMMANDS]
    verdicts = from_both(app, commands, sandbox=True)
    assert [it.json for it in verdicts] == printed(app, commands, "--sandbox")
    placed = [(it.decision, it.place) for it in verdicts[:3]]
    assert placed == [("allow", "sandbox"), ("defer", "outside"), ("ask", "outside")]
    assert holdshort.decide_command(commands[0], sandbox=True) == verdicts[0]
    bare = holdshort.decide_command(commands[0])
    assert (bare.decision, bare.place) == ("defer", None)


def test_a_machine_in_memory_is_judged_as_the_disk(app):
    def entry(spec):
        if isinstance(spec, str):
            return spec
        return {"link": spec["symlink"]} if "symlink" in spec else {"executable": spec["text"]}

    files = {str(app.parents[1] / path): entry(spec) for path, spec in FILES.items()}
    env = {name: os.environ[name] for name in ("HOME", "TMPDIR") if name in os.environ}
    machine = {"platform": "linux", "directory": str(app), "env": env, "files": files}
    expected = printed(app, COMMANDS)
    (app / "keys/key").unlink()
    assert [it["json"] for it in node(app, "evaluateCommands", COMMANDS, machine)] == expected
    assert node(app, "evaluateCommand", "cat chain", machine)["decision"] == "ask"


def test_one_string_with_its_directory_and_project(app):
    options = {"project": "../notes", "cwd": "notes"}
    flags = ["--project", "../notes", "--cwd", "notes", "--format", "json"]
    expected = binary(app, "decide", *flags, "touch todo").stdout
    verdict = holdshort.decide_command("touch todo", **options)
    assert verdict == holdshort.CommandVerdict(
        "allow", json.loads(expected)["reason"], expected, ""
    )
    assert node(app, "decideCommand", "touch todo", options) == vars(verdict)


def test_each_string_of_a_batch_may_have_its_directory(app):
    verdicts = holdshort.decide_commands(["cat key", ("cat key", app / "src")], cwd="keys")
    assert [it.decision for it in verdicts] == ["ask", "allow"]
    commands = ["cat key", {"command": "cat key", "cwd": str(app / "src")}]
    assert node(app, "decideCommands", commands, {"cwd": "keys"}) == [vars(it) for it in verdicts]


def test_a_long_batch_keeps_its_order(app):
    commands = [f"echo {index}" if index % 50 else "cat chain" for index in range(300)]
    commands.insert(280, "echo " + "x" * (70 << 10))
    assert [it.json for it in from_both(app, commands)] == printed(app, commands)
    assert from_both(app, []) == []


def test_what_is_not_text_or_not_a_file(app):
    os.mkdir("odd")
    os.mkfifo("pipe")
    os.symlink(b"../.env", b"odd/\xff")
    os.symlink(b"odd/\xff", b"foreign")
    commands = ["cat odd/*", "cat foreign", "cat pipe", "cat " + "n" * 300]
    verdicts = from_both(app, commands)
    assert [it.json for it in verdicts] == printed(app, commands)
    assert "allow" not in [it.decision for it in verdicts[:2]]


def test_untrusted_rules_are_noted(app):
    lay_out(app, {".agentic/rules.json": RULES.replace("./tool", "./other")})
    report = binary(app, "decide", "--format", "json", "./other")
    [verdict] = from_both(app, ["./other"])
    assert (verdict.decision, verdict.json, verdict.notes) == (
        "defer",
        report.stdout,
        report.stderr,
    )
    assert verdict.notes


def test_each_decision_looks_anew(app):
    assert holdshort.decide_command("cat later").decision == "allow"
    (app / "later").symlink_to(".env")
    assert holdshort.decide_command("cat later").decision == "ask"


def test_loaded_rules_keep_no_fact(app, monkeypatch):
    loaded, command = holdshort.CommandRules(), "cat ../notes/todo src/é.rs"
    rules = app.parent / "dotfiles/rules.json"
    rules.write_text(RULES.replace('"deny"', '"paths": {"read": ["~/notes"]}, "deny"'))
    assert loaded.decide(command).decision == "allow"
    (app.parent / ".aws").symlink_to("notes")
    assert loaded.decide(command).decision == "ask"
    # The same length, so that only the bytes tell.
    rules.write_text(rules.read_text().replace("git push *", "cat * src*"))
    assert loaded.decide(command).decision == "deny"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(app / "src"))
    assert loaded.decide("ls").decision == "defer"
    monkeypatch.delenv("XDG_CONFIG_HOME")
    assert loaded.decide("touch new").decision == "allow"
    assert loaded.decide("touch new", "../notes").decision == "ask"
    rules.write_text("{")
    with pytest.raises(holdshort.Undecided):
        loaded.decide("ls")


def test_loaded_rules_do_not_follow_a_change_of_directory(app, monkeypatch):
    lay_out(app, {"r.json": RULES, "src/r.json": RULES.replace("git push", "frob")})
    loaded = holdshort.CommandRules(rules_file="r.json")
    assert holdshort.decide_command("git push", rules_file="r.json").decision == "deny"
    monkeypatch.chdir("src")
    assert loaded.decide("git push").decision == "deny"
    assert holdshort.decide_command("git push", rules_file="r.json").decision == "defer"


def test_a_fork_while_another_thread_decides(app):
    loaded, done = holdshort.CommandRules(), threading.Event()

    def keep_deciding():
        while not done.is_set():
            loaded.decide_all(COMMANDS)

    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=loaded.decide, args=["ls"], daemon=True) for _ in range(8)]
    loaded.decide("ls")
    with ThreadPoolExecutor() as pool:
        pool.submit(keep_deciding)
        for child in children:
            child.start()
        done.set()
    for child in children:
        child.join(10)
        assert child.exitcode == 0


def test_rules_that_are_not_utf_8(app):
    (app / "wide.json").write_text(RULES, encoding="utf-16")
    [verdict] = from_both(app, ["git push"], rules_file="wide.json")
    assert verdict.decision == "deny"
    assert holdshort.decide_command("git push", rules=RULES.encode("utf-16")) == verdict


def test_the_deepest_strings_fit_the_stack(app):
    nested = [
        ("echo $(", ")"),
        ('echo "${a:-$(', ')}"'),
        ("for a in $(", "); do ls; done"),
        ("cat <(", ")"),
        ("( ", " )"),
        ("if ls; then ", "; fi"),
        ("env ", ""),
        ("echo ${a:-", "}"),
    ]
    commands = [
        start * depth + "ls" + end * depth for start, end in nested for depth in (15, 31, 40)
    ]
    assert [it.json for it in from_both(app, commands)] == printed(app, commands)


def test_threads_share_loaded_rules(app):
    loaded = holdshort.CommandRules()
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(loaded.decide, COMMANDS * 4))
    assert [it.json for it in verdicts] == printed(app, COMMANDS * 4)


@pytest.mark.parametrize("path", ["absent", "dangling", "loop", "src", ".env"])
def test_unusable_rules_give_the_binary_s_reason(app, path):
    with pytest.raises(holdshort.Undecided) as refusal:
        holdshort.decide_command("ls", rules_file=path)
    diagnostic = binary(app, "decide", "--format", "json", "--rules", path, "ls").stderr
    assert json.loads(diagnostic)["message"] == str(refusal.value)
    assert node(app, "decideCommand", "ls", {"rulesFile": path}) == {
        "undecided": str(refusal.value)
    }


def test_given_rules_have_a_file_s_limit(app):
    assert holdshort.decide_command("ls", rules=RULES.ljust(1 << 20)).decision == "allow"
    with pytest.raises(holdshort.Undecided):
        holdshort.decide_command("ls", rules=RULES.ljust((1 << 20) + 1))


def test_wrong_arguments(app):
    for wrong, options in [("\ud800", {}), ("ls", {"rules": RULES, "rules_file": "rules.json"})]:
        with pytest.raises(ValueError):
            holdshort.decide_command(wrong, **options)
    with pytest.raises(TypeError):
        holdshort.decide_command(("ls", "."))
    with pytest.raises(TypeError):
        holdshort.decide_commands("ls")
    with pytest.raises(TypeError):
        holdshort.decide_command("ls", sandbox="false")
    with pytest.raises(holdshort.Undecided):
        holdshort.decide_command("ls", rules="")
