"""The server's options and files: read as people write them, or refused in one line."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from gameod.daemons.server import Options, makeService
from gameod.errors import ServiceError
from gameod.runtime import arguments
from gameod.runtime.reactor import run_reactor
from gameod.runtime.tls.identity import kept_identity, new_identity
from tests.ports import free_ports
from tests.processes import SECRET


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    one, other = new_identity(), new_identity()
    files = {
        "short": b"too short\n",
        "empty": b"\r\n",
        "lines": b"one\ntwo\n",
        "wide": SECRET.encode("utf-16"),
        "latin": ("é" * 40).encode("latin-1"),
        "hidden": f"{SECRET}\u200b".encode(),
        "huge": b"x" * 100_000,
        "cert": one.chain,
        "key": other.key,
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    def refusal(*words):
        options = Options()
        with pytest.raises(SystemExit) as exit:
            options.parseOptions(["--interface=127.0.0.1", "--state-dir=state", *words])
            makeService(options)
        run_reactor(0)
        said = exit.value.code if isinstance(exit.value.code, str) else capsys.readouterr().err
        assert exit.value.code
        (line,) = said.splitlines()
        assert line.startswith("gameod-server: ")
        return line

    return refusal


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--prot 1", "unrecognized arguments: --prot"),
        ("--port", "expected one argument"),
        ("--port 70000", "from 0 to 65535, not '70000'"),
        ("--interface eth0", "'eth0' is not an IP address"),
        ("--advertise example.org:7460", "without a port"),
        ("--name a\u200b", "U+200B"),
        ("--name frankfurt-central --bots 3", "shorten --name"),
        ("--peer 127.0.0.1:1", "--peer needs --secret-file"),
        ("--peer 127.0.0.1:x", "is not an address"),
        ("--secret-file missing", "cannot read missing"),
        ("--secret-file short", "has 9 characters; a secret needs 32"),
        ("--secret-file wide", "save it as UTF-8"),
        ("--secret-file latin", "save it as UTF-8"),
        ("--secret-file hidden", "invisible character U+200B"),
        ("--secret-file huge", "more than 65536 characters"),
        ("--password-file empty", "has 0 lines"),
        ("--password-file lines", "has 2 lines"),
        ("--game chess", "'chess' is not installed"),
        ("--set speed=1", "there is no rule 'speed'"),
        ("--set round_seconds=0", "must be from 1 to 3600"),
        ("--prune-policy some", "some"),
        ("--bots 5 --max-players 4", "more seats than --max-players 4"),
        ("--bot-skill 4", "from 0 to 3"),
        ("--state-dir short", "cannot keep a certificate in"),
        ("--certificate cert", "go together"),
        ("--certificate key --key key", "not a certificate"),
        ("--certificate cert --key cert", "not a private key"),
        ("--certificate cert --key key", "is not the key of"),
        ("--http-interface ::1", "--http-interface needs --http-port"),
        ("--port 0 --match-log missing/log", "as the match log"),
    ],
)
def test_a_bad_option_gives_one_line_with_its_cause(refusal, words, cause):
    assert cause in refusal(*words.split())


@pytest.mark.parametrize(
    ("kind", "name"), [(socket.SOCK_STREAM, "TCP"), (socket.SOCK_DGRAM, "UDP")]
)
def test_a_port_in_use_is_named(refusal, kind, name):
    (port,) = free_ports(1)
    with socket.socket(type=kind) as taken:
        taken.bind(("127.0.0.1", port))
        assert f"cannot listen on {name} port {port}" in refusal(f"--port={port}")


def test_an_http_port_in_use_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal("--port=0", "--content=none", f"--http-port={port}")
    assert f"cannot serve HTTP on port {port} of 127.0.0.1" in line


@pytest.mark.parametrize("read", [arguments.secret_file, arguments.password_file])
@pytest.mark.parametrize("form", ["{}", "{}\n", "\ufeff{}\r\n", " {} \t\r\n\r\n", "\n{}\r"])
def test_a_secret_is_the_same_however_it_was_saved(tmp_path, read, form):
    (tmp_path / "file").write_bytes(form.format(f"cafe\u0301 {SECRET}").encode())
    assert read(str(tmp_path / "file")) == f"café {SECRET}"


def test_a_wrapped_secret_is_the_same_as_one_line(tmp_path):
    (tmp_path / "file").write_bytes(b"a" * 64 + b"\r\n" + b"b" * 24 + b"\r\n")
    assert arguments.secret_file(str(tmp_path / "file")) == "a" * 64 + "b" * 24


def test_servers_that_start_together_share_one_private_certificate(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        identities = set(pool.map(kept_identity, [tmp_path / "state"] * 8))
    assert identities == {kept_identity(tmp_path / "state")}
    (folder,) = (tmp_path / "state").iterdir()
    assert os.name != "posix" or (folder / "key.pem").stat().st_mode & 0o777 == 0o600


def test_state_of_the_first_format_opens_and_of_a_later_one_is_refused(tmp_path):
    identity, folder = new_identity(), tmp_path / "identity"
    folder.mkdir()
    (folder / "certificate.pem").write_bytes(identity.chain)
    (folder / "key.pem").write_bytes(identity.key)
    (folder / "format.json").write_text('{"version": 1}')
    assert kept_identity(tmp_path) == identity
    (folder / "format.json").write_text('{"version": 2}')
    with pytest.raises(ServiceError, match="format version 2"):
        kept_identity(tmp_path)
