"""The machine code that one process keeps for the next. An empty component compiles at once."""

import os
import platform
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import wasmtime
from holdshort import _compiled


def component(export):
    text = f'(component (core module $m (func)) (export "{export}" (core module $m)))'
    return bytes(wasmtime.wat2wasm(text))


def load(export="ours", engine=None):
    loaded = _compiled.load(engine or wasmtime.Engine(), component(export))
    assert loaded.get_export_index(export)


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path))

    def kept():
        [path] = tmp_path.rglob("evaluator.*")
        return path

    return kept


def test_it_is_compiled_once(kept):
    load()
    before = kept().stat()
    load()
    assert os.path.samestat(before, kept().stat())
    assert not before.st_mode & 0o022 & ~os.stat(_compiled.__file__).st_mode


DAMAGE = {
    "empty": lambda code: b"",
    "cut": lambda code: code[:-1],
    "longer": lambda code: code + b"\0",
    "one bit": lambda code: code[:4096] + bytes([code[4096] ^ 1]) + code[4097:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_mended(kept, damage):
    load()
    whole = kept().read_bytes()
    kept().write_bytes(damage(whole))
    load()
    assert kept().read_bytes() == whole


def test_another_component_s_code_is_removed_and_not_run(kept):
    load("theirs")
    theirs = kept().read_bytes()
    load()
    kept().write_bytes(theirs)
    load()


def test_code_for_other_settings_is_replaced(kept):
    config = wasmtime.Config()
    config.consume_fuel = True
    load(engine=wasmtime.Engine(config))
    theirs = kept().read_bytes()
    load()
    assert kept().read_bytes() != theirs


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_something_else_in_its_place(kept, make):
    load()
    path = kept()
    path.unlink()
    make(path)
    load()
    assert kept() == path


def test_a_folder_that_cannot_be_written(monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", os.devnull)
    load()


def test_a_wheel_s_own_code_is_used_unless_it_is_damaged(tmp_path, monkeypatch):
    package = tmp_path / "package"
    package.mkdir()
    (package / "evaluator.wasm").write_bytes(component("ours"))
    monkeypatch.setattr(_compiled, "__file__", shutil.copy(_compiled.__file__, package))
    _compiled.precompile(f"{platform.machine()}-unknown-linux-gnu")
    [shipped] = tmp_path.rglob("*.cwasm")
    load(engine=_compiled.new_engine())
    assert list(tmp_path.rglob("*.cwasm")) == [shipped]
    shipped.write_bytes(DAMAGE["one bit"](shipped.read_bytes()))
    load(engine=_compiled.new_engine())
    assert len(list(tmp_path.rglob("*.cwasm"))) == 2


def test_first_calls_at_once(kept):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(load, ["ours"] * 32))
    assert _compiled._is_whole(kept())
