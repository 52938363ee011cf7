"""Who has a seat in a match and at which home, as the settled events have it."""

from collections.abc import MutableMapping
from typing import Any, NamedTuple

from attrs import evolve

from gameod.game import TICK_RATE, AnyGame, Player, Simulation, Step
from gameod.game.simulation import idle_body
from gameod.game.step import NEVER
from gameod.protocol.events import (
    Event,
    Halt,
    Join,
    Leave,
    Member,
    Present,
    Release,
    Reseat,
    Stored,
)
from gameod.server.simulation.admin_state import MAX_ABSENT, Absence, AdminState
from gameod.server.simulation.colours import Colours
from gameod.server.simulation.profiles import Profiles
from gameod.server.simulation.scoreboard import EMPTY, Scoreboard
from gameod.server.simulation.seat import Seat
from gameod.server.simulation.settled_tick import SettledTick

HOMELESS_TICKS = 5 * TICK_RATE
"""How long the seat of a lost mirror's player is kept."""


class Stay(NamedTuple):
    """A client's time in a match. It goes on if the client loses its seat and takes it again."""

    player: int
    joined: int


class Seating:
    """The part of the settled timeline that joins, leaves and changes of home act on."""

    def __init__(
        self,
        game: AnyGame,
        bodies: MutableMapping[int, Any],
        admin_state: AdminState,
        scoreboard: Scoreboard,
        profiles: Profiles,
    ) -> None:
        self._game, self._bodies, self._profiles = game, bodies, profiles
        self._admin_state, self._scoreboard = admin_state, scoreboard
        self._away_ticks = game.away_seconds * TICK_RATE
        self.tick = 0
        """The one that is being settled, or else the last."""
        self.seats: dict[int, Seat] = {}
        self.players: dict[int, Player] = {}
        self.away: dict[int, Player] = {}
        """Those who have left `players` and are awaited."""
        self.by_token: dict[bytes, int] = {}
        self.next_player = 1
        self._colours = Colours()
        """Of `players` and of those who are `away`."""
        self._waiting: set[int] = set()
        """Includes every seat that rests or has no home."""

    def restore(self, seats: dict[int, Seat], players: dict[int, Player]) -> None:
        """From a snapshot."""
        self.seats.update(seats)
        self.players.update(players)
        absent = self._admin_state.absent.items()
        self.away.update((number, each.player) for number, each in absent if each.player.away)
        self.by_token.update((seat.token, player) for player, seat in seats.items())
        self._waiting = set(seats)
        self._admin_state.rebuild_indexes()
        for player, who in (self.players | self.away).items():
            self._colours.take(player, who.colour)

    def await_new_clients(self) -> None:
        """Every seat waits for a client that counts everything from 0 again."""
        for player, seat in self.seats.items():
            seat.visit = seat.acted = 0
            seat.effects.clear()
            seat.choices = b""  # their class may have been edited
            self._rehome(player, None, SettledTick())

    def stay_of(self, token: bytes) -> Stay | None:
        """Of a client that has a seat, or would have its old one back."""
        if (player := self.by_token.get(token)) is not None:
            return Stay(player, self.seats[player].joined)
        for player, absence in self._admin_state.absent.items():
            if absence.occupant.token == token and absence.joined:
                return Stay(player, absence.joined)
        return None

    def is_home(self, member: Member, player: int) -> bool:
        return player in self.seats and self.seats[player].home == member

    def apply(self, member: Member, event: Event, step: Step[Any], settled: SettledTick) -> None:
        """An event about seats. One that names a player counts only from that player's home."""
        match event:
            case Join():
                self._join(member, event, step, settled)
            case Halt():
                self._halt(member, settled)
            case Reseat():
                self._reseat(member, event.survivors, settled)
            case Stored():
                self._profiles.forget(event.id, event.lease, self.tick)
            case Leave() | Present() | Release() if not self.is_home(member, event.player):
                pass
            case Leave() if self.seats[event.player].heir:  # the player has only moved
                self._release(member, Release(event.tick, event.player), settled)
            case Leave() if event.away:
                self._lose(event.player, step, settled)
            case Leave():
                self._leave(event.player, step, settled, awaited=self._is_kicked(event.player))
            case Present():
                seat = self.seats[event.player]
                seat.answered = max(seat.answered, event.doubted)
            case Release():
                self._release(member, event, settled)

    def begin_life(self, player: int) -> None:
        """The game has spawned or removed this player's body."""
        seat = self.seats[player]
        seat.epoch += 1
        seat.born, seat.since = self.tick, self.tick + 1
        seat.resting = seat.orphaned
        seat.effects.clear()
        self._waiting.add(player)

    def admits(self, join: Join) -> bool:
        """Whether the roster lets in a client that has no seat."""
        return self._admin_state.admits(join, self._id_for(join))

    def has_seat_for(self, join: Join) -> bool:
        """Whether a client that has no seat may have one, if only in place of a predecessor."""
        player = self._admin_state.number_of(self._id_for(join))
        if player in self.seats:
            return True
        return len(self.seats) + len(self.reserved - {player}) < join.limit and self.admits(join)

    @property
    def reserved(self) -> set[int]:
        """Those who are away, and for whom a seat is kept."""
        return {player for player in self.away if self._admin_state.absent[player].reserved}

    def newcomer_id(self, join: Join) -> str | None:
        """Who would get a seat by this join. None if it asks for one that is taken already."""
        id = self._id_for(join)
        is_seated = join.token in self.by_token or self._admin_state.number_of(id) in self.seats
        return None if is_seated else id

    def _id_for(self, join: Join) -> str:
        """Each further client of one key and name is a player of its own, if the others answer."""
        for absence in self._admin_state.absent.values():
            if absence.occupant.token == join.token:
                return absence.occupant.id
        id, copy = join.id, 1
        while seat := self.seats.get(self._admin_state.number_of(id) or 0):
            if seat.home is None or seat.answered < join.since:
                break
            copy += 1
            id = f"{join.id}-{copy}"
        return id

    def review(self, step: Step[Any], settled: SettledTick) -> None:
        """After the tick's events: gives up the seats that have waited too long."""
        for player in sorted(self._waiting):
            seat = self.seats.get(player)
            if seat and self._game.profile_type and player not in self._profiles:
                awaited = not self.players[player].skill  # another room took it from the save
                self._leave(player, step, settled, awaited)
            elif seat is None or (seat.home and not seat.resting):
                self._waiting.remove(player)
            elif seat.home is None and self._given_up(player):
                self._lose(player, step, settled)
            if player in self.seats and self.seats[player].resting:
                step.resting.add(player)
        self._stop_awaiting(settled)

    def next_due(self) -> int:
        """The next tick at which `review` would give up a seat, or stop awaiting someone."""
        seats = ((player, self.seats.get(player)) for player in self._waiting)
        homeless = [self._kept_until(p) + 1 for p, seat in seats if seat and seat.home is None]
        awaited = [self._admin_state.absent[p].since + self._away_ticks for p in self.away]
        return min((*homeless, *awaited), default=NEVER)

    def _is_kicked(self, player: int) -> bool:
        return self._admin_state.kick_of(self.seats[player].token, self.tick) is not None

    def _given_up(self, player: int) -> bool:
        return self._is_kicked(player) or self.tick > self._kept_until(player)

    def _kept_until(self, player: int) -> int:
        patience = self._away_ticks if self.players[player].away else HOMELESS_TICKS
        return self.seats[player].homed + patience

    def _join(self, member: Member, join: Join, step: Step[Any], settled: SettledTick) -> None:
        """One that has no effect yet is sent again by its mirror."""
        if (player := self.by_token.get(join.token)) is not None:
            if join.visit >= self.seats[player].visit:
                self._visit(player, member, join, settled)
        elif self.has_seat_for(join):
            id = self._id_for(join)
            player = self._admin_state.number_of(id)
            if player not in self.seats and not self._profiles.accepts(id, join.grant, self.tick):
                return
            if player is None:
                self._seat(self.next_player, id, member, join, step, settled)
                self.next_player += 1
            elif player not in self.seats:
                if self._admin_state.absent[player].since < self.tick:  # the game sees them go
                    self._seat(player, id, member, join, step, settled)
            elif (seat := self.seats[player]).home is None:
                self._change_client(player, join.token)
                self._visit(player, member, join, settled)
            else:
                seat.doubted = max(seat.doubted, join.since)

    def _visit(self, player: int, member: Member, join: Join, settled: SettledTick) -> None:
        seat = self.seats[player]
        seat.visit = join.visit
        seat.heir = None if seat.home == member else member
        self._admin_state.occupants[player].address = join.address
        settled.players.add(player)
        if seat.home is None:
            self.players[player] = evolve(self.players[player], away=False)
            self._rehome(player, member, settled)

    def _change_client(self, player: int, token: bytes) -> None:
        """The new client numbers its actions and inputs afresh."""
        seat = self.seats[player]
        self.by_token[token] = self.by_token.pop(seat.token)
        seat.token = self._admin_state.occupants[player].token = token
        seat.joined, seat.answered, seat.acted = self.tick, self.tick, 0
        self._release_input(player)

    def _release_input(self, player: int) -> None:
        if isinstance(self._game, Simulation) and player in self._bodies:
            self._bodies[player] = idle_body(self._game)

    def _seat(
        self,
        player: int,
        id: str,
        member: Member,
        join: Join,
        step: Step[Any],
        settled: SettledTick,
    ) -> None:
        seat = Seat(join.token, join.visit, member, joined=self.tick, answered=self.tick)
        seat.choices, ready = join.choices, join.ready
        if absence := self._admin_state.absent.get(player):
            seat.epoch = absence.epoch + 1
            if absence.occupant.token == join.token and absence.joined:
                seat.joined, seat.acted = absence.joined, absence.acted
            ready = ready or (absence.player.away and absence.player.ready)
            self.away.pop(player, None)
            self._colours.release(player)
            self._scoreboard.departed.pop(player, None)
        name = self._admin_state.seat(player, join, id)
        self.seats[player] = seat
        colour = self._take_colour(join, absence.player if absence else None, settled)
        self._colours.take(player, colour)
        self.players[player] = Player(name, colour, join.skill, ready, id=id or name)
        self._profiles.seat(player, self.players[player].id, join.grant)
        self.by_token[join.token] = player
        step.joined.append(player)
        settled.players.add(player)

    def _take_colour(self, join: Join, before: Player | None, settled: SettledTick) -> int:
        """It is settled here so that every screen agrees. A bot gives way to a person's wish."""
        if join.skill:
            return self._colours.free()
        wish = before.colour if before and before.away else join.colour
        holders = self._colours.holders(wish)
        if any(player in self.away or not self.players[player].skill for player in holders):
            return self._colours.free()
        for bot in sorted(holders):
            colour = self._colours.free(besides=wish)
            self._colours.take(bot, colour)
            self.players[bot] = evolve(self.players[bot], colour=colour)
            settled.players.add(bot)
        return wish

    def _lose(self, player: int, step: Step[Any], settled: SettledTick) -> None:
        """The seat has no client, and nobody said goodbye."""
        who = self.players[player]
        if who.away or who.skill:
            self._leave(player, step, settled, awaited=False)
        elif self._game.keeps_away and not self._is_kicked(player):
            self.players[player] = evolve(who, away=True)
            self._release_input(player)
            self._rehome(player, None, settled)
            settled.players.add(player)
        else:
            self._leave(player, step, settled, awaited=True)

    def _leave(self, player: int, step: Step[Any], settled: SettledTick, awaited: bool) -> None:
        away = awaited and not self._game.keeps_away and self._away_ticks > 0
        reserved = away and not self._is_kicked(player)
        seat, leaver = self.seats.pop(player), evolve(self.players.pop(player), away=away)
        del self.by_token[seat.token]
        self._profiles.unseat(player)
        occupant = self._admin_state.unseat(player)
        if occupant.id:
            absence = Absence(leaver, occupant, self.tick, seat.epoch, reserved)
            absence.joined, absence.acted = seat.joined, seat.acted
            self._admin_state.absent[player] = absence
            self._admin_state.forget(keep=MAX_ABSENT)
            if away:
                self.away[player] = leaver
        if player not in self.away:
            self._colours.release(player)
        if player in step.joined:  # a world that is new in this tick never had them
            step.joined.remove(player)
            self._bodies.pop(player, None)
            settled.placed.add(player)
        self._scoreboard.depart(player, leaver)
        if not leaver.skill:
            self._end_if_empty(settled)
        settled.players.add(player)
        if player in self._bodies:
            step.left[player] = self._bodies.pop(player)
            settled.placed.add(player)

    def _stop_awaiting(self, settled: SettledTick) -> None:
        absent = self._admin_state.absent
        for player in [p for p in self.away if self.tick - absent[p].since >= self._away_ticks]:
            absent[player].player = evolve(self.away.pop(player), away=False)
            absent[player].reserved = False
            self._colours.release(player)
            settled.players.add(player)
            self._end_if_empty(settled)

    def _end_if_empty(self, settled: SettledTick) -> None:
        if not self.away and all(player.skill for player in self.players.values()):
            settled.results += self._scoreboard.end(EMPTY, self.tick, self.players)

    def _halt(self, lost: Member, settled: SettledTick) -> None:
        for player, seat in self.seats.items():
            if seat.heir == lost:
                seat.heir = None
            if seat.home == lost:
                seat.orphaned = True
                self._rest(player, settled)

    def _reseat(self, lost: Member, survivors: list[Member], settled: SettledTick) -> None:
        """A bot goes to some survivor. A person's seat waits for the mirror that they turn to."""
        for player, seat in self.seats.items():
            if seat.home == lost:
                spare = survivors[player % len(survivors)] if self.players[player].skill else None
                self._rehome(player, seat.heir or spare, settled)

    def _release(self, member: Member, release: Release, settled: SettledTick) -> None:
        """A player's own move neither begins a rest nor prolongs one: the body goes on moving."""
        seat = self.seats[release.player]
        home = seat.heir or member
        if release.rest:
            self._rehome(release.player, home, settled)
            return
        seat.home, seat.heir = home, None
        seat.epoch += 1
        seat.resting = seat.resting and self.tick < seat.wake_by
        settled.placed.add(release.player)

    def _rehome(self, player: int, home: Member | None, settled: SettledTick) -> None:
        seat = self.seats[player]
        seat.home, seat.heir, seat.homed = home, None, self.tick
        seat.orphaned = home is None
        self._rest(player, settled)

    def _rest(self, player: int, settled: SettledTick) -> None:
        seat = self.seats[player]
        if not seat.resting:
            seat.since = self.tick
        seat.epoch += 1
        seat.resting = True
        self._waiting.add(player)
        settled.placed.add(player)
