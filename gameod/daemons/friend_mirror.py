"""The mirror that a guest runs beside their window, so that the match can outlast its host."""

import secrets
import time
from typing import Any, Self

from gameod.daemons.hosting.child_process import STOP_SECONDS, Child
from gameod.daemons.hosting.options import HostOptions
from gameod.daemons.hosting.pipe import READY, ChildSettings, HostReport
from gameod.directory.listed import Publicity
from gameod.errors import explained
from gameod.net.address import Address
from gameod.runtime.reactor import signals_held
from gameod.runtime.tls.identity import new_identity


class FriendMirror:
    """Start it once the player is seated at `address`, and only if the player has agreed.

    Of the fields of `HostOptions` it takes the player's own `router` or `gateway`, without which
    it uses the host's gateway, and `game` if that is not installed. It ends if this process dies.
    """

    def __init__(self, address: Address, **chosen: Any) -> None:
        self._settings = ChildSettings(
            role="guest",
            options=HostOptions(**chosen),
            name=f"friend-{secrets.token_hex(3)}",
            port=0,
            interface="",
            advertise="",
            identity=new_identity(),
            peers=(address,),
            secret="",
            admin_secret="",
            password="",
            bots=0,
            publicity=Publicity(),
        )
        self._child: Child | None = None

    def start(self) -> None:
        """Launch its process, unless it is running, without waiting. Raises ServiceError."""
        if not self._child:
            with signals_held(), explained("cannot start a mirror"):
                self._child = Child()
            self._child.instruct(self._settings)

    @property
    def report(self) -> HostReport:
        """`friends` says what the mirror does, and `outlives_host` whether it votes."""
        if not (child := self._child) or child.answer is None:
            return HostReport()
        if child.answer != READY:
            return HostReport(friends=f"You run no mirror: {child.answer or 'it has ended'}.")
        if child.process.poll() is not None:
            return HostReport(friends="You run no mirror: it has ended.")
        return child.report

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.dismiss()
            child.reap(time.monotonic() + STOP_SECONDS)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
