"""What a server tells its operator of itself, as JSON values."""

from typing import Any

import attrs

from gameod.game import TICK_RATE
from gameod.mirror.room import Room
from gameod.mirror.rooms import Rooms
from gameod.mirror.settings import FIRST_ARENA, Settings
from gameod.mirror.settlement import Settlement
from gameod.wire.codec import Codec


def server_status(settings: Settings, rooms: Rooms) -> dict[str, Any]:
    return {
        "mirror": settings.name,
        "game": settings.game_name,
        "draining": rooms.draining,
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
    """Only a player's home knows its address and how its link does."""
    rows = []
    for number, player in settlement.players.items():
        seat = settlement.seats[number]
        guest = room.guests.get(seat.token)
        row = {
            "name": player.name,
            "bot": player.skill > 0,
            "ready": player.ready,
            "muted": player.name.lower() in settlement.conduct.muted,
            "home": seat.home.name if seat.home else None,
            "address": guest and guest.host,
            "ping_ms": guest and round(1000 * guest.link.timing.rtt),
            "loss_percent": guest and round(100 * guest.link.pacer.loss, 1),
        }
        rows.append(row)
    return rows


def standings(settings: Settings, settlement: Settlement) -> list[dict[str, Any]]:
    """Equal scores share a place."""
    scores = settings.game.scores(settlement.world)
    table = [(scores.get(number, 0), player) for number, player in settlement.players.items()]
    return [
        {
            "place": 1 + sum(other > score for other, _ in table),
            "name": player.name,
            "score": score,
            "bot": player.skill > 0,
        }
        for score, player in sorted(table, key=lambda row: (-row[0], row[1].name))
    ]
