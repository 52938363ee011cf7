"""`twistd gameod-server` as an operator runs it."""

import os
import re
import signal
import sys

import pytest

from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.runtime.files.user_folder import KnownServers
from tests.connections.test_connection import settle, visit
from tests.ports import free_ports
from tests.processes import FOREGROUND, SHORT_ROUNDS, TWISTD, posix_only, until
from tests.runtime.nodes import issue

TWIST = (sys.executable, "-m", "twisted", "--log-format=text")
STEPPED_CLOCK = """if True:
    import signal, time
    real, offset, steps = time.time, [0], iter([-3600, 7200])
    time.time = lambda: real() + sum(offset)
    signal.signal(signal.SIGUSR2, lambda *_: (offset.append(next(steps)), print("stepped")))
    from twisted.scripts.twistd import run
    run()
"""


def name_of(server):
    return server.expect(r"mirror (\S+) serves")[1]


@pytest.mark.slow
def test_two_servers_share_a_folder_and_keep_their_own_names_and_certificate(machine):
    one, other = machine.server(), machine.server(twistd=TWIST)
    assert (visit(one.invite), visit(other.invite)) == (None, None)
    assert name_of(one) != name_of(other)
    one.end()
    again = machine.server(port=one.port)
    assert (name_of(again), again.invite) == (name_of(one), one.invite)


def test_a_failure_is_one_line_under_either_runner(machine, network):
    port = network.server()[1]
    taken = machine.server(port=port)
    mistyped = machine.server("--bots", "many", twistd=TWIST)
    assert re.fullmatch(
        f"gameod-server: cannot listen on TCP port {port} .* use", taken.complaint()
    )
    assert "--bots: must be a whole number" in mistyped.complaint()


def test_the_plugin_imports_no_reactor_and_a_server_no_pygame(machine):
    program = """if True:
        import sys
        from twisted.plugins.gameod_server import server
        options = server.options()
        options.parseOptions("--port 0 --interface 127.0.0.1 --state-dir state --bots 2".split())
        print("twisted.internet.reactor" in sys.modules)
        server.makeService(options).startService()
        from gameod.runtime.reactor import run_reactor
        run_reactor(0.3)
        print("twisted.internet.reactor" in sys.modules, "pygame" in sys.modules)
    """
    process = machine.run(sys.executable, "-c", program)
    assert (process.wait(), process.out.split()) == (0, ["False", "True", "False"]), process.err


@posix_only
def test_a_daemon_finds_its_files_by_relative_paths(machine, authority):
    folder, (port,), identity = machine.folder, free_ports(1), issue("localhost", authority)
    (folder / "elsewhere").mkdir()
    (folder / "chain.pem").write_bytes(identity.chain)
    (folder / "key.pem").write_bytes(identity.key)
    (folder / "password").write_bytes("\ufeffsésame\r\n".encode())
    launcher = machine.run(
        *(*TWISTD, "--rundir", "elsewhere", "gameod-server", "--interface", "127.0.0.1"),
        *("--port", port, "--bots", 2, "--match-log", "match.jsonl", "--password-file", "password"),
        *("--certificate", "chain.pem", "--key", "key.pem", *(f"--set={r}" for r in SHORT_ROUNDS)),
    )
    assert launcher.wait() == 0, launcher.err
    try:
        KnownServers()[f"localhost:{port}"] = "0" * 64  # so only a trusted chain gets past
        assert visit(f"localhost:{port}", password="sésame") is None
        until(lambda: "round_start" in (folder / "match.jsonl").read_text())
    finally:
        os.kill(int((folder / "twistd.pid").read_text()), signal.SIGTERM)
        until(lambda: not (folder / "twistd.pid").exists())


@posix_only
def test_a_match_goes_on_when_the_wall_clock_steps_either_way(machine):
    twistd = (sys.executable, "-c", STEPPED_CLOCK, *FOREGROUND[len(TWISTD) :])
    server = machine.server(
        "--bots", 2, twistd=twistd, rules=[*SHORT_ROUNDS, "round_seconds=1", "match_points=999"]
    )
    with connect(server.invite, name="ada", ready=True) as ada:
        assert settle(ada) is None
        for steps in (1, 2):
            server.popen.send_signal(signal.SIGUSR2)
            until(lambda steps=steps: server.out.count("stepped") == steps, pause=ada.poll)
            before = len(server.outcomes("round_end"))
            until(lambda n=before: len(server.outcomes("round_end")) > n, pause=ada.poll)
        assert (ada.client.status, ada.client.figures.failovers) == (Status.PLAYING, 0)
        assert server.outcomes()[-1]["tick"] < 60 * 600
        server.popen.terminate()
        until(lambda: ada.client.problem, pause=ada.poll)
        assert ada.client.problem.endswith("the server has stopped")


@pytest.mark.slow
def test_a_mirror_with_the_wrong_secret_is_told_so(machine):
    ports = free_ports(2)
    (machine.folder / "other").write_text("another secret, of more than enough characters")
    right = machine.mirror(ports[0], ports)
    wrong = machine.mirror(ports[1], ports, "--secret-file", "other")
    assert "--secret-file" in wrong.expect(r"cannot link to .*: wrong secret.*")[0]
    right.expect("refused a mirror at 127.0.0.1: wrong secret")
    assert "view" not in right.out + wrong.out
