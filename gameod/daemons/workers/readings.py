"""The health, metrics and status of a server that has workers, put together from theirs."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from types import SimpleNamespace
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families

from gameod.daemons.monitoring.readings import Daemon, Readings
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.daemons.workers.channel import Read
from gameod.daemons.workers.commands import survey
from gameod.daemons.workers.process import Worker

_SUMMED = (
    *("ticks", "tick_seconds", "cpu_seconds", "memory_bytes"),
    *("events_offered", "events_pruned", "faults", "content_bytes"),
)


class PoolReadings(Readings):
    """The workers are asked when the parent is."""

    def __init__(
        self,
        program: str,
        daemon: Daemon,
        certificate: OperatorCertificate | None,
        workers: Sequence[Worker],
    ) -> None:
        self._workers = workers
        super().__init__(program, daemon, certificate)

    async def trouble(self) -> str | None:
        return self._all_trouble(await survey(self._workers, Read("trouble")))

    async def metrics(self) -> str:
        """Each of a worker's samples has its number as the label `worker`."""
        texts = await survey(self._workers, Read("metrics"))
        own = text_string_to_metric_families(await super().metrics())
        families = {family.name: family for family in own}
        for number, text in texts.items():
            for theirs in text_string_to_metric_families(text):
                empty = Metric(theirs.name, theirs.documentation, theirs.type)
                family = families.setdefault(theirs.name, empty)
                for sample in theirs.samples:
                    labels = {**sample.labels, "worker": str(number)}
                    family.add_sample(sample.name, labels, sample.value)
        merged: Any = SimpleNamespace(collect=families.values)
        return generate_latest(merged).decode()

    async def status(self, room: str) -> dict[str, Any]:
        """The mirrors that it shows are those of the worker which has `room`."""
        answers = await survey(self._workers, Read("status", room))
        own, theirs = await super().status(room), list(answers.values())

        def known(key: str) -> list[Any]:
            return [each[key] for each in theirs if each[key] is not None]

        theirs.sort(key=lambda each: each["chosen"] is None)
        return {
            **own,
            **(theirs[0] if theirs else {}),
            **{key: (own.get(key) or 0) + sum(known(key)) for key in _SUMMED},
            "uptime": own["uptime"],
            "trouble": self._all_trouble({n: each["trouble"] for n, each in answers.items()}),
            "sur": min(known("sur"), default=None),
            "player_loss": fmean(known("player_loss")) if known("player_loss") else None,
            "load": max(known("load"), default=0),
            "rooms": [row for rows in known("rooms") for row in rows],
            "shedding": _worst(known("shedding")),
            "workers": len(self._workers),
        }

    def _daemon_metrics(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("gameod_worker_up", "Whether it is serving", labels=["worker"])
        about = "Times that it has ended unasked"
        restarts = CounterMetricFamily("gameod_worker_restarts", about, labels=["worker"])
        for worker in self._workers:
            up.add_metric([str(worker.number)], worker.ready)
            restarts.add_metric([str(worker.number)], worker.restarts)
        yield from (up, restarts)

    def _all_trouble(self, answers: dict[int, str | None]) -> str | None:
        troubles = [self._own_trouble()]
        for worker in self._workers:
            trouble = answers.get(worker.number, "it does not answer" if worker.ready else None)
            troubles.append(trouble and f"worker {worker.number}: {trouble}")
        return "; ".join(filter(None, troubles)) or None


def _worst(sheddings: list[dict[str, int]]) -> dict[str, int]:
    rooms = {room for each in sheddings for room in each}
    return {room: max(each.get(room, 0) for each in sheddings) for room in sorted(rooms)}
