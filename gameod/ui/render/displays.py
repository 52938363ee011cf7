"""Chooses between OpenGL and software, for a window or without one, and falls back on failure."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, cast

import pygame

from gameod.errors import one_line
from gameod.ui.render.gpu.device import DeviceError
from gameod.ui.render.gpu.gpu import Gpu
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.display import SMALLEST, Display, close_window, library_chatter_hidden
from gameod.ui.toolkit.layer import Layer

if TYPE_CHECKING:
    from gameod.ui.render.gpu.opengl import OpenGLDevice

VARIABLE = "GAMEOD_RENDERER"
"""Stands for `--renderer`, which the menu does not have."""
WITHOUT_SCREEN = "dummy", "offscreen"
"""SDL's video drivers for a machine without a display."""


class GlScreen:
    """A GPU's picture, and the canvas over it."""

    def __init__(self, device: OpenGLDevice) -> None:
        self.device, self.gpu = device, Gpu(device)
        self.surface = pygame.Surface(SMALLEST, depth=32)
        """Opaque, for a frame with no picture of the GPU's."""
        self._layer = Layer(SMALLEST)
        self._has_sent_layer = False
        self.last = Canvas(self.surface)

    def canvas(self, size: tuple[int, int]) -> Canvas:
        if size != self.device.size:
            self.surface = pygame.Surface(size, depth=32)
            self._layer = Layer(size)
            self.device.resize(size)
        self._layer.begin_frame()
        self.last = Canvas(self.surface, self.gpu, self._layer)
        return self.last

    def send_canvas(self) -> None:
        """Give the device those rows of the last canvas that it does not have."""
        surface = self._canvas_pixels()
        bands = [range(surface.get_height())]
        if self.last.uncovered:
            changed = self._layer.take_changed_rows()
            bands = changed if self._has_sent_layer else bands
        self._has_sent_layer = self.last.uncovered
        pixels, pitch = memoryview(cast(bytes, surface.get_buffer())), surface.get_pitch()
        for rows in bands:
            self.device.write_overlay(rows, pixels[rows.start * pitch : rows.stop * pitch])

    def picture(self) -> pygame.Surface:
        """Of the last canvas, with what lies under it."""
        picture = pygame.Surface(self.surface.get_size(), depth=32)
        if self.last.uncovered:
            under = pygame.image.frombuffer(self.device.read(), self.device.size, "RGB")
            picture.blit(pygame.transform.flip(under, flip_x=False, flip_y=True), (0, 0))
        picture.blit(self._canvas_pixels(), (0, 0))
        return picture

    def _canvas_pixels(self) -> pygame.Surface:
        return self._layer.update() if self.last.uncovered else self.surface


class GlDisplay(Display):
    """A window on OpenGL if that works, and else as its base class.

    Unless it is `forced`, a driver that draws on the processor does not count.
    """

    def __init__(self, forced: bool) -> None:
        self._forced = forced
        self._usable: bool | None = None
        self.screen: GlScreen | None = None
        self._counted = 0.0

    def open(self, size: tuple[int, int], flags: int) -> None:
        """Every window gets a new context, since not all systems keep one."""
        self.lost = False
        if self.screen:
            self.screen = None
            close_window()
        try:
            if self._usable is None:
                self._usable = self._forced or _has_hardware()
            if self._usable:
                self.screen = GlScreen(_open_window(size, flags))
                self.screen.canvas(self.size)
                self._counted = 0.0
                return
        except DeviceError as error:
            self._give_up(error)
            self.screen = None
            close_window()
        super().open(size, flags)

    @property
    def size(self) -> tuple[int, int]:
        if not self.screen:
            return super().size
        width, height = pygame.display.get_window_size()
        return max(width, SMALLEST[0]), max(height, SMALLEST[1])

    @property
    def surface(self) -> pygame.Surface:
        return self.screen.surface if self.screen else super().surface

    def canvas(self) -> Canvas:
        try:
            return self.screen.canvas(self.size) if self.screen else super().canvas()
        except DeviceError as error:
            self._give_up(error)
            return super().canvas()

    def show(self) -> None:
        if not (screen := self.screen):
            super().show()
            return
        canvas, device = screen.last, screen.device
        try:
            if screen.gpu.failure:
                raise DeviceError(screen.gpu.failure)
            screen.send_canvas()
            device.present(not canvas.uncovered, pygame.display.get_window_size())
            began = device.clock()
            pygame.display.flip()
            device.driver_seconds += device.clock() - began
        except (DeviceError, pygame.error) as error:
            self._give_up(error)
            return
        self.renderer = "gl" if canvas.uncovered else "software"
        self.driver_seconds = device.driver_seconds - self._counted
        self._counted = device.driver_seconds

    def picture(self) -> pygame.Surface:
        try:
            return self.screen.picture() if self.screen else super().picture()
        except DeviceError as error:
            self._give_up(error)
            return super().picture()

    def _give_up(self, error: Exception) -> None:
        if self._usable is not False:
            _report(error)
        self._usable = False
        self.lost = self.screen is not None
        self.renderer, self.driver_seconds = "software", 0.0


class Offscreen:
    """Pictures without a window. `renderer` is "gl", "software", or empty to choose."""

    def __init__(self, size: tuple[int, int], renderer: str = "") -> None:
        self.size, self._surface = size, pygame.Surface(size, depth=32)
        self.screen: GlScreen | None = None
        renderer = renderer or os.environ.get(VARIABLE, "")
        if renderer == "software":
            return
        device = None
        try:
            device = _device(standalone=True)
            if renderer == "gl" or device.accelerated:
                screen = GlScreen(device)
                screen.canvas(size)
                self.screen = screen
        except DeviceError as error:
            if renderer == "gl":  # a machine that only exports need not have OpenGL
                _report(error)
        if device and not self.screen:
            device.close()

    def canvas(self) -> Canvas:
        return self.screen.canvas(self.size) if self.screen else Canvas(self._surface)

    def picture(self) -> pygame.Surface | None:
        """Of the last canvas. None if OpenGL has just failed: draw it again."""
        if not self.screen:
            return self._surface
        try:
            if self.screen.gpu.failure:
                raise DeviceError(self.screen.gpu.failure)
            return self.screen.picture()
        except DeviceError as error:
            _report(error)
            self.close()
            return None

    def close(self) -> None:
        if self.screen:
            self.screen.device.close()
        self.screen = None


def display_for(renderer: str) -> Display:
    """`renderer` is "gl", "software", or empty for OpenGL where hardware offers it."""
    renderer = renderer or os.environ.get(VARIABLE, "")
    return Display() if renderer == "software" else GlDisplay(forced=renderer == "gl")


def _has_hardware() -> bool:
    if pygame.display.get_driver() in WITHOUT_SCREEN:
        return False
    accelerated = _open_window(SMALLEST, pygame.HIDDEN).accelerated
    close_window()
    return accelerated


def _open_window(size: tuple[int, int], flags: int) -> OpenGLDevice:
    try:
        with library_chatter_hidden():
            for attribute, value in (
                (pygame.GL_CONTEXT_MAJOR_VERSION, 3),
                (pygame.GL_CONTEXT_MINOR_VERSION, 3),
                (pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE),
                (pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG, True),
                (pygame.GL_DEPTH_SIZE, 0),
            ):
                pygame.display.gl_set_attribute(attribute, value)
            pygame.display.set_mode(size, flags | pygame.OPENGL | pygame.DOUBLEBUF)
    except pygame.error as error:
        raise DeviceError(str(error)) from error
    return _device(standalone=False)


def _device(standalone: bool) -> OpenGLDevice:
    try:
        from gameod.ui.render.gpu.opengl import OpenGLDevice
    except ImportError as error:
        raise DeviceError("moderngl is not installed") from error
    with library_chatter_hidden():
        return OpenGLDevice(standalone)


def _report(error: Exception) -> None:
    line = f"drawing in software, since OpenGL 3.3 does not work: {error}"
    print(f"gameod: {one_line(line)[:300]}", file=sys.stderr)
