import pytest

from gameod.experiments import multicast, peers
from gameod.experiments.harness.results import column
from gameod.experiments.harness.workers import Workers


def test_parity_keeps_the_picture_where_full_states_of_the_same_bytes_do_not():
    parameters = multicast.Parameters(cars=4, spectators=1, seconds=14, seeds=1)
    result = multicast.run(parameters, Workers())
    frozen = {way: column(result.rows, "frozen_percent", way=way) for way in multicast.WAYS}
    assert max(frozen["full states"]) > 10
    assert max(frozen["repair"] + frozen["unicast"]) == 0
    assert column(result.rows, "frozen_percent", way="parity", loss="20 % random") == [0]
    assert len(result.plot().axes) == 3


@pytest.mark.slow
def test_peers_carry_most_of_the_stream_unless_they_cannot_be_reached(monkeypatch):
    monkeypatch.setattr(peers, "WARM_UP", 10)
    monkeypatch.setattr(peers, "ARRIVAL_SECONDS", 1)
    parameters = peers.Parameters(spectators=12, sharing=60, unreachable=(0, 100), seconds=10)
    result = peers.run(parameters, Workers())
    reachable, walled = column(result.rows, "peers_percent", measured=True)
    assert (reachable > 60, walled) == (True, 0)
    assert max(column(result.rows, "frozen_percent", measured=True)) == 0
    assert result.plot().axes
