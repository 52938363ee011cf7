"""A server, as a `Node`: it answers hellos, and runs its rooms."""

from collections.abc import Callable
from random import Random

from gameod.net.endpoint import Endpoint, EndpointNode
from gameod.protocol.admin import AdminServer
from gameod.protocol.handshake import new_endpoint
from gameod.server.admin.commands import AdminCommands
from gameod.server.admission import Admission
from gameod.server.bans import Bans
from gameod.server.disk import needs_store
from gameod.server.room import Room
from gameod.server.rooms import Rooms
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store


class Server(EndpointNode):
    """One mirror, with all its rooms."""

    def __init__(
        self,
        settings: ServerSettings,
        random: Random,
        now: float,
        make_endpoint: Callable[..., Endpoint] = new_endpoint,
    ) -> None:
        self.settings = settings
        self._admission = admission = Admission(settings)
        endpoint = make_endpoint(self._run, admission, random, now)
        super().__init__(endpoint)
        self.bans = bans = Bans(settings.bans, settings.keep_bans, settings.wall_clock)
        self.store = Store(endpoint, settings, settings.disk, random) if settings.disk else None
        self.rooms = Rooms(endpoint, settings, bans, self.store, random)
        self.commands = AdminCommands(settings, self.rooms, bans, self.store, self._told_to_drain)
        self.on_drain: Callable[[], object] = lambda: None
        """Called when an operator has told it to drain."""
        self._admin_server = AdminServer(endpoint, settings.admin_secret, self.commands.execute)
        admission.connect(endpoint, self.rooms, bans, self._admin_server, self.store)

    @property
    def room(self) -> Room:
        """The main room."""
        return self.rooms.main

    def drain(self, now: float) -> None:
        """Hand the players to other mirrors, and then leave every match."""
        self.rooms.draining = True
        for room in self.rooms:
            room.drain(now)

    @property
    def drained(self) -> bool:
        """Its disk stays for as long as another mirror that is stopping may need it."""
        others = self.store.replicas.others.values() if self.store else ()
        return self.rooms.draining and not self._saving and not any(each.saving for each in others)

    @property
    def _saving(self) -> bool:
        return self.rooms.draining and not all(room.drained for room in self.rooms)

    def _told_to_drain(self) -> None:
        if not self.rooms.draining:
            self.drain(self._endpoint.now)
            self.on_drain()

    def _run(self, now: float) -> float:
        self._admission.tick(now)
        due = self.rooms.tick(now)
        if self.store:
            self.store.replicas.saving = self._saving and needs_store(self.settings.game)
            due = min(due, self.store.tick(now))
        self._admin_server.tick(now)
        return due
