"""Real daemons from one configuration file: their HTTP ports, their page and their logs."""

import http.client
import json
import shutil
import socket
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families
from twisted.logger import Logger

from gameod.client.picture import Status
from gameod.connections.connection import connect
from gameod.daemons.monitoring.logs import json_line
from gameod.daemons.monitoring.web import MAX_CONNECTIONS
from tests.daemons.test_twistd import TWIST
from tests.ports import free_ports
from tests.processes import FOREGROUND, PATIENCE, SECRET, Machine, posix_only, until
from tests.runtime.nodes import turn_until

pytestmark = posix_only

NAME = '<img src=x>"{é}%s'
CHAT = "<script>document.title='ran'</script><b>&amp;</b>"
ROOM = '"><i>#&%41'
TITLE = "<h3>Cup</h3>"
PASSWORD = "the password of the den"
ADMIN = "a secret that only the operator of this test knows"
CONFIG = """
interface = "127.0.0.1"
state-dir = "state"
secret-file = "secret"
http-port = 0
log-format = "json"

[gameod-directory]
port = {2}

[gameod-server]
port = {0}
name = "a"
bots = 2
room = "the final"
content = "none"
title = '{title}'
admin-file = "admin"
directory = "127.0.0.1:{2}"
directory-secret-file = "secret"

[gameod-relay]
port = {1}
server = "127.0.0.1:{0}"
delay = 0
directory = "127.0.0.1:{2}"
directory-secret-file = "secret"
"""


class Daemon:
    def __init__(self, process):
        self.process = process
        self.port = int(process.expect(r"status page: http://127.0.0.1:(\d+)/")[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def get(self, path, method="GET", **how):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, **how)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples]
        return {" ".join((each.name, *each.labels.values())): each.value for each in samples}

    def log(self):
        return [json.loads(line) for line in self.process.out.split("\n")[:-1]]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("site")) as machine:
        etc, ports = machine.folder / "etc", free_ports(3)
        etc.mkdir()
        (etc / "secret").write_text(SECRET)
        (etc / "admin").write_text(ADMIN)
        (etc / "all.toml").write_text(CONFIG.format(*ports, title=TITLE))
        runners = {"server": FOREGROUND, "relay": FOREGROUND, "directory": TWIST}
        started = {
            kind: machine.run(*runner, f"gameod-{kind}", "--config", "etc/all.toml")
            for kind, runner in runners.items()
        }
        daemons = {kind: Daemon(process) for kind, process in started.items()}
        until(lambda: all(each.get("/healthz") == (200, "ok\n") for each in daemons.values()))
        yield SimpleNamespace(**daemons, all=daemons.values(), address=f"127.0.0.1:{ports[0]}")


@pytest.fixture(scope="module")
def page():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the status page's tests need Chromium")
    nowhere = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[nowhere])
        expect.set_options(timeout=1000 * PATIENCE)
        yield browser.new_page()
        browser.close()


def chatting(site, name, room="main", **options):
    """A player whose line of chat has been settled."""
    connection = connect(f"{site.address}/{quote(room)}", name=name, **options)
    turn_until(lambda: connection.client.status is Status.PLAYING)
    connection.client.say(CHAT)
    turn_until(lambda: any(getattr(item, "text", "") == CHAT for item in connection.client.news()))
    return connection


def test_each_daemon_has_metrics_that_move(site):
    until(lambda: site.directory.metrics()["gameod_listings watch"] == 1)
    for daemon in site.all:
        first = daemon.metrics()
        assert (first["gameod_healthy"], first["gameod_tick_seconds_sum"] > 0) == (1, True)
        assert first.get("process_resident_memory_bytes", 1e8) > 1e7
        ticks = "gameod_tick_seconds_count"
        until(lambda d=daemon, before=first[ticks], key=ticks: d.metrics()[key] > before)
    with chatting(site, "ada"):
        assert site.server.metrics()["gameod_players_connected"] == 1
        until(lambda: site.directory.metrics()["gameod_listed_people join"] == 1)
    until(lambda: site.server.metrics()["gameod_players_connected"] == 0)
    until(lambda: site.directory.metrics()["gameod_registrations join"] == 2)


def test_text_stays_text_and_no_secret_is_served_or_logged(site):
    with chatting(site, NAME, "den", password=PASSWORD):
        inside = json.loads(site.server.get("/status.json?room=den")[1])["chosen"]
        assert ([each["name"] for each in inside["players"]], inside["chat"]) == ([NAME], None)
        for daemon in site.all:
            told = [daemon.get(path)[1] for path in ("/status.json?room=den", "/metrics")]
            for secret in SECRET, ADMIN, PASSWORD, "<script>":
                assert secret not in "".join([*told, daemon.process.out, daemon.process.err])
    line = next(line for line in site.server.log() if line.get("player") == NAME)
    assert (line["room"], line["address"], line["level"]) == ("den", "127.0.0.1", "info")
    assert line["message"] == f"room den: player {NAME!r} has connected from 127.0.0.1"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(line["time"])).total_seconds() < 600
    assert f"invite: gameod://{site.address}/the%20final#" in site.server.process.out
    for kind in "server", "relay", "directory":
        assert {line["daemon"] for line in getattr(site, kind).log()} == {f"gameod-{kind}"}


def test_an_exception_is_one_line_of_the_log_with_its_traceback():
    events = []
    with Logger(observer=events.append).failuresHandled("it broke"):
        raise KeyError("\x1b[2J\u2028\n")
    text = json_line("gameod-server", events[0])
    assert (text.isascii(), text[:-1].isprintable(), text[-1]) == (True, True, "\n")
    line = json.loads(text)
    assert (line["level"], line["message"]) == ("critical", "it broke")
    assert "KeyError" in line["traceback"]


def test_the_port_only_reads_and_outlasts_idle_clients(site):
    daemon = site.directory
    assert daemon.get("/status.json", headers={"Host": "example.test"})[0] == 403
    assert daemon.get("/status.json", headers={"Host": "localhost:1"})[0] == 200
    assert daemon.get("/status.json", headers={"Host": "[::1]:1"})[0] == 200
    assert (daemon.get("/../secret")[0], daemon.get("/", "DELETE")[0]) == (404, 405)
    assert daemon.get("/healthz", "HEAD") == (200, "")
    with pytest.raises(ConnectionError):
        daemon.get("/", "POST", body=b"x" * 100)
    place = "127.0.0.1", daemon.port
    idle = [socket.create_connection(place, 10) for _ in range(MAX_CONNECTIONS + 1)]
    assert daemon.get("/healthz")[0] == 200
    with pytest.raises(ConnectionError):
        idle[0].recv(1)
    for each in idle:
        each.close()
    assert {line["level"] for line in daemon.log()} == {"info"}


@pytest.mark.slow
def test_the_page_updates_by_itself_and_shows_what_players_wrote_as_text(site, page):
    asked, errors = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(site.server.url)
    expect(page.locator("#health")).to_have_text("Healthy")
    expect(page.locator("#mirrors td").first).to_have_text("a")
    expect(page.locator("#tree")).to_contain_text("127.0.0.1")
    expect(page.locator("#players")).to_contain_text("Vega")
    with chatting(site, NAME, ROOM):
        page.get_by_role("link", name=ROOM).click()
        expect(page.locator("#players td").first).to_have_text(NAME)
        expect(page.locator("#chat li")).to_have_text(NAME + CHAT)
        assert page.locator("main :is(img, script, i)").count() == 0
        assert page.title() == "Mirror a · gameod"
    expect(page.locator("#players")).to_contain_text("Nobody is here")
    assert all(url.startswith(site.server.url) for url in asked)
    page.goto(site.directory.url)
    expect(page.locator("#join td").first).to_have_text(TITLE)
    page.goto(site.relay.url)
    expect(page.locator("#tree")).to_contain_text(f"a at {site.address}")
    assert errors == []
    site.server.process.end()
    expect(page.locator("#health")).to_have_text("No mirror is sending the match")
    assert site.relay.get("/healthz") == (503, "no mirror is sending the match\n")
    assert site.relay.metrics()["gameod_healthy"] == 0
    site.relay.process.end()
    assert "Traceback" not in site.relay.process.out + site.server.process.out
    expect(page.locator("#health")).to_have_text("No answer from the daemon")
