"""Events are coded against what a player has acknowledged, and must arrive exactly."""

import contextlib
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gameod.net.message import Malformed, encode
from gameod.protocol import trails
from gameod.protocol.codec.limits import MAX_BODY_BYTES
from gameod.protocol.events import Move
from gameod.protocol.mirror_player import read_update
from gameod.protocol.trails import MAX_BACK, TrailReader, write_trail
from gameod.server.players.live_updates import Baselines, SharedUpdate, UpdateSender
from gameod.testing import Conditions, Violation
from gameod.testing.baselines import BaselineWatcher
from tests.clusters import cluster, driving
from tests.net.test_link import Pair

LEAVES = st.one_of(
    st.sampled_from([0, 0.0, -0.0, False, 1, 1.0, True, None, 2**64 - 1, -(2**63)]),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(),
    st.text(max_size=2),
    st.binary(max_size=2),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({1: inner}),
    max_leaves=4,
)
UNCHANGING = "a field that makes a difference shorter than the whole"
BODIES = st.tuples(VALUES, VALUES, st.just(UNCHANGING)) | VALUES


def update_of(number, *trails):
    return read_update(encode((100, 0, 0, number, trails)))


def read(reader, number, trail):
    return reader.read(read_update(encode((100, 0, 0, number, []))[:-1] + b"\x91" + trail))


@settings(max_examples=40)
@given(st.lists(BODIES, min_size=2, max_size=4), st.integers(1, MAX_BACK + 1))
@example([[[0], [0.0], [None], UNCHANGING], [[False], [-0.0], [None, 1], UNCHANGING]], 1)
@example([[-(2**63), UNCHANGING], [2**64 - 1, UNCHANGING]], 1)
@example([[0] * 64, [0] * 63 + [1]], 1)
@example([[[0] * 65, UNCHANGING], [[0] * 64 + [1], UNCHANGING]], 1)
def test_any_bodies_are_read_as_the_same_bytes_and_take_no_more_than_whole(bodies, back):
    first, *moves = (Move(98 + n, 7, 1, encode(body)) for n, body in enumerate(bodies))
    reader = TrailReader()
    assert read(reader, 5, write_trail([first], 100, None, 0)) == [first]
    trail = write_trail(moves, 100, first, back)
    assert read(reader, 5 + back, trail) == moves
    assert len(trail) <= 4 + sum(len(move.state) + 6 for move in moves)


def test_a_small_change_to_a_large_body_takes_a_few_bytes():
    before = Move(97, 7, 1, encode([10**9, [10**9, 10**9], UNCHANGING]))
    after = Move(100, 7, 1, encode([10**9, [10**9, 10**9 + 5], UNCHANGING]))
    assert write_trail([after], 100, before, back=1) == encode([7, 1, 0b10, [0b10, 5]])


@settings(max_examples=40)
@given(st.lists(st.integers(0, 3) | VALUES, max_size=5))
def test_a_false_trail_is_malformed_or_gives_events(values):
    reader = TrailReader()
    reader.read(update_of(1, [1, 0, 1, encode([1, [2, 3], "x"])]))
    with contextlib.suppress(Malformed):
        for move in reader.read(update_of(2, [1, 1, *values], values)):
            assert [type(part) for part in (move.tick, move.player, move.epoch)] == [int] * 3
            assert type(move.state) is bytes


def test_a_difference_from_what_is_no_messagepack_is_malformed():
    reader = TrailReader()
    reader.read(update_of(1, [1, 0, 1, b"\xc1"]))
    with pytest.raises(Malformed):
        reader.read(update_of(2, [1, 1, 0]))


def test_differences_cannot_make_a_body_grow_without_bound():
    reader = TrailReader()
    half = bytes(MAX_BODY_BYTES // 2)
    reader.read(update_of(1, [1, 0, 1, encode([half, 0])]))
    with pytest.raises(Malformed, match="too large"):
        reader.read(update_of(2, [1, 1, 0b10, half]))


class Stream:
    """Bodies that change at random, sent by an `UpdateSender` over a real link."""

    def __init__(self, random, bodies, padding):
        self.random, self.padding = random, padding
        self.pair = Pair().run(0.2)
        self.baselines = Baselines()
        self.sender = UpdateSender(self.pair.server.link, self.baselines, offset=300)
        self.reader = TrailReader()
        self.pair.server.receipt = lambda label, fate: self.sender.receipt(*label[1:], fate)
        self.pair.client.payload = self.payload
        self.live = {player: [] for player in range(1, bodies + 1)}
        self.epochs = dict.fromkeys(self.live, 0)
        self.made, self.heard = set(), set()
        for player in self.live:
            self.place(player)

    def payload(self, data, now):
        update = read_update(data)
        self.heard.update((m.player, m.tick, m.epoch, m.state) for m in self.reader.read(update))

    def place(self, player):
        if self.random.random() < 0.5:
            self.epochs[player] += 1
            self.live[player] = []
        self.sender.begin(player)

    def move(self, player):
        random = self.random
        state = encode([random.randrange(1000), [random.choice((0, 0.0, None))], self.padding])
        move = Move(
            self.baselines.number, player, self.epochs[player], state, random.random() < 0.3
        )
        self.made.add((player, move.tick, move.epoch, state))
        self.live[player] = [*self.live[player][-3:], move]
        return move

    def update(self, activity, delays):
        if self.random.random() < activity / 5:
            self.place(self.random.choice(list(self.live)))
        number = self.baselines.next_number()
        fresh = {p: [self.move(p)] for p in self.live if self.random.random() < activity}
        again = self.random.choice(list(self.live))  # as when a track is built anew
        if self.live[again] and self.random.random() < activity:
            fresh[again] = self.live[again]
        update = SharedUpdate(number, number, 0, fresh, self.live, distant=[])
        news = self.baselines.news(update)[self.sender]
        self.sender.send(update, news, me=1, applied=0, now=self.pair.now)
        self.pair.run(0.02, delays)


@settings(max_examples=15)
@given(
    random=st.randoms(use_true_random=True),
    shape=st.sampled_from([(3, 20), (40, 20), (2, 1500)]),
    activity=st.sampled_from([0.02, 0.5]),
    loss=st.sampled_from([0, 0.3]),
    longest=st.sampled_from([0.05, 0.5, 2.5]),
)
def test_a_player_ends_with_the_newest_events_and_never_has_a_false_one(
    random, shape, activity, loss, longest
):
    def delays():
        """Of the copies that arrive: none, one or two."""
        return [longest * random.random() ** 4 for _ in range(2) if random.random() >= loss**0.5]

    bodies, padding = shape
    stream = Stream(random, bodies, bytes(padding))
    for _ in range(150):
        stream.update(activity, delays)
    newest = {
        (player, move.tick, move.epoch, move.state)
        for player, moves in stream.live.items()
        for move in moves[-1:]
    }
    for _ in range(1500):
        if not newest <= stream.heard:
            stream.update(activity=0, delays=lambda: [0])
    assert newest <= stream.heard <= stream.made


def test_an_update_that_was_overtaken_for_long_is_sent_again_and_is_no_baseline():
    stream = Stream(Random(1), bodies=1, padding=bytes(20))
    stream.pair.run(3)  # so that the link no longer repeats
    late = []
    stream.pair.client.payload = lambda data, now: late.append(data)
    stream.pair.server.receipt = lambda label, fate: late.append(label)
    stream.update(activity=1, delays=lambda: [0])
    stream.pair.run(0.2)
    data, (_, update, batch) = late
    stream.pair.client.payload = stream.payload
    stream.baselines.number += trails.MAX_OVERTAKEN
    empty = SharedUpdate(stream.baselines.next_number(), 0, 0, fresh={}, live={}, distant=[])
    stream.sender.send(empty, batch={}, me=None, applied=0, now=stream.pair.now)
    stream.pair.run(0.2)
    stream.payload(data, stream.pair.now)
    assert not stream.heard
    stream.sender.receipt(update, batch, delivered=True)
    stream.update(activity=0, delays=lambda: [0])
    assert stream.heard == stream.made


@pytest.mark.slow
@pytest.mark.parametrize("planted", [False, True])
def test_events_stay_exact_through_loss_and_a_change_of_mirror(planted, monkeypatch):
    if planted:
        real = trails.difference
        monkeypatch.setattr(trails, "_changes", trails._changes.__wrapped__)
        monkeypatch.setattr(trails, "difference", lambda old, new: real(old, [*new[:-1], 1]))
    c = cluster(conditions=Conditions(latency=0.02, jitter=0.03, loss=0.1), bots=1)
    watcher = BaselineWatcher(c)
    host = c.join("a", skill=3)
    driving(c, host)
    c.run(1)
    c.kill("a")
    c.run(2.5)
    assert host.node.figures.failovers == 1
    with pytest.raises(Violation) if planted else contextlib.nullcontext():
        watcher.check()
