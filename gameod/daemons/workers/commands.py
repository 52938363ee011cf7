"""Carries out an operator's commands at a server that has workers, by asking the right ones."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from twisted.internet.defer import Deferred, DeferredList
from twisted.python.failure import Failure

from gameod.daemons.workers.channel import Command, Forget, ListPeople, Request
from gameod.daemons.workers.process import Unanswered, Worker
from gameod.net.text import checked_room
from gameod.protocol.admin import Answer, Pending
from gameod.protocol.operator_daemon import AdminHello
from gameod.server.admin.people import Person
from gameod.server.bans import Bans
from gameod.server.placement import Placement
from gameod.server.settings import ServerSettings

SURVEY_SECONDS = 2.0
"""For all workers to answer a question. One that hangs must not keep the others' answers back."""


async def survey(workers: Sequence[Worker], request: Request) -> dict[int, Any]:
    """The answers by the worker's number, of those that give one."""
    asked = [worker.ask(request, SURVEY_SECONDS) for worker in workers]
    results: list[tuple[bool, Any]] = await DeferredList(asked, consumeErrors=True)
    return {
        worker.number: value
        for worker, (answered, value) in zip(workers, results, strict=True)
        if answered
    }


class PoolCommands:
    def __init__(
        self,
        settings: ServerSettings,
        placement: Placement,
        workers: Sequence[Worker],
        bans: Bans,
        drain: Callable[[], object],
    ) -> None:
        self._settings, self._placement, self._workers = settings, placement, workers
        self._bans, self._drain = bans, drain

    def execute(self, hello: AdminHello) -> Answer | Pending:
        if (hello.verb, hello.words) == ("drain", []):
            self._drain()
            return {"done": "the workers are handing their players over, and will then stop"}
        results: list[Answer | Failure] = []
        answer = Answer()
        Deferred.fromCoroutine(self._answer(hello)).addBoth(results.append)

        def done() -> bool:
            for result in results:
                if isinstance(result, Failure):
                    raise ValueError(result.getErrorMessage())
                answer.update(result)
            return bool(results)

        return Pending(answer, done, "the workers have not answered yet; it may still take effect")

    async def _answer(self, hello: AdminHello) -> Answer:
        match hello.verb, hello.words:
            case "status", []:
                return await self._status(hello)
            case "results", [] if self._settings.disk is None:
                answers = await survey(self._workers, Command(hello))
                return {"results": [row for each in answers.values() for row in each["results"]]}
            case "bans" | "results" | "export", _:
                return await self._ask(self._any_worker(), Command(hello))
            case "delete", _:
                return await self._delete(hello)
            case "ban" | "ban-name" | "unban", _:
                return await self._change_bans(hello)
        return await self._ask(self._worker_of(hello), Command(hello))

    @staticmethod
    async def _ask(worker: Worker, command: Command) -> Answer:
        answer: Answer = await worker.ask(command)
        return answer

    def _worker_of(self, hello: AdminHello) -> Worker:
        return self._workers[self._placement.worker_of(checked_room(hello.room)) - 1]

    def _any_worker(self) -> Worker:
        """They share the store and the bans."""
        return next((worker for worker in self._workers if worker.ready), self._workers[0])

    async def _status(self, hello: AdminHello) -> Answer:
        answers = await survey(self._workers, Command(hello))
        if not answers:
            raise Unanswered("no worker answers: see the server's log")
        rooms = [
            {**room, "worker": number}
            for number, answer in answers.items()
            for room in answer.pop("rooms")
        ]
        return {
            **next(iter(answers.values())),
            "load": max(answer["load"] for answer in answers.values()),
            "overloaded_by": [name for each in answers.values() for name in each["overloaded_by"]],
            "workers": [self._row(each, answers.get(each.number)) for each in self._workers],
            "rooms": rooms,
        }

    def _row(self, worker: Worker, status: Answer | None) -> Answer:
        return {
            "worker": worker.number,
            "port": self._placement.port_of(worker.number),
            "pid": worker.pid,
            "answers": status is not None,
            "load": status["load"] if status else None,
            "restarts": worker.restarts,
        }

    async def _change_bans(self, hello: AdminHello) -> Answer:
        """The worker sends its new list before its answer, so by then all others were sent it."""
        worker = self._worker_of(hello)
        if not worker.ready:
            worker = self._any_worker()
        others = [each for each in self._workers if each is not worker]
        lists = await survey(others, ListPeople())
        people = msgspec.convert([row for rows in lists.values() for row in rows], list[Person])
        answer = await self._ask(worker, Command(hello, elsewhere=people))
        self._bans.check_stored()
        return answer

    async def _delete(self, hello: AdminHello) -> Answer:
        answer = await self._ask(self._any_worker(), Command(hello))
        for worker in self._workers:
            worker.send(Forget(answer["name"]))
        return answer
