"""Generates sounds as arrays of samples. It does not import pygame."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RATE = 44_100
"""Samples a second."""


def tone(hertz: float, seconds: float, end_hertz: float | None = None) -> Floats:
    """A bright note that dies away, gliding if it has another pitch to end on."""
    count = int(seconds * RATE)
    phase = np.cumsum(np.geomspace(hertz, end_hertz or hertz, count)) * math.tau / RATE
    return (np.sin(phase) + 0.3 * np.sin(2 * phase) + 0.15 * np.sin(3 * phase)) * _decay(count) / 3


def melody(hertz: Iterable[float], seconds: float) -> Floats:
    """Tones, each of `seconds`."""
    return np.concatenate([tone(note, seconds) for note in hertz])


def noise(seconds: float, dullness: int) -> Floats:
    """A hiss, or with more `dullness` a rumble, that dies away."""
    count = int(seconds * RATE)
    points = np.random.default_rng(1).uniform(-1, 1, count // dullness + 2)
    return np.interp(np.arange(count) / dullness, np.arange(len(points)), points) * _decay(count)


def _decay(count: int) -> Floats:
    return np.minimum(np.arange(count) / 150, 1) * np.linspace(1, 0, count) ** 2
