"""Whole arrays of symbols and of plain bits, in one record.

    rANS state (4 bytes) | rANS bytes ->          <- plain bits

Records are too small to bring tables of their own, as zlib's would, so the odds carry over from
record to record. They change only between arrays, which keeps the loop in Python short.
"""

from bisect import bisect_right

import numpy as np

from gameod.content.codecs.mesh.arrays import Floats, Ints, bit_length, starts
from gameod.content.codecs.mesh.steps import Steps
from gameod.net.message import Malformed

PRECISION = 14
TOTAL = 1 << PRECISION
LOWEST_STATE = TOTAL << 8
MAX_SYMBOLS = 20_000
"""In one record. A likely symbol takes next to no bytes, but it still takes time."""
SYMBOLS_A_STEP = 1024
"""They take about a third of a millisecond."""
WEIGHT = 8
"""What one sighting of a symbol adds to its count."""
MEMORY = 8192
"""A context's counts are halved when they sum to more."""


class Odds:
    """How often each symbol has come in each context."""

    def __init__(self, contexts: int, prior: list[int]) -> None:
        self._counts = np.array([prior] * contexts, np.int64)

    def edges(self) -> Ints:
        """For each context, where each symbol's share of TOTAL begins, and the last one's ends."""
        contexts, symbols = self._counts.shape
        edges = np.zeros((contexts, symbols + 1), np.int64)
        shares = self._counts * (TOTAL - symbols) // self._counts.sum(1, keepdims=True) + 1
        shares.cumsum(1, out=edges[:, 1:])
        return edges

    def prices(self) -> Floats:
        """In bits."""
        prices: Floats = np.log2(self._counts.sum(1, keepdims=True) / self._counts)
        return prices

    def learn(self, contexts: Ints, symbols: Ints) -> None:
        counts = self._counts
        seen = np.bincount(contexts * counts.shape[1] + symbols, minlength=counts.size)
        counts += WEIGHT * seen.reshape(counts.shape)
        counts -= (counts >> 1) * (counts.sum(1, keepdims=True) > MEMORY)


class EntropyWriter:
    """Packs symbols and bits into one record."""

    def __init__(self) -> None:
        self._shares: list[tuple[int, int]] = []
        self._widths: list[Ints] = []
        self._values: list[Ints] = []
        self.size = 4.0
        """About how many bytes it holds."""

    def symbols(self, odds: Odds, contexts: Ints, symbols: Ints) -> None:
        if len(self._shares) + len(symbols) > MAX_SYMBOLS:
            raise ValueError("a mesh has too many morph targets for its seams; remove some")
        edges = odds.edges()
        low = edges[contexts, symbols]
        share = edges[contexts, symbols + 1] - low
        self._shares += zip(low.tolist(), share.tolist(), strict=True)
        self.size += float(np.log2(TOTAL / share).sum()) / 8
        odds.learn(contexts, symbols)

    def bits(self, widths: Ints, values: Ints) -> None:
        """The lowest bits of each value: 24 at most."""
        self._widths.append(widths)
        self._values.append(values)
        self.size += int(widths.sum()) / 8

    def field(self, width: int, value: int) -> None:
        self.bits(np.array([width]), np.array([value]))

    def tails(self, lengths: Ints, values: Ints) -> None:
        """Numbers whose bit lengths the reader knows."""
        self.bits(np.maximum(lengths - 1, 0), values)

    def counts(self, odds: Odds, contexts: Ints, values: Ints) -> None:
        """Numbers from 0 up, each as its bit length and its tail."""
        lengths = bit_length(values)
        self.symbols(odds, contexts, lengths)
        self.tails(lengths, values)

    def finish(self) -> bytes:
        state, backwards = LOWEST_STATE, bytearray()
        for low, share in reversed(self._shares):
            while state >= share << 16:
                backwards.append(state & 255)
                state >>= 8
            state = (state // share << PRECISION) + state % share + low
        widths, values = np.concatenate(self._widths), np.concatenate(self._values)
        places = np.arange(widths.sum()) - starts(widths).repeat(widths)
        plain = np.packbits(values.repeat(widths) >> places & 1, bitorder="little")
        return state.to_bytes(4) + backwards[::-1] + plain[::-1].tobytes()


class EntropyReader:
    """Reads a record in the order in which `EntropyWriter` wrote it."""

    def __init__(self, data: bytes) -> None:
        self._size = len(data)
        self._state = int.from_bytes(data[:4])
        self._bytes = iter(data[4:])
        self._words: Ints = np.ndarray(len(data) + 1, "<u4", data[::-1] + bytes(4), strides=(1,))
        self._bit = self._count = 0

    def symbols(self, odds: Odds, contexts: Ints) -> Steps[Ints]:
        self._count += len(contexts)
        if self._count > MAX_SYMBOLS:
            raise Malformed("a mesh record holds too much")
        tables = odds.edges().tolist()
        found: list[int] = []
        for first in range(0, len(contexts), SYMBOLS_A_STEP):
            found += self._decode(tables, contexts[first : first + SYMBOLS_A_STEP].tolist())
            yield
        symbols = np.array(found, np.int64) - 1
        odds.learn(contexts, symbols)
        return symbols

    def _decode(self, tables: list[list[int]], contexts: list[int]) -> list[int]:
        """Each symbol, plus 1."""
        state, source, found = self._state, self._bytes, []
        try:
            for context in contexts:
                edges, slot = tables[context], state & (TOTAL - 1)
                after = bisect_right(edges, slot)
                low = edges[after - 1]
                state = (edges[after] - low) * (state >> PRECISION) + slot - low
                while state < LOWEST_STATE:
                    state = state << 8 | next(source)
                found.append(after)
        except (IndexError, StopIteration):
            raise Malformed("a mesh record is damaged or cut short") from None
        self._state = state
        return found

    def bits(self, widths: Ints) -> Ints:
        places = self._bit + starts(widths)
        self._bit += int(widths.sum())
        if self._bit > 8 * self._size:
            raise Malformed("a mesh record is cut short")
        values: Ints = self._words[places >> 3] >> (places & 7) & ((1 << widths) - 1)
        return values

    def field(self, width: int) -> int:
        return int(self.bits(np.array([width]))[0])

    def tails(self, lengths: Ints) -> Ints:
        return self.bits(np.maximum(lengths - 1, 0)) | (1 << lengths >> 1)

    def counts(self, odds: Odds, contexts: Ints) -> Steps[Ints]:
        lengths = yield from self.symbols(odds, contexts)
        return self.tails(lengths)

    def finish(self) -> None:
        if self._state != LOWEST_STATE or len(bytes(self._bytes)) != (self._bit + 7) // 8:
            raise Malformed("a mesh record does not end where it should")
