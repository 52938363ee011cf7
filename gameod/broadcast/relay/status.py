"""What a relay's status page and metrics are made of, as JSON values."""

from typing import Any

from gameod.broadcast.master.mirror_connection import MirrorConnection
from gameod.broadcast.relay.relay import Relay
from gameod.net.text import printable
from gameod.protocol.relay_tree import tree_status

STALE_SECONDS = 5.0
"""Past this lag, the spectators' own buffer has run out."""


def relay_trouble(relay: Relay, now: float) -> str | None:
    """Why it is of no use to a spectator now, if so."""
    history, master = relay.publisher.history, relay.master
    pairing = relay.pairing
    if pairing and not (pairing.is_on_air or pairing.is_in_step):
        return f"{pairing.summary}: {pairing.complaint}" if pairing.complaint else pairing.summary
    if not relay.programme and master and master.mirror_connection.refusal:
        return (
            f"off the air: no mirror has given it a broadcast: {master.mirror_connection.refusal}"
        )
    if not relay.programme:
        return f"off the air: no {'mirror' if master else 'relay above'} has given it a broadcast"
    if history.newest < 0:
        return "off the air: the broadcast has not begun, or its delay is still filling"
    if (lag := history.lag(now)) > STALE_SECONDS:
        return f"off the air: nothing has come for {lag:.0f} s"
    return _feed_trouble(master.mirror_connection) if master else None


def _feed_trouble(connection: MirrorConnection) -> str | None:
    if connection.frame_cutter:
        return "no mirror is sending the match" if connection.frame_cutter.idle else None
    if connection.following:
        return None
    return f"it could not take over: {connection.refusal or 'it reaches no mirror'}"


def relay_figures(relay: Relay, now: float) -> dict[str, Any]:
    publisher, programme, master = relay.publisher, relay.programme, relay.master
    return {
        "master": bool(master),
        "pairing": relay.pairing and relay.pairing.summary,
        "game": programme and printable(programme.game),
        "title": programme and printable(programme.title),
        "delay": programme and programme.delay,
        "mirror": master and master.mirror_connection.following,
        "above": relay.above,
        "lag": max(publisher.history.lag(now), 0) if publisher.history.newest >= 0 else None,
        "spectators": publisher.spectators,
        "seats": publisher.room,
        "relays": len(publisher.relays),
        "tree": tree_status(relay.below),
        "sent_bytes": publisher.bytes_sent,
        "content_bytes": relay.content_bytes,
        "repairs": publisher.repairs,
        "fec_recoveries": publisher.recoveries,
    }
