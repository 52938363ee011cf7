"""The binding to OpenGL 3.3, through moderngl. No other module imports that."""

import functools
import struct
import sys
import time
from collections.abc import Callable
from itertools import count
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from gameod.ui.render.gpu.device import (
    ATTRIBUTES,
    DATA_WIDTH,
    MOST_SAMPLES,
    SAMPLERS,
    SCREEN,
    VERTEX_FLOATS,
    Block,
    Command,
    DeviceError,
    Floats32,
    Row,
    State,
    Target,
)

VERSION = 330
ANISOTROPY = 8
SOFTWARE_DRIVERS = (
    *("llvmpipe", "softpipe", "swrast", "swiftshader"),
    *("software renderer", "software rasterizer", "gdi generic", "basic render driver"),
)
"""Parts of the names of drivers that draw on the processor, more slowly than gameod does."""

_PRESENT_VERTEX = """
out vec2 place;
void main() {
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(place * 2.0 - 1.0, 0.0, 1.0);
}"""
_PRESENT_FRAGMENT = """
uniform sampler2D image0, image1;
uniform bool opaque;
in vec2 place;
out vec4 result;
void main() {
    vec4 over = texture(image1, vec2(place.x, 1.0 - place.y)).bgra;
    result = vec4(mix(texture(image0, place).rgb, over.rgb, opaque ? 1.0 : over.a), 1.0);
}"""

_TWO_INTEGERS = struct.Struct("2i")
_Call = tuple[Callable[[Any], None], Any]
"""A function that only calls moderngl, and its argument."""
_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Mesh(NamedTuple):
    vertices: Any
    indices: Any
    arrays: dict[int, Any]
    """By program: moderngl binds a vertex array to one."""


class _Target(NamedTuple):
    framebuffer: Any
    attachments: list[Any]


def _in_driver(
    method: Callable[Concatenate["OpenGLDevice", _P], _R],
) -> Callable[Concatenate["OpenGLDevice", _P], _R]:
    """Count a method's time as the driver's, and raise its failures as DeviceError."""

    @functools.wraps(method)
    def timed(device: "OpenGLDevice", /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        began = device.clock()
        try:
            return method(device, *args, **kwargs)
        except moderngl.Error as error:
            raise DeviceError(" ".join(str(error).split())) from error
        finally:
            device.driver_seconds += device.clock() - began

    return timed


class OpenGLDevice:
    """Uses the window's current context or, if `standalone`, one of its own without a window.

    Its SCREEN is a texture, which `present` shows and `read` returns.
    """

    def __init__(self, standalone: bool = False) -> None:
        self._gl: Any = _context(standalone)
        self._standalone = standalone
        self.name: str = self._gl.info["GL_RENDERER"]
        self.clock: Callable[[], float] = time.perf_counter
        self.driver_seconds = 0.0
        """All the time so far in calls of moderngl, by the `clock`."""
        self.size = 0, 0
        self._handles = count(SCREEN + 1)
        self._programs: dict[int, Any] = {}
        self._meshes: dict[int, _Mesh] = {}
        self._textures: dict[int, Any] = {}
        self._targets: dict[int, _Target] = {}
        self._uniforms: Any = None
        self._data: Any = None
        self._overlay: Any = None
        self._presenter: Any = None
        self._framebuffer: Any = None

    @property
    def accelerated(self) -> bool:
        return not any(part in self.name.lower() for part in SOFTWARE_DRIVERS)

    # What the renderer calls

    @_in_driver
    def create_program(self, vertex: str, fragment: str) -> int:
        handle = next(self._handles)
        self._programs[handle] = self._compile(vertex, fragment)
        return handle

    @_in_driver
    def create_mesh(self, vertices: int, indices: NDArray[np.uint32]) -> int:
        handle = next(self._handles)
        room = self._gl.buffer(reserve=4 * VERTEX_FLOATS * vertices)
        self._meshes[handle] = _Mesh(room, self._gl.buffer(indices), {})
        return handle

    @_in_driver
    def write_mesh(self, mesh: int, first: int, vertices: Floats32) -> None:
        self._meshes[mesh].vertices.write(vertices, offset=4 * VERTEX_FLOATS * first)

    @_in_driver
    def create_texture(
        self, width: int, height: int, repeat_u: bool, repeat_v: bool, nearest: bool
    ) -> int:
        handle = next(self._handles)
        texture = self._textures[handle] = self._gl.texture((width, height), 4)
        texture.repeat_x = repeat_u
        texture.repeat_y = repeat_v
        texture.filter = moderngl.LINEAR, moderngl.NEAREST if nearest else moderngl.LINEAR
        # Some drivers blend the texels of an anisotropic texture whatever its filter. One that
        # runs on the processor takes several times as long over it.
        if self.accelerated and not nearest:
            texture.anisotropy = ANISOTROPY
        return handle

    @_in_driver
    def write_texture(self, texture: int, first: int, rows: NDArray[np.uint8]) -> None:
        written = self._textures[texture]
        written.write(rows, viewport=(0, first, written.width, len(rows)))
        if first + len(rows) == written.height:
            magnification = written.filter[1]
            written.build_mipmaps()
            written.filter = moderngl.LINEAR_MIPMAP_LINEAR, magnification

    @_in_driver
    def create_target(self, width: int, height: int, kind: Target) -> int:
        handle = next(self._handles)
        self._add_target(handle, (width, height), kind)
        return handle

    def release(self, handle: int) -> None:
        texture = self._textures.pop(handle, None)
        if mesh := self._meshes.pop(handle, None):
            parts = [*mesh.arrays.values(), mesh.vertices, mesh.indices]
        elif target := self._targets.pop(handle, None):
            parts = [target.framebuffer, *target.attachments]
        else:
            parts = [texture] if texture else []
        for part in parts:
            part.release()

    def run(self, uniforms: Floats32, data: Floats32, commands: list[Block]) -> None:
        for block in commands:
            block.prepared = block.prepared or self._calls_for(block.rows)
        self._upload(uniforms, data)
        self._call(commands)

    # What the owner of the context calls

    @_in_driver
    def resize(self, size: tuple[int, int]) -> None:
        """Give the SCREEN this size."""
        if size != self.size:
            old = self._targets.get(SCREEN)
            self._add_target(SCREEN, size, Target.COLOUR)
            # moderngl goes back to the framebuffer last used, which must not be a released one.
            self._targets[SCREEN].framebuffer.use()
            for part in (old.framebuffer, *old.attachments) if old else ():
                part.release()
            if self._overlay:
                self._overlay.release()
            self._overlay = self._gl.texture(size, 4)
            self.size = size

    @_in_driver
    def write_overlay(self, rows: range, pixels: memoryview) -> None:
        """Whole rows, of 0xAARRGGBB, of the layer that lies over the SCREEN."""
        self._overlay.write(pixels, viewport=(0, rows.start, self.size[0], len(rows)))

    @_in_driver
    def present(self, opaque: bool, window: tuple[int, int]) -> None:
        """Put the SCREEN in the window, under the overlay."""
        gl = self._gl
        if not self._presenter:
            program = self._compile(_PRESENT_VERTEX, _PRESENT_FRAGMENT)
            self._presenter = gl.vertex_array(program, [])
        self._textures[SCREEN].use(0)
        self._overlay.use(1)
        gl.screen.scissor = gl.screen.viewport = 0, 0, *window
        gl.screen.use()
        gl.enable_only(moderngl.NOTHING)
        self._presenter.program["opaque"].value = opaque
        self._presenter.render(vertices=3)
        self._check()

    @_in_driver
    def read(self) -> bytes:
        """The SCREEN as RGB, the bottom row first."""
        pixels: bytes = self._targets[SCREEN].framebuffer.read(components=3)
        self._check()
        return pixels

    def close(self) -> None:
        """A window's context goes with the window."""
        if self._standalone:
            self._gl.release()

    def _check(self) -> None:
        try:
            # A lost context may report no error, but it makes no object.
            self._gl.buffer(reserve=4).release()
        except moderngl.Error as failure:
            raise DeviceError("its context was lost") from failure
        if (error := self._gl.error) != "GL_NO_ERROR":
            raise DeviceError(f"the driver reported {error}")

    def _compile(self, vertex: str, fragment: str) -> Any:
        header = f"#version {VERSION} core\n"
        program = self._gl.program(vertex_shader=header + vertex, fragment_shader=header + fragment)
        for unit, name in enumerate(SAMPLERS):
            if sampler := program.get(name, None):
                sampler.value = unit
        return program

    def _add_target(self, handle: int, size: tuple[int, int], kind: Target) -> None:
        gl = self._gl
        colours = []
        depth = None
        if kind is Target.MULTISAMPLED:
            samples = min(MOST_SAMPLES, gl.max_samples)
            colours.append(gl.renderbuffer(size, samples=samples))
            depth = gl.depth_renderbuffer(size, samples=samples)
        else:
            texture = gl.depth_texture(size) if kind is Target.SHADOW else gl.texture(size, 4)
            texture.filter = moderngl.LINEAR, moderngl.LINEAR
            texture.repeat_x = texture.repeat_y = False
            self._textures[handle] = texture
            if kind is Target.SHADOW:
                texture.compare_func = "<="
                depth = texture
            else:
                colours.append(texture)
        if kind is Target.COLOUR_AND_DEPTH:
            depth = gl.depth_renderbuffer(size)
        attachments = [*colours, depth] if depth else colours
        self._targets[handle] = _Target(gl.framebuffer(colours, depth), attachments)

    @_in_driver
    def _upload(self, uniforms: Floats32, data: Floats32) -> None:
        self._uniforms = self._uniforms or self._gl.buffer(reserve=uniforms.nbytes, dynamic=True)
        self._uniforms.write(uniforms)
        self._uniforms.bind_to_uniform_block(0)
        rows = data.size // (4 * DATA_WIDTH)
        if self._data and self._data.height < rows:
            self._data.release()
            self._data = None
        if not self._data:
            self._data = self._gl.texture(
                (DATA_WIDTH, max(64, 1 << rows.bit_length())), 4, dtype="f4"
            )
            self._data.filter = moderngl.NEAREST, moderngl.NEAREST
        self._data.write(data, viewport=(0, 0, DATA_WIDTH, rows))
        self._data.use(SAMPLERS.index("data"))
        self._gl.depth_func = "<="

    def _calls_for(self, commands: list[Row]) -> list[_Call]:
        """Without those that would set what is set already."""
        calls: list[_Call] = []
        state = -1
        bound: Row = 0, 0, 0, 0
        draw = Command.DRAW.value
        for row in commands:
            if row[0] != draw:
                state = -1
                calls.append((self._change_target, row))
                continue
            _, program, mesh, instances, first, variant, wanted = row[:7]
            array = self._meshes[mesh].arrays.get(program) or self._vertex_array(mesh, program)
            if wanted != state:
                state = wanted
                calls.append((self._set_state, _settings(state)))
            if (textures := row[7:]) != bound:
                for unit, texture in enumerate(textures):
                    if texture and texture != bound[unit]:
                        calls.append((self._textures[texture].use, unit))
                bound = textures
            calls.append((_render, (array, _TWO_INTEGERS.pack(first, variant), instances)))
        return calls

    @_in_driver
    def _call(self, blocks: list[Block]) -> None:
        for block in blocks:
            for function, argument in block.prepared:
                function(argument)

    def _change_target(self, row: Row) -> None:
        framebuffer = self._targets[row[1]].framebuffer
        if row[0] == Command.RESOLVE:
            self._gl.copy_framebuffer(self._targets[row[2]].framebuffer, framebuffer)
            return
        self._framebuffer = framebuffer
        framebuffer.viewport = row[2:6]
        framebuffer.depth_mask = True
        framebuffer.use()
        if row[6]:
            framebuffer.clear()

    def _set_state(self, state: tuple[Any, ...]) -> None:
        capabilities, blending, face, depth_mask = state
        self._gl.enable_only(capabilities)
        self._gl.blend_func = blending
        self._gl.cull_face = face
        self._framebuffer.depth_mask = depth_mask

    @_in_driver
    def _vertex_array(self, mesh: int, program: int) -> Any:
        vertices, indices, arrays = self._meshes[mesh]
        compiled = self._programs[program]
        used = [name for name in ATTRIBUTES if compiled.get(name, None)]
        layout = [f"{size}f" if name in used else f"{size}x4" for name, size in ATTRIBUTES.items()]
        array = self._gl.vertex_array(compiled, [(vertices, " ".join(layout), *used)], indices)
        array.extra = compiled.get("draw", None)
        arrays[program] = array
        return array


def _render(draw: tuple[Any, bytes, int]) -> None:
    array, uniform, instances = draw
    if array.extra:
        array.extra.write(uniform)
    array.render(instances=instances)


@functools.cache
def _settings(bits: int) -> tuple[int, tuple[int, ...], str, bool]:
    state = State(bits)
    capabilities = moderngl.NOTHING
    if state & State.DEPTH_TEST:
        capabilities |= moderngl.DEPTH_TEST
    if state & (State.BLEND | State.ADD):
        capabilities |= moderngl.BLEND
    if state & (State.CULL_BACK | State.CULL_FRONT):
        capabilities |= moderngl.CULL_FACE
    rest = moderngl.ONE_MINUS_SRC_ALPHA
    blending = (
        (moderngl.ONE,) * 4 if state & State.ADD else (moderngl.ONE, rest, moderngl.ZERO, rest)
    )
    face = "front" if state & State.CULL_FRONT else "back"
    return capabilities, blending, face, bool(state & State.DEPTH_WRITE)


def _context(standalone: bool) -> Any:
    try:
        if standalone:
            # EGL needs no display.
            settings: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
            context = moderngl.create_context(require=VERSION, standalone=True, **settings)
        else:
            moderngl.init_context()
            context = moderngl.get_context()
    except Exception as error:  # glcontext raises the base class
        raise DeviceError(" ".join(str(error).split())) from error
    if context.version_code < VERSION:
        raise DeviceError(f"the driver has only version {context.version_code / 100:.1f} of 3.3")
    return context
