"""Runs a client or a spectator in a worker. The page opens its streams, and there is no UDP."""

import itertools
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import js

from gameod.browser.ports import Port
from gameod.net.node import Close, Dial, Security, Write

if TYPE_CHECKING:
    from gameod.broadcast.viewer.spectator import Spectator
    from gameod.client.client import Client

PROMPT_SECONDS = 0.01
"""A tick that is later than this has been held up."""

End = TypeVar("End", bound="Client | Spectator")
_page_numbers = itertools.count(1)
"""Each node counts its streams from 1, but the page may still speak of those of an earlier node."""


class PageKey:
    """The player's key, which the page holds. It has signed each stream that it has secured."""

    def __init__(self, public: bytes) -> None:
        self.public = public
        self.last_proof = b"", b""
        """A binding, and its signature."""

    def prove(self, binding: bytes) -> bytes:
        signed, proof = self.last_proof
        if signed != binding:
            raise RuntimeError("the page has signed only the stream that was secured last")
        return proof


class WebConnection(Generic[End]):
    """It keeps its own time, so it goes on while nothing is drawn. `build` makes its client."""

    def __init__(self, system: Port, key: PageKey, build: Callable[[float], End]) -> None:
        self.client = build(time.perf_counter())
        self._system, self._key = system, key
        self._dialled: dict[int, Dial] = {}
        """By the page's number."""
        self._numbers: dict[int, int] = {}
        """The page's number for each of the node's."""
        self._status = ""
        self._alarm = system.callback(self._ring)
        self._timer: int | None = None
        self._due = math.inf
        self._is_closed = False
        system.on("secured", self._secured)
        system.on("received", self._received)
        system.on("closed", self._closed)
        self.tick()

    def tick(self) -> None:
        """Bring the client's time up to date, and send what it has to send."""
        if self._is_closed:
            return
        now = time.perf_counter()
        if now - self._due > PROMPT_SECONDS:
            self.client.held_up(now - self._due, now)
        due = self.client.tick(now)
        if self._timer is None or due != self._due:
            js.clearTimeout(self._timer)
            self._timer = js.setTimeout(self._alarm, math.ceil(1000 * (due - time.perf_counter())))
        self._due = due
        self._act()

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        js.clearTimeout(self._timer)
        self.client.leave()
        self._act()
        for number in self._dialled:
            self._system.send("close", stream=number)
        self._dialled.clear()

    def _ring(self) -> None:
        self._timer = None
        self.tick()

    def _act(self) -> None:
        for action in self.client.actions():
            if isinstance(action, Dial):
                number = self._numbers[action.stream] = next(_page_numbers)
                self._dialled[number] = action
                self._system.send("dial", stream=number, host=action.host, port=action.port)
            elif isinstance(action, Write) and action.stream in self._numbers:
                self._system.send("write", stream=self._numbers[action.stream], data=action.data)
            elif isinstance(action, Close) and action.stream in self._numbers:
                number = self._numbers.pop(action.stream)
                del self._dialled[number]
                self._system.send("close", stream=number)
        if self._status != self.client.status.value:
            self._status = self.client.status.value
            self._system.send("status", status=self._status)

    def _secured(self, message: dict[str, Any]) -> None:
        if dial := self._dialled.get(message["stream"]):
            self._key.last_proof = message["binding"], message["proof"]
            security = Security(
                binding=message["binding"],
                host=dial.host,
                fingerprint=message["fingerprint"],
                aliases=frozenset(message["aliases"]),
                has_udp=False,
            )
            self.client.secured(dial.stream, security, time.perf_counter())
            self._act()

    def _received(self, message: dict[str, Any]) -> None:
        if dial := self._dialled.get(message["stream"]):
            self.client.received(dial.stream, message["data"], time.perf_counter())
            self._act()

    def _closed(self, message: dict[str, Any]) -> None:
        if dial := self._dialled.pop(message["stream"], None):
            del self._numbers[dial.stream]
            self.client.closed(dial.stream, message["reason"], time.perf_counter())
            self._act()
