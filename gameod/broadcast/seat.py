"""A master relay's seat at a mirror, which moves to another when that one is lost or stopping."""

import functools
import hmac
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from gameod.broadcast.cutter import Cutter
from gameod.broadcast.settings import RelaySettings
from gameod.wire.address import Address
from gameod.wire.admission import Farewell, Greeting, MasterHello, MasterWelcome, prove
from gameod.wire.codec import Malformed
from gameod.wire.delta import DeltaSeries, apply_delta
from gameod.wire.feed import Take, ToMaster, read_motions, read_to_master
from gameod.wire.link import Link
from gameod.wire.play import MAX_FROM_MIRROR, Mirrors
from gameod.wire.switchboard import Call, Switchboard
from gameod.wire.text import printable
from gameod.wire.tree import Tree
from gameod.wire.trust import Introductions, doubt

MAX_MIRRORS = 64
RETRY_SECONDS, REFUSED_SECONDS = 0.5, 5.0


class Seat:
    """Dials every mirror that it knows, and stays with the first to welcome it."""

    def __init__(
        self,
        board: Switchboard,
        settings: RelaySettings,
        cutter: Cutter,
        on_welcome: Callable[[Call, MasterWelcome, float], None],
    ) -> None:
        self._board, self._secret, self.cutter = board, settings.secret, cutter
        self._servers, self._on_welcome = settings.servers, on_welcome
        self._may_air_private = bool(settings.password) or settings.open
        self._known = settings.known
        self._introductions = Introductions(settings.known)
        self._learnt: dict[str, Address] = {}
        self._calls: dict[Address, Call] = {}
        self._due: dict[Address, float] = {}
        self._complaints: dict[Address, str] = {}
        self._link: Link | None = None
        self._motions = DeltaSeries()
        self._world = b""
        """The last that the link carried."""
        self._address, self._mirror = self._servers[0], ""
        self._reported = Tree()

    @property
    def following(self) -> str | None:
        return f"{self._mirror} at {self._address}" if self._link else None

    @property
    def refusal(self) -> str | None:
        """Why a mirror last could not be followed, unless one has been since."""
        return next(map(printable, self._complaints.values()), None)

    def report(self, tree: Tree) -> None:
        if self._link and tree != self._reported:
            self._reported = tree
            self._link.put(tree)

    def tick(self, now: float) -> None:
        link = self._link
        if link and link.silent(now) and (link.proven or now - link.began > 3):
            self.ended("it has gone silent", False, now)
        if self._link:
            return
        known = {str(address): address for address in (*self._learnt.values(), *self._servers)}
        self._due = {address: due for address, due in self._due.items() if due > now}
        for address in known.values():
            if address not in self._calls and address not in self._due:
                self._calls[address] = self._board.dial(address, self, now)

    def close(self) -> None:
        if self._link:
            self._board.hang_up(self._link, Farewell("the master relay has stopped"))

    # Admission

    def secured(self, call: Call, now: float) -> None:
        assert call.address
        if reason := doubt(call, self._known):
            self._refuse(call, reason, now)
            return
        cutter, proof = self.cutter, self._proof(call)(dialler=True)
        hello = MasterHello(
            room=call.address.room,
            proof=proof,
            match=cutter.match,
            tick=cutter.tick,
            count=cutter.count,
            may_air_private=self._may_air_private,
        )
        self._board.say(call, hello)

    def heard(self, call: Call, message: Greeting, now: float) -> None:
        assert call.address
        if not isinstance(message, MasterWelcome):
            raise Malformed("not a mirror's answer")
        if not hmac.compare_digest(message.proof, self._proof(call)(dialler=False)):
            self._refuse(call, "wrong secret", now)
            return
        self._link, self._address = self._board.link(call, MAX_FROM_MIRROR, now), call.address
        self._link.listener = self
        self._motions = DeltaSeries()
        self._world = b""
        for other in self._calls.values():
            if other is not call:
                self._board.hang_up(other)
        self._calls, self._complaints = {}, {}
        self._mirror, self._reported = printable(message.mirror), Tree()
        self._board.note(f"following mirror {self.following}")
        self._on_welcome(call, message, now)

    def failed(self, call: Call, farewell: Farewell, now: float) -> None:
        address = call.address
        assert address
        self._calls.pop(address, None)
        self._due[address] = now + (REFUSED_SECONDS if farewell.final else RETRY_SECONDS)
        self._learn(Mirrors(farewell.mirrors, True, False), address)
        if self._complaints.get(address) != farewell.reason:
            self._complaints[address] = farewell.reason
            self._board.note(f"cannot follow {address}: {farewell.reason}", farewell.final)

    def _refuse(self, call: Call, reason: str, now: float) -> None:
        self._board.hang_up(call)
        self.failed(call, Farewell(reason), now)

    def _proof(self, call: Call) -> Callable[..., bytes]:
        return functools.partial(prove, self._secret, call.security.binding, master=True)

    def _learn(self, advice: Mirrors, sender: Address) -> None:
        for contact in advice.others:
            if contact.name in self._learnt or len(self._learnt) < MAX_MIRRORS:
                self._learnt[contact.name] = contact.address(sender)
                self._introductions.add(self._learnt[contact.name])

    # The link

    def message(self, data: bytes, now: float) -> None:
        message: ToMaster = read_to_master(data)
        if not self._link:
            return
        if not isinstance(message, Mirrors):
            self.cutter.add(self._unpacked(message), now)
            return
        self._learn(message, self._address)
        if message.leave and message.others:
            self.ended("it is stopping, or has no majority", False, now)

    def _unpacked(self, take: Take) -> Take:
        if take.packed_motions:
            motions = read_motions(self._motions.unpack(take.packed_motions))
            take = replace(take, motions=motions, packed_motions=b"")
        if take.changes is None or take.changes.world is None:
            return take
        self._world = apply_delta(self._world, take.changes.world)
        return replace(take, changes=replace(take.changes, world=self._world))

    def payload(self, data: bytes, now: float) -> None:
        raise Malformed("a mirror sends a master no payloads")

    def receipt(self, label: Any, delivered: bool) -> None:
        """Nothing is labelled."""

    def ended(self, farewell: str, final: bool, now: float) -> None:
        if self._link:
            self._board.hang_up(self._link, Farewell("the master relay is moving", final=False))
            self._board.note(f"lost the mirror at {self._address}: {farewell}", True)
            self._link, self._due[self._address] = None, now + RETRY_SECONDS
