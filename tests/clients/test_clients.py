"""Both official clients, in both protocols, over stdio and through the relay."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
import unittest.mock
from pathlib import Path

HOLDSHORT = os.environ["HOLDSHORT"]
HERE = Path(__file__).parent
CLIENTS = {
    "typescript": ["node", HERE / "client.js"],
    "python": [sys.executable, HERE / "client.py"],
}
# How a client negotiates, and the version that must come of it.
MODES = {"legacy": "2025-11-25", "auto": "2026-07-28", "2026-07-28": "2026-07-28"}
PATIENCE = 120


def say_yes(terminal):
    """Confirms every prompt until the terminal closes."""
    screen = b""
    with contextlib.suppress(OSError):
        while shown := os.read(terminal, 4096):
            screen += shown
            if prompt := re.search(rb"type (RUN [0-9a-f]{8}) within", screen):
                os.write(terminal, prompt[1] + b"\n")
                screen = b""


class Clients(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.folder))
        for decision in ["allow", "ask", "deny"]:
            request = f"{decision}.json"
            Path(request).write_bytes(self.holdshort("request", "--", "echo", decision))
            self.holdshort("rule", "add", "policy.json", request, "--decision", decision)
            self.holdshort("catalog", "add", "catalog.json", decision, "policy.json", request)

    def holdshort(self, *arguments):
        return subprocess.check_output([HOLDSHORT, *arguments], timeout=PATIENCE)

    def outcomes(self, client, mode, *server):
        """Each tool's reason and output."""
        command = [*CLIENTS[client], mode, HOLDSHORT, *server]
        seen = json.loads(subprocess.check_output(command, timeout=PATIENCE))
        self.assertEqual(seen["version"], MODES[mode])
        outcomes = {}
        for name, result in seen["results"].items():
            text, *output = (block["text"] for block in result["content"])
            report = json.loads(text)
            shown = {"output": output[0]} if output else {}
            self.assertEqual(result["structuredContent"], report | shown)
            self.assertEqual(result["isError"], report["reason"] != "child-exited")
            outcomes[name] = (report["reason"], *output)
        return outcomes

    @contextlib.contextmanager
    def broker(self, *arguments):
        terminal, line = os.openpty()
        command = [HOLDSHORT, *arguments, "endpoint.json", "--show-output"]
        operator = threading.Thread(target=say_yes, args=[terminal])
        with subprocess.Popen(command, stdin=line, stderr=line, stdout=subprocess.PIPE) as broker:
            os.close(line)
            operator.start()
            try:
                self.assertTrue(json.loads(broker.stdout.readline())["ready"])
                yield
                self.assertEqual(broker.wait(PATIENCE), 0)
            finally:
                broker.terminate()
                operator.join()
                os.close(terminal)
        self.assertFalse(Path("endpoint.json").exists())

    def test_one_action_on_stdio(self):
        server = ["--action-mcp-stdio", "policy.json", "allow.json"]
        for case in itertools.product(CLIENTS, MODES):
            with self.subTest(case):
                expected = {"aegis_execute_selected": ("child-exited",)}
                self.assertEqual(self.outcomes(*case, *server), expected)

    def test_a_catalog_on_stdio(self):
        server = ["--action-mcp-catalog-stdio", "catalog.json", "--show-output"]
        for case in itertools.product(CLIENTS, MODES):
            with self.subTest(case):
                expected = {
                    "aegis_action_allow": ("child-exited", "allow\n"),
                    "aegis_action_ask": ("policy-ask",),
                    "aegis_action_deny": ("policy-deny",),
                }
                self.assertEqual(self.outcomes(*case, *server), expected)

    def test_the_projects_tools(self):
        home = self.enterContext(tempfile.TemporaryDirectory())
        arguments = json.dumps({"run": {"argv": ["echo", "hello"]}})
        scratch = dict.fromkeys(["HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"], home)
        self.enterContext(unittest.mock.patch.dict(os.environ, scratch, ARGUMENTS=arguments))
        self.holdshort("allow", "echo *")
        self.holdshort("checks", "add", "test", "--", "sh", "-c", "echo broken; false")
        self.holdshort("trust", "--yes", "--unconfined")
        for client, mode in itertools.product(CLIENTS, MODES):
            with self.subTest((client, mode)):
                command = [*CLIENTS[client], mode, HOLDSHORT, "mcp"]
                results = json.loads(subprocess.check_output(command, timeout=PATIENCE))["results"]
                run, verify, status = (it["structuredContent"] for it in results.values())
                self.assertEqual((run["exit_code"], run["output"]), (0, "hello\n"))
                self.assertEqual(verify["checks"][0]["output"], "broken\n")
                self.assertEqual(status["state"], "failed")

    def test_one_action_through_the_relay(self):
        for case in itertools.product(CLIENTS, MODES):
            with self.subTest(case), self.broker("--action-mcp-review", "policy.json", "ask.json"):
                expected = {"aegis_execute_selected": ("child-exited", "ask\n")}
                self.assertEqual(self.outcomes(*case, "mcp-connect", "endpoint.json"), expected)

    def test_a_catalog_through_the_relay(self):
        for case in itertools.product(CLIENTS, MODES):
            with self.subTest(case), self.broker("--action-mcp-catalog-review", "catalog.json"):
                expected = {
                    "aegis_action_allow": ("child-exited", "allow\n"),
                    "aegis_action_ask": ("child-exited", "ask\n"),
                    "aegis_action_deny": ("policy-deny",),
                }
                self.assertEqual(self.outcomes(*case, "mcp-connect", "endpoint.json"), expected)
