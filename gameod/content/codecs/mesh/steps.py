"""Work that pauses often, so that a frame need not wait for all of it."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

import numpy as np
from attrs import asdict
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import Ints
from gameod.content.codecs.shapes import Mesh

NUMBERS_A_STEP = 16_384
"""Of a mesh's vertices or faces. They take about half a millisecond."""

_T = TypeVar("_T")

Steps = Generator[None, None, _T]
"""Yields at each pause, and returns its result."""


def at_once(steps: Steps[_T]) -> _T:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: _T = stop.value
            return result


def slices(count: int, width: int) -> list[slice]:
    """Of so many rows of so many numbers: one for each step, and at least one."""
    step = max(NUMBERS_A_STEP // width, 1)
    return [slice(first, first + step) for first in range(0, max(count, 1), step)]


def mesh_by_parts(
    vertices: Ints, make: Callable[[Ints], Mesh], faces: NDArray[np.int32], width: int
) -> Steps[Mesh]:
    """`make` gives a mesh with some of the `vertices`, which have about `width` numbers each."""
    whole: dict[str, NDArray[Any]] = {}
    for some in slices(len(vertices), width):
        for name, part in asdict(make(vertices[some]), recurse=False).items():
            if part is None or name == "faces":
                continue
            if name not in whole:
                whole[name] = np.empty(
                    (*part.shape[:-2], len(vertices), part.shape[-1]), part.dtype
                )
            whole[name][..., some, :] = part
        yield
    return Mesh(faces=faces, **whole)
