"""What a server tells its operator of itself, as JSON values."""

from typing import Any

import attrs

from gameod.game import TICK_RATE
from gameod.mirror.results import Record
from gameod.mirror.room import Room
from gameod.mirror.rooms import Rooms
from gameod.mirror.scoreboard import Result, ranked
from gameod.mirror.settings import FIRST_ARENA, Settings
from gameod.mirror.settlement import Settlement
from gameod.wire.codec import Codec

RESULT_TICKS = 60 * TICK_RATE
"""For so long a finished match stays the standings, though the next may begin within seconds."""


def server_status(settings: Settings, rooms: Rooms) -> dict[str, Any]:
    return {
        "mirror": settings.name,
        "game": settings.game_name,
        "draining": rooms.draining,
        "load": round(rooms.overload.load, 2),
        "overloaded_by": [room.plaque.name for room in rooms if room.load.shedding],
        "arenas": [FIRST_ARENA, *sorted(settings.arenas)],
        "rooms": [room_status(settings, room) for room in rooms],
    }


def room_status(settings: Settings, room: Room) -> dict[str, Any]:
    match, settlement = room.mirroring.match, room.settlement
    status: dict[str, Any] = {
        "room": room.plaque.name,
        "private": bool(room.plaque.lock),
        "working": bool(settlement and room.mirroring.membership.working),
        "match": match.id if match else None,
        "mirrors": [member.name for member in match.view.members] if match else [],
        "players_here": len(room.guests),
        "master_relays": len(room.masters),
        "load": round(room.load.cost, 2),
        "shedding": room.load.shedding.name.lower(),
        "speed": room.mirroring.clock.speed,
    }
    if settlement:
        conduct, bots = settlement.conduct, sum(p.skill > 0 for p in settlement.players.values())
        status |= {
            "seconds": settlement.tick // TICK_RATE,
            "players": len(settlement.players) - bots,
            "bots": bots,
            "held": conduct.held,
            "locked": conduct.roster is not None,
            "arena": conduct.arena or FIRST_ARENA,
            "next_arena": conduct.next_arena or FIRST_ARENA,
            "next_rules": attrs.asdict(next_rules(settings, settlement)),
        }
    return status


def next_rules(settings: Settings, settlement: Settlement) -> Any:
    ordered = settlement.conduct.rules
    return settings.rules if ordered is None else Codec(settings.game.rules_type).decode(ordered)


def players(room: Room, settlement: Settlement) -> list[dict[str, Any]]:
    """Only a player's home knows how its link does."""
    rows = []
    for number, player in settlement.players.items():
        seat = settlement.seats[number]
        guest = room.guests.get(seat.token)
        occupant = settlement.conduct.occupants[number]
        row = {
            "name": player.name,
            "bot": player.skill > 0,
            "ready": player.ready,
            "muted": bool(occupant.muted_as),
            "home": seat.home.name if seat.home else None,
            "address": occupant.address or None,
            "ping_ms": guest and round(1000 * guest.link.timing.rtt),
            "loss_percent": guest and round(100 * guest.link.pacer.loss, 1),
        }
        rows.append(row)
    return rows


def standings(settlement: Settlement) -> list[dict[str, Any]]:
    """The scores as they are now."""
    rows = ranked(settlement.scoreboard.present(settlement.players))
    return [{key: value for key, value in row.items() if key != "left"} for row in rows]


def standings_or_result(settlement: Settlement | None, kept: Record | None) -> dict[str, Any]:
    """Whichever an operator means now, with the other beside it. `kept` is of an earlier match."""
    if not settlement:
        assert kept
        return {"of": _ended(kept), "standings": kept["standings"]}
    board, now = settlement.scoreboard, standings(settlement)
    result, fresh = board.last_by_the_game, True
    if not _is_fresh(result, settlement):
        result, fresh = board.last, False
    last = result.details if result else kept
    if not last:
        return {"of": "the match in progress", "standings": now}
    deserted = all(row["bot"] for row in now) and not all(row["bot"] for row in last["standings"])
    if fresh or deserted or not board.scored:
        return {"of": _ended(last), "standings": last["standings"], "in_progress": now}
    return {"of": "the match in progress", "standings": now, "last_result": last["standings"]}


def _is_fresh(result: Result | None, settlement: Settlement) -> bool:
    return result is not None and settlement.tick - result.tick < RESULT_TICKS


def _ended(result: Record) -> str:
    return f"the last match that ended ({result['reason']})"
