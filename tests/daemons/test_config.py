"""`--config`: the same result as the command line, or one line that says what to mend."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gameod.daemons import directory, relay, server
from gameod.net.address import Address
from tests.processes import SECRET

DEPLOY = Path(__file__).parents[2] / "docs" / "deploy"
FILE = """\
version = 1
name = "zürich"
title = 1.10
max_players = "12"
peer = ["b:7461", "c:7462"]
directory = ["d1", "d2:1"]
directory-secret-file = "secret"
secret-file = "secret"
match-log = "logs/a.jsonl"
game = "games/tag.py:Tag"
content = "none"
room = "final"
lan = true

[set]
round_seconds = 30
win_points = 7

[arena]
dunes = "dunes.pack"
"""
WORDS = """--name zürich --title 1.10 --max-players 12 --peer b:7461 --peer c:7462 --directory d1
--directory d2:1 --directory-secret-file etc/secret --secret-file etc/secret --content none
--match-log etc/logs/a.jsonl --room final --lan --set round_seconds=30 --set win_points=7
--arena dunes=etc/dunes.pack"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc" / "secret").write_text(SECRET)

    def read(text, *words, daemon=server):
        (tmp_path / "etc" / "a.toml").write_bytes(text.encode() if isinstance(text, str) else text)
        options = daemon.Options()
        options.parseOptions(["--config", "etc/a.toml", *words])
        return options

    return read


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE.replace("\n", " \t\r\n").rstrip()], ids=["plain", "notepad"]
)
def test_a_file_is_as_the_command_line_with_paths_from_its_own_folder(read, text, tmp_path):
    game = f"--game={tmp_path / 'etc' / 'games' / 'tag.py'}:Tag"
    assert dict(read(text)) == dict(read("", game, *WORDS.split()))


def test_the_command_line_replaces_an_option_but_only_the_rule_that_it_names(read):
    text = FILE.replace('\nsecret-file = "secret"', '\nsecret-file = "missing"')
    words = "--max-pl=5 --peer=e:1 --directory=d3 --set=win_points=9 --secret-file=etc/secret"
    options = read(text, *words.split())
    assert (options["max_players"], options["peer"]) == (5, [Address("e", 1)])
    assert options["directory"].addresses == (Address("d3", 7450),)
    assert options["directory"].secret == options["secret_file"] == SECRET
    rules = server.read_rules(server.find_game("racing"), options["set"])
    assert (rules.round_seconds, rules.win_points) == (30, 9)


def test_one_file_serves_every_daemon(read):
    text = """
        interface = "::1"
        port = 1
        [gameod-server]
        set.win_points = 1
        [gameod-relay]
        port = 2
        server = ["a", "b"]
        delay = 0.5
        no-chat = false
        [gameod-directory]
        port = 3
    """
    mirror, master, listing = (read(text, daemon=each) for each in (server, relay, directory))
    assert [(o["interface"], o["port"]) for o in (mirror, master, listing)] == [
        ("::1", port) for port in (1, 2, 3)
    ]
    assert (master["server"], master["delay"]) == ([Address("a"), Address("b")], 0.5)
    assert (mirror["set"], master["no_chat"]) == (["win_points=1"], None)


def test_the_manuals_file_serves_every_daemon(read, tmp_path):
    for name in "mirrors", "admin", "relays", "directory":
        (tmp_path / "etc" / f"{name}.secret").write_text(SECRET)
    text = (DEPLOY / "gameod.toml").read_bytes()
    ports = [read(text, daemon=each)["http_port"] for each in (server, relay, directory)]
    assert ports == [9460, 9470, 9450]
    asked = read(text, daemon=directory)["secret_file"]
    assert asked
    assert read(text, daemon=server)["directory"].secret == asked


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_finds_no_fault_in_the_manuals_unit(tmp_path):
    text, unit = (DEPLOY / "gameod@.service").read_text("utf-8"), tmp_path / "gameod@server.service"
    unit.write_text(text.replace("/opt/gameod/bin/twistd", sys.executable), "utf-8")
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, "gameod" in done.stderr) == (0, False), done.stderr


@pytest.mark.parametrize("daemon", [server, relay, directory])
def test_each_default_can_be_written_as_a_key(read, daemon):
    plain = dict(read("", daemon=daemon))
    values = {key: value for key, value in plain.items() if value is not None and key != "config"}
    lines = [f"{key} = {json.dumps(value, default=str)}" for key, value in values.items()]
    assert len(lines) > 3
    assert dict(read("\n".join(lines), daemon=daemon)) == plain


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("prot = 1", "etc/a.toml: unknown key 'prot'; did you mean port?"),
        ("Max-Players = 1", "did you mean max-players?"),
        ("--port = 1", "did you mean port?"),
        ("zzz = 1", "the keys are port, interface"),
        ("delay = 1", "belongs under [gameod-relay]"),
        ("password = 'hunter2'", "name that with password-file"),
        ("[server]\nport = 1", "did you mean gameod-server?"),
        ("[directory]\nport = 1", "did you mean gameod-directory?"),
        ("[arenas]", "did you mean arena?"),
        ("gameod-relay = 1", "write [gameod-relay]"),
        ("port = 70000", "port: must be a whole number from 0 to 65535, not '70000'"),
        ("port = [1, 2]", "port takes one value"),
        ("name = true", "name takes a number or text in quotes, not true"),
        ("lan = 'no'", "lan must be true or false"),
        ("log-format = 'jsno'", "did you mean json?"),
        ("peer = ['a:1', 'b:x']", "peer: 'b:x' is not an address"),
        (f"directory = {list('abcdefghi')}", "directory: give at most 8"),
        ("max-rooms = 1\nmax_rooms = 2", "are the same key"),
        ("bots = 1\nbots = 2\n", "line 2"),
        ("bots = 1\nname = \u201ca\u201d", "line 2"),
        ('key = "C:\\gameod"', "key = 'C:\\keys"),
        ('key = "C:\\new\\table"', "'single quotes'"),
        ("secret-file = 'gone'", "gone: No such file"),
        ("[set]\nround_second = 1", "did you mean round_seconds?"),
        ("[set]\nmax-players = 1", "the option max-players belongs above [set]"),
        ("[arena]\nbots = 1", "the option bots belongs above [arena]"),
        ("version = 2", "reads version = 1"),
        ("port = 1".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 70_000, "at most 64 KiB", id="large"),
    ],
)
def test_a_mistake_gets_one_line_with_the_fix(read, capsys, text, complaint):
    with pytest.raises(SystemExit) as stop:
        server.makeService(read(text, "--state-dir=state", "--interface=127.0.0.1"))
    said = stop.value.code if isinstance(stop.value.code, str) else capsys.readouterr().err
    (line,) = said.splitlines()
    assert complaint in line
    assert "hunter2" not in line
