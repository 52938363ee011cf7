"""Pyodide, under Node.js, settles and decodes what CPython does."""

import gzip
import io
import json
import subprocess
from pathlib import Path

import pytest

from gameod.catalog import find_game, load
from gameod.content.pack.file import write_pack
from gameod.versions import difference
from gameod.web.tools import Node
from tests.web.digests import digests

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def unpack(bundle, folder):
    plain = io.BytesIO(gzip.decompress(bundle))
    for name, size in json.loads(plain.readline()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(plain.read(size))


@pytest.fixture(scope="module")
def both(runtime, tmp_path_factory):
    work, bundles = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("bundles")
    for name in "racing", "brawl":
        write_pack(load(find_game(name).content)(), work / f"{name}.pack")
    for bundle in runtime.bundles["library"], runtime.bundles["numpy"], runtime.framework:
        unpack(bundle, bundles)
    node = Node(runtime.folder / "node").node
    command = [*node, HERE / "in_pyodide.mjs", runtime.folder, bundles, HERE.parents[1], work]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return digests(work), json.loads(done.stdout)


def test_every_mesh_and_texture_is_decoded_alike(both):
    native, wasm = (each["units"] for each in both)
    kinds = {tuple(name.split()[:2]) for name in native}
    assert kinds == {(game, kind) for game in ("racing", "brawl") for kind in ("MESH", "TEXTURE")}
    assert wasm == native


def test_each_game_has_the_same_match_log(both):
    native, wasm = (each["matches"] for each in both)
    for name, match in native.items():
        assert match["log"], name
        assert wasm[name]["log"] == match["log"], name


def test_each_game_has_the_same_version(both):
    native, wasm = (each["matches"] for each in both)
    for name, match in native.items():
        assert "code" in wasm[name]["version"]
        assert difference(match["version"], wasm[name]["version"]) is None, name
