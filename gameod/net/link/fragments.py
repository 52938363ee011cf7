"""Payloads that are too large for one datagram.

They travel on a reliable channel of their own, so that one lost fragment costs only itself, and
so that they never wait behind a snapshot. Each is a delta from the ones before it: a large body
is mostly the same from one event to the next.
"""

from collections import deque
from typing import Any

from gameod.net.delta import DeltaSeries
from gameod.net.link import reliable_channel


class FragmentSender(reliable_channel.Sender):
    """Cuts a payload into chunks, and reports its label once all have arrived."""

    def __init__(self, first: int) -> None:
        super().__init__(first)
        self._series = DeltaSeries()
        self._unsent_labels: list[Any] = []
        self._sent_labels: deque[tuple[int, Any]] = deque()
        """Each with a chunk number before which the whole of its payload lies."""

    def put_payload(self, payload: bytes, label: Any) -> None:
        self.put(self._series.pack(payload))
        if label is not None:
            self._unsent_labels.append(label)

    def take(self, space: int) -> list[reliable_channel.Chunk]:
        chunks = super().take(space)
        if not self.unsent:
            self._sent_labels.extend((self._next, label) for label in self._unsent_labels)
            self._unsent_labels.clear()
        return chunks

    def arrived(self) -> list[Any]:
        """The labels of the payloads that have arrived whole since the last call."""
        oldest_missing = next(iter(self.unacked), self._next)
        labels = []
        while self._sent_labels and self._sent_labels[0][0] <= oldest_missing:
            labels.append(self._sent_labels.popleft()[1])
        return labels


class FragmentReceiver(reliable_channel.Receiver):
    """Puts payloads together again from their chunks."""

    def __init__(self, limit: int, first: int) -> None:
        super().__init__(limit, first)
        self._series = DeltaSeries()

    def take(self, chunks: list[reliable_channel.Chunk]) -> list[bytes]:
        """The payloads that these fragments complete."""
        return [self._series.unpack(delta) for delta in super().take(chunks)]
