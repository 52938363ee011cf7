"""Compares a deformed NURBS surface with direct evaluation by scipy, in error and in CPU time.

    python -m benchmarks.nurbs

Both sides move the control points along their tracks and give the same vertices. scipy's NdBSpline
evaluates the surface in homogeneous coordinates. The error is the largest over 20 moments, as a
share of the surface's diagonal.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import NdBSpline

from gameod.content.codecs.nurbs import NurbsDecoder, Surface, Track, encode_nurbs, waving_flag

MOMENTS = np.linspace(0.05, 600, 20)
ROW = "{:10} {:>5} {:>9} {:>8} {:>9} {:>9} {:>6}"


def canopy() -> Surface:
    """10 by 10 weighted points, 16 of which move on tracks of their own."""
    random = np.random.default_rng(0)
    points = np.dstack([*np.mgrid[:10, :10], random.normal(0, 1, (10, 10))])
    tracks = [
        Track([(row, column)], [0, 900, 2000], [(0, 0, 0), random.normal(0, 1, 3), (0, 0, 0)])
        for row in range(3, 7)
        for column in range(3, 7)
    ]
    return Surface(points, weights=random.uniform(0.5, 2, (10, 10)), tracks=tracks)


def evaluate(surface: Surface, parameters: np.ndarray, seconds: float) -> np.ndarray:
    points, weights = surface.points.copy(), surface.weights[..., None]
    for track in surface.tracks:
        offset = [np.interp(seconds * 1000 % track.ms[-1], track.ms, a) for a in track.offsets.T]
        for point in track.points:
            points[point] += offset
    spline = NdBSpline(surface.knots, np.dstack([points * weights, weights]), surface.degrees)
    values = spline(parameters)
    return values[:, :3] / values[:, 3:]


def microseconds(update: Callable[[float], object]) -> float:
    rounds = []
    for _ in range(9):
        start = time.process_time()
        for seconds in MOMENTS:
            update(seconds)
        rounds.append(time.process_time() - start)
    return 1e6 * min(rounds) / len(MOMENTS)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(ROW.format("surface", "level", "triangles", "error", "update us", "direct us", "ratio"))
    for name, surface in (("flag", waving_flag()), ("canopy", canopy())):
        base, *refinements = encode_nurbs(surface)
        decoder, longest = NurbsDecoder(base), 0.0
        for body in refinements:
            start = time.thread_time()
            decoder.refine(body)
            longest = max(longest, time.thread_time() - start)
        diagonal = np.linalg.norm(np.subtract(*decoder.bounds))
        for level in range(decoder.level + 1):
            update = partial(decoder.mesh, level=level)
            parameters = update(0).uv[:, ::-1] * [knots[-1] for knots in surface.knots]
            direct = partial(evaluate, surface, parameters)
            error = max(np.abs(update(t).positions - direct(t)).max() for t in MOMENTS) / diagonal
            ours, theirs = microseconds(update), microseconds(direct)
            times = f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}"
            print(ROW.format(name, level, len(update(0).faces), f"{error:.0e}", *times))
        print(
            f"{name}: base {len(base):,} bytes; {len(refinements)} more records of "
            f"{sum(map(len, refinements)):,} bytes in all; longest refine {1000 * longest:.1f} ms"
        )


if __name__ == "__main__":
    main()
