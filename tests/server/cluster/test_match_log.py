"""A match log's history gives back its lines, however many of them it has deflated."""

from collections import deque
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.game import Outcome
from gameod.protocol.events import Member
from gameod.protocol.mirror_mirror import ClusterView, Digest
from gameod.server.cluster import line_history
from gameod.server.cluster.line_history import HISTORY_BYTES, Line, LineHistory
from gameod.server.cluster.match_log import MatchLog

A, B, C = (Member(name, 1) for name in "abc")
VIEW = ClusterView("f0", 1, 1, (A, B, C))


@settings(max_examples=60)
@given(st.integers(1, 9), st.lists(st.tuples(st.binary(max_size=30), st.integers(0, 12))))
def test_the_newest_bytes_and_the_needed_lines_are_kept_and_little_more(first, additions):
    history, lines, needed_after = LineHistory(first), {}, 0
    with mock.patch.multiple(line_history, HISTORY_BYTES=40, BLOCK_BYTES=10):
        for number, (text, lag) in enumerate(additions, first):
            lines[number] = Line(text, bytes([number % 256]), text[::-1])
            needed_after = max(needed_after, number - lag)
            history.append(lines[number])
            history.trim(needed_after)
            kept = [lines[each] for each in range(history.first, number + 1)]
            assert history.after(0) == kept
            assert history.after(number - 1) == kept[-1:]
            assert history.first <= max(needed_after + 1, first)
            size = sum(len(line.text) for line in kept)
            assert history.first == first or size >= 40
            assert lag or size < 40 + 10 + 30


def test_a_mirror_that_is_far_behind_is_still_compared_and_confirms_each_line():
    log, lines, digests = MatchLog("main", "f0", 0, []), [], []
    for tick in range(700):
        lines.append(log.add(Outcome("said", tick, (), 0, {"text": "x" * 1000})))
        digests.append(log.digest)
    assert sum(map(len, lines)) > HISTORY_BYTES
    assert not log.compare(B, deque(digests[:5]))
    assert list(log.confirm(VIEW, A)) == list(enumerate(lines[:5], 1))
    assert log.compare(B, deque([Digest("f0", 6, digests[6].digest)]))
