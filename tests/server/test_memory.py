"""What a mirror keeps of the past is small, so that its memory is soon level."""

import gc
import tracemalloc
from contextlib import contextmanager

import pytest

from gameod.game import Outcome
from gameod.net.caches import clear_transient_caches
from gameod.protocol.events import Member
from gameod.protocol.mirror_mirror import ClusterView
from gameod.protocol.names import skeletons
from gameod.server.cluster.line_history import HISTORY_BYTES
from gameod.server.cluster.match_log import MatchLog
from gameod.server.results import Results
from gameod.testing import Cluster
from tests.clusters import cluster, driving
from tests.server.hoard import Hoard


@contextmanager
def tracing():
    """Gives a function for the bytes that were allocated since, and are still in use."""

    def in_use():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        yield in_use
    finally:
        tracemalloc.stop()


def test_a_full_history_takes_less_room_than_its_text():
    me = Member("a", 1)
    log, alone = MatchLog("main", "f0", 0, []), ClusterView("f0", 1, 1, (me,))
    details = {f"field_{number}": number for number in range(20)}
    with tracing() as in_use:
        for tick in range(2500):
            log.add(Outcome("crash", tick, (), 0, details))
            list(log.confirm(alone, me))
        assert in_use() < HISTORY_BYTES / 2
    assert log.history.first > 1


@pytest.mark.parametrize("broadcast", [False, True])
def test_a_world_that_keeps_changing_is_not_kept_once_for_each_change(broadcast):
    size = 100_000
    c = Cluster(Hoard(), 1, rules=[f"world_bytes={size}", "change_ticks=3"], bots=1)
    if broadcast:
        master = c.relay("m")
        c.run(2)
        assert c.network.bytes_sent("a", "m") > size
        c.network.stop(master)
    with tracing() as in_use:
        c.run(4)
        assert in_use() < 15 * size
    assert c.match("a").state.timeline.world.changes > 60


def test_a_sweep_forgets_the_names_of_those_who_came():
    first = skeletons("Ada")
    assert skeletons("Ada") is first
    clear_transient_caches()
    assert skeletons("Ada") is not first
    assert skeletons("Ada") == first


def test_outcomes_are_the_same_however_often_the_caches_are_emptied():
    logs = []
    for sweep in clear_transient_caches, lambda: None:
        c = cluster(2, bots=2)
        driving(c, c.join("a", skill=2))
        for _ in range(60):
            c.run(0.05)
            sweep()
        c.check()
        logs.append(c.log("a"))
    assert logs[0] == logs[1] != []


def test_only_a_server_without_a_store_lists_its_results_from_memory():
    record = {"room": "main", "match": "f0", "tick": 1, "reason": "empty", "standings": []}
    for has_store, listed in (False, [record]), (True, []):
        results = Results([], keep=lambda record: None, has_store=has_store)
        results.add(record)
        assert results.recent == listed
        assert results.last == {"main": record}
