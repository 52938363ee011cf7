"""Messages to and from the page."""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from pyodide.ffi import create_proxy, to_js

Handler = Callable[[dict[str, Any]], object]


class Port:
    """A message is a dict of plain data, with a `type`. An error is reported on `crashes`."""

    def __init__(self, port: Any, crashes: "Port | None" = None) -> None:
        self._port = port
        self._crashes = crashes or self
        self._has_crashed = False
        self._handlers: dict[str, Handler] = {}
        port.onmessage = self.callback(self._receive)

    def on(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def send(self, kind: str, /, **fields: Any) -> None:
        self._port.postMessage(to_js({**fields, "type": kind}, create_pyproxies=False))

    def callback(self, function: Callable[..., object]) -> Any:
        """For JavaScript to call, as often as it likes. Nothing runs after an error."""

        def call(*arguments: object) -> None:
            if not self._crashes._has_crashed:
                with self._crashes.reporting_errors():
                    function(*arguments)

        return create_proxy(call)

    @contextlib.contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """An error ends the session. Its traceback goes to the browser's console."""
        try:
            yield
        except Exception as error:
            self._has_crashed = True
            traceback.print_exc()
            self.send("crash", text=f"{type(error).__name__}: {error}")

    def _receive(self, event: Any) -> None:
        message = event.data.to_py()
        if handler := self._handlers.get(message["type"]):
            handler({name: _plain(value) for name, value in message.items()})


def _plain(value: Any) -> Any:
    return value.tobytes() if isinstance(value, memoryview) else value
