"""Secrets stay out of logs, errors and the process list."""

from pathlib import Path

import pytest
from twisted.logger import capturedLogs

from gameod.cli.main import main
from gameod.connections.connection import connect
from gameod.daemons import directory, relay, server
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.runtime.tls.identity import new_identity
from tests.connections.test_connection import settle
from tests.daemons import test_broadcast
from tests.daemons.test_local import SHOWN, needs_proc
from tests.processes import posix_only


@pytest.mark.parametrize("words", [["--{}", "hunter2"], ["--{}=hunter2"]])
@pytest.mark.parametrize(
    ("run", "option"),
    [
        (lambda words: server.Options().parseOptions(words), "password"),
        (lambda words: relay.Options().parseOptions(words), "secret"),
        (lambda words: directory.Options().parseOptions(words), "etcd-password"),
        (lambda words: main(["bots", "127.0.0.1:1", *words]), "password"),
        (lambda words: main(["play", "127.0.0.1:1", *words]), "room-password"),
    ],
)
def test_a_secret_on_the_command_line_is_refused_and_not_repeated(run, option, words, capsys):
    with pytest.raises(SystemExit):
        run([word.format(option) for word in words])
    out, err = capsys.readouterr()
    assert f"use --{option}-file FILE" in err
    assert "hunter2" not in out + err


@posix_only
@pytest.mark.parametrize(("mode", "warnings"), [(0o600, 0), (0o640, 0), (0o644, 1)])
def test_an_operators_key_that_everyone_may_read_is_warned_of(tmp_path, mode, warnings):
    identity, chain, key = new_identity(), tmp_path / "chain", tmp_path / "key"
    chain.write_bytes(identity.chain)
    key.write_bytes(identity.key)
    key.chmod(mode)
    with capturedLogs() as logged:
        OperatorCertificate(chain, key, tmp_path)
    assert ["chmod o-r" in event["text"] for event in logged] == [True] * warnings


@needs_proc
def test_no_secret_right_or_wrong_shows_in_a_daemons_log_files_or_process(machine, capsys):
    def given(*kinds):
        for kind in kinds:
            (machine.folder / kind).write_text(f"hunter2 {kind} " + "x" * 32)
        return [f"--{kind}-file={machine.folder / kind}" for kind in kinds]

    password = "hunter2 password " + "x" * 32
    mirror = machine.server("--bots=2", "--log-format=json", *given("secret", "password", "admin"))
    secrets = given("secret", "password", "admin", "director", "tree")
    master = test_broadcast.relay(machine, "--server", mirror.address, *secrets)
    master.expect("broadcasting")
    for tried, room, refused in ((password, "hunter2", False), ("hunter2 typo", "", True)):
        with connect(f"{mirror.address}/den", name="a", password=tried, room_password=room) as ada:
            assert bool(settle(ada)) == refused
    for address in mirror.address, master.address:
        for kind, code in ("admin", 0), ("secret", 1):
            assert (
                main(["admin", address, "status", f"--admin-file={machine.folder / kind}"]) == code
            )
    shown = [Path(f"/proc/{each.popen.pid}/{f}") for each in (mirror, master) for f in SHOWN]
    written = [path for path in machine.folder.rglob("*.*") if path.is_file()]
    assert "opened, with a password" in mirror.out
    assert [path for path in shown + written if b"hunter2" in path.read_bytes()] == []
    assert "hunter2" not in "".join(capsys.readouterr())
    keys = [path for path in written if b"PRIVATE KEY" in path.read_bytes()]
    assert len(keys) == 2
    assert not any(path.stat().st_mode & 0o077 for key in keys for path in (key, key.parent))
