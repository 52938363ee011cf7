"""The fields of a `HostReport` that say who can reach a match, and whether it outlasts its host."""

from typing import Any

from gameod.daemons.common.internet import InternetAccess
from gameod.daemons.hosting.friends import GuestService
from gameod.daemons.mirror_service import MirrorService
from gameod.net.address import Address
from gameod.server.friends import HOST, MIN_VOTERS
from gameod.server.room import Room

REPORT_SECONDS = 0.25


def of_host(service: MirrorService, fingerprint: str, objection: str | None) -> dict[str, Any]:
    internet, room = service.internet, service.main_room
    address = internet.address and Address(*internet.address, fingerprint=fingerprint)
    outlives_host = _goes_on_without_host(room)
    if objection:
        friends = f"The match ends when you leave, since {objection}."
    elif outlives_host:
        friends = "The match goes on if you leave."
    else:
        friends = f"The match ends when you leave: {_shortfall(room)}."
    return {
        "invite": address.invite if address else "",
        "link": address.link(internet.web) if address and internet.web else "",
        "internet": _internet(internet),
        "internet_failed": bool(internet.problem),
        "outlives_host": outlives_host,
        "friends": friends,
    }


def of_guest(service: GuestService) -> dict[str, Any]:
    if not (mirror := service.mirror):
        words = f"You run no mirror: {service.problem}." if service.problem else ""
        return {"outlives_host": False, "friends": words}
    room, settings = mirror.main_room, mirror.settings
    own_address = Address("127.0.0.1", settings.port, fingerprint=settings.fingerprint, learnt=True)
    if is_voting := bool(room.timeline and room.failover.membership.working):
        friends = "Your mirror keeps the match going if its host leaves."
    elif room.failover.peers.linked:
        friends = f"Your mirror stands by: {_shortfall(room)}."
    else:
        friends = "Your mirror is linked to no other."
    return {
        "internet": _internet(mirror.internet) if mirror.internet.problem else "",
        "internet_failed": bool(mirror.internet.problem),
        "outlives_host": is_voting,
        "own_mirror": (settings.name, own_address),
        "friends": friends,
    }


def _internet(internet: InternetAccess) -> str:
    if not internet.is_wanted:
        return ""
    if internet.problem:
        return f"Guests from the internet cannot join: {internet.problem}."
    if not internet.address:
        return (
            "Asking the gateway for a port." if internet.lease else "Asking the router for a port."
        )
    if internet.lease:
        return "Guests from the internet can join, through the gateway."
    return "Guests from the internet can join."


def _goes_on_without_host(room: Room) -> bool:
    match, members = room.failover.match, room.failover.membership.members
    ready = {peer.member for peer in members if peer.status.has_state and not peer.status.leaving}
    return bool(match and match.view.is_quorum(ready))


def _shortfall(room: Room) -> str:
    """Why no friend's mirror votes."""
    alive = room.failover.membership.alive
    names = {room.failover.peers.me.name, *(peer.member.name for peer in alive)}
    names.update(member.name for peer in alive for member in peer.status.linked)
    guests = len(names - {HOST})
    if guests + 1 < MIN_VOTERS:
        return f"{MIN_VOTERS - 1} guests must run a mirror, and {'one' if guests else 'none'} does"
    return "the guests' mirrors have not reached each other"
