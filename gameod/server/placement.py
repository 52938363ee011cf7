"""Which worker process of a server has which room.

It follows from the options and the room's name alone. So the front, every worker, a worker that has
been started again and the other mirrors all agree on it, and no table has to be kept or shared.
"""

import functools
import hashlib
import itertools

from attrs import frozen

from gameod.net.address import DEFAULT_ROOM
from gameod.net.handshake import Contact, Farewell
from gameod.net.text import checked_room
from gameod.protocol.names import folded, look_alike, skeletons

IDLE_ROOM = "(Idle)"
"""Stands for a worker that has no other permanent room. Nobody can enter it, since names are read
in lower case, and it is never saved."""


@frozen(slots=False)
class Placement:
    """The workers are numbered from 1."""

    front_port: int
    worker_ports: tuple[int, ...]
    named_rooms: tuple[str, ...] = ()
    """Those that the operator keeps open."""
    is_persistent: bool = False
    """Whether rooms are saved worlds, which must not come and go with the number of workers."""

    @property
    def workers(self) -> range:
        return range(1, len(self.worker_ports) + 1)

    @functools.cached_property
    def permanent_rooms(self) -> dict[str, int]:
        """The worker of each, dealt out in turn. Unless persistent, more are added for the rest."""
        names = dict.fromkeys((DEFAULT_ROOM, *sorted(self.named_rooms)))
        numbers = itertools.count(2)
        while len(names) < len(self.workers) and not self.is_persistent:
            names[f"room-{next(numbers)}"] = None
        return dict(zip(names, itertools.cycle(self.workers)))

    def worker_of(self, room: str) -> int:
        """Names that look alike go to one worker, which can then refuse the second."""
        if room in self.permanent_rooms:
            return self.permanent_rooms[room]
        for name, worker in self.permanent_rooms.items():
            if look_alike(room, name):
                return worker
        plain = folded(min(skeletons(room)))  # the skeleton of a zero is a capital letter
        digest = hashlib.sha256(min(skeletons(plain)).encode()).digest()
        return self.workers[int.from_bytes(digest) % len(self.workers)]

    def port_of(self, worker: int) -> int:
        return self.worker_ports[worker - 1]

    def redirect(self, room: str, mirror: str, fingerprint: str, at_port: int) -> Farewell | None:
        """The answer to a hello that came to `at_port`, unless the room is there."""
        try:
            port = self.port_of(self.worker_of(checked_room(room)))
        except ValueError as error:
            return Farewell(str(error))
        if port == at_port:
            return None
        contact = Contact(name=mirror, host="", port=port, fingerprint=fingerprint)
        return Farewell(f"the room is at port {port}", final=False, mirrors=[contact])
