"""Shows an author what the network costs: round trip, rollbacks, and the bytes of each field."""

from collections import Counter, deque
from typing import Any, NamedTuple

from gameod import classes
from gameod.client.picture import Figures
from gameod.game import AnyGame, Nearby, Simulation
from gameod.net.delta import make_delta
from gameod.protocol.codec.game_codec import Codec
from gameod.ui.toolkit.canvas import RIGHT, Canvas, Point
from gameod.ui.toolkit.palette import ACCENT, EDGE, MUTED, TEXT

WIDTH = 290
ROW = 16
PAD = 10
MAX_FIELDS = 14
BODIES = "(bodies)"
WINDOW_SECONDS = 1.0
"""Rates and the deepest rollback are of so long a time."""


class _Sample(NamedTuple):
    at: float
    figures: Figures
    changed: Counter[str]
    """Bytes by field."""


class NetworkOverlay:
    """A field's change is the size of a delta of that field alone, for each update of the world.

    A `Game`'s bodies count as one more field. Each of their events counts in full, although most
    are sent as a smaller difference.
    """

    def __init__(self, game: AnyGame) -> None:
        self._rolls_back = isinstance(game, Simulation)
        self._codecs: dict[tuple[type, str], Codec[Any]] = {}
        self._encoded: dict[str, bytes] = {}
        self._body_codec: Codec[Any] | None = None
        if not self._rolls_back:
            self._body_codec = Codec(game.body_type, public=True)
        self._newest: dict[int, int] = {}
        """The tick of each body's newest event."""
        self._body_bytes = 0
        self._samples: deque[_Sample] = deque()
        self._now = 0.0
        self._updates = -1

    def measure(
        self, nearby: Nearby[Any, Any], figures: Figures, updates: int, seconds: float
    ) -> None:
        """Call it in each frame. The world is encoded only if `updates` has changed."""
        self._now += seconds
        changed = Counter[str]()
        if updates != self._updates:
            self._updates = updates
            before, self._encoded = self._encoded, self._encode_fields(nearby.world)
            for name, data in self._encoded.items():
                if before.get(name, data) != data:
                    changed[name] = min(len(make_delta(before[name], data)), len(data))
            changed[BODIES] = self._measure_bodies(nearby)
        self._samples.append(_Sample(self._now, figures, changed))
        while self._now - self._samples[0].at > WINDOW_SECONDS:
            self._samples.popleft()

    def connection_rows(self) -> list[tuple[str, str]]:
        first, last = self._samples[0].figures, self._samples[-1].figures
        received = self._rate(last.bytes_received - first.bytes_received)
        rows = [
            ("Round trip", f"{last.ping_ms:.0f} ms"),
            ("Updates", f"{last.sur:.0f} a second"),
            ("Received", f"{received:,} B/s"),
        ]
        if self._rolls_back:
            count = self._rate(last.rollbacks - first.rollbacks)
            since = [each.figures for each in self._samples]
            depths = [each.rollback_ticks for each in since if each.rollbacks > first.rollbacks]
            rows.append(("Rollbacks", f"{count} a second"))
            rows.append(("Rollback depth", f"{max(depths, default=0)} ticks"))
        return rows

    def field_rows(self) -> list[tuple[str, int, int]]:
        """Each field of the world, its size, and its changes a second; the costliest first."""
        changed = sum((sample.changed for sample in self._samples), Counter[str]())
        sizes = {name: len(data) for name, data in self._encoded.items()}
        if self._body_codec:
            sizes[BODIES] = self._body_bytes
        rows = [(name, size, self._rate(changed[name])) for name, size in sizes.items()]
        return sorted(rows, key=lambda row: (-row[2], -row[1]))

    def draw(self, canvas: Canvas, at: Point) -> None:
        """`at` is its top left corner."""
        connection, fields = self.connection_rows(), self.field_rows()[:MAX_FIELDS]
        height = ROW * (len(connection) + len(fields) + 1.5) + PAD
        canvas.panel((*at, WIDTH, height), opacity=225, edge=EDGE)
        left, middle, right = at[0] + PAD, at[0] + WIDTH - 110, at[0] + WIDTH - PAD
        y = at[1] + (PAD + ROW) / 2
        for label, value in connection:
            canvas.text(label, (left, y), 12, MUTED)
            canvas.text(value, (right, y), 12, TEXT, RIGHT)
            y += ROW
        y += ROW / 2
        canvas.text("World", (left, y), 12, ACCENT)
        canvas.text("bytes", (middle, y), 12, ACCENT, RIGHT)
        canvas.text("changes, B/s", (right, y), 12, ACCENT, RIGHT)
        for name, size, rate in fields:
            y += ROW
            canvas.text(name, (left, y), 12, MUTED, fit=middle - left - 50)
            canvas.text(f"{size:,}", (middle, y), 12, TEXT, RIGHT)
            canvas.text(f"{rate:,}", (right, y), 12, TEXT, RIGHT)

    def _rate(self, amount: int) -> int:
        return round(amount / max(self._now - self._samples[0].at, WINDOW_SECONDS / 2))

    def _measure_bodies(self, nearby: Nearby[Any, Any]) -> int:
        """Returns the bytes of the events that are new."""
        if not self._body_codec:
            return 0
        before, self._newest = self._newest, {}
        self._body_bytes = new_bytes = 0
        for player, track in nearby.tracks.items():
            newest, body = track.states[-1]
            size = len(self._body_codec.encode(body))
            known = before.get(player, newest)
            new_bytes += size * sum(tick > known for tick, _ in track.states)
            self._body_bytes += size
            self._newest[player] = newest
        return new_bytes

    def _encode_fields(self, world: Any) -> dict[str, bytes]:
        kind = type(world)
        encoded = {}
        for name, value in classes.values_of(world).items():
            if (kind, name) not in self._codecs:
                hint = classes.field_types(kind)[name]
                self._codecs[kind, name] = Codec(hint, public=True, name=name)
            encoded[name] = self._codecs[kind, name].encode(value)
        return encoded
