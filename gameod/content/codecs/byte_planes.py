"""Numbers of 32 bits as all their first bytes, then all their second bytes, and so on.

Bytes of one significance are alike, so they deflate better side by side.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Word = Literal[">f4", ">u4"]


def to_planes(numbers: NDArray[Any], word: Word) -> bytes:
    return np.ascontiguousarray(numbers, word).view(np.uint8).reshape(-1, 4).T.tobytes()


def from_planes(data: bytes, word: Word) -> NDArray[Any]:
    """A flat array. Raises ValueError if the length is not a multiple of 4."""
    planes = np.frombuffer(data, np.uint8).reshape(4, len(data) // 4)
    return np.frombuffer(planes.T.tobytes(), word)
