from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.games.racing import Racing
from gameod.net.link.link import MAX_PAYLOAD
from gameod.protocol.events import Move, Range
from gameod.protocol.mirror_mirror import Sync, read_sync
from gameod.server.events.event_log import EventLog
from gameod.server.events.event_sender import (
    MAX_SEND_GAP,
    REPEATS,
    REWIND_TIMEOUTS,
    SEND_TICKS,
    EventSender,
)
from gameod.server.events.packer import Packer
from gameod.server.events.pruning import POLICIES, Pruner

STATUS = Sync(match=0, view=1, held=0, ack=0)


class Wire:
    """Stands for a link, with a sender on it. `spare` is the room that it has for repeats."""

    timeout = 1.0

    def __init__(self, spare=0):
        self.spare, self.open = lambda now: spare, True
        self.log, self._sent = EventLog(0), []
        pruner = Pruner(Racing(), POLICIES["none"], bytes)
        self._packer = Packer(self.log, pruner, lambda original, kept: None)
        self.sender = EventSender(self, self._packer, now=0)

    def ready(self, now):
        return self.open

    def send(self, now, payload, label=None):
        assert len(payload) <= MAX_PAYLOAD
        self._sent.append((read_sync(payload).range, label))

    def step(self, ticks=1, bodies=1, now=0):
        """Publish, send, and return each datagram's range and label."""
        for tick in range(self.log.frontier + 1, self.log.frontier + 1 + ticks):
            moves = [Move(tick, player, epoch=0, state=bytes(40)) for player in range(bodies)]
            self.log.merge(Range(tick - 1, tick, moves))
        self._sent = []
        self.sender.send(STATUS, now)
        return self._sent


def bounds(sent):
    return [(piece.lo, piece.hi) for piece, _ in sent if piece]


def test_with_no_room_to_spare_each_tick_goes_once_and_then_only_the_status():
    wire = Wire()
    assert [bounds(wire.step(3)) for _ in range(3)] == [[(0, 3)], [(3, 6)], [(6, 9)]]
    assert wire.step(0) == [(None, None)]


def test_spare_room_repeats_the_last_few_ranges_until_they_are_acknowledged():
    wire = Wire(spare=MAX_PAYLOAD)
    for _ in range(9):
        wire.step()
    assert bounds(wire.step()) == [(9 - REPEATS, 10)]
    wire.sender.acknowledged(10, now=0)
    assert bounds(wire.step()) == [(10, 11)]


def test_of_a_range_in_several_datagrams_only_the_lost_part_goes_again():
    wire = Wire()
    _, (part, label), *_ = wire.step(bodies=60)
    wire.sender.lost(label)
    assert [piece for piece, _ in wire.step(0) if piece] == [part]


def test_a_crowds_events_go_in_as_many_ranges_as_the_link_takes_and_the_rest_a_tick_later():
    wire = Wire()
    assert sorted(set(bounds(wire.step(SEND_TICKS, bodies=60)))) == [(0, 1), (1, 2), (2, 3)]
    answers = iter([True, False])
    wire.ready = lambda now: next(answers)
    assert set(bounds(wire.step(SEND_TICKS, bodies=60))) == {(3, 4)}
    wire.log.merge(Range(6, 7))
    assert wire.sender.due(now=0)


def test_a_loss_waits_while_the_link_is_full_and_is_dropped_once_acknowledged():
    wire = Wire()
    for [(_, label)] in [wire.step(3), wire.step(3)]:
        wire.sender.lost(label)
    wire.open = False
    assert bounds(wire.step(3)) == []
    wire.open = True
    wire.sender.acknowledged(3, now=0)
    assert bounds(wire.step(0)) == [(3, 6), (6, 9)]


def test_what_arrived_but_is_never_acknowledged_goes_again():
    wire = Wire()
    wire.step(3)
    assert bounds(wire.step(0, now=REWIND_TIMEOUTS * wire.timeout)) == []
    assert bounds(wire.step(0, now=REWIND_TIMEOUTS * wire.timeout + 0.1)) == [(0, 3)]


def test_it_goes_again_from_its_start_even_while_newer_ranges_are_being_repeated():
    wire = Wire(spare=MAX_PAYLOAD)
    for _ in range(9):
        wire.step()
    assert bounds(wire.step(now=REWIND_TIMEOUTS * wire.timeout + 0.1)) == [(0, 10)]


def test_what_came_before_the_peer_had_the_match_goes_again_at_its_first_answer():
    wire = Wire()
    wire.step(3)
    wire.sender.answered(0, now=0)
    assert bounds(wire.step(3)) == [(0, 6)]
    wire.sender.answered(0, now=0)
    assert bounds(wire.step(3)) == [(6, 9)]


def test_a_datagram_is_due_every_few_ticks_and_also_while_game_time_stands_still():
    wire = Wire()
    wire.step(SEND_TICKS)
    assert not wire.sender.due(now=MAX_SEND_GAP / 2)
    assert wire.sender.due(now=2 * MAX_SEND_GAP)
    wire.log.merge(Range(SEND_TICKS, 2 * SEND_TICKS))
    assert wire.sender.due(now=0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(),
    spare=st.sampled_from([0, 300, MAX_PAYLOAD]),
    bodies=st.sampled_from([1, 8, 40]),
    joins_at=st.integers(0, 15),
)
def test_the_receiver_gets_every_event_once_through_heavy_loss(seed, spare, bodies, joins_at):
    wire, random = Wire(spare), Random(seed)
    received, events = EventLog(0), []
    for step in range(80):
        for piece, label in wire.step(ticks=2 if step < 20 else 0, bodies=bodies):
            if piece and random.random() < 0.4:
                wire.sender.lost(label)
            elif piece and step >= joins_at:
                received.offer(piece)
        if step >= joins_at:
            events += received.take_ready()
            wire.sender.answered(received.frontier, now=0)
    assert sorted(events, key=lambda e: (e.tick, e.player)) == wire.log.between(0, 40).events
