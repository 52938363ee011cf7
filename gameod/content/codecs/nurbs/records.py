"""A surface as records, and the mesh that they give at any time.

    base record    deflated MessagePack: the surface's definition, and its deepest level
    record n       deflated: the next samples of the quadtree, each with its coefficients' factors

Reals have 32 bits, and each array of them is stored a byte at a time: all first bytes, then all
second bytes, and so on. The first levels are small enough for the decoder to work out.
"""

import zlib
from typing import Annotated

import numpy as np
from msgspec import Meta

from gameod.content.codecs.files import BARE
from gameod.content.codecs.nurbs import quadtree
from gameod.content.codecs.nurbs.surface import MAX_KEYS, MAX_MS, MAX_TRACKS, Reals, Surface, Track
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import MAX_BODY
from gameod.net.message import Malformed, Message, decoder, encode

BASE_LEVEL = 2
_SAMPLES = 104
"""In a record."""
_FLATNESS = 0.002
"""How far from the surface the deepest level may be, as a share of the surface's diagonal."""
_MAX_DEFINITION = 2**15
_MAX_MOVED = 4096


class _Track(Message, frozen=True):
    """The animation of some control points: their offsets at each key time."""

    points: bytes
    ms: Annotated[list[Annotated[int, Meta(ge=0, le=MAX_MS)]], Meta(max_length=MAX_KEYS)]
    offsets: bytes


class _Definition(Message, frozen=True):
    """The base record: the control net, its knots and its animation."""

    deepest: Annotated[int, Meta(ge=BASE_LEVEL, le=quadtree.MAX_LEVEL)]
    rows: Annotated[int, Meta(ge=1, le=255)]
    degrees: tuple[int, int]
    knots: tuple[bytes, bytes]
    points: bytes
    weights: bytes
    tracks: Annotated[list[_Track], Meta(max_length=MAX_TRACKS)]


_read_definition = decoder(_Definition)


def _store(reals: Reals) -> bytes:
    return np.ascontiguousarray(reals.T, ">f4").reshape(-1, 1).view(np.uint8).T.tobytes()


def _load(data: bytes, width: int = 1) -> Reals:
    """(rows, width). Raises ValueError."""
    reals = np.frombuffer(data, np.uint8).reshape(4, -1).T.copy().view(">f4")
    if not np.isfinite(reals).all():
        raise ValueError("a number is not finite")
    return reals.reshape(width, -1).T.astype(np.float64)


def _inflate(body: bytes, limit: int) -> bytes:
    inflate = zlib.decompressobj(BARE)
    data = inflate.decompress(body, limit + 1)
    if len(data) > limit or not inflate.eof or inflate.unused_data:
        raise ValueError("a record is not of the size that it should be")
    return data


def _batches(deepest: int) -> list[slice]:
    """The samples of each record. No record spans two levels."""
    return [
        slice(start, min(start + _SAMPLES, quadtree.count(level)))
        for level in range(BASE_LEVEL + 1, deepest + 1)
        for start in range(quadtree.count(level - 1), quadtree.count(level), _SAMPLES)
    ]


def _deepest(surface: Surface) -> int:
    """The first level whose triangles stay close to the surface, at rest and as it moves."""
    period = max((track.ms[-1] for track in surface.tracks), default=0) / 1000
    allowed = _FLATNESS * np.linalg.norm(np.ptp(surface.reach(), axis=0))
    # With fewer samples than control points, a bump could hide between them.
    least = max(BASE_LEVEL, (max(surface.weights.shape) - 2).bit_length())
    for level in range(least, quadtree.MAX_LEVEL):
        finer = slice(0, quadtree.count(level + 1))
        samples = _Samples(surface, level + 1)
        samples.add(quadtree.sample(surface, finer))
        side = 2 ** (level + 1)
        grid, error = np.empty((side + 1, side + 1, 3)), 0.0
        for seconds in np.linspace(0, period, 7 if period else 1, endpoint=False):
            where = tuple((quadtree.places()[finer] * side).astype(int).T)
            grid[where] = samples.at(seconds, finer.stop)
            for lines in (grid, grid.swapaxes(0, 1)):
                sag = lines[1::2] - (lines[:-1:2] + lines[2::2]) / 2
                error = max(error, np.linalg.norm(sag, axis=-1).max())
            twist = grid[1::2, 1::2] - (grid[:-1:2, :-1:2] + grid[2::2, 2::2]) / 2
            error = max(error, np.linalg.norm(twist, axis=-1).max() / 2)
        if error <= allowed:
            return level
    return quadtree.MAX_LEVEL


def encode_nurbs(surface: Surface) -> list[bytes]:
    """Bodies for `seal(Kind.NURBS, ...)`. Raises ValueError if the definition is too large."""
    deepest = _deepest(surface)
    definition = encode(
        _Definition(
            deepest,
            len(surface.points),
            surface.degrees,
            (_store(surface.knots[0]), _store(surface.knots[1])),
            _store(surface.points.reshape(-1, 3)),
            _store(surface.weights.ravel()),
            [
                _Track(np.array(t.points, np.uint8).tobytes(), list(t.ms), _store(t.offsets))
                for t in surface.tracks
            ],
        )
    )
    base = zlib.compress(definition, 9, BARE)
    moved = sum(len(track.points) for track in surface.tracks)
    if len(definition) > _MAX_DEFINITION or len(base) > MAX_BODY or moved > _MAX_MOVED:
        raise ValueError("the surface has too many points and keys; split it, or use fewer")
    batches = (_store(quadtree.sample(surface, batch)) for batch in _batches(deepest))
    return [base, *(zlib.compress(batch, 9, BARE) for batch in batches)]


class _Samples:
    """Samples at rest, and how far each track moves each of them."""

    def __init__(self, surface: Surface, deepest: int) -> None:
        self._surface, tracks = surface, surface.tracks
        self.count = 0
        self._resting = np.empty((quadtree.count(deepest), 3))
        self._pulls = np.empty((quadtree.count(deepest), len(tracks)))
        self._members = np.zeros((*surface.weights.shape, len(tracks)))
        for index, track in enumerate(tracks):
            self._members[(*np.array(track.points, int).reshape(-1, 2).T, index)] = 1
        # The tracks' keys lie end to end on one time line, so that one search serves them all.
        self._periods = np.array([track.ms[-1] for track in tracks], np.int64)
        self._starts = np.cumsum(self._periods + 1) - self._periods - 1
        times = [
            np.array(track.ms, np.int64) + start
            for track, start in zip(tracks, self._starts, strict=True)
        ]
        self._times = np.concatenate([np.empty(0), *times])
        self._offsets = np.vstack([np.empty((0, 3)), *(track.offsets for track in tracks)]).T.copy()

    def add(self, rows: Reals) -> None:
        new = slice(self.count, self.count + len(rows))
        self._resting[new] = rows[:, :3]
        self._pulls[new] = quadtree.blend(self._surface, new, rows[:, 3:], self._members)
        self.count = new.stop

    def at(self, seconds: float, count: int) -> Reals:
        if not len(self._periods):
            return self._resting[:count].copy()
        times = self._starts + seconds * 1000 % self._periods
        offsets = np.array([np.interp(times, self._times, axis) for axis in self._offsets])
        moved: Reals = self._resting[:count] + self._pulls[:count] @ offsets.T
        return moved

    def until_key(self, seconds: float) -> float:
        times = self._starts + seconds * 1000 % self._periods
        keys = self._times.take(self._times.searchsorted(times, "right"), mode="clip")
        return float((keys - times).min(initial=np.inf)) / 1000


class NurbsDecoder:
    """Raises only Malformed, and then changes nothing."""

    def __init__(self, base: bytes) -> None:
        try:
            definition: _Definition = _read_definition(_inflate(base, _MAX_DEFINITION))
            self.surface = _surface(definition)
        except (ValueError, zlib.error) as error:
            raise Malformed(f"a surface's base is damaged: {error}") from error
        low, high = self.surface.reach()
        self.bounds: tuple[Reals, Reals] = low, high
        """The lowest and the highest corner, at any time and any level."""
        self.level = BASE_LEVEL
        """The deepest level that has come whole."""
        self._batches = _batches(definition.deepest)[::-1]
        self._samples = _Samples(self.surface, definition.deepest)
        self._samples.add(quadtree.sample(self.surface, slice(0, quadtree.count(BASE_LEVEL))))

    @property
    def triangles(self) -> int:
        return 2 << 2 * self.level

    @property
    def moves(self) -> bool:
        return bool(self.surface.tracks)

    def refine(self, body: bytes) -> None:
        if not self._batches:
            raise Malformed("a surface has a record too many")
        count = self._batches[-1].stop - self._batches[-1].start
        down, along = (degree + 1 for degree in self.surface.degrees)
        width = 3 + down + along
        try:
            rows = _load(_inflate(body, 4 * width * count), width)
        except (ValueError, zlib.error) as error:
            raise Malformed(f"a surface's record is damaged: {error}") from error
        resting, first, second = np.split(rows, [3, 3 + down], axis=1)
        slack = 1e-5 * np.abs(self.bounds).max() + 1e-30
        if (
            len(rows) != count
            or (np.abs(resting - resting.clip(*self.bounds)) > slack).any()
            or any(f.min() < 0 or np.abs(f.sum(1) - 1).max() > 1e-5 for f in (first, second))
        ):
            raise Malformed("a surface's record does not fit its definition")
        self._samples.add(rows)
        self._batches.pop()
        if self._samples.count == quadtree.count(self.level + 1):
            self.level += 1

    def mesh(self, seconds: float = 0, level: int | None = None) -> Mesh:
        """At a game time, and at the deepest level that has come or a coarser one.

        Level n has 2 * 4**n triangles.
        """
        level = self.level if level is None else max(0, min(level, self.level))
        count = quadtree.count(level)
        uv = quadtree.places()[:count, ::-1].copy()
        return Mesh(self._samples.at(seconds, count), quadtree.faces(level), uv)

    def until_key(self, seconds: float) -> float:
        """The seconds from this game time to the next key of any track."""
        return self._samples.until_key(seconds)


def _surface(definition: _Definition) -> Surface:
    if sum(len(track.points) for track in definition.tracks) > 2 * _MAX_MOVED:
        raise ValueError("its tracks move too many points")
    tracks = [
        Track(np.frombuffer(t.points, np.uint8).reshape(-1, 2).tolist(), t.ms, _load(t.offsets, 3))
        for t in definition.tracks
    ]
    return Surface(
        _load(definition.points, 3).reshape(definition.rows, -1, 3),
        definition.degrees,
        [_load(knots).ravel() for knots in definition.knots],
        _load(definition.weights).reshape(definition.rows, -1),
        tracks,
    )
