"""Real copies of a match, whose events and votes the test carries by hand."""

from functools import partial
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gameod.games.racing import Racing
from gameod.games.racing.state import Rules
from gameod.net.message import Malformed
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.protocol.events import Leave, Member
from gameod.protocol.mirror_mirror import Accept, Ballot, ClusterView, Decision, Prepare
from gameod.server.cluster.match import Match
from gameod.server.settings import ServerSettings

A, B, C, D, E = MEMBERS = tuple(Member(name, 0) for name in "abcde")
SETTINGS = ServerSettings(
    game=Racing(), game_name="racing", rules=Rules(), name="", port=0, fingerprint=""
)
CODECS = GameCodecs(SETTINGS.game)


class Group(dict):
    """A `Match` for each member. Votes wait in `flying`, as (sender, receiver, vote)."""

    def __init__(self, count=3):
        self.flying = []
        first = Decision(ClusterView("0" * 16, number=1, at=1, members=MEMBERS[:count]), [])
        for me in first.view.members:
            self[me] = Match(SETTINGS, CODECS, "main", me, first, partial(self._send, me))

    def _send(self, sender, receiver, vote):
        self.flying.append((sender, receiver, vote))

    def publish(self, member, ticks):
        for _ in range(ticks):
            tick = self[member].frontier + 1
            self[member].publish(tick, [Leave(tick, player=1)])

    def sync(self, sender, receiver):
        have = self[receiver].event_logs[sender].frontier
        end = self[sender].frontier
        news = self[sender].packer.log.between(have, end) if have < end else None
        self[receiver].receive(sender, replace(self[sender].status(receiver), range=news))

    def propose(self, member, keep, tick=0):
        self[member].view_change.propose(keep, [], tick, now=0)

    def promise_early(self, member, keep):
        self[member].view_change.promise_early(keep, now=0)

    def deliver(self, index=0):
        sender, receiver, vote = self.flying.pop(index)
        self[receiver].view_change.receive(sender, vote, now=0)

    def deliver_all(self, lost=lambda sender, receiver, vote: False):
        while self.flying:
            if lost(*self.flying[0]):
                del self.flying[0]
            else:
                self.deliver()

    def decided(self, member):
        return self[member].view_change.decided


def without(member):
    return lambda sender, receiver, vote: member in (sender, receiver)


def cut_of(decision, member):
    return max(piece.hi for owner, piece in decision.ranges if owner == member)


def test_a_lost_mirror_is_cut_where_the_furthest_survivor_has_its_events():
    group = Group()
    group.publish(C, 3)
    group.sync(C, A)
    group.publish(C, 4)
    group.sync(C, B)
    group.publish(C, 2)
    group.propose(A, keep=[A, B])
    group.deliver_all(lost=without(C))
    decision = group.decided(A)
    assert decision.view.members == (A, B)
    assert decision.view.former == (C,)
    assert cut_of(decision, C) == 7
    for survivor in A, B:
        group[survivor].install(decision)
        events = group[survivor].event_logs[C].between(0, 7).events
        assert [event.tick for event in events] == [1, 2, 3, 4, 5, 6, 7]


def test_a_promise_freezes_only_the_log_that_may_be_cut():
    group = Group()
    group.propose(A, keep=[A, B])
    group.deliver()
    for sender in A, C:
        group.publish(sender, 5)
        group.sync(sender, B)
    assert group[B].event_logs[A].frontier == 5
    assert group[B].event_logs[C].frontier == 0


def test_a_minority_decides_nothing():
    group = Group(5)
    group.propose(A, keep=[A, B])
    group.deliver_all(lost=lambda sender, receiver, vote: receiver not in (A, B))
    assert group.decided(A) is None


def test_of_two_proposers_at_once_the_higher_ballot_wins():
    group = Group()
    group.propose(A, keep=[A, B], tick=10)
    group.propose(C, keep=[B, C], tick=11)
    group.deliver_all()
    assert group.decided(A) is None
    assert group.decided(C).view.members == (B, C)


def test_a_later_proposer_adopts_what_was_decided_though_it_is_cut_by_it():
    group = Group()
    group.propose(A, keep=[A, B], tick=10)
    group.deliver_all(lost=without(C))
    group.propose(C, keep=[B, C], tick=11)
    group.deliver_all(lost=without(A))
    assert group.decided(C) == group.decided(A)
    assert group.decided(C).view.members == (A, B)


def test_an_accept_that_a_higher_ballot_has_overtaken_is_ignored():
    group = Group()
    group.propose(A, keep=[A, B], tick=10)
    group.deliver_all(lost=lambda sender, receiver, vote: receiver == C or isinstance(vote, Accept))
    late = Accept(group[A].view_change.promised, Decision(group[A].view, []))
    group.propose(C, keep=[B, C], tick=11)
    group.deliver_all(lost=without(A))
    group[B].view_change.receive(A, late, now=0)
    assert group.flying == []
    assert group.decided(A) is None


@pytest.mark.parametrize("lost", [A, C])
def test_survivors_who_both_see_a_stream_close_decide_in_two_trips(lost):
    group = Group()
    one, other = keep = [member for member in group if member != lost]
    group.publish(lost, 3)
    group.sync(lost, one)
    group.publish(lost, 4)
    group.sync(lost, other)
    for member in keep:
        group.promise_early(member, keep)
    for _ in range(2):
        assert group.decided(one) is group.decided(other) is None
        trip, group.flying[:] = list(group.flying), []
        for sender, receiver, vote in trip:
            if receiver != lost:
                group[receiver].view_change.receive(sender, vote, now=0)
    assert group.decided(one) == group.decided(other)
    group[one].install(group.decided(one))
    assert len(group[one].event_logs[lost].between(0, 7).events) == 7


def test_an_early_ballot_gives_way_if_a_survivor_lacks_more_than_the_promises_hold():
    group = Group()
    group.publish(C, 40)
    group.sync(C, B)
    for member in A, B:
        group.promise_early(member, [A, B])
    group.deliver_all(lost=without(C))
    assert group.decided(A) is group.decided(B) is None
    group.propose(A, keep=[A, B])
    group.deliver_all(lost=without(C))
    assert cut_of(group.decided(A), C) == 40


def test_only_the_lowest_names_early_promise_is_followed():
    group = Group()
    group.promise_early(C, [B, C])
    group.deliver_all()
    assert group[B].view_change.promised is None
    group.promise_early(A, [A, B])
    group.deliver_all()
    assert group.decided(A).view.members == (A, B)


def test_what_a_member_held_before_an_early_decision_counts_after_it():
    group = Group()
    for member in A, B:
        group.promise_early(member, [A, B])
        group.publish(member, 9)
    group.sync(B, A)
    group.sync(A, B)
    assert group[B].settleable == 0
    group.deliver_all(lost=without(C))
    group[B].install(group.decided(B))
    assert group[B].settleable == 9


def test_a_ballot_that_does_not_fit_the_view_is_malformed():
    prepare = Prepare(Ballot(view=1, number=1, proposer=A), keep=[A, B], frontiers=[0])
    with pytest.raises(Malformed):
        Group()[B].view_change.receive(A, prepare, now=0)


def stir(group, random, loss):
    """Random events, ballots and losses. Returns the decisions, and the last tick settled."""
    members, decisions, settled = list(group), [], 0
    calm_steps, proposing = random.randrange(100), random.choice([0, 0.01, 0.1])
    suspect = random.choice(members)
    for step in range(200):
        one, other = random.sample(members, 2)
        group.publish(one, random.randrange(2))
        group.sync(one, other)
        if step > calm_steps and random.random() < proposing:
            keep = random.sample(members, random.randint(1, len(members)))
            group.propose(one, keep, tick=random.randrange(step + 1))
        if step > calm_steps and random.random() < 0.2:
            keep = set(members) - {suspect if random.random() < 0.8 else other}
            if one in keep and group[one].view.is_quorum(keep):
                group.promise_early(one, keep)
        for _ in range(min(len(group.flying), random.randrange(4))):
            index = random.randrange(len(group.flying))
            if random.random() < loss:
                del group.flying[index]
            else:
                group.deliver(index)
        decisions += filter(None, map(group.decided, members))
        settled = max(settled, *(match.settleable for match in group.values()))
    return decisions, settled


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.integers(2, 5), st.integers(), st.sampled_from([0, 0.1, 0.4]))
def test_at_most_one_decision_is_made_and_no_cut_falls_before_a_settled_tick(count, seed, loss):
    group, random = Group(count), Random(seed)
    decisions, settled = stir(group, random, loss)
    group.propose(A, keep=[A], tick=1000)
    group.deliver_all()
    decision = group.decided(A)
    assert decision, "a ballot that meets no loss and no rival must decide"
    assert all(each == decision for each in decisions)
    may_be_early = any(match.view_change.early.accepted for match in group.values())
    uncut = decision.view.members if may_be_early else ()  # it carries none of their events
    assert min(cut_of(decision, member) for member in group if member not in uncut) >= settled
    assert decision.view.at > settled

    # Whatever is settled at once in the next view, a quorum of that view holds.
    view, survivors = decision.view, [group[member] for member in decision.view.members]
    for match in survivors:
        match.install(decision)
    for match in survivors:
        held = {
            each.me
            for each in survivors
            if min(each.event_logs[member].frontier for member in view.members) >= match.settleable
        }
        assert view.is_quorum(held)
