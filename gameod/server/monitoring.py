"""What a mirror's status page and metrics are made of, as JSON values. No secret, no address."""

from statistics import fmean
from typing import Any

from gameod.game import TICK_RATE
from gameod.net.text import printable
from gameod.protocol.relay_tree import tree_status
from gameod.server.admin import status
from gameod.server.events.event_sender import SEND_TICKS
from gameod.server.overload import Shedding
from gameod.server.room import Room
from gameod.server.server import Server
from gameod.server.settings import Observer


class Counters(Observer):
    """The counts that outlast any match or room."""

    def __init__(self) -> None:
        self.offered = self.pruned = self.faults = 0

    def packed(self, original: int, kept: int) -> None:
        self.offered += original
        self.pruned += original - kept

    def faulted(self, error: BaseException) -> None:
        self.faults += 1


def mirror_trouble(server: Server) -> str | None:
    """Why it is of no use to a player now, if so. A room that a player opened does not count."""
    if server.rooms.draining:
        return "stopping"
    for name in server.settings.permanent_rooms:
        if not (room := server.rooms.named(name)):
            ended = server.rooms.faults.last(name)
            if ended and ended.refused:
                return f"the room {name} is not opened: its save cannot be read"
            return f"the room {name} has ended after an exception in the game"
        if not room.failover.membership.working:
            return f"the room {name} has no majority of the mirrors"
        if not room.timeline:
            return f"the room {name} is waiting for the state of its match"
        if room.load.shedding is Shedding.CLOCK:
            return f"overloaded by the room {name}: {room.load.shedding.description}"
    return None


def mirror_figures(
    server: Server, counters: Counters, now: float, chosen: str = ""
) -> dict[str, Any]:
    """With the players and the chat of the `chosen` room alone, since there may be thousands."""
    settings, room = server.settings, server.rooms.named(chosen)
    losses = [
        session.link.congestion.loss
        for each in server.rooms
        for session in each.players.sessions.values()
    ]
    rooms = [_room(server, each) for each in server.rooms]
    return {
        "name": settings.name,
        "game": settings.game_name,
        "seats": settings.max_players,
        "sur": min((each["sur"] for each in rooms if each["sur"]), default=None),
        "player_loss": fmean(losses) if losses else None,
        "mirrors": _mirrors(server, now),
        "main_room": settings.main_room,
        "configured": server.room.failover.peers.configured,
        "rooms": rooms,
        "chosen": room and _inside(server, room),
        "events_offered": counters.offered,
        "events_pruned": counters.pruned,
        "faults": counters.faults,
        "load": server.rooms.overload.load,
        "shedding": _shedding(server),
        "content_bytes": server.room.context.endpoint.content_bytes,
    }


def _shedding(server: Server) -> dict[str, int]:
    """By room. Those that players named share the empty name, so that the labels stay few."""
    permanent = server.settings.permanent_rooms
    steps = dict.fromkeys(("", *permanent), 0)
    for room in server.rooms:
        label = room.context.name if room.context.name in permanent else ""
        steps[label] = max(steps[label], room.load.shedding.value)
    return steps


def _room(server: Server, room: Room) -> dict[str, Any]:
    """A player's picture ages on the way, and then until the next update."""
    trip = fmean([session.link.timing.rtt for session in room.players.sessions.values()] or [0])
    age = max(room.age, 0) + trip / 2 + SEND_TICKS / TICK_RATE / 2
    masters = [(master.place, master.tree) for master in room.masters]
    figures = status.room_status(room)
    return figures | {"sur": 1 / age if room.timeline else None, "tree": tree_status(masters)}


def _mirrors(server: Server, now: float) -> list[dict[str, Any]]:
    """Each with its worst figures of any room."""
    rows: dict[str, dict[str, Any]] = {}

    def enter(name: str, **figures: float) -> None:
        row = rows.setdefault(name, dict.fromkeys(("frontier_age", "rtt", "loss")))
        row |= {key: max(value, row[key] or 0) for key, value in figures.items()}

    enter(server.settings.name)
    for room in server.rooms:
        match, time = room.failover.match, room.failover.clock.time(now)
        for member, log in match.event_logs.items() if match else ():
            if log.ends is None:
                enter(member.name, frontier_age=time - log.frontier / TICK_RATE)
        for peer in room.failover.membership.alive:
            enter(peer.member.name, rtt=peer.link.timing.rtt, loss=peer.link.congestion.loss)
    return [{"name": name, **row} for name, row in sorted(rows.items())]


def _inside(server: Server, room: Room) -> dict[str, Any]:
    players = []
    if timeline := room.timeline:
        scores = timeline.scoreboard.scores
        for number, row in zip(timeline.players, status.players(room, timeline), strict=True):
            del row["address"], row["id"]
            players.append(row | {"name": printable(row["name"]), "score": scores.get(number, 0)})
    chat = [{"name": printable(said.name), "text": printable(said.text)} for said in room.chat]
    return {
        "room": room.context.name,
        "players": sorted(players, key=lambda row: -row["score"]),
        "chat": None if room.context.lock else chat,
    }
