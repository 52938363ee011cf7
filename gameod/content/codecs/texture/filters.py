"""The lossless pass's filters: differences modulo 256, which numpy can undo a band at a time."""

import numpy as np

from gameod.content.codecs.shapes import Pixels

LEFT, UP, GREEN = 1, 2, 4
ALL = LEFT | UP | GREEN


def filtered(pixels: Pixels, rows: slice, channels: int, filters: int) -> bytes:
    band = pixels[rows, :, :channels].copy()
    if filters & UP:
        band[1:] -= band[:-1].copy()
        if rows.start:
            band[0] -= pixels[rows.start - 1, :, :channels]
    if filters & LEFT:
        band[:, 1:] -= band[:, :-1].copy()
    if filters & GREEN:
        band[..., 0] -= band[..., 1]
        band[..., 2] -= band[..., 1]
    return band.tobytes()


def restore(data: bytes, picture: Pixels, rows: slice, channels: int, filters: int) -> None:
    """Fills in these rows of a picture whose earlier rows are done."""
    band = np.frombuffer(data, np.uint8).reshape(-1, picture.shape[1], channels).copy()
    if filters & GREEN:
        band[..., 0] += band[..., 1]
        band[..., 2] += band[..., 1]
    if filters & LEFT:
        band = band.cumsum(1, np.uint8)
    if filters & UP:
        if rows.start:
            band[0] += picture[rows.start - 1, :, :channels]
        band = band.cumsum(0, np.uint8)
    for channel in range(4):
        picture[rows, :, channel] = band[..., channel] if channel < channels else 255
