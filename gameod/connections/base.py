"""A player or a spectator with its driver: what a polled and an awaited connection share."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any, Generic

from twisted.internet.defer import Deferred
from typing_extensions import TypeVar

from gameod.broadcast.viewer.spectator import Spectator
from gameod.client.client import Client
from gameod.client.picture import Picture, Status
from gameod.connections.bad_link import BadLink, BadLinkNode
from gameod.errors import ServiceError
from gameod.game import Nearby, Outcome
from gameod.runtime.driver import Driver
from gameod.runtime.loops import Loop, TwistedLoop
from gameod.runtime.multicast import Multicast

REDIAL_SECONDS = 2.0
"""For so long a first connection that is refused is tried again: the server may be starting."""
LAST_ACTIONS_SECONDS = 1.0
"""For so long a player who leaves waits until their actions are settled. The farewell goes on the
stream, so it would overtake one whose datagram is lost or late."""
_CHECK_SECONDS = 0.01

End = TypeVar("End", bound=Client | Spectator, default=Client)


class Disconnected(ServiceError):
    """The connection is over. The message is one line for the user."""


class Refused(Disconnected):
    """It was over before there was a seat."""


class _NotifyingDriver(Driver):
    """A driver that calls `changed` whenever it has carried out its node's actions."""

    changed: Callable[[], None]

    def act(self) -> None:
        super().act()
        self.changed()


class BaseConnection(Generic[End]):
    """What a polled and an awaited connection can both do."""

    def __init__(
        self,
        build: Callable[[float], End],
        multicast: Multicast | None = None,
        link: BadLink | None = None,
        loop: Loop | None = None,
    ) -> None:
        """`build` makes the client from the time."""
        self._loop = loop = loop or TwistedLoop()
        self.client: End = build(loop.now())
        self._has_seat = self._left = False
        self._bad_link_node = link and BadLinkNode(self.client, link, random.Random(), loop.now())
        self._driver = _NotifyingDriver(multicast, loop, REDIAL_SECONDS)
        self._driver.changed = self._changed
        self._driver.start(self._bad_link_node or self.client)

    @property
    def me(self) -> int | None:
        """The player's number in pictures and in `nearby`. None for a spectator."""
        return self.client.me if isinstance(self.client, Client) else None

    @property
    def nearby(self) -> Nearby[Any, Any]:
        """The world, the scenery and the players. Read it afresh after each wait."""
        if not (nearby := self.client.nearby):
            raise RuntimeError("the match is not known yet: wait until seated")
        return nearby

    def picture(self) -> Picture:
        """The match at this instant: the world, and every body or pose, smoothed."""
        self._driver.tick()
        return self.client.picture()

    def cues(self) -> list[Outcome]:
        """What the game's `step` has cued since the last call. Call it after `picture`."""
        return self.client.cues()

    def command(self, command: Any) -> None:
        """Steer a body, or set the held input of a `Simulation`. Ignored for a spectator."""
        self._driver.tick()
        if isinstance(self.client, Client):
            self.client.command(command)

    def act(self, action: Any) -> None:
        """Do something once: it reaches the game's `step` in order. Ignored for a spectator.

        Raises TypeError unless it is of the game's `action_type`, and ValueError if it is too
        large or too many are on their way.
        """
        self._driver.tick()
        if isinstance(self.client, Client):
            self.client.act(action)

    def say(self, text: str, name: str = "spectator", *, team: bool = False) -> None:
        """Raises ValueError, with a line for the user, if the text or the rate is refused.

        With `team`, only the player's team gets it. A spectator speaks to the other spectators,
        under `name`.
        """
        if isinstance(self.client, Client):
            self.client.say(text, team=team)
        elif team:
            raise ValueError("a spectator has no team")
        else:
            self.client.say(name, text)
        self._driver.tick()

    @property
    def _over(self) -> bool:
        return self.client.status is Status.CLOSED

    def _changed(self) -> None:
        if not self._has_seat and (nearby := self.client.nearby):
            playing = self.client.status is Status.PLAYING and self.me in nearby.players
            self._has_seat = playing or not isinstance(self.client, Client)

    def _check(self) -> None:
        if self._over:
            problem = self.client.problem
            kind = Refused if problem and not self._has_seat else Disconnected
            raise kind(problem or "this connection has been closed")

    def _next_update(self) -> Callable[[], bool]:
        """A condition that comes true with it, or with the end."""
        last = self._progress()
        return lambda: self._over or (self._has_seat and self._progress() != last)

    def _progress(self) -> int | None:
        if isinstance(self.client, Client):
            return self.client.updates
        return self.client.nearby.tick if self.client.nearby else None

    @property
    def _is_acting(self) -> bool:
        client = self.client
        return isinstance(client, Client) and not self._over and bool(client.unsettled_actions())

    def _stop(self) -> Deferred[None]:
        stopped: Deferred[None] = Deferred()
        self._stop_after_actions(stopped, deadline=self._loop.now() + LAST_ACTIONS_SECONDS)
        return stopped

    def _stop_after_actions(self, stopped: Deferred[None], deadline: float) -> None:
        if self._is_acting and self._loop.now() < deadline:
            again = partial(self._stop_after_actions, stopped, deadline)
            self._loop.call_later(_CHECK_SECONDS, again)
            return
        if not self._left:
            self._left = True
            self.client.leave()
            if self._bad_link_node:
                self._bad_link_node.flush()
        self._driver.stop().chainDeferred(stopped)
