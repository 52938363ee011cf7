"""Logs and stores each match's result, and keeps every room's last for after the room has gone."""

from collections.abc import Callable, Iterable
from typing import Any

from gameod.server.room_context import RoomContext
from gameod.server.simulation.scoreboard import Result
from gameod.server.simulation.settled_timeline import SettledTimeline

MAX_ROOMS_KEPT = 1024
MAX_LISTED = 1000
"""The newest results, which an operator can ask for. The store has them all."""
LOGGED_PLACES = 16
"""In the daemon's own log. The stored result has them all."""

_LISTED = "time", "room", "match", "tick", "round", "reason", "standings"

Record = dict[str, Any]
"""A result as JSON values, with its `room`, `match` and `tick`. A new one has `ids`, by name."""


class Results:
    """A server's newest results. `keep` stores each new one, and may return it with its time."""

    def __init__(
        self, kept: Iterable[Record], keep: Callable[[Record], object], has_store: bool = False
    ) -> None:
        self._keep = keep
        self._most_recent = 0 if has_store else MAX_LISTED
        self.last: dict[str, Record] = {}
        """By the room's name."""
        self._recent: dict[tuple[object, ...], Record] = {}
        """For a server that has no store."""
        for record in kept:
            self._remember(record)

    def add(self, record: Record) -> None:
        stored = self._keep(record)
        self._remember(stored if isinstance(stored, dict) else record)

    @property
    def recent(self) -> list[Record]:
        """Oldest first."""
        return list(self._recent.values())

    def forget(self, name: str) -> None:
        """Let go of those that have this name in any capitals, as one player may have had it."""
        for room, record in list(self.last.items()):
            if any(row["name"].lower() == name.lower() for row in record["standings"]):
                del self.last[room]

    def _remember(self, record: Record) -> None:
        key = record["room"], record["match"], record["tick"], record["reason"]
        self._recent[key] = {name: record[name] for name in _LISTED if name in record}
        if len(self._recent) > self._most_recent:
            del self._recent[next(iter(self._recent))]
        self.last.pop(record["room"], None)
        self.last[record["room"]] = record
        if len(self.last) > MAX_ROOMS_KEPT:
            del self.last[next(iter(self.last))]


class RoomResults:
    """Reports one room's results, that of a match which is cut short included."""

    def __init__(self, context: RoomContext, results: Results) -> None:
        self._context, self._results = context, results
        self._match = ""
        self._timeline: SettledTimeline | None = None

    def follow(self, match: str, timeline: SettledTimeline) -> None:
        """This mirror has a new copy of a match."""
        if match != self._match:
            self.cut_short("lost")
        self._match, self._timeline = match, timeline

    def add(self, result: Result) -> None:
        room, details = self._context.name, result.details
        ids = {each.name: each.id for each in result.scores if not each.bot}
        record = {"room": room, "match": self._match, "tick": result.tick, **details, "ids": ids}
        self._results.add(record)
        leaders = details["standings"][:LOGGED_PLACES]
        table = ", ".join(f"{row['name']} {row['score']}" for row in leaders)
        text = f"the result in room {room} ({result.reason}): {table}"
        self._context.endpoint.log(text, room=room, match=self._match, reason=result.reason)

    def cut_short(self, reason: str) -> Result | None:
        """The match ends outside its settled timeline, at a tick that may differ by mirror."""
        timeline, self._timeline = self._timeline, None
        if not timeline:
            return None
        result = timeline.scoreboard.so_far(reason, timeline.tick, timeline.players)
        if result:
            self.add(result)
        return result
