"""A room: one match, its players at this mirror, and the order of work in a tick."""

from collections import deque
from collections.abc import Mapping
from random import Random

from msgspec.structs import replace

from gameod.content.depot import Depot
from gameod.game import TICK_RATE
from gameod.mirror.bans import Bans
from gameod.mirror.changes import Gatherer
from gameod.mirror.dispatch import Dispatch
from gameod.mirror.feed import Feed
from gameod.mirror.guest import Guest, introduce, seat_token
from gameod.mirror.home import Home, no_seat
from gameod.mirror.masters import Masters
from gameod.mirror.match import Match
from gameod.mirror.mirroring import SEND_TICKS, Mirroring
from gameod.mirror.overload import RoomLoad
from gameod.mirror.plaque import Plaque
from gameod.mirror.results import Results, RoomResults
from gameod.mirror.scoreboard import STOPPED
from gameod.mirror.settings import Settings
from gameod.mirror.settlement import Settlement
from gameod.mirror.supply import Supply
from gameod.versions import version_of
from gameod.wire.admission import REMOVED, Contact, Farewell, MasterHello, PlayerHello, Welcome
from gameod.wire.codec import GameCodecs
from gameod.wire.events import SEED_BITS, Join, Order, Release, Verb
from gameod.wire.mirroring import BanList
from gameod.wire.play import FULL_SPEED, MAX_FROM_PLAYER, Commands, Mirrors, Said
from gameod.wire.switchboard import Call

HANDOVER_SECONDS = 2.0
DRAIN_SECONDS = 3.0
"""A mirror that is stopping waits so long for its players to move, and so long in all."""
MAX_PLAYER_BACKLOG = 4 << 20
KEPT_CHAT = 20
MAX_SETTLING_TICKS = 90
"""A mirror whose settling is further behind stops publishing, and a quicker majority cuts it."""
LONGEST_SLEEP = 0.08
"""Seconds between two updates to players, even while game time is slow or stands still."""


class Room:
    def __init__(
        self,
        plaque: Plaque,
        settings: Settings,
        depots: Mapping[str, Depot],
        bans: Bans,
        results: Results,
        random: Random,
    ) -> None:
        self.plaque, self._board = plaque, plaque.board
        self._settings, self._bans, self._random = settings, bans, random
        self._codecs = GameCodecs(settings.game)
        self.mirroring = Mirroring(plaque, settings, self._codecs, bans, random)
        self.guests: dict[bytes, Guest] = {}
        self._results = RoomResults(plaque, results)
        self._supply = Supply(plaque, depots)
        self.masters = Masters(plaque.board, settings, self._supply)
        self.chat: deque[Said] = deque(maxlen=KEPT_CHAT)
        self.age = 0.0
        """The mean age of the frontiers in seconds, over about the last second of updates."""
        self.load = RoomLoad(settings.work_clock, self._board.now)
        self.drained = False
        self.due = self._board.now
        """When it should next tick."""
        self.tick = plaque.guarded(self._tick, hearing=False)
        self._draining_since: float | None = None
        self._stop_tick: int | None = None
        self._home: Home | None = None
        self._gatherer: Gatherer | None = None
        self._feed: Feed | None = None
        self._dispatch: Dispatch | None = None
        self._update_due, self._updated_at = 0, self._board.now
        self._advice = Mirrors([], False, True)
        self._banned: BanList | None = bans.shared
        """The list against which every guest has been checked."""

    @property
    def settlement(self) -> Settlement | None:
        return self._gatherer.state.settlement if self._gatherer else None

    @property
    def has_people(self) -> bool:
        players = self.settlement.players.values() if self.settlement else ()
        return bool(self.guests) or any(not player.skill for player in players)

    def name_of(self, token: bytes) -> str | None:
        """The name that is shown for a seat, which may not be the one that was asked for."""
        settlement = self.settlement
        if not settlement or token not in settlement.by_token:
            return None
        return settlement.players[settlement.by_token[token]].name

    def admit(self, call: Call, hello: PlayerHello, now: float) -> None:
        """The hello's name has been checked, and its password."""
        if refusal := self._refusal(hello):
            self._board.hang_up(call, refusal)
            return
        settings, content = self._settings, bool(self._supply.scene)
        sharers = hello.shares and any(guest.hello.shares for guest in self.guests.values())
        version = version_of(settings.game)
        self._board.say(call, Welcome(settings.name, settings.game_name, content, sharers, version))
        link = self._board.link(call, MAX_FROM_PLAYER, now)
        take = self.plaque.guarded(self._take_commands)
        guest = Guest(hello, call.security.host, link, settings.game, take)
        if old := self.guests.get(guest.token):
            self._dismiss(old, Farewell("a newer connection has the seat", final=False))
            guest.queue, guest.epoch, guest.wake = old.queue, old.epoch, old.wake
        self.guests[guest.token] = guest
        self._note(guest, f"has connected from {guest.host}")
        self._supply.open(call, link, hello.eager, now)
        if self._home:
            self._home.changed = True

    def admit_master(self, call: Call, hello: MasterHello, now: float) -> None:
        if self._draining_since is not None or self.mirroring.membership.stranded:
            reason = "this mirror is stopping or has no majority"
            self._board.hang_up(call, Farewell(reason, False, self._others()))
        else:
            self.masters.admit(call, hello, now)

    def order(self, order: Order) -> int:
        """Returns the tick at which it takes effect. Raises ValueError."""
        if not (self._home and self.mirroring.match and self.mirroring.membership.working):
            raise ValueError("this mirror has no majority, so it can change nothing")
        if order.verb is Verb.RESTART:
            order = replace(order, seed=self._random.getrandbits(SEED_BITS))
        self._home.orders.append(order)
        return self.mirroring.match.frontier + 1

    def drain(self, now: float) -> None:
        if self._draining_since is None:
            self._draining_since = now

    def close(self, farewell: Farewell) -> None:
        self._results.cut_short("fault" if self.plaque.fault else "closed")
        for guest in list(self.guests.values()):
            self._dismiss(guest, farewell)
        for master in list(self.masters):
            self.masters.dismiss(master, Farewell(farewell.reason, final=False))
        self.mirroring.peers.close(farewell.reason)

    def _tick(self, now: float) -> None:
        mirroring = self.mirroring
        mirroring.speed = round(self.load.speed * FULL_SPEED)
        mirroring.membership.occupied = self.has_people
        mirroring.review(now)
        tick = mirroring.keep_time(now)
        self._follow_state()
        if match := mirroring.match:
            self._catch_up(match, tick, now)
            mirroring.exchange(now)
        self._tend_guests(now)
        if settlement := self.settlement:  # after the updates, which must not wait behind content
            self._supply.tick(settlement.conduct.arena, now, tick / TICK_RATE)
        if self._draining_since is not None and not self.drained:
            self._drain(now - self._draining_since)
        mirroring.peers.flush(now)
        # With nobody waiting for its events, a room does the ticks between two updates in one go.
        alone = not (mirroring.peers.linked or self._supply.busy or tick < mirroring.hurry_until)
        wake = max(self._update_due, tick + 1) if alone and match else tick + 1
        wait = wake / TICK_RATE - max(mirroring.clock.time(now), tick / TICK_RATE)
        self.due = (
            now
            if match and self.load.lag
            else now + min(wait / mirroring.clock.speed, LONGEST_SLEEP)
        )

    def _catch_up(self, match: Match, tick: int, now: float) -> None:
        """Publish and settle up to `tick`, or until the room's turn is over."""
        before = self._progress(match)
        self._settle(match)
        while match.frontier < tick and not self.load.out_of_time():
            self._publish(match, now)
            self._settle(match)
        # The other mirrors wait for this one's events, so a slow step must not hold those back.
        self.load.extend_turn()
        while match.frontier < tick and match.unsettled < MAX_SETTLING_TICKS:
            self._publish(match, now)
            if self.load.out_of_time():
                break
        lag = max(tick - match.frontier, 0) + match.unsettled
        self.load.progressed(self._progress(match) - before, lag)

    def _progress(self, match: Match) -> int:
        return self.settlement.tick if self.settlement else match.frontier

    def _refusal(self, hello: PlayerHello) -> Farewell | None:
        token, settlement = seat_token(hello.token), self.settlement
        if self._draining_since is not None:
            return Farewell("the server is stopping", False, self._others())
        if reason := self._kick_reason(token):
            return Farewell(reason)
        if hello.visit > 1 and not self.mirroring.membership.working:
            return Farewell("this mirror has no majority", False, self._others())
        if (old := self.guests.get(token)) and old.hello.visit >= hello.visit:
            return Farewell("a newer connection has the seat", final=False)
        seated = settlement.by_token if settlement else {}
        if token in seated or old:
            return None
        if rivals := self.mirroring.membership.rivals:
            contacts = [peer.contact for peer in rivals][:64]
            return Farewell("this mirror's match is ending", final=False, mirrors=contacts)
        full = len({*seated, *self.guests}) >= self._settings.max_players
        if full or (settlement and not settlement.admits(hello.name)):
            return no_seat(self._settings, settlement, hello.name)
        return None

    def _others(self) -> list[Contact]:
        """The mirrors that a player could move to: while this one works, those of its match."""
        match, membership = self.mirroring.match, self.mirroring.membership
        peers = [peer for peer in membership.alive if not peer.standing.leaving]
        if match and membership.working and self._draining_since is None:
            peers = [peer for peer in peers if peer.in_match(match.id)]
        return [peer.contact for peer in peers][:64]

    def _follow_state(self) -> None:
        """Begin afresh whenever this mirror gains or loses its copy of the match."""
        match = self.mirroring.match
        state = match.state if match else None
        if state is (self._gatherer.state if self._gatherer else None):
            return
        self._home = self._gatherer = self._feed = self._dispatch = None
        for master in self.masters:
            master.queue = None
        for guest in self.guests.values():
            guest.reset()
        if match and state:
            self._results.follow(match.id, state.settlement)
            self._banned = None
            settings, codecs = self._settings, self._codecs
            self._home = Home(
                settings, codecs, match.me, state, self.guests, self.load, self._random
            )
            self._gatherer = Gatherer(match.id, state, codecs.public)
            self._feed, self._update_due = Feed(match.id, self._gatherer), 0
            self._dispatch = Dispatch(settings, self._gatherer)

    def _publish(self, match: Match, now: float) -> None:
        tick, draining = match.frontier + 1, self._draining_since is not None
        events = self._home.events(tick, draining, now) if self._home else []
        match.publish(tick, events)
        worth_it = self.mirroring.peers.linked or not self.load.batch
        if worth_it and any(isinstance(event, Join | Release) for event in events):
            self.mirroring.hurry()

    def _settle(self, match: Match) -> None:
        for settled in match.settle(self.load.out_of_time):
            if self._home and self._gatherer and self._feed:
                self._gatherer.add(settled)
                self._feed.add(settled)
                if settled.players or settled.placed:
                    self._home.changed = True
            self.chat += settled.said
            for result in settled.results:
                self._results.add(result)
            if match.state and settled.players:
                self._remove_unwelcome(match.state.settlement, settled.players)

    def _remove_unwelcome(self, settlement: Settlement, players: set[int]) -> None:
        for player in sorted(players):
            seat = settlement.seats.get(player)
            guest = self.guests.get(seat.token) if seat else None
            if guest and (reason := self._reason_to_remove(guest)):
                self._dismiss(guest, Farewell(reason))

    def _reason_to_remove(self, guest: Guest) -> str | None:
        if ban := self._bans.find(self.name_of(guest.token) or guest.hello.name, guest.host):
            return "the operator has banned you" + (ban.reason and f": {ban.reason}")
        return self._kick_reason(guest.token)

    def _kick_reason(self, token: bytes) -> str | None:
        settlement = self.settlement
        if not (settlement and (kick := settlement.conduct.kick_of(token, settlement.tick))):
            return None
        return REMOVED + (kick.reason and f": {kick.reason}")

    def _take_commands(self, guest: Guest, commands: Commands) -> None:
        if self._home and self.mirroring.match:
            self._home.take_commands(guest, commands, self.mirroring.match.frontier)

    def _tend_guests(self, now: float) -> None:
        match = self.mirroring.match
        while self._home and self._home.dismissed:
            self._dismiss(*self._home.dismissed.pop())
        tick = match.frontier if match else 0
        hurried = tick < self.mirroring.hurry_until
        if tick < self._update_due and not hurried and now - self._updated_at < LONGEST_SLEEP:
            return
        # One tick after mirrors send to each other, so that what players get is at its freshest.
        self._update_due, self._updated_at = tick - (tick - 1) % SEND_TICKS + SEND_TICKS, now
        membership = self.mirroring.membership
        leave = self._draining_since is not None or membership.stranded
        if self._advice != (advice := Mirrors(self._others(), leave, membership.working)):
            self._advice = advice
        self.masters.tend(self._advice, now)
        guests, dispatch = self.guests.values(), self._dispatch
        if not dispatch or dispatch.changes_due(self.load.batch):
            self._check_guests(self._advice, now)
            if dispatch and self._gatherer and self._feed:
                changes = self._gatherer.difference()
                dispatch.settled(changes, guests, tick)
                self._feed.update(changes, self.masters, tick)
        if match and dispatch:
            age = match.mean_age(tick / TICK_RATE, own=True)
            self.age += (age - self.age) / 20
            dispatch.live(guests, tick, round(1000 * age), now)

    def _check_guests(self, advice: Mirrors, now: float) -> None:
        new_bans, self._banned = self._banned is not self._bans.shared, self._bans.shared
        for guest in list(self.guests.values()):
            link = guest.link
            if refusal := guest.queue.refusal:
                guest.queue.refusal = None
                who = f"player {guest.hello.name!r} in room {self.plaque.name}"
                self._board.complain(f"refused a command of {who}: {refusal}", now)
            if self._dispatch:
                guest.time.tell(self.mirroring.clock, now)
            own = replace(advice, again=True) if self._supply.outdated(link) else advice
            if guest.expired(now) or link.backlog > MAX_PLAYER_BACKLOG:
                self._dismiss(guest, Farewell("the connection timed out", final=False))
            elif new_bans and (reason := self._reason_to_remove(guest)):
                self._dismiss(guest, Farewell(reason))
            elif guest.told is not own and guest.told != own:
                guest.told = own
                link.put(own)
            elif not guest.introduced and isinstance(link.path, tuple):
                introduce(guest, self.guests.values(), self._random)

    def _note(self, guest: Guest, text: str) -> None:
        name = guest.hello.name
        self.plaque.note(f"player {name!r} {text}", player=name, address=guest.host)

    def _dismiss(self, guest: Guest, farewell: Farewell) -> None:
        self._board.hang_up(guest.link, farewell)
        self._supply.close(guest.link)
        if self._dispatch:
            self._dispatch.part(guest)
        if self.guests.get(guest.token) is guest:
            del self.guests[guest.token]
            self._note(guest, "has left" if guest.gone else f"was disconnected: {farewell.reason}")
        if self._home:
            self._home.changed = True
            match = self.mirroring.match
            if match and (guest.gone or farewell.final or len(match.view.members) == 1):
                self._home.departed[guest.token] = match.frontier

    def _drain(self, waited: float) -> None:
        mirroring = self.mirroring
        staying = [p for p in mirroring.membership.members if not p.standing.leaving]
        if not staying and waited < DRAIN_SECONDS and self._awaits_result():
            return
        if not self.guests or waited > HANDOVER_SECONDS:
            mirroring.stopping = True
        if not staying or not mirroring.membership.working or waited > DRAIN_SECONDS:
            mirroring.stopping, others = True, self._others()
            for guest in list(self.guests.values()):
                self._dismiss(guest, Farewell("the server has stopped", not others, others))
            if mirroring.match and not staying:
                self._results.cut_short(STOPPED)
            self.drained = True

    def _awaits_result(self) -> bool:
        """The last mirrors end the match by an event, so that their logs have the same result."""
        match = self.mirroring.match
        if not (match and match.state and self._home and self.mirroring.membership.working):
            return False
        settlement, ledger = match.state.settlement, match.state.ledger
        if self._stop_tick is None:
            if not settlement.scoreboard.scored:
                return False
            self._stop_tick = self.order(Order(0, Verb.STOP))
        return settlement.tick < self._stop_tick or ledger.confirmed < ledger.count
