import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.client.picture import Status
from gameod.games.racing import Racing
from gameod.games.racing.state import Rules
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.codec.limits import MAX_SEATS
from gameod.protocol.events import AdminEvent, Join, Leave, Member, Range, Verb
from gameod.server import room_players
from gameod.server.events.event_log import EventLog
from gameod.server.simulation.admin_state import name_keys
from gameod.server.simulation.settled_timeline import SettledTimeline
from gameod.testing import Cluster
from tests.clusters import ROOMY, cluster, driving


class Impatient(Racing):
    away_seconds = 0


class Driverless(Racing):
    think_ticks = 600

    def think(self, bot, nearby):
        return None


def join(who, name, colour):
    """Odd ones are bots, which have no id."""
    return lambda tick: Join(
        tick=tick,
        token=bytes([who]),
        visit=0,
        name=name,
        colour=colour,
        skill=who % 2,
        ready=False,
        limit=MAX_SEATS,
        keys=name_keys(name),
        id="" if who % 2 else f"id {who}",
    )


def leave(player, away):
    return lambda tick: Leave(tick, player, away)


def restart(tick):
    return AdminEvent(tick, Verb.RESTART, rules=GameCodecs(Racing()).rules.encode(Rules()))


names = st.sampled_from(["ada", "Ada", "ada 2"])
joins = st.builds(join, st.integers(0, 9), names, st.integers(0, 2))
leaves = st.builds(leave, st.integers(1, 5), st.booleans())


@settings(max_examples=30)
@given(
    st.sampled_from([Racing(), Impatient()]),
    st.lists(joins | joins | leaves | st.just(restart), min_size=12, max_size=20),
)
def test_a_mirror_that_has_just_joined_gives_the_same_numbers_names_and_colours(game, events):
    codecs, log = GameCodecs(game), EventLog(0)
    timeline, logs = SettledTimeline.start(game, codecs, Rules(), seed=0), {Member("a", 0): log}
    for tick, event_at in enumerate(events, 1):
        newcomer = SettledTimeline.restore(game, codecs, timeline.snapshot())
        log.merge(Range(tick - 1, tick, [event_at(tick)]))
        timeline.step(logs)
        newcomer.step(logs)
        assert newcomer.snapshot() == timeline.snapshot()
        shown = [player.name.lower() for player in timeline.players.values()]
        assert len(set(shown)) == len(shown)


@pytest.mark.slow
def test_the_largest_room_races_on_two_mirrors_and_is_broadcast():
    rules = "countdown_seconds=2", f"min_players={MAX_SEATS}"
    c = Cluster(Driverless(), 2, rules=rules, max_players=MAX_SEATS, started=False)
    c.start("a", bots=MAX_SEATS - 1)
    c.start("b")
    player = c.join("b").node
    c.relay("master")
    spectator = c.watch("master").node

    def all_cars_are_shown():
        picture = spectator.picture()
        return picture and len(picture.bodies) == MAX_SEATS

    assert c.network.run_until(all_cars_are_shown, 30, step=0.5)
    assert player.status is Status.PLAYING
    assert len({who.name for who in player.nearby.players.values()}) == MAX_SEATS
    late = c.join("a").node
    assert c.network.run_until(lambda: late.status is Status.CLOSED, 2)
    c.check()


def test_a_newcomer_and_a_stopping_mirror_do_not_wait_for_a_crowds_next_review(monkeypatch):
    monkeypatch.setattr(room_players, "REVIEW_RATE", 0.001)
    monkeypatch.setattr(room_players, "MAX_REVIEW_GAP", 60)
    c = cluster(3, ROOMY)
    driving(c, c.join("a"))
    newcomer = c.join("a").node
    assert c.network.run_until(lambda: newcomer.status is Status.PLAYING, 1)
    c.run(1)
    sessions = list(c.mirrors["a"].node.room.players.sessions.values())
    c.mirrors["a"].node.room.drain(c.mirrors["a"].now)
    c.run(0.1)
    assert [session.mirror_list.leave for session in sessions] == [True, True]
