"""The GPU renderer's `Device` in WebGL 2. `bindings/webgl.js` does the work."""

import json
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyodide.ffi import JsException

from gameod.browser.screen.stand_in import bindings
from gameod.ui.render.gpu import device
from gameod.ui.render.gpu.device import Block, DeviceError, Floats32, Target
from gameod.ui.render.gpu.gpu import Gpu

NO_WEBGL = (
    "this game needs WebGL 2, which this browser lacks or has switched off. "
    "Switch on its hardware acceleration, or try another browser"
)


def _constants() -> str:
    """What the binding must know of `device.py`."""
    names = "ATTRIBUTES", "SAMPLERS", "DATA_WIDTH", "MOST_SAMPLES", "SCREEN", "COMMAND_WIDTH"
    constants = {name: getattr(device, name) for name in names}
    for kind in device.Command, device.State, device.Target:
        constants[kind.__name__] = {member.name: member.value for member in kind}
    return json.dumps(constants)


def _call(name: str, *arguments: Any) -> Any:
    try:
        return getattr(bindings.webgl, name)(*arguments)
    except JsException as error:
        raise DeviceError(" ".join(str(error).split())) from error


class WebGlDevice:
    def create_program(self, vertex: str, fragment: str) -> int:
        return int(_call("createProgram", vertex, fragment))

    def create_mesh(self, vertices: int, indices: NDArray[np.uint32]) -> int:
        return int(_call("createMesh", int(vertices), indices))

    def write_mesh(self, mesh: int, first: int, vertices: Floats32) -> None:
        _call("writeMesh", mesh, int(first), vertices)

    def create_texture(
        self, width: int, height: int, repeat_u: bool, repeat_v: bool, nearest: bool
    ) -> int:
        switches = map(bool, (repeat_u, repeat_v, nearest))
        return int(_call("createTexture", int(width), int(height), *switches))

    def write_texture(self, texture: int, first: int, rows: NDArray[np.uint8]) -> None:
        _call("writeTexture", texture, int(first), len(rows), rows)

    def create_target(self, width: int, height: int, kind: Target) -> int:
        return int(_call("createTarget", int(width), int(height), int(kind)))

    def release(self, handle: int) -> None:
        _call("release", handle)

    def run(self, uniforms: Floats32, data: Floats32, commands: list[Block]) -> None:
        for block in commands:
            if block.prepared is None:
                block.prepared = np.fromiter(chain.from_iterable(block.rows), np.int32)
        table = np.concatenate([block.prepared for block in commands])
        _call("run", uniforms, data, table.reshape(-1, device.COMMAND_WIDTH))


class _OnlyGpu(Gpu):
    """A browser cannot fall back on the software renderer, so a failure is an error."""

    def draw(self, *arguments: Any, **named: Any) -> bool:
        if not super().draw(*arguments, **named):
            raise DeviceError(f"WebGL cannot draw the game: {self.failure}")
        return True


class WebGl:
    """Raises ValueError, with a line for the user, if the browser has none."""

    def __init__(self, canvas: Any) -> None:
        if not bindings.webgl.open(canvas, _constants()):
            raise ValueError(NO_WEBGL)
        self._gpu: Gpu | None = None
        self._context = 0

    def begin_frame(self, size: tuple[int, int]) -> Gpu | None:
        """None while the context is lost. All is uploaded anew when the browser restores it."""
        context = bindings.webgl.beginFrame(*size)
        if context != self._context:
            self._context = context
            self._gpu = _OnlyGpu(WebGlDevice()) if context else None
        return self._gpu
