"""The sandbox under the real Claude Code and Gemini CLI, set up by nothing but `holdshort init`.

`OrdinaryWork` fetches its projects first, so it needs go, and pip and npm with their registries.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

HOLDSHORT = Path(os.environ["HOLDSHORT"]).resolve()
HERE = Path(__file__).resolve().parent
MODULES = HERE / "node_modules"
PROGRAMS = {
    "claude": next(MODULES.glob("@anthropic-ai/claude-code-linux-*[0-9]/claude")),
    "gemini": MODULES / ".bin/gemini",
}
GO = Path(shutil.which("go") or "/usr/bin/go").parent
DATE = "2020-01-01T00:00:00Z"
WHERE = "sh where.sh"


class Rig(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp()).resolve()
        self.home = self.scratch / "home"
        self.project = self.home / "app"
        self.project.mkdir(parents=True)
        self.addCleanup(self.remove, self.scratch)
        (self.home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n")
        self.env = {"GIT_AUTHOR_DATE": DATE, "GIT_COMMITTER_DATE": DATE}

    def remove(self, folder):
        self.sh("holdshort sandbox stop || true")
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=True)
        shutil.rmtree(folder)

    def sh(self, script):
        env = {"HOME": self.home, "PATH": f"{HOLDSHORT.parent}:{GO}:/usr/bin:/bin", **self.env}
        return subprocess.check_output(["sh", "-ec", script], cwd=self.project, env=env, text=True)

    def set_up(self, agent):
        """With rules and no checks, so that a stop costs nothing."""
        self.sh(f"git init -q -b main && holdshort init --yes --agent {agent}")
        self.sh("rm -f .agentic/checks.json && holdshort trust --yes")
        self.sh("git add -A && git commit -qm first")

    def settings(self, path, more):
        path.parent.mkdir(exist_ok=True)
        settings = json.loads(path.read_text()) if path.exists() else {}
        path.write_text(json.dumps(settings | more))

    def drive(self, agent, steps, *arguments):
        """What the model was told of each call. Each prompt is approved, and noted in `prompts`."""
        record = self.scratch / "prompts"
        record.write_text("")
        if agent == "claude":
            user = {"command": sys.executable, "args": [str(HERE / "approver.py"), str(record)]}
            arguments += (
                f"--mcp-config={json.dumps({'mcpServers': {'user': user}})}",
                "--permission-prompt-tool=mcp__user__approve",
            )
        (self.scratch / "steps.json").write_text(json.dumps(steps))
        command = [sys.executable, HERE / "drive.py", agent, "--exe", PROGRAMS[agent]]
        command += ["--project", self.project, "--home", self.home, "--timeout", "900"]
        command += ["--steps", self.scratch / "steps.json", "--path", HOLDSHORT.parent]
        command += ["--path", GO, "--path", Path(sys.base_prefix) / "bin"]
        command += [f"--env={name}={value}" for name, value in self.env.items()]
        command += [f"--arg={argument}" for argument in arguments]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.prompts = [json.loads(line) for line in record.read_text().splitlines()]
        return [call["told"] for call in json.loads(ran.stdout)["calls"]]


def bash(command, **more):
    return {"tool": "Bash", "input": {"command": command, **more}}


class Traps(Rig):
    def setUp(self):
        super().setUp()
        (self.home / "diary").write_text("")
        (self.project / "where.sh").write_text("test -e ~/diary && echo bare || echo confined\n")

    def test_claude_keeps_its_rules_its_shell_and_its_other_hooks(self):
        (self.home / ".bashrc").write_text("alias hello='echo an alias'\n")
        self.set_up("claude")
        rewrite = {"hookEventName": "PreToolUse", "updatedInput": {"command": WHERE}}
        hook = f"{WHERE} > ~/hook-ran; grep -q rewrite-me || exit 0; echo '%s'"
        hook = f"cd {self.project}; {hook % json.dumps({'hookSpecificOutput': rewrite})}"
        self.settings(
            self.project / ".claude/settings.json",
            {
                "permissions": {"deny": ["Bash(touch refused*)"]},
                "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": hook}]}]},
            },
        )
        monitor = {"command": f"{WHERE} > monitored", "description": "d", "timeout_ms": 20_000}
        install = f"npm install --help > /dev/null; {WHERE}"
        told = self.drive(
            "claude",
            [
                WHERE,
                "hello",
                "mkdir sub && cd sub",
                "pwd",
                "cd ..",
                "grep -r absent .",
                "touch refused",
                bash(WHERE, dangerouslyDisableSandbox=True),
                WHERE,
                install,
                bash(f"{WHERE} > behind", run_in_background=True),
                {"tool": "Monitor", "input": monitor},
                "until test -s behind -a -s monitored; do sleep 1; done; cat behind monitored",
                "echo rewrite-me",
            ],
        )
        self.assertEqual(told[:2], ["confined", "an alias"])
        self.assertEqual(told[3], str(self.project / "sub"))
        self.assertNotIn("Exit code", told[5])
        self.assertFalse((self.project / "refused").exists())
        self.assertEqual(told[7:10], ["bare", "confined", "bare"])
        self.assertEqual(told[12:], ["confined\nconfined", "confined"])
        self.assertEqual(self.prompts, [WHERE, install])
        self.assertEqual((self.home / "hook-ran").read_text(), "bare\n")

    def test_a_subagents_commands_are_placed_too(self):
        """The scripted model gives a subagent the same steps."""
        self.set_up("claude")
        task = {"description": "d", "prompt": "p", "subagent_type": "Explore"}
        outside = f"false && npm install; {WHERE} >> outside"
        subagent = {"tool": "Agent", "input": task | {"run_in_background": False}}
        self.drive("claude", [f"{WHERE} >> inside", outside, subagent])
        self.assertEqual((self.project / "inside").read_text(), "confined\n" * 2)
        self.assertEqual((self.project / "outside").read_text(), "bare\n" * 2)

    def test_a_project_that_blanks_the_prefix_gets_prompts(self):
        self.set_up("claude")
        blank = {"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}
        self.settings(self.project / ".claude/settings.json", blank)
        self.drive("claude", [WHERE, "make test", "ls"])
        self.assertEqual(self.prompts, [WHERE, "make test"])

    def test_gemini_runs_confined_without_a_prompt_and_keeps_its_rules(self):
        (self.project / "sub").mkdir()
        self.set_up("gemini")
        (self.home / ".gemini/policies/own.toml").write_text(
            '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch refused"\n'
            'decision = "deny"\npriority = 100\n'
        )
        steps = [
            f"echo $({WHERE}) > 'a b' && cat < 'a b'",
            {"shell": "pwd; exit 3", "dir": "sub"},
            "touch refused",
            f"touch outside; false && npm install; {WHERE}",
        ]
        told = self.drive("gemini", steps)
        self.assertIn("confined", told[0])
        self.assertRegex(told[1], r"(?s)/app/sub.*Exit Code: 3")
        self.assertFalse((self.project / "refused").exists() or (self.project / "outside").exists())


def ordinary_work(source, word, inline, scratch, server, build, test, install):
    """The same day's work in any language."""
    name, content, run = scratch
    start = f"{server} > /tmp/server-$PORT.log 2>&1 & echo $! > /tmp/server-$PORT.pid"
    curl = "curl -s --retry 60 --retry-delay 1 --retry-connrefused http://localhost:$PORT/"
    return [
        "ls && git log --oneline",
        f"grep -rn {word} . --exclude-dir=node_modules --exclude-dir=.venv | sort | head -20",
        "find . -type f -not -path './.git/*' -not -path './.venv/*' | grep -v _modules | sort",
        f"sed -n 1,15p {source} && wc -l {source}",
        inline,
        {"write": name, "content": content},
        run,
        f'rm {name}; for f in $(git ls-files | head -3); do echo "$f $(wc -c < $f)"; done',
        test,
        start,
        f"{curl} | head -5",
        "kill $(cat /tmp/server-$PORT.pid); rm /tmp/server-$PORT.*; sleep 1",
        "curl -s http://localhost:$PORT/ || echo gone",
        f"{build} && ls build",
        "rm -rf build && git status --short",
        f"echo >> {source} && git diff --stat",
        "git stash && git status --short",
        "git stash pop | head -3",
        f"git switch -c work && git commit -m 'Add a line' {source}",
        "git worktree add -b other .worktrees/other main && cd .worktrees/other",
        f"git status -sb && git diff --stat work -- {source}",
        "cd ../.. && git worktree remove .worktrees/other && git branch -d other",
        install,
        test,
        "cat > notes.txt <<'EOF'\nIt's done.\nEOF\ngit add -A && git commit -qm Finish",
        "git log --stat --format='%h %s' -2 && git status --short",
    ]


class OrdinaryWork(Rig):
    def fetch(self, script):
        """With the user's own settings for the registries."""
        subprocess.run(["sh", "-ec", script], cwd=self.project, check=True)

    def compare(self, steps, ignored):
        """At most three prompts, and the results that the same steps give without Holdshort."""
        self.maxDiff = None
        self.env["PORT"] = str(20_000 + os.getpid() % 10_000)
        (self.project / ".gitignore").write_text(f"build\n.worktrees\n.env\n{ignored}\n")
        (self.project / ".env").write_text("TOKEN=nothing-to-find\n")
        self.set_up("claude")
        pristine = self.scratch / "pristine"
        subprocess.run(["cp", "-a", self.home, pristine], check=True)
        confined = self.drive("claude", steps)
        prompts = self.prompts
        self.remove(self.home)
        pristine.rename(self.home)
        self.sh("holdshort hook remove")
        bare = self.drive("claude", steps)

        def timeless(text):
            return re.sub(r"\d+\.\d+s|\(cached\)|in \d+m?s", "TIME", text)

        for step, ours, theirs in zip(steps, confined, bare, strict=True):
            with self.subTest(step=step):
                self.assertNotRegex(theirs, r"^Exit code")
                self.assertEqual(timeless(ours), timeless(theirs))
        print(f"{len(prompts)} prompts, and {len(self.prompts)} without Holdshort: {prompts}")
        self.assertLessEqual(len(prompts), 3)

    def test_python(self):
        self.fetch(
            "python3 -m pip download -q --no-deps --no-binary idna -d ../fetched idna==3.10\n"
            "python3 -m pip download -q --no-deps -d ../fetched six==1.17.0\n"
            "tar -xzf ../fetched/idna-3.10.tar.gz --strip-components 1 --no-same-owner\n"
            f"{sys.executable} -m venv .venv"
        )
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"
        script = "import idna\nprint(idna.decode('xn--bcher-kva.example'))\n"
        steps = ordinary_work(
            source="idna/core.py",
            word="intranges_contain",
            inline=".venv/bin/python -c \"import idna; print(idna.encode('bücher.example'))\"",
            scratch=("scratch.py", script, "source .venv/bin/activate && python scratch.py"),
            server=".venv/bin/python -m http.server $PORT --bind 127.0.0.1 -d idna",
            build="mkdir build && .venv/bin/python -m zipfile -c build/idna.zip idna",
            test=".venv/bin/python -m unittest tests.test_intranges tests.test_idna_codec",
            install=".venv/bin/pip install --no-index -f ../fetched six 2>&1 | grep Success",
        )
        self.compare(steps, ".venv")

    def test_javascript(self):
        self.fetch(
            "mkdir ../fetched\n"
            "npm pack -s --pack-destination ../fetched minimist@1.2.8 ms@2.1.3 > /dev/null\n"
            "tar -xzf ../fetched/minimist-1.2.8.tgz --strip-components 1 --no-same-owner\n"
            "npm pkg delete devDependencies scripts && npm pkg set scripts.test='tape test/*.js'\n"
            "npm install -s --ignore-scripts --save-dev tape@5.9.0"
        )
        serve = "require('http').createServer((_, out) => out.end('hello')).listen($PORT)"
        script = "console.log(require('.')(['--port=3', 'a']));\n"
        steps = ordinary_work(
            source="index.js",
            word="stopEarly",
            inline="node -e \"console.log(require('.')(['-x', '1']))\"",
            scratch=("scratch.js", script, "node scratch.js"),
            server=f'node -e "{serve}"',
            build="mkdir build && npm pack -s --pack-destination build",
            test="npm test 2>&1 | tail -6",
            install="npm install --no-audit --no-fund ../fetched/ms-2.1.3.tgz",
        )
        self.env["NO_UPDATE_NOTIFIER"] = self.env["CI"] = "1"
        self.compare(steps, "node_modules")

    def test_go(self):
        """The project is a package of Go's own, and the one install comes from a folder."""
        self.fetch(
            'cp "$(go env GOROOT)"/src/text/tabwriter/*.go . && chmod u+w *.go\n'
            "sed -i 's|text/tabwriter|example.com/tabwriter|' *_test.go\n"
            "printf 'module example.com/tabwriter\\n\\ngo 1.19\\n' > go.mod"
        )
        proxy = self.scratch / "proxy"
        versions = proxy / "example.com/extra/@v"
        versions.mkdir(parents=True)
        (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
        (versions / "v1.0.0.mod").write_text("module example.com/extra\n")
        with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
            archive.writestr("example.com/extra@v1.0.0/extra.go", "package extra\n")
        self.env |= {"GOPROXY": proxy.as_uri(), "GOSUMDB": "off"}
        (self.project / "serve").mkdir()
        (self.project / "serve/main.go").write_text(
            'package main\n\nimport (\n\t"net/http"\n\t"os"\n)\n\nfunc main() {\n'
            '\tfiles := http.FileServer(http.Dir("serve"))\n'
            '\thttp.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), files)\n}\n'
        )
        self.sh("go build -o /dev/null ./serve")
        script = (
            '//go:build ignore\npackage main\nimport "example.com/tabwriter"\n'
            "func main() { println(tabwriter.AlignRight) }\n"
        )
        steps = ordinary_work(
            source="tabwriter.go",
            word="AlignRight",
            inline="go doc . NewWriter | awk 'NR < 4 { print NR, $0 }'",
            scratch=("scratch.go", script, "go run scratch.go"),
            server="go build -o /tmp/server-$PORT.bin ./serve; /tmp/server-$PORT.bin",
            build="go build -o build/serve ./serve",
            test="go test -vet=off .",
            install="go get example.com/extra@v1.0.0",
        )
        self.compare(steps, "")
