"""The operator's commands that read the store: results, and one player's data."""

from typing import Any

from gameod.net.player_key import DIGEST_BYTES
from gameod.protocol.admin import PATIENCE, Answer, Pending
from gameod.protocol.codec.schema import read_by_name
from gameod.protocol.codec.upgrades import as_json
from gameod.server.disk import FindPlayers, ReadResults
from gameod.server.results import MAX_LISTED, Results
from gameod.server.saves import format
from gameod.server.saves.profile_leases import ProfileLeases, Progress
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store
from gameod.server.store.tasks import Steps, Task, Unavailable, Unreadable, answer_of

MAX_EXPORTED = 10_000
"""Results of one player. An answer has at most 16 MiB."""
DELETE_SECONDS = PATIENCE - 0.5


class PlayerData:
    def __init__(self, settings: ServerSettings, store: Store, results: Results) -> None:
        self._settings, self._store, self._results = settings, store, results
        self._disk = store.replicas.disk
        self._leases = ProfileLeases(store, settings.game, settings.game_name)

    def results(self) -> Pending:
        return self._pending(self._read_results())

    def export(self, who: str) -> Pending:
        return self._pending(self._export(who))

    def delete(self, who: str) -> Pending:
        return self._pending(self._delete(who))

    def _pending(self, steps: Steps[Answer]) -> Pending:
        task, answer = self._store.start(steps), Answer()

        def done() -> bool:
            if isinstance(task.error, Unavailable):
                raise ValueError(f"the store cannot be read just now: {task.error}")
            if isinstance(task.error, Unreadable | ValueError):
                raise ValueError(str(task.error))
            if task.error:
                raise task.error
            answer.update(task.result or {})
            return task.done

        return Pending(answer, done, "the store has not answered yet")

    def _read_results(self) -> Steps[Answer]:
        request = ReadResults(self._settings.game_name, MAX_LISTED)
        return {"results": (yield from answer_of(self._disk.submit(request)))}

    def _find(self, who: str) -> Steps[tuple[str, str]]:
        request = FindPlayers(self._settings.game_name, who)
        found: dict[str, str] = yield from answer_of(self._disk.submit(request))
        if not found:
            raise ValueError(
                f"the store has nothing of {who!r}: give a name, or a player's id of "
                f"{2 * DIGEST_BYTES} digits"
            )
        if len(found) > 1:
            ids = ", ".join(sorted(found)[:6])
            raise ValueError(f"{len(found)} players have that name: give the id of one ({ids})")
        return found.popitem()

    def _export(self, who: str) -> Steps[Answer]:
        id, name = yield from self._find(who)
        profile: Any = None
        if parts := (yield from self._leases.read(id)):
            layout = format.read_layout(parts, format.PROFILE_LAYOUT, f"the profile {id}")
            profile = as_json(read_by_name(layout.schemas["profile"], parts[format.DATA]))
        request = ReadResults(self._settings.game_name, MAX_EXPORTED, player=id)
        results = [
            {key: result[key] for key in ("time", "room", "reason")} | row
            for result in (yield from answer_of(self._disk.submit(request)))
            for row in result["standings"]
            if row["name"].lower() == name.lower()
        ]
        return {"export": {"id": id, "name": name, "profile": profile, "results": results}}

    def _delete(self, who: str) -> Steps[Answer]:
        id, name = yield from self._find(who)
        progress, deadline = Progress(), self._store.now + DELETE_SECONDS
        deleting = Task(self._leases.delete(id, progress))
        while not deleting.done and self._store.now < deadline:
            deleting.poll(self._store.now)
            yield 0
        if deleting.error:
            raise deleting.error
        if progress.in_use and not deleting.done:
            raise ValueError(f"{name} has a seat in a room: kick them, and then try again")
        if not deleting.done:
            raise Unavailable(progress.outage or "it does not answer")
        self._results.forget(name)
        done = f"the profile of {name} ({id}) is deleted, and results no longer name them"
        return {"done": done, "name": name}
