"""`--http-port`: serves a daemon's metrics, health and status page."""

from importlib.resources import files

import msgspec
from twisted.application.service import Service
from twisted.internet.defer import Deferred

from gameod.daemons.monitoring.readings import Daemon, Readings
from gameod.daemons.monitoring.web import Reply, WebPort
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.runtime.driver import note

_PAGE = {
    "/": ("index.html", "text/html"),
    "/status.css": ("status.css", "text/css"),
    "/status.js": ("status.js", "text/javascript"),
}


class Monitor(Service):
    """Runs a daemon, and answers for it until it has stopped. Takes its port when made."""

    def __init__(
        self,
        program: str,
        daemon: Daemon,
        interface: str,
        port: int,
        certificate: OperatorCertificate | None = None,
    ) -> None:
        self._daemon = daemon
        self._readings: Readings
        if own_readings := getattr(daemon, "readings", None):
            self._readings = own_readings(program, certificate)
        else:
            self._readings = Readings(program, daemon, certificate)
        self._web = WebPort(interface, port, self._answer, private=["/status.json"])
        self.address = Address(interface, self._web.port)

    def startService(self) -> None:
        self.running = True
        self._daemon.startService()
        note(f"status page: http://{self.address}/")

    def stopService(self) -> Deferred[None]:
        self.running = False
        return self._daemon.stopService().addCallback(lambda _: self._web.close())

    async def _answer(self, path: str, query: dict[str, str]) -> Reply:
        if path == "/healthz":
            trouble = await self._readings.trouble()
            return Reply(f"{trouble or 'ok'}\n".encode(), code=503 if trouble else 200)
        if path == "/metrics":
            return Reply((await self._readings.metrics()).encode(), "text/plain; version=0.0.4")
        if path == "/status.json":
            status = await self._readings.status(query.get("room", DEFAULT_ROOM).lower())
            return Reply(msgspec.json.encode(status), "application/json")
        if path in _PAGE:
            name, kind = _PAGE[path]
            return Reply((files("gameod.daemons.monitoring") / "page" / name).read_bytes(), kind)
        return Reply(b"here are /, /status.json, /metrics and /healthz\n", code=404)
