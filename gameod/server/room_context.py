"""Which room this is, as the parts of a room need to know."""

import functools
import traceback
from collections.abc import Callable
from typing import ParamSpec

from attrs import define

from gameod.net.address import DEFAULT_ROOM
from gameod.net.endpoint import Endpoint
from gameod.net.message import Malformed
from gameod.protocol.mirror_mirror import RoomEnded

Arguments = ParamSpec("Arguments")


class EndedElsewhere(Exception):
    """The game's exception was raised at another mirror, whose log has it."""

    def __init__(self, ended: RoomEnded, mirror: str) -> None:
        super().__init__(f"{ended.reason}, says mirror {mirror}")
        self.ended = ended


class RoomRefused(Exception):
    """The room cannot begin from its save. Unless `of_the_room`, it can for another opener."""

    def __init__(self, reason: str, of_the_room: bool = True) -> None:
        super().__init__(reason)
        self.of_the_room = of_the_room


class Stuck(BaseException):
    """Raised into a game's method that does not return. Its `except Exception` cannot catch it."""


def wrong_password(is_private: bool, was_given: bool) -> str:
    """For a player whose password, or lack of one, is not the room's."""
    if not is_private:
        return "that room is open to all: give no password, or take another name"
    return "wrong password" if was_given else "this room needs a password"


@define
class RoomContext:
    endpoint: Endpoint
    name: str
    lock: bytes = b""
    """Of a private room: a keyed hash of its password, the same on every mirror."""
    opener: str = ""
    """The address of the player who opened it, at whichever mirror."""
    rules: tuple[str, ...] = ()
    """Each `RULE=VALUE` that its opener picked."""
    begun: bool = False
    """Whether it has had a match at this mirror."""
    has_failed: bool = False
    """Whether an exception has ended a room of this name of late."""
    wanted: bool = True
    """Whether it is in use, so that a mirror which lacks it should open it."""
    draining: bool = False
    """Whether it is handing its players over, since the mirror is stopping."""
    fault: BaseException | None = None
    wake: Callable[[float], None] = lambda _: None
    """Call it with the time before giving the room anything to do, in case it is asleep."""

    def log(self, text: str, /, warning: bool = False, **fields: str) -> None:
        """Mirrors leave an unwanted room at slightly different times, which is no news."""
        if self.name == DEFAULT_ROOM:
            self.endpoint.log(text, warning, room=self.name, **fields)
        elif self.wanted:
            self.endpoint.log(f"room {self.name}: {text}", warning, room=self.name, **fields)

    def warn(self, text: str) -> None:
        self.log(text, warning=True)

    def guarded(
        self, work: Callable[Arguments, object], from_link: bool = True
    ) -> Callable[Arguments, None]:
        """`work` may run a game's code, whose exception must end this room and nothing else.

        In work that comes `from_link`, `Malformed` closes just that link.
        """

        @functools.wraps(work)
        def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
            try:
                if self.fault is None:
                    work(*arguments, **keywords)
            except (Exception, Stuck) as error:
                if from_link and isinstance(error, Malformed):
                    raise
                self.fault = error

        return guarded

    def report_fault(self, where: str) -> None:
        assert self.fault
        heading = f"room {self.name} has ended after an exception, {where}:"
        for line in heading, *"".join(traceback.format_exception(self.fault)).splitlines():
            self.endpoint.log(line, warning=True, room=self.name)
