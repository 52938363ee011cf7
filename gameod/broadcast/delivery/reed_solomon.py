"""A Reed-Solomon erasure code over GF(256): any k of a block's shards give back its k data shards.

Parity shard i is the sum of the data shards, shard j times 1 / (x_i + j), where x_i = 255 - i.
Every square part of that Cauchy matrix can be inverted, and it does not depend on k.
"""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

MAX_SHARDS = 256
"""Data and parity together."""
_Bytes = NDArray[np.uint8]


@functools.cache
def _tables() -> tuple[_Bytes, _Bytes]:
    """Products and inverses. They are made on first use, since a browser may lack numpy."""
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] << 1 ^ (0x11D if powers[-1] & 0x80 else 0))
    power, exponent = np.array(powers, np.uint8), np.arange(255)
    product, inverse = np.zeros((256, 256), np.uint8), np.zeros(256, np.uint8)
    product[np.ix_(power, power)] = power[(exponent[:, None] + exponent) % 255]
    inverse[power] = power[-exponent % 255]
    return product, inverse


def _matrix(rows: Sequence[int], columns: Sequence[int]) -> _Bytes:
    _, inverse = _tables()
    matrix: _Bytes = inverse[(255 - np.array(rows, int))[:, None] ^ np.array(columns, int)]
    return matrix


def _mix(rows: Sequence[int], data: Mapping[int, bytes], size: int) -> _Bytes:
    product, _ = _tables()
    mixed = np.zeros((len(rows), size), np.uint8)
    for factors, shard in zip(_matrix(rows, list(data)).T, data.values(), strict=True):
        mixed ^= product[factors][:, np.frombuffer(shard, np.uint8)]
    return mixed


def parity(data: Sequence[bytes], count: int) -> list[bytes]:
    """The shards must be of one size."""
    if len(data) + count > MAX_SHARDS:
        raise ValueError(f"a block has at most {MAX_SHARDS} shards")
    return [row.tobytes() for row in _mix(range(count), dict(enumerate(data)), len(data[0]))]


def restore(k: int, data: Mapping[int, bytes], checks: Mapping[int, bytes]) -> list[bytes]:
    """All the data shards, from k or more of the data and parity shards, each by its number."""
    lost = [index for index in range(k) if index not in data]
    rows = list(checks)[: len(lost)]
    if len(rows) < len(lost):
        raise ValueError("too few shards")
    found = dict(data)
    if lost:
        product, inverse = _tables()
        sums = np.array([np.frombuffer(checks[row], np.uint8) for row in rows])
        system = np.hstack([_matrix(rows, lost), sums ^ _mix(rows, data, sums.shape[1])])
        for pivot in range(len(lost)):  # no pivot of a Cauchy matrix is zero
            row = product[inverse[system[pivot, pivot]]][system[pivot]]
            system ^= product[system[:, pivot]][:, row]
            system[pivot] = row
        found.update(zip(lost, (row[len(lost) :].tobytes() for row in system), strict=True))
    return [found[index] for index in range(k)]
