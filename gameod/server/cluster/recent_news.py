"""The last outcomes and chat, so that a player who changes mirrors misses none."""

from collections import deque
from collections.abc import Iterable, Mapping
from operator import attrgetter

from gameod.game import TICK_RATE
from gameod.protocol.mirror_player import EVERYONE, Announced, News

KEPT_TICKS = 30 * TICK_RATE
"""Longer than a client looks for a new home."""
MAX_KEPT = 1024
"""As many as a client keeps until its program takes them."""
MAX_KEPT_BYTES = 256 << 10


class _Queue:
    def __init__(self) -> None:
        self.items: deque[News] = deque()
        self._bytes = 0

    def add(self, item: News) -> None:
        self.items.append(item)
        self._bytes += _size(item)
        while len(self.items) > MAX_KEPT or self._bytes > MAX_KEPT_BYTES:
            self._bytes -= _size(self.items.popleft())

    def forget(self, tick: int) -> None:
        while self.items and self.items[0].tick <= tick:
            self._bytes -= _size(self.items.popleft())


def _size(item: News) -> int:
    return len(item.details if isinstance(item, Announced) else item.text)


class RecentNews:
    """Each recipient has a queue, so that one player's news cannot push another's out."""

    def __init__(self, kept: Mapping[int, Iterable[News]]) -> None:
        self._queues: dict[int, _Queue] = {}
        self._sweep_at = 0
        self.add(0, ((player, item) for player, items in kept.items() for item in items))

    def add(self, tick: int, news: Iterable[tuple[int, News]]) -> None:
        """Each item comes with its recipient."""
        for player, item in news:
            self._queues.setdefault(player, _Queue()).add(item)
        if tick >= self._sweep_at:
            self._sweep_at = tick + TICK_RATE
            for queue in self._queues.values():
                queue.forget(tick - KEPT_TICKS)
            self._queues = {player: queue for player, queue in self._queues.items() if queue.items}

    def after(self, tick: int, player: int) -> list[News]:
        """What a player would have been sent of the later ticks, in that order."""
        queues = filter(None, map(self._queues.get, (EVERYONE, player)))
        news = [item for queue in queues for item in queue.items if item.tick > tick]
        return sorted(news, key=attrgetter("tick"))

    def snapshot(self) -> dict[int, list[News]]:
        return {player: list(queue.items) for player, queue in self._queues.items()}
