"""Chromium as a user has it. Playwright's never hides a page, nor throttles one."""

import contextlib
import json
import os
import re
import socket
from urllib.parse import urlsplit

from wsproto import ConnectionType, WSConnection, events

from tests.processes import until
from tests.web.browsers import BROWSER_PATIENCE, CHROMIUM_ARGUMENTS, chromium_path


class DevToolsError(Exception):
    pass


class Chromium:
    """It is driven by the bare DevTools protocol."""

    def __init__(self, machine, *arguments):
        own = ["--headless", "--no-first-run", "--password-store=basic"]
        own += ["--remote-debugging-port=0", "--user-data-dir=profile"]
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)
        process = machine.run(
            chromium_path(), *CHROMIUM_ARGUMENTS, *own, *as_root, *arguments, "about:blank"
        )
        machine.callback(process.end)  # a kill would leave its other processes behind for a while
        listening = until(lambda: re.search(r"on (ws://\S+)\n", process.err), lambda: process.err)
        url = urlsplit(listening[1])
        connection = socket.create_connection((url.hostname, url.port), BROWSER_PATIENCE)
        self._socket = machine.enter_context(connection)
        self._websocket, self._number = WSConnection(ConnectionType.CLIENT), 0
        self._socket.sendall(self._websocket.send(events.Request(url.netloc, url.path)))
        self._events = self._read()
        assert isinstance(next(self._events), events.AcceptConnection)

    def send(self, method, session=None, **parameters):
        self._number += 1
        request = {"id": self._number, "method": method, "params": parameters}
        text = json.dumps(request | ({"sessionId": session} if session else {}))
        self._socket.sendall(self._websocket.send(events.TextMessage(text)))
        while (answer := json.loads(self._next_message())).get("id") != self._number:
            pass
        if "error" in answer:
            raise DevToolsError(answer["error"])
        return answer["result"]

    def open(self, url):
        """A new tab, in front of the others. Returns its session."""
        target = self.send("Target.createTarget", url=url)
        return self.send("Target.attachToTarget", flatten=True, **target)["sessionId"]

    def evaluate(self, tab, expression):
        """None while the tab is between two pages."""
        with contextlib.suppress(DevToolsError):
            answer = self.send("Runtime.evaluate", tab, expression=expression, returnByValue=True)
            return answer["result"].get("value")
        return None

    def _next_message(self):
        text = ""
        for event in self._events:
            text += event.data
            if event.message_finished:
                return text
        raise ConnectionError("Chromium has ended")

    def _read(self):
        while data := self._socket.recv(1 << 16):
            self._websocket.receive_data(data)
            yield from self._websocket.events()
