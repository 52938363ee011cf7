"""Directories that share one list through a real etcd."""

import base64
import contextlib
import random
import signal
import ssl
import sys

import pytest
from twisted.logger import capturedLogs, formatEvent

from gameod.connections.browsing import browse
from gameod.daemons import directory, server
from gameod.daemons.etcd import compaction, fleet
from gameod.directory import reader
from gameod.directory.directories import Directories
from gameod.directory.messages import ListedAddress, RelayClaim
from gameod.directory.registrar import Registrar
from gameod.net.address import Address
from gameod.net.endpoint import EndpointNode
from gameod.online import connect
from gameod.protocol.handshake import new_endpoint
from gameod.runtime.driver import Driver
from gameod.runtime.reactor import run_reactor
from tests.daemons.etcd.etcds import cluster
from tests.daemons.monitoring.test_metrics import samples
from tests.daemons.test_directory import daemon
from tests.directory.fleets import programme
from tests.ports import free_ports
from tests.processes import PATIENCE, SECRET, posix_only, until
from tests.runtime.nodes import issue, turn_until

pytest.importorskip("treq")
PASSWORD = "not for any log"


@pytest.fixture(autouse=True)
def stack(machine, monkeypatch):
    monkeypatch.setattr(reader, "REFRESH_SECONDS", 0.2)
    monkeypatch.setattr(fleet, "ROUND_SECONDS", 0.1)
    monkeypatch.chdir(machine.folder)
    (machine.folder / "secret").write_text(SECRET)
    (machine.folder / "password").write_text(PASSWORD)
    with contextlib.ExitStack() as stack:
        yield stack


def register(stack, title, *addresses, secret=SECRET):
    """Stands in for a relay. Returns its driver."""
    driver, claim = Driver(), RelayClaim(programme(title, title), 0, 1, 1)
    endpoint = new_endpoint(
        lambda now: registrar.tick(now) or now + 0.05, None, random, driver.now()
    )
    where, contact = Directories(addresses, secret), ListedAddress("", free_ports(1)[0], "0" * 64)
    registrar = Registrar(
        endpoint, where, contact, lambda _: claim, random.SystemRandom(), known={}
    )
    driver.start(EndpointNode(endpoint))
    stack.callback(driver.stop)
    return driver


def made(plugin, *words):
    options = plugin.Options()
    options.parseOptions(["--port=0", "--interface=127.0.0.1", "--state-dir=state", *words])
    (service,) = plugin.makeService(options)
    return service


def in_process(stack, *words, service=None):
    service = service or made(directory, *words)
    service.startService()

    def stop():
        stopped = service.stopService()
        turn_until(lambda: stopped.called)

    stack.callback(stop)
    return Address("127.0.0.1", service.port)


def titles(browsing):
    return {entry.title for entry in browsing.entries}


@posix_only
@pytest.mark.slow
def test_killing_etcds_leader_and_one_of_two_directories_loses_no_listing(machine, stack):
    members = cluster(machine, 3)
    options = ["--state-dir=state", "--secret-file=secret", *(f"--etcd={m.url}" for m in members)]
    (doomed, a), (survivor, b) = (daemon(machine, "directory", *options) for _ in range(2))
    both = [f"--directory={a}", "--directory-secret-file=secret", f"--directory={b.invite}"]
    match = machine.server("--title=match", *both)
    register(stack, "at b", b)
    register(stack, "stranger", a, b, secret="")
    browsing = stack.enter_context(browse(f"{a}, {b}"))
    until(lambda: titles(browsing) == {"match", "at b"}, pause=browsing.poll)
    match.expect(r"(?s)(\] listed in the directory).*\1")

    def poll_until(condition):
        def intact():
            assert {"match", "at b"} <= titles(browsing) <= {"match", "at b", "late", "later"}
            assert browsing.problem is None
            assert {entry.endpoints for entry in browsing.entries} == {1}
            return condition()

        until(intact, lambda: doomed.out + survivor.out, browsing.poll)

    until(lambda: [member for member in members if member.leads()])[0].kill()
    with browse(a) as through_etcd:
        late = register(stack, "late", b)
        poll_until(lambda: "late" in titles(through_etcd))
        late.stop()
        poll_until(lambda: "late" not in titles(through_etcd))
    doomed.end(signal.SIGKILL)
    register(stack, "later", a, b)
    poll_until(lambda: "later" in titles(browsing))
    survivor.end()
    assert "Traceback" not in doomed.out + survivor.out + match.out


def test_while_etcd_is_away_play_and_each_directory_go_on_and_then_it_refills(
    machine, stack, network
):
    (member,) = cluster(machine, 1)
    events = stack.enter_context(capturedLogs())
    shared = [f"--etcd={member.url}", "--secret-file=secret"]
    a, watched = in_process(stack, *shared), made(directory, *shared)
    b = in_process(stack, service=watched)
    assert watched.trouble() == "waiting for the list from etcd"
    misconfigured = in_process(stack, f"--etcd={member.url}")
    register(stack, "early", a)
    register(stack, "stranger", misconfigured, secret="")
    at_a, at_b = stack.enter_context(browse(a)), stack.enter_context(browse(b))
    player = stack.enter_context(connect(f"127.0.0.1:{network.server()[1]}", name="ada"))

    def said(words):
        return sum(words in formatEvent(event) for event in events)

    def etcd_up():
        assert watched.trouble() is None
        return samples("gameod-directory", watched.figures(""))["etcd_up"]

    turn_until(lambda: titles(at_b) == {"early"} and said("the same --secret-file") == 3)
    turn_until(etcd_up)
    member.kill(wipe=True)
    turn_until(lambda: said("not sharing the list") == 3)
    assert etcd_up() == 0
    register(stack, "during", a)
    turn_until(lambda: titles(at_a) == {"early", "during"})
    assert player.update(PATIENCE)
    member.start()
    turn_until(lambda: titles(at_b) == {"early", "during"})
    assert said("not sharing the list") == 3
    assert not [event for event in events if "log_failure" in event]


@pytest.mark.filterwarnings("ignore:Passing pyOpenSSL")  # as Twisted does
def test_etcds_tls_and_users(machine, stack):
    root = issue("root", authority=True)
    own = issue("localhost", issue("intermediate", root, authority=True))
    for name, identity in [("ca", root), ("etcd", own)]:
        (machine.folder / f"{name}.pem").write_bytes(identity.chain)
        (machine.folder / f"{name}.key").write_bytes(identity.key)
    tls = ssl.create_default_context(cafile="ca.pem")
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.load_cert_chain("etcd.pem", "etcd.key")
    files = "--cert-file=etcd.pem", "--key-file=etcd.key", "--trusted-ca-file=ca.pem"
    (member,) = cluster(machine, 1, *files, tls=tls)
    keys = [base64.b64encode(key).decode() for key in (b"gameod/", b"gameod0")]
    for name in ("root", "gameod"):
        member.call("auth/user/add", name=name, password=PASSWORD)
        member.call("auth/role/add", name=name)
        member.call("auth/user/grant", user=name, role=name)
    rights = {"permType": "READWRITE", "key": keys[0], "range_end": keys[1]}
    member.call("auth/role/grant", name="gameod", perm=rights)
    member.call("auth/enable")

    events = stack.enter_context(capturedLogs())
    url, ca = f"--etcd={member.url}", "--etcd-ca=ca.pem"
    own = "--etcd-certificate=etcd.pem", "--etcd-key=etcd.key"
    user = "--etcd-user=gameod", "--etcd-password-file=password"
    a, b = (in_process(stack, url, ca, *own, *user) for _ in range(2))
    register(stack, "shared", a)
    browsing = stack.enter_context(browse(b))
    turn_until(lambda: titles(browsing) == {"shared"})

    def log():
        return "\n".join(map(formatEvent, events))

    for cause, words in {
        "certificate verify failed": [url, *own, *user],
        "invalid user ID or password": [url, ca, *own, user[0], "--etcd-password-file=secret"],
        "permission denied": [url, ca, *own, *user, "--etcd-prefix=other/"],
    }.items():
        with contextlib.ExitStack() as brief:
            in_process(brief, *words)
            until(lambda cause=cause: cause in log(), log, run_reactor)
    assert PASSWORD not in log()
    assert SECRET not in log()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([f"--etcd=https://me:{PASSWORD}@localhost"], "not in a URL"),
        (["--etcd=localhost:1,localhost:2"], "not the URL of one member"),
        (["--etcd=ftp://localhost"], "not the URL of one member"),
        (["--etcd=localhost", "--etcd-user=me"], "go together"),
        (["--etcd=etcd.test", "--etcd-user=me", "--etcd-password-file=password"], "use https"),
        (["--etcd=https://localhost", "--etcd-ca=secret"], "not a certificate"),
        (["--etcd=localhost"], "pip install '.[etcd]'"),
    ],
)
def test_bad_options_are_refused_in_one_line(words, cause, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "gameod.daemons.etcd.client", None)
    with pytest.raises(SystemExit) as exit:
        made(directory, *words)
    (line,) = (capsys.readouterr().err or exit.value.code).splitlines()
    assert cause in line
    assert PASSWORD not in line


def test_too_many_directories_are_refused(capsys):
    with pytest.raises(SystemExit):
        made(server, *(f"--directory=localhost:{port}" for port in range(1, 10)))
    assert "at most 8 directories" in capsys.readouterr().err


@pytest.mark.parametrize("shared", [False, True])
def test_etcds_history_is_compacted_but_not_from_under_its_other_users(
    machine, stack, monkeypatch, shared
):
    monkeypatch.setattr(compaction, "HISTORY_BYTES", 1)
    (member,) = cluster(machine, 1)
    if shared:
        member.call("kv/put", key="eA==", value="eA==")
    events = stack.enter_context(capturedLogs())
    address = in_process(stack, f"--etcd={member.url}", "--secret-file=secret")

    def revision():
        return int(member.call("kv/range", key="eA==")["header"]["revision"])

    first = revision()
    for number in range(4):
        before = revision()
        register(stack, f"relay {number}", address)
        turn_until(lambda before=before: revision() > before)
    if shared:
        assert member.call("kv/range", key="eA==", revision=first)["count"] == "1"
    else:
        with pytest.raises(AssertionError, match="has been compacted"):
            member.call("kv/range", key="eA==", revision=first)
    assert not [event for event in events if "cannot compact" in event.get("text", "")]
