"""A room: one match, its players at this mirror, and the order of work in a tick."""

import functools
import hmac
from random import Random

from gameod.content.depot import Depot
from gameod.content.supplier import Channel
from gameod.game import TICK_RATE
from gameod.mirror.changes import Gatherer
from gameod.mirror.dispatch import Dispatch
from gameod.mirror.feed import Feed, Master
from gameod.mirror.guest import SILENT_SECONDS, Guest, introduce, seat_token
from gameod.mirror.home import Home, full
from gameod.mirror.match import Match
from gameod.mirror.mirroring import SEND_TICKS, Mirroring
from gameod.mirror.settings import Settings
from gameod.wire.admission import (
    Contact,
    Farewell,
    MasterHello,
    MasterWelcome,
    PlayerHello,
    Welcome,
    prove,
)
from gameod.wire.codec import GameCodecs
from gameod.wire.events import Join, Release
from gameod.wire.link import Link
from gameod.wire.play import MAX_FROM_PLAYER, Commands, Mirrors
from gameod.wire.switchboard import Call, Switchboard
from gameod.wire.text import checked_name

HANDOVER_SECONDS = 2.0
DRAIN_SECONDS = 3.0
"""A mirror that is stopping waits so long for its players to move, and so long in all."""
MAX_PLAYER_BACKLOG = 4 << 20
MAX_MASTERS = 16


class Room:
    def __init__(self, board: Switchboard, settings: Settings, name: str, random: Random) -> None:
        self._board, self._settings, self._random = board, settings, random
        self._codecs = GameCodecs(settings.game)
        self.mirroring = Mirroring(board, settings, self._codecs, name, random)
        self.guests: dict[bytes, Guest] = {}
        self.drained = False
        self._depot = Depot(settings.content, settings.delivery) if settings.content else None
        self._draining_since: float | None = None
        self._home: Home | None = None
        self._gatherer: Gatherer | None = None
        self._feed: Feed | None = None
        self._dispatch: Dispatch | None = None
        self._masters: list[Master] = []
        self._update_due, self._updated_at = 0, board.now

    def admit(self, call: Call, hello: PlayerHello, now: float) -> None:
        try:
            name = checked_name(hello.name)
        except ValueError as error:
            self._board.hang_up(call, Farewell(str(error)))
            return
        if refusal := self._refusal(hello):
            self._board.hang_up(call, refusal)
            return
        settings = self._settings
        sharers = hello.shares and any(guest.hello.shares for guest in self.guests.values())
        self._board.say(
            call, Welcome(settings.name, settings.game_name, bool(self._depot), sharers)
        )
        link = self._board.link(call, MAX_FROM_PLAYER, now)
        guest = Guest(hello, name, link, settings.game, self._take_commands)
        if old := self.guests.get(guest.token):
            self._dismiss(old, Farewell("a newer connection has the seat", final=False))
            guest.queue, guest.epoch, guest.wake = old.queue, old.epoch, old.wake
        self.guests[guest.token] = guest
        if self._depot:
            self._open_channel(self._depot, call, link, hello.eager, now)
        if self._home:
            self._home.changed = True

    def admit_master(self, call: Call, hello: MasterHello, now: float) -> None:
        settings, binding = self._settings, call.security.binding
        proof = prove(settings.secret, binding, dialler=True, master=True)
        if not settings.secret or not hmac.compare_digest(hello.proof, proof):
            refusal = Farewell(
                "wrong secret: the server and its master relay need one --secret-file"
            )
        elif self._draining_since is not None or self.mirroring.membership.stranded:
            refusal = Farewell("this mirror is stopping or has no majority", False, self._others())
        elif len(self._masters) >= MAX_MASTERS:
            refusal = Farewell(f"this mirror has {MAX_MASTERS} master relays already", False)
        else:
            proof = prove(settings.secret, binding, dialler=False, master=True)
            scene = self._depot.scene if self._depot else b""
            self._board.say(call, MasterWelcome(proof, settings.name, settings.game_name, scene))
            self._masters.append(Master(hello, self._board.link(call, MAX_FROM_PLAYER, now)))
            if self._depot:
                self._open_channel(self._depot, call, self._masters[-1].link, False, now)
            return
        self._board.hang_up(call, refusal)

    def _open_channel(self, depot: Depot, call: Call, link: Link, eager: bool, now: float) -> None:
        write = functools.partial(self._board.pour, call)
        call.tap = depot.open(link, Channel(write, link.timing.rtt, link.pacer, eager), now)

    def drain(self, now: float) -> None:
        if self._draining_since is None:
            self._draining_since = now

    def tick(self, now: float) -> float:
        mirroring = self.mirroring
        mirroring.review(now)
        tick = mirroring.keep_time(now)
        self._follow_state()
        if match := mirroring.match:
            self._settle(match)
            while match.frontier < tick:
                self._publish(match)
                self._settle(match)
            mirroring.exchange(now)
        self._tend_guests(now)
        if self._depot:  # after the updates, which must not wait behind content
            self._depot.tick(now, tick / TICK_RATE)
        if self._draining_since is not None and not self.drained:
            self._drain(now - self._draining_since)
        return now + (tick + 1) / TICK_RATE - max(mirroring.clock.time(now), tick / TICK_RATE)

    def _refusal(self, hello: PlayerHello) -> Farewell | None:
        password, token = self._settings.password, seat_token(hello.token)
        if password and not hmac.compare_digest(hello.password.encode(), password.encode()):
            return Farewell("wrong password" if hello.password else "this server needs a password")
        if self._draining_since is not None:
            return Farewell("the server is stopping", False, self._others())
        if hello.visit > 1 and not self.mirroring.membership.working:
            return Farewell("this mirror has no majority", False, self._others())
        if (old := self.guests.get(token)) and old.hello.visit >= hello.visit:
            return Farewell("a newer connection has the seat", final=False)
        seated = self._gatherer.state.settlement.by_token if self._gatherer else {}
        if len({token, *seated, *self.guests}) > self._settings.max_players:
            return None if token in seated or old else full(self._settings)
        return None

    def _others(self) -> list[Contact]:
        alive = self.mirroring.membership.alive
        return [p.contact for p in alive if not p.standing.leaving][:64]

    def _follow_state(self) -> None:
        """Begin afresh whenever this mirror gains or loses its copy of the match."""
        match = self.mirroring.match
        state = match.state if match else None
        if state is (self._gatherer.state if self._gatherer else None):
            return
        self._home = self._gatherer = self._feed = self._dispatch = None
        for master in self._masters:
            master.queue = None
        for guest in self.guests.values():
            guest.reset()
        if match and state:
            settings, codecs = self._settings, self._codecs
            self._home = Home(settings, codecs, match.me, state, self.guests, self._random)
            self._gatherer = Gatherer(match.id, state, codecs)
            self._feed, self._update_due = Feed(match.id, self._gatherer), 0
            self._dispatch = Dispatch(settings, self._gatherer)

    def _publish(self, match: Match) -> None:
        tick, draining = match.frontier + 1, self._draining_since is not None
        events = self._home.events(tick, draining) if self._home else []
        match.publish(tick, events)
        if any(isinstance(event, Join | Release) for event in events):
            self.mirroring.hurry()

    def _settle(self, match: Match) -> None:
        for settled in match.settle():
            if self._home and self._gatherer and self._feed:
                self._gatherer.add(settled)
                self._feed.add(settled)
                if settled.players or settled.placed:
                    self._home.changed = True

    def _take_commands(self, guest: Guest, commands: Commands) -> None:
        if self._home and self.mirroring.match:
            self._home.take_commands(guest, commands, self.mirroring.match.frontier)

    def _tend_guests(self, now: float) -> None:
        match = self.mirroring.match
        while self._home and self._home.dismissed:
            self._dismiss(*self._home.dismissed.pop())
        tick = match.frontier if match else 0
        hurried = tick < self.mirroring.hurry_until
        if tick < self._update_due and not hurried and now - self._updated_at < 0.08:
            return
        # One tick after mirrors send to each other, so that what players get is at its freshest.
        self._update_due, self._updated_at = tick - (tick - 1) % SEND_TICKS + SEND_TICKS, now
        membership = self.mirroring.membership
        leave = self._draining_since is not None or membership.stranded
        advice = Mirrors(self._others(), leave, membership.working)
        for guest in list(self.guests.values()):
            if self._dispatch:
                guest.time.tell(self.mirroring.clock, now)
            if guest.expired(now) or guest.link.backlog > MAX_PLAYER_BACKLOG:
                self._dismiss(guest, Farewell("the connection timed out", final=False))
            elif guest.told != advice:
                guest.told = advice
                guest.link.put(advice)
            elif not guest.introduced and isinstance(guest.link.path, tuple):
                introduce(guest, self.guests.values(), self._random)
        self._tend_masters(advice, now)
        if match and self._gatherer and self._feed and self._dispatch:
            guests = self.guests.values()
            if self._dispatch.changes_due(len(guests)):
                changes = self._gatherer.difference()
                self._dispatch.settled(changes, guests, tick)
                self._feed.update(changes, self._masters, tick)
            age = round(1000 * match.mean_age(tick / TICK_RATE, own=True))
            self._dispatch.live(guests, tick, age, now)

    def _tend_masters(self, advice: Mirrors, now: float) -> None:
        for master in list(self._masters):
            if master.gone or now - master.link.acked_at > SILENT_SECONDS:
                self._close(master.link, Farewell("the connection timed out", final=False))
                self._masters.remove(master)
            elif master.told != advice:
                master.told = advice
                master.link.put(advice)

    def _dismiss(self, guest: Guest, farewell: Farewell) -> None:
        self._close(guest.link, farewell)
        if self._dispatch:
            self._dispatch.part(guest)
        if self.guests.get(guest.token) is guest:
            del self.guests[guest.token]
        if self._home:
            self._home.changed = True

    def _close(self, link: Link, farewell: Farewell) -> None:
        self._board.hang_up(link, farewell)
        if self._depot:
            self._depot.close(link)

    def _drain(self, waited: float) -> None:
        mirroring = self.mirroring
        staying = [p for p in mirroring.membership.members if not p.standing.leaving]
        if not self.guests or waited > HANDOVER_SECONDS:
            mirroring.stopping = True
        if not staying or not mirroring.membership.working or waited > DRAIN_SECONDS:
            mirroring.stopping, others = True, self._others()
            for guest in list(self.guests.values()):
                self._dismiss(guest, Farewell("the server has stopped", not others, others))
            self.drained = True
