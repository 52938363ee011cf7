"""`gameod bots` against real servers."""

import json
import re
import signal
import socket
import time

import pytest

from gameod.cli import bot_squad
from gameod.cli.main import main
from gameod.game import TICK_RATE
from gameod.games.racing import Racing
from tests.daemons.conftest import home, machine, network
from tests.ports import free_ports
from tests.processes import GAMEOD, SHORT_ROUNDS, posix_only, until

__all__ = ["home", "machine", "network"]


def test_the_report_counts_the_bots_that_found_a_seat(network, tmp_path, capsys):
    (tmp_path / "password").write_text("sesame\n")
    ports = [network.server(password="sesame", max_players=seats)[1] for seats in (1, 9)]
    options = ["--count=4", "--seconds=6", "--json", f"--password-file={tmp_path / 'password'}"]
    assert main(["bots", *(f"127.0.0.1:{port}" for port in ports), *options]) == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert (report["joined"], report["connected_at_end"], report["failovers"]) == (3, 3, 0)
    assert sum(report["transports"].values()) == 3
    assert min(report["sur"], report["longest_gap_ms"], report["bytes_received"]) > 0
    assert "longest_rest_ms" in report
    assert err.startswith("gameod: 1 of 4 bots: ")
    assert "full" in err


def test_bots_that_take_all_their_time_say_so(network, capsys, monkeypatch):
    for hook in "think", "think_without_body":
        monkeypatch.setattr(Racing, hook, lambda *_: time.sleep(0.25))
    address = f"127.0.0.1:{network.server()[1]}"
    assert main(["bots", address, "--count=2", "--seconds=4", "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["saturated"]
    assert "more --processes" in err


def test_a_bot_that_is_still_dialling_at_the_end_is_reported_with_its_address(network, capsys):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        addresses = [f"127.0.0.1:{port}" for port in (network.server()[1], silent.getsockname()[1])]
        assert main(["bots", *addresses, "--count=2", "--seconds=3"]) == 0
    assert f"1 of 2 bots: {addresses[1]} did not answer in time" in capsys.readouterr().err


@pytest.mark.parametrize(
    "ending",
    [None, *(pytest.param(each, marks=posix_only) for each in (signal.SIGINT, signal.SIGTERM))],
)
@pytest.mark.slow
def test_several_processes_share_the_bots_and_give_one_report(machine, ending):
    server = machine.server(rules=[*SHORT_ROUNDS, "match_points=1000000"])
    server.expect_members(1)
    seconds = () if ending else ("--seconds", 15)
    options = "--count", 5, "--processes", 3, "--name", "b", "--json", *seconds
    bots = machine.run(*GAMEOD, "bots", server.address, *options)
    for number in range(1, 6):
        server.expect(f"'b{number}' has connected")
    if ending:
        seated_by = until(server.outcomes)[-1]["tick"] + 8 * TICK_RATE
        until(lambda: server.outcomes()[-1]["tick"] > seated_by)
        bots.end(ending)
    report = bots.report()
    assert (report["joined"], report["connected_at_end"]) == (5, 5)


@pytest.mark.slow
def test_no_bot_begins_before_every_process_has_loaded(monkeypatch, tmp_path):
    loading, seen = tmp_path / "loading", []
    loading.touch()
    (tmp_path / "late_squad.py").write_text(
        f"import os\nfrom gameod.cli.bot_squad import main\nos.remove({str(loading)!r})\nmain()\n"
    )
    launch, connect = bot_squad.launch_module, bot_squad.connect

    def spy(*arguments, **options):
        seen.append(loading.exists())
        return connect(*arguments, **options)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(bot_squad, "launch_module", lambda _: launch("late_squad"))
    monkeypatch.setattr(bot_squad, "connect", spy)
    assert main(["bots", f"127.0.0.1:{free_ports(1)[0]}", "--count=2", "--processes=2"]) == 1
    assert seen == [False]


def test_bots_play_a_game_that_is_not_installed(network, capsys):
    game = "gameod.games.racing:Racing"
    address = f"127.0.0.1:{network.server(game_name=game)[1]}"
    assert main(["bots", address, "--seconds=3600"]) == 1
    assert "is not installed" in capsys.readouterr().err
    assert main(["bots", address, "--seconds=1.5", "--game", game]) == 0
    assert capsys.readouterr().out.startswith("1 of 1 bots joined")


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "no bot could join: .*connection refused"), (["--name", "x" * 20], "at most 20")],
)
def test_bots_that_cannot_join_fail_at_once_in_one_line(capsys, options, cause):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    assert main(["bots", address, "--count=3", "--seconds=3600", "--json", *options]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert re.fullmatch(f"gameod: .*{cause}.*\n", err)
