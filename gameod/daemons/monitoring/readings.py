"""A daemon's health, metrics and status, each worked out when asked for."""

import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, Protocol

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from twisted.internet.defer import Deferred

from gameod.daemons.monitoring.metrics import METRICS, gauge
from gameod.daemons.monitoring.output import dropped_lines
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.runtime.driver import Driver
from gameod.runtime.files import disk

TICK_BUCKETS = 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.066, 0.125, 0.25, 1


class Daemon(Protocol):
    """What the monitor and the supervisor need of a service."""

    @property
    def driver(self) -> Driver: ...

    def startService(self) -> None: ...

    def stopService(self) -> Deferred[None]: ...

    def trouble(self) -> str | None:
        """Why it is of no use to its users now, if so."""

    def figures(self, room: str) -> dict[str, Any]:
        """As JSON values. A server adds the players and the chat of this room."""


def _upkeep_metrics(certificate: OperatorCertificate | None) -> Iterator[Metric]:
    about = "Whether the last write to this file failed"
    failing = GaugeMetricFamily("gameod_write_failing", about, labels=["file"])
    for kind in disk.KINDS:
        failing.add_metric([kind], kind in disk.failures)
    yield failing
    about = "Lines that a full disk or a stalled reader did not take"
    yield CounterMetricFamily("gameod_log_lines_dropped", about, dropped_lines())
    expiry = certificate.expiry.timestamp() if certificate else None
    yield gauge("certificate_expiry_timestamp_seconds", "When --certificate expires", expiry)


class Readings:
    """Of one process. They are awaited, since those of a server with workers have to be."""

    def __init__(
        self, program: str, daemon: Daemon, certificate: OperatorCertificate | None = None
    ) -> None:
        self._certificate = certificate
        self._program, self._daemon, self._began = program, daemon, time.monotonic()
        self._version = version("gameod")
        self._registry = CollectorRegistry()
        self._registry.register(self)
        self._process = ProcessCollector(registry=self._registry)
        about = "Time taken by one turn of the daemon's work"
        self._ticks = Histogram(
            "gameod_tick_seconds", about, registry=self._registry, buckets=TICK_BUCKETS
        )
        daemon.driver.tick = self._timed(daemon.driver.tick)  # type: ignore[method-assign]

    async def trouble(self) -> str | None:
        return self._own_trouble()

    async def metrics(self) -> str:
        return generate_latest(self._registry).decode()

    async def status(self, room: str) -> dict[str, Any]:
        families = *self._ticks.collect(), *self._process.collect()
        own = {sample.name: sample.value for family in families for sample in family.samples}
        return {
            "daemon": self._program,
            "version": self._version,
            "uptime": time.monotonic() - self._began,
            "trouble": self._own_trouble(),
            "ticks": own["gameod_tick_seconds_count"],
            "tick_seconds": own["gameod_tick_seconds_sum"],
            "cpu_seconds": time.process_time(),
            "memory_bytes": own.get("process_resident_memory_bytes"),
            **self._daemon.figures(room),
        }

    def collect(self) -> Iterator[Metric]:
        yield gauge("healthy", "Whether /healthz passes", not self._own_trouble())
        yield from _upkeep_metrics(self._certificate)
        yield from self._daemon_metrics()

    def _daemon_metrics(self) -> Iterator[Metric]:
        return METRICS[self._program](self._daemon.figures(""))

    def _own_trouble(self) -> str | None:
        return "; ".join(filter(None, [self._daemon.trouble(), disk.trouble()])) or None

    def _timed(self, tick: Callable[[], None]) -> Callable[[], None]:
        def timed() -> None:
            began = time.perf_counter()
            tick()
            self._ticks.observe(time.perf_counter() - began)

        return timed
