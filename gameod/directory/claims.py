"""Who may say that it belongs to a match or a broadcast, and how their figures add up.

A match's key comes from the mirrors' secret, so only a mirror can claim it. Anyone may relay a
broadcast, but what is shown of it comes from its signed programme, apart from the counts.
"""

import functools
import hashlib
import hmac
from collections.abc import Sequence

from msgspec.structs import replace

from gameod.broadcast.format.packets import read_programme
from gameod.directory.messages import (
    LABEL_LIMIT,
    MAX_DELAY,
    Claim,
    Listing,
    MatchClaim,
    RelayClaim,
    Vacancy,
)
from gameod.net.binding_key import BindingKey, is_proved
from gameod.net.message import Malformed, encode
from gameod.net.text import CHAT_LIMIT
from gameod.protocol.relay_tree import MAX_COUNT

_PURPOSE = b"gameod match claim"


@functools.lru_cache(4)
def stretched(secret: str) -> bytes:
    """A match's public key lets anyone try guesses at the secret, so each must be slow."""
    return hashlib.scrypt(secret.encode(), salt=_PURPOSE, n=2**14, r=8, p=1)


class MatchKey(BindingKey):
    """The Ed25519 key that every mirror of a match derives, to prove that it is one of them."""

    def __init__(self, seed: bytes, room: str, match: str) -> None:
        super().__init__(hmac.digest(seed, encode((room, match)), "sha256"), _PURPOSE)


def checked(claim: Claim, binding: bytes) -> tuple[Listing, Vacancy]:
    """Raises Malformed if the claim is not its sender's to make."""
    return _match(claim, binding) if isinstance(claim, MatchClaim) else _relay(claim)


def _match(claim: MatchClaim, binding: bytes) -> tuple[Listing, Vacancy]:
    listing = claim.listing
    if not is_proved(bytes.fromhex(listing.key), claim.proof, binding, _PURPOSE):
        raise Malformed("no proof of being a mirror of that match")
    vacancy = Vacancy.HERE if listing.players < listing.seats else Vacancy.NONE
    return replace(listing, kind="join"), vacancy


def _relay(claim: RelayClaim) -> tuple[Listing, Vacancy]:
    programme = read_programme(claim.programme)
    if not 0 <= programme.delay <= MAX_DELAY:
        raise Malformed("the broadcast's delay is out of range")
    listing = Listing(
        key=programme.key.hex(),
        kind="watch",
        game=programme.game[:LABEL_LIMIT],
        title=programme.title[:CHAT_LIMIT],
        password=bool(programme.salt),
        seats=claim.seats,
        spectators=claim.spectators,
        delay=programme.delay,
    )
    if claim.spectators < claim.seats:
        return listing, Vacancy.HERE
    return listing, Vacancy.BELOW if claim.free else Vacancy.NONE


def together(each: Sequence[Listing]) -> Listing:
    """Every mirror counts the whole match, but a relay counts only its own spectators."""
    first = each[0]
    if first.kind == "join":
        return replace(first, title=next((one.title for one in each if one.title), ""))
    return replace(
        first,
        seats=min(sum(one.seats for one in each), MAX_COUNT),
        spectators=min(sum(one.spectators for one in each), MAX_COUNT),
    )
