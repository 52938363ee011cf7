import pytest

from clients.tag import Tag
from gameod.content.delivery.library import Library
from gameod.testing import Cluster
from tests.broadcast.shows import public_log, show, watching
from tests.content.scenes import crowd


def unbroken(c, lines):
    return lines == public_log(c, "a")[lines[0]["seq"] - 1 : lines[-1]["seq"]]


def test_an_operator_lengthens_the_delay_and_spectators_below_miss_no_outcome():
    c = show(warm=5)
    c.relay("r", "m")
    c.run(0.5)
    spectator = watching(c, "r").node
    c.run(2)
    assert c.admin("m", "delay", "3")
    c.run(14)
    seen = [outcome.line for outcome in spectator.news()]
    assert unbroken(c, seen)
    assert 7 <= (c.settled("a") - spectator.picture().tick) / 60 < 8.2
    assert seen[-1]["tick"] > spectator.picture().tick - 5 * 60
    assert c.admin("r", "status")["delay"] == 3
    for where, words, reason in (("r", "9", "at the master"), ("m", "nan", "from 0 to 3600")):
        with pytest.raises(ValueError, match=reason):
            c.admin(where, "delay", words)


def test_spectators_follow_a_change_of_arena_and_see_the_end_of_the_round_before():
    packs = {"content": crowd(3, 2), "arenas": {"dunes": crowd(5, 2)}}
    c = show(warm=5, cluster_options=packs)
    spectator = watching(c, content=Library()).node
    c.run(1)
    assert len(spectator.content.things) == 3
    c.admin("a", "arena", "dunes")
    c.run(15)
    assert len(spectator.content.things) == 5
    seen = [outcome.line for outcome in spectator.news()]
    assert unbroken(c, seen)
    assert seen[-1]["round"] >= 3


class Ticking(Tag):
    def step(self, world, step):
        step.round_begun = step.tick % 120 == 0
        if step.tick % 6 == 0:
            step.outcome("beat")


@pytest.mark.parametrize(("delay", "loss"), [(0, 0), (5, 0.05)])
def test_no_outcome_is_missed_in_the_second_in_which_the_arena_changes(delay, loss):
    c = Cluster(Ticking(), 1, content=crowd(3, 2), arenas={"dunes": crowd(5, 2)})
    c.relay("m", delay=delay)
    c.relay("r1", "m")
    c.relay("r2", "r1")
    c.run(delay + 8)
    spectators = [watching(c, relay, content=Library()).node for relay in ("m", "r2")]
    c.network.change("r1", "r2", loss=loss)
    c.admin("a", "arena", "dunes")
    c.run(delay + 20)
    for spectator in spectators:
        news = spectator.news()
        assert [outcome.tick for outcome in news] == [*range(news[0].tick, news[-1].tick + 1, 6)]
        assert news[-1].tick > c.settled("a") - 60 * (delay + 6)
        assert (len(spectator.content.things), {outcome.weight for outcome in news}) == (5, {0})
