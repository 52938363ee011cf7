"""A modified client cannot stop its body by leaving its home, and an honest one loses nothing."""

import pytest
from msgspec.structs import replace

from gameod.game import TICK_RATE
from gameod.games.racing.state import START_SPEED, Drive
from gameod.protocol.events import Release
from gameod.protocol.mirror_player import Commands
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing import Conditions, Violation
from gameod.testing.hopper import MirrorHopper
from tests.clusters import ROOMY, assert_one_log, car, cluster, driving, lines

APART = Conditions(latency=0.02)


def never_wake(host):
    host.node._predictor.take = lambda applied: None


def always_wake_later(host):
    predictor = host.node._predictor
    predictor.take = lambda applied: Commands(predictor._epoch, host.node.own_tick + 10**6, [])


def reconnect(c, host):
    """To the same mirror, having given up the old connection's commands."""
    failover = host.node._failover
    failover._connector.connect([failover.home.address], host.now)
    sessions = c.mirrors[failover.home.mirror].node.room.players.sessions
    for session in sessions.values():
        session.input.epoch = -1  # as when the old connection ends as the new one's hello comes


def ticks_at_rest(c, mirror, host, story):
    """In how many ticks of a story a car that nobody steers does not move."""
    tick, distance = c.settled(mirror), car(c, mirror, host).distance
    story()
    moved = (car(c, mirror, host).distance - distance) / START_SPEED
    return c.settled(mirror) - tick - moved


def racing(home="a", **options):
    c = cluster(rules=ROOMY, conditions=APART, **options)
    host = c.join(home)
    driving(c, host)
    return c, host


@pytest.mark.parametrize("wakes", [True, False])
def test_a_car_drives_on_through_any_number_of_changes_of_mirror(wakes):
    c, host = racing(bots=1)
    if not wakes:
        never_wake(host)
    MirrorHopper(c, host)
    assert ticks_at_rest(c, "a", host, lambda: c.run(4)) == 0
    assert host.node.figures.failovers >= 5
    assert_one_log(c)


def test_a_hopper_who_never_steers_wins_no_round():
    c = cluster(conditions=APART)
    hopper = c.join("a", "hopper")
    c.join("b", "bot", skill=2)
    driving(c, hopper)
    never_wake(hopper)
    MirrorHopper(c, hopper)
    c.run(12)
    winners = [end["winner"] for end in lines(c, "a", "round_end")]
    assert len(winners) >= 4
    assert "hopper" not in winners


def test_a_car_drives_on_while_its_player_feigns_loss():
    c, host = racing()

    def story():
        for _ in range(3):
            c.network.change("p1", host.node.figures.mirror, up=False)
            c.run(1.5)
            c.heal()

    assert ticks_at_rest(c, "a", host, story) == 0
    assert host.node.figures.failovers == 3


@pytest.mark.parametrize("how", ["kill", "drain"])
@pytest.mark.parametrize("trick", ["sleep", "hop", "reconnect"])
def test_the_rest_after_a_real_loss_cannot_be_renewed(how, trick):
    c, host = racing("c")
    always_wake_later(host) if trick == "reconnect" else never_wake(host)

    def story():
        getattr(c, how)("c")
        c.run(0.8)
        if trick == "hop":
            MirrorHopper(c, host)
        for _ in range(16):
            if trick == "reconnect":
                reconnect(c, host)
            c.run(0.25)

    assert 0 < ticks_at_rest(c, "a", host, story) < 2.7 * TICK_RATE
    assert_one_log(c)


@pytest.mark.parametrize("delay", [0.16, 0.24, 0.28, 0.32, 0.36])
def test_a_turn_made_during_a_voluntary_move_happens_once(delay):
    c, host = racing()
    MirrorHopper(c, host, stay=10)
    c.run(delay)
    c.network.poll(host)
    host.node.command(Drive(90))
    c.run(1.2)
    assert host.node.figures.mirror != "a"
    assert car(c, "a", host).corners == 1


def test_the_simulator_notices_a_mirror_that_lets_a_hopper_rest(monkeypatch):
    apply = SettledTimeline._apply

    def always_rest(self, member, event, *others):
        apply(self, member, replace(event, rest=True) if type(event) is Release else event, *others)

    monkeypatch.setattr(SettledTimeline, "_apply", always_rest)
    c, host = racing()
    MirrorHopper(c, host)
    with pytest.raises(Violation, match="though no mirror was lost"):
        c.run(2)
