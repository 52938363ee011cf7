"""Writes a film as MP4 or GIF. Importing this needs PyAV. Each writer yields after each picture."""

import math
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
import pygame
from PIL import Image

from gameod.ui.spectator.film import Film
from gameod.ui.toolkit.waves import RATE

BT601 = 6
"""FFmpeg's number for the colours that it converts to. Unless told, a player may guess others."""
SAMPLES = 16
"""The pictures that a GIF's colours are chosen from."""
COLOURS = 128
SAME = 14
"""A GIF's pixel that would change by less than this, in the sum of its channels, is left."""


def write_mp4(film: Film, path: str) -> Iterator[None]:
    with av.open(path, "w", "mp4", options={"movflags": "+faststart"}) as file:
        video = file.add_stream("h264", film.fps, {"crf": "23", "preset": "veryfast"})
        codec = video.codec_context
        (codec.width, codec.height), codec.pix_fmt = film.size, "yuv420p"
        codec.colorspace = BT601
        audio = file.add_stream("aac", RATE, layout="stereo") if film.has_sound else None
        blocks, heard = film.sound(), 0
        for number in range(film.length):
            frame = av.VideoFrame.from_ndarray(np.asarray(_image(film.picture(number))), "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, film.fps)
            file.mux(video.encode(frame))
            if audio:
                block = next(blocks).astype(np.float32)
                sound = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", "stereo")
                sound.sample_rate, sound.pts, heard = RATE, heard, heard + len(block)
                file.mux(audio.encode(sound))
            yield
        file.mux(video.encode())
        if audio:
            file.mux(audio.encode())


def write_gif(film: Film, path: str) -> Iterator[None]:
    """One palette and no dither, so that what stands still costs nothing."""
    palette = _palette(film)
    colours = np.zeros((256, 3), np.int16)
    chosen = np.reshape(palette.getpalette() or (), (-1, 3))
    colours[: len(chosen)] = chosen
    table = np.insert(colours, 0, 255, axis=1).astype(np.uint8)
    table[-1, 0] = 0  # the transparent one, for what has not changed
    with av.open(path, "w", "gif") as file:
        video = file.add_stream("gif", film.fps)
        codec = video.codec_context
        (codec.width, codec.height), codec.pix_fmt = film.size, "pal8"
        shown = None
        for number in range(film.length):
            image = _image(film.picture(number))
            nearest = np.asarray(image.quantize(palette=palette, dither=Image.Dither.NONE))
            if shown is not None:
                stale = np.abs(colours[shown] - colours[nearest]).sum(axis=2) >= SAME
                nearest = np.where(stale, nearest, shown)
            frame = av.VideoFrame.from_ndarray((nearest, table), "pal8")  # type: ignore[arg-type]
            shown = nearest
            frame.pts, frame.time_base = number, Fraction(1, film.fps)
            file.mux(video.encode(frame))
            yield
        file.mux(video.encode())


def _palette(film: Film) -> Image.Image:
    numbers = range(0, film.length, math.ceil(film.length / SAMPLES))
    pixels = np.vstack([np.asarray(_image(film.picture(number))) for number in numbers])
    return Image.fromarray(pixels).quantize(COLOURS, Image.Quantize.FASTOCTREE)


def _image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
