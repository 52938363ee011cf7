"""`gameod bots` against real servers."""

import json
import re

import pytest

from gameod.cli.main import main
from gameod.daemons.local import free_ports
from tests.daemons.conftest import home, network

__all__ = ["home", "network"]


def test_the_report_counts_the_bots_that_found_a_seat(network, tmp_path, capsys):
    (tmp_path / "password").write_text("sesame\n")
    ports = [network.server(password="sesame", max_players=seats)[1] for seats in (1, 9)]
    options = ["--count=4", "--seconds=3", "--json", f"--password-file={tmp_path / 'password'}"]
    assert main(["bots", *(f"127.0.0.1:{port}" for port in ports), *options]) == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert (report["joined"], report["connected_at_end"], report["failovers"]) == (3, 3, 0)
    assert sum(report["transports"].values()) == 3
    assert min(report["sur"], report["longest_gap_ms"], report["bytes_received"]) > 0
    assert "longest_rest_ms" in report
    assert err.startswith("gameod: 1 of 4 bots: ")
    assert "full" in err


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
