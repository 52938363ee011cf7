"""What the commands and daemons read and write, on a Windows Python."""

import json

import av
import pytest
import trimesh

from gameod.connections.connection import connect
from tests.broadcast.footage import recording
from tests.processes import GAMEOD, until
from tests.windows.wine import ROOT, WindowsMachine, windows_path

pytestmark = pytest.mark.slow

NUMPY_TESTS = [
    "tests/content/test_animator.py",
    "tests/content/test_clips.py",
    "tests/content/test_mesh.py",
    "tests/content/test_mesh_attributes.py",
    "tests/content/test_stored.py",
    "tests/content/test_texture.py",
    "tests/content/importers/test_models.py",
    "tests/ui/test_strokes.py",
    "tests/ui/test_world_pictures.py",
]


def test_an_obj_that_is_packed_on_windows_keeps_its_shape_elsewhere(any_windows):
    folder = any_windows.folder
    ball = trimesh.creation.icosphere(subdivisions=3, radius=2)
    ball.export(folder / "ball.obj")
    packing = any_windows.gameod("pack", "ball.obj", "-o", "ball.pack")
    assert packing.wait() == 0, packing.err
    unpacking = any_windows.run(*GAMEOD, "unpack", "ball.pack", "-o", "ball.glb")
    assert unpacking.wait() == 0, unpacking.err
    unpacked = trimesh.load_mesh(folder / "ball.glb")
    assert len(unpacked.faces) == len(ball.faces)
    assert unpacked.volume == pytest.approx(ball.volume, rel=0.01)


def test_codecs_and_drawing_pass_their_tests_where_numpys_integers_have_32_bits(tmp_path):
    with WindowsMachine(tmp_path, "oldest") as windows:
        assert windows.script("import numpy; assert numpy.arange(1).itemsize == 4").wait() == 0
        options = "-q", "-o", "addopts=", "-p", "no:cacheprovider", "--tb=short"
        files = [windows_path(ROOT / name) for name in NUMPY_TESTS]
        tests = windows.python("-m", "pytest", *options, *files)
        assert tests.popen.wait(timeout=900) == 0, tests.out + tests.err


def test_a_recording_is_exported_as_an_mp4(any_windows):
    (any_windows.folder / "a.rec").write_bytes(recording())
    part = "--to", 2, "--size", "240x136", "--fps", 5
    export = any_windows.gameod("export", "a.rec", "-o", "a.mp4", *part)
    assert export.wait() == 0, export.err
    with av.open(any_windows.folder / "a.mp4") as file:
        assert len(list(file.decode(video=0))) == 10


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_chinese_name_reaches_a_redirected_log(windows, monkeypatch, log_format):
    monkeypatch.setenv("GAMEOD_HOME", str(windows.folder / "player"))
    server = windows.daemon("server", "--content", "none", "--log-format", log_format)
    with connect(server.address, name="李雷") as connection:
        connection.seated(60)
        logged = "李雷" if log_format == "text" else json.dumps("李雷").strip('"')
        until(lambda: logged in server.out, lambda: server.out + server.err)


def test_a_command_prints_a_chinese_name_to_a_file(windows):
    (windows.folder / "球.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    packing = windows.gameod("pack", "球.obj", "-o", "球.pack")
    assert packing.wait() == 0, packing.err
    assert "球" in packing.out
    assert "没有.pack" in windows.gameod("inspect", "没有.pack").complaint()


def test_a_secret_is_made_and_a_server_starts_with_an_emptied_identity_folder(windows):
    making = windows.gameod("secret", "secret.txt")
    assert making.wait() == 0, making.err
    identity = windows.folder / "server" / "identity"
    identity.mkdir(parents=True)
    server = windows.daemon("server", "--content", "none", "--admin-file", "secret.txt")
    status = windows.gameod("admin", server.address, "--admin-file", "secret.txt", "status")
    assert status.wait() == 0, status.err
    assert any(identity.iterdir())
