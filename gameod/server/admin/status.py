"""What a server tells its operator of itself, as JSON values."""

from typing import Any

from gameod.game import TICK_RATE
from gameod.rules import as_json
from gameod.server.results import Record
from gameod.server.room import Room
from gameod.server.rooms import Rooms
from gameod.server.settings import FIRST_ARENA, ServerSettings
from gameod.server.simulation.scoreboard import Result, ranked
from gameod.server.simulation.settled_timeline import SettledTimeline

RESULT_TICKS = 60 * TICK_RATE
"""For so long a finished match stays the standings, though the next may begin within seconds."""


def server_status(settings: ServerSettings, rooms: Rooms) -> dict[str, Any]:
    return {
        "mirror": settings.name,
        "game": settings.game_name,
        "open_rules": list(settings.open_rules),
        "draining": rooms.draining,
        "load": round(rooms.overload.load, 2),
        "overloaded_by": [room.context.name for room in rooms if room.load.shedding],
        "arenas": [FIRST_ARENA, *sorted(settings.arenas)],
        "rooms": [room_status(room) for room in rooms],
    }


def room_status(room: Room) -> dict[str, Any]:
    match, timeline = room.failover.match, room.timeline
    status: dict[str, Any] = {
        "room": room.context.name,
        "private": bool(room.context.lock),
        "working": bool(timeline and room.failover.membership.working),
        "match": match.id if match else None,
        "mirrors": [member.name for member in match.view.members] if match else [],
        "players_here": len(room.players.sessions),
        "master_relays": len(room.masters),
        "load": round(room.load.cost, 2),
        "shedding": room.load.shedding.name.lower(),
        "speed": room.failover.clock.speed,
    }
    if saves := room.saves.match:
        status["saves"] = saves.trouble or "stored"
    if timeline:
        admin_state = timeline.admin_state
        bots = sum(player.skill > 0 for player in timeline.players.values())
        status |= {
            "seconds": timeline.tick // TICK_RATE,
            "players": len(timeline.players) - bots,
            "bots": bots,
            "held": admin_state.held,
            "finishing": admin_state.finishing,
            "locked": admin_state.roster is not None,
            "arena": admin_state.arena or FIRST_ARENA,
            "next_arena": admin_state.next_arena or FIRST_ARENA,
            "next_rules": as_json(room.next_rules),
        }
    return status


def players(room: Room, timeline: SettledTimeline) -> list[dict[str, Any]]:
    """Only a player's home knows how its link does."""
    rows = []
    for number, player in timeline.players.items():
        seat = timeline.seats[number]
        session = room.players.sessions.get(seat.token)
        occupant = timeline.admin_state.occupants[number]
        row = {
            "name": player.name,
            "bot": player.skill > 0,
            "ready": player.ready,
            "muted": bool(occupant.muted_as),
            "home": seat.home.name if seat.home else None,
            "address": occupant.address or None,
            "key": occupant.key or None,
            "id": occupant.id or None,
            "ping_ms": session and round(1000 * session.link.timing.rtt),
            "loss_percent": session and round(100 * session.link.congestion.loss, 1),
        }
        rows.append(row)
    return rows


def standings(timeline: SettledTimeline) -> list[dict[str, Any]]:
    """The scores as they are now."""
    scoreboard = timeline.scoreboard
    rows = ranked(scoreboard.present(timeline.players) + scoreboard.awaited(timeline.away))
    away = {each.name for each in (timeline.players | timeline.away).values() if each.away}
    for row in rows:
        del row["left"]
        row["away"] = row["name"] in away
    return rows


def standings_or_result(timeline: SettledTimeline | None, kept: Record | None) -> dict[str, Any]:
    """Whichever an operator means now, with the other beside it. `kept` is of an earlier match."""
    if not timeline:
        assert kept
        return {"of": _ended(kept), "standings": kept["standings"]}
    scoreboard, now = timeline.scoreboard, standings(timeline)
    result, fresh = scoreboard.last_by_the_game, True
    if not _is_fresh(result, timeline):
        result, fresh = scoreboard.last, False
    last = result.details if result else kept
    if not last:
        return {"of": "the match in progress", "standings": now}
    deserted = all(row["bot"] for row in now) and not all(row["bot"] for row in last["standings"])
    if fresh or deserted or not scoreboard.scored:
        return {"of": _ended(last), "standings": last["standings"], "in_progress": now}
    return {"of": "the match in progress", "standings": now, "last_result": last["standings"]}


def _is_fresh(result: Result | None, timeline: SettledTimeline) -> bool:
    return result is not None and timeline.tick - result.tick < RESULT_TICKS


def _ended(result: Record) -> str:
    return f"the last match that ended ({result['reason']})"
