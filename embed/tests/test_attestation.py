"""Both packages judge an attestation as the command does."""

import json
import subprocess

import holdshort
from holdshort import Report
from hosts import binary, lay_out, node

POLICY = {
    "format_version": 3,
    "kind": "check-policy",
    "checks": [{"id": "test", "argv": ["true"]}],
    "confine": {"level": "none"},
}


def test_an_attestation_gets_the_same_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    root = tmp_path / "app"
    lay_out(root, {".agentic/checks.json": json.dumps(POLICY), "src/a": "good"})
    for key in ("key", "other"):
        make = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key]
        subprocess.run(make, check=True)
    assert binary(root, "trust", "--yes").status == binary(root, "verify").status == 0
    signed = binary(root, "attest", "--key", "../key").stdout
    (tmp_path / "run.json").write_text(signed)

    def agreed(key):
        signers = "dev " + (tmp_path / f"{key}.pub").read_text()
        (tmp_path / "signers").write_text(signers)
        flags = ["--attestation", "../run.json", "--signers", "../signers", "--format", "json"]
        expected = binary(root, "status", *flags)
        plan = holdshort.plan_checks(root).stdout
        from_python = holdshort.check_attestation(signed, signers, plan)
        assert from_python == Report(**node(root, "checkAttestation", signed, signers, plan))
        assert (from_python.status, from_python.stdout) == (expected.status, expected.stdout)
        return expected.status

    assert [agreed("key"), agreed("other")] == [0, 2]
    (root / "src/a").write_text("bad")
    assert agreed("key") == 3
