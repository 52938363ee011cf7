"""Lets a frame begin only when the messages that came before the last one have been handled.

A browser may give a busy worker just one message between two frames. Packets and input would then
wait ever longer on a machine that is too slow for the screen's rate.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import js

from gameod.browser.ports import Port


class FramePacer:
    """Each frame sends an echo to the page, which returns it behind all that it has sent."""

    def __init__(self, ports: Sequence[Port], draw: Callable[[], object]) -> None:
        self._ports, self._draw = ports, draw
        self._awaited: set[Port] = set()
        self._is_due = False
        for port in ports:
            port.on("echo", partial(self._echoed, port))
        self._callback = ports[0].callback(self._screen_is_ready)
        js.requestAnimationFrame(self._callback)

    def _screen_is_ready(self, timestamp: float) -> None:
        js.requestAnimationFrame(self._callback)
        self._is_due = True
        self._draw_if_due()

    def _echoed(self, port: Port, message: dict[str, Any]) -> None:
        self._awaited.discard(port)
        self._draw_if_due()

    def _draw_if_due(self) -> None:
        if self._is_due and not self._awaited:
            self._is_due = False
            self._awaited.update(self._ports)
            for port in self._ports:
                port.send("echo")
            self._draw()
