"""A daemon outlasts renamed logs, a full disk, a reader that has stalled and a renewal."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gameod.catalog import find_game
from gameod.connections.connection import connect
from gameod.daemons.monitoring import output
from gameod.daemons.monitoring.logs import ROTATE_BYTES, LogFileOutput
from gameod.net.address import Address
from tests.connections.test_connection import settle, visit
from tests.daemons.monitoring.test_monitor import Daemon
from tests.daemons.test_broadcast import broadcast
from tests.daemons.test_trust import install
from tests.ports import free_ports
from tests.processes import FOREGROUND, PATIENCE, TAG, posix_only, until
from tests.runtime.nodes import issue

pytestmark = posix_only

TWIST = (sys.executable, "-m", "twisted")
NOISY = """
import logging, os, sys
from attrs import frozen
logging.basicConfig(level=logging.INFO)
{tag}
class Noisy(Tag):
    def step(self, world, step):
        print("x" * 5000)
        print("y" * 5000, file=sys.stderr)
        logging.info("z" * 5000)
        os.write(1, b"w" * 5000 + b"\\n")
        super().step(world, step)
del Tag
"""


def text_of(path):
    return path.read_text(encoding="utf-8") if path.exists() else ""


def wait_for(path, pattern):
    return until(lambda: re.search(pattern, text_of(path)), lambda: text_of(path))


class LoggedToFile:
    def __init__(self, path):
        self._path = path

    def expect(self, pattern):
        return wait_for(self._path, pattern)


def metric(daemon, name):
    return float(re.search(rf"^gameod_{re.escape(name)} (\S+)", daemon.get("/metrics")[1], re.M)[1])


@pytest.mark.parametrize(
    ("runner", "words"),
    [
        ((*FOREGROUND, "--logfile=log"), ["gameod-directory"]),
        ((*FOREGROUND, "--logfile=log"), ["gameod-relay", "--upstream={}", "--log-format=json"]),
        ((*TWIST, "--log-file=log"), ["gameod-directory", "--log-format=json"]),
    ],
)
def test_sighup_has_each_daemon_write_a_new_log(machine, runner, words):
    words = [word.format(f"127.0.0.1:{free_ports(1)[0]}") for word in words]
    process = machine.run(*runner, *words, "--port=0", "--interface=127.0.0.1", "--state-dir=state")
    log = machine.folder / "log"
    wait_for(log, "invite: ")
    log.rename(machine.folder / "old")
    process.popen.send_signal(signal.SIGHUP)
    wait_for(log, "SIGHUP")
    assert process.running
    assert log.stat().st_mode & 0o007 == 0
    assert "SIGHUP" not in text_of(machine.folder / "old")
    if "--log-format=json" in words:
        assert json.loads(text_of(log).splitlines()[0])["daemon"] == words[0]


def test_a_match_log_loses_no_line_to_a_full_disk_or_a_rename_and_health_tells(machine):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux's prlimit")
    server = machine.server("--bots=4", "--http-port=0", twistd=(*FOREGROUND, "--logfile=log"))
    daemon = Daemon(LoggedToFile(machine.folder / "log"))
    until(server.lines)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    until(lambda: metric(daemon, 'write_failing{file="match_log"}'))
    code, reason = daemon.get("/healthz")
    assert code == 503
    assert "cannot write the match log" in reason
    assert "cannot write the log" in reason
    assert metric(daemon, "log_lines_dropped_total") >= 1
    old = server.log.rename(machine.folder / "old.jsonl")
    server.popen.send_signal(signal.SIGHUP)
    until(lambda: text_of(server.log))  # one byte of a line
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, limits)
    until(lambda: daemon.get("/healthz")[0] == 200)
    wait_for(machine.folder / "log", r"\d+ lines were dropped")
    lines = [*text_of(old).splitlines(), *until(server.lines)]
    assert [json.loads(line)["seq"] for line in lines] == list(range(1, len(lines) + 1))


def test_a_full_disk_under_a_recording_shows_until_there_is_room(machine):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux's prlimit")
    master = broadcast(machine, "--record=match.rec", "--http-port=0")[1]
    daemon, limits = Daemon(master), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(master.popen.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    until(lambda: metric(daemon, 'write_failing{file="recording"}'))
    assert "cannot write the recording" in daemon.get("/healthz")[1]
    resource.prlimit(master.popen.pid, resource.RLIMIT_FSIZE, limits)
    until(lambda: daemon.get("/healthz")[0] == 200)


def test_an_expired_certificate_is_reported_and_its_renewal_taken_up(machine, authority):
    expired, renewed = (
        issue("localhost", authority, days=-1),
        issue("localhost", authority, days=90),
    )
    install(machine.folder, expired)
    server = machine.server("--certificate=chain.pem", "--key=key.pem", "--http-port=0")
    daemon, expiry = Daemon(server), "certificate_expiry_timestamp_seconds"
    server.expect(r"the certificate \S+ expired on")
    assert metric(daemon, expiry) == expired.certificate.not_valid_after_utc.timestamp()
    (machine.folder / "chain.pem").write_bytes(renewed.chain)
    server.popen.send_signal(signal.SIGHUP)
    server.expect("keeping the certificate that is in use: .* is not the key")
    install(machine.folder, renewed)
    server.popen.send_signal(signal.SIGHUP)
    server.expect("now using the renewed")
    assert metric(daemon, expiry) == renewed.certificate.not_valid_after_utc.timestamp()
    assert visit(server.invite) is None
    assert visit(Address("localhost", server.port, fingerprint=renewed.fingerprint)) is None


@pytest.fixture
def noisy(tmp_path):
    """A game that prints 1.2 MB a second, in every way."""
    tag = Path(TAG).read_text(encoding="utf-8").partition("\nclass TagSketch")[0]
    (tmp_path / "noisy.py").write_text(NOISY.format(tag=tag), encoding="utf-8")
    return tmp_path / "noisy.py"


def test_a_daemon_whose_output_nobody_reads_goes_on_and_ends(machine, noisy):
    port, http_port = free_ports(2)
    command = [*FOREGROUND, "gameod-server", f"--game={noisy}", "--interface=127.0.0.1", "--bots=1"]
    command += [f"--port={port}", f"--http-port={http_port}", f"--state-dir={machine.folder}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = machine.enter_context(subprocess.Popen(command, cwd=machine.folder, **pipes))
    machine.callback(process.kill)
    started = next(line for line in process.stdout if "status page" in line)
    (machine.folder / "started").write_text(started)
    daemon = Daemon(LoggedToFile(machine.folder / "started"))
    until(lambda: metric(daemon, "log_lines_dropped_total") > 100)
    assert daemon.get("/healthz")[0] == 200
    assert next(line for line in process.stdout if "lines were dropped" in line)
    process.terminate()
    process.wait(PATIENCE)


def test_a_local_server_goes_on_when_nobody_reads_its_parents_errors(machine, noisy):
    program = f"""if True:
        import sys, time
        from gameod.daemons.local import LocalMirrors
        with LocalMirrors(game={str(noisy)!r}, bots=1) as mirrors:
            while not mirrors.ready():
                time.sleep(0.05)
            print(mirrors.invites()[0], flush=True)
            sys.stdin.read()
    """
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    parent = machine.enter_context(subprocess.Popen([sys.executable, "-c", program], **pipes))
    machine.callback(parent.kill)
    with connect(
        parent.stdout.readline().decode(), name="ada", games=lambda _: find_game(str(noisy))
    ) as connection:
        assert settle(connection) is None


def test_every_line_is_either_read_whole_or_counted(monkeypatch):
    monkeypatch.setattr(output, "outputs", [])
    reading, writing = os.pipe()
    with os.fdopen(reading) as reader, os.fdopen(writing, "wb", buffering=0) as file:
        pipe = output.PipeOutput(file)
        text, count = pipe.text(), 3 * output.MAX_QUEUED_BYTES // 100
        for number in range(count):
            print(f"{number:099}", file=text)
        assert count - pipe.dropped < 1.1 * output.MAX_QUEUED_BYTES / 100
        for number in range(count - pipe.dropped):
            assert int(reader.readline()) == number
        assert reader.readline().startswith(f"{pipe.dropped} lines were dropped")
        print("again", file=text)
        assert reader.readline() == "again\n"


def test_a_large_log_is_set_aside_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "outputs", [])
    text = LogFileOutput(tmp_path / "log", rotating=True).text()
    for letter in "abc":
        print(letter * ROTATE_BYTES, file=text)
    assert [text_of(tmp_path / name)[0] for name in ("log.2", "log.1", "log")] == ["a", "b", "c"]
