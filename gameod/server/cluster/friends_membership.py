"""Membership among friends: the host's match never depends on a guest's mirror."""

import math

from gameod.protocol.events import Member
from gameod.server.cluster.match import Match
from gameod.server.cluster.membership import STUCK_SECONDS, Membership
from gameod.server.cluster.peers import Peer, Peers
from gameod.server.friends import HOST, MIN_VOTERS


class FriendsMembership(Membership):
    """Guests' mirrors stand by until there are three mirrors, all linked to each other.

    Only the host founds a match. If it loses its majority, it founds another from the state that
    it had, and gives that up again if the guests turn out to have gone on.
    """

    def __init__(self, peers: Peers, max_lag_seconds: float) -> None:
        super().__init__(peers, max_lag_seconds)
        self._is_host = peers.me.name == HOST
        self._founds_at = -math.inf

    def founders(self, now: float) -> tuple[Member, ...] | None:
        may_found = self._is_host and now >= self._founds_at and not self._any_working()
        return (self._peers.me,) if may_found else None

    def reason_to_restart(self, match: Match | None, now: float) -> str | None:
        reason = super().reason_to_restart(match, now)
        if not reason and self.rivals:
            reason = "the others went on without this mirror"
        if reason and not (match and self.abandoned == match.id):
            self._founds_at = now + STUCK_SECONDS  # a restart drops its links to the others
        return reason

    def is_alternative(self, peer: Peer) -> bool:
        return peer.status.view is not None

    def _may_abandon(self) -> bool:
        return self._is_host

    def _select(
        self, match: Match, keep: set[Member], joiners: list[Member]
    ) -> tuple[set[Member], list[Member]]:
        if len(keep) + len(joiners) >= MIN_VOTERS:
            return keep, joiners
        # A guest that is cut drops its links, maybe before the host has heard the decision. So the
        # last guest is cut only by the host, and from a view in which the host is a quorum alone.
        if match.me in keep and match.state and self._is_host and match.view.is_quorum({match.me}):
            return {match.me}, []
        return keep, [member for member in joiners if member.name == HOST]
