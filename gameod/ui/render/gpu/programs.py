"""The shaders, and the few meshes that they all stretch into shape."""

from importlib.resources import files

import numpy as np

from gameod.ui.render.gpu.commands import COPIES
from gameod.ui.render.gpu.device import ATTRIBUTES, VERTEX_FLOATS, Device

_U = ATTRIBUTES["position"] + ATTRIBUTES["normal"]
"""The column of a vertex that has its copy's number."""
_BOX_SIDES = (0, 4, 5, 1), (6, 2, 3, 7), (1, 5, 7, 3), (2, 0, 1, 3), (4, 6, 7, 5)
"""All but the underside, anticlockwise from outside."""


class Programs:
    def __init__(self, device: Device) -> None:
        self.piece = _compile(device, "piece")
        self.piece_depth = _compile(device, "piece", "#define DEPTH_ONLY")
        self.facet = _compile(device, "facet")
        self.facet_depth = _compile(device, "facet", "#define DEPTH_ONLY")
        self.polygon = _compile(device, "polygon")
        self.wall = _compile(device, "wall")
        self.wall_light = _compile(device, "wall_light")
        self.line = _compile(device, "line")
        self.light = _compile(device, "light")
        self.backdrop = _compile(device, "backdrop")
        self.glow = _compile(device, "glow")

        self.cover = _mesh(device, [(1, 0, 0), (0, 1, 0), (0, 0, 0)], [0, 1, 2], copies=1)
        """For a triangle over the whole target."""
        self.triangle = _mesh(device, [(1, 0, 0), (0, 1, 0), (0, 0, 1)], [0, 1, 2])
        """Each corner is its own weight."""
        corners = [(x, y, z) for x in (0, 1) for y in (-1, 1) for z in (0, 1)]
        self.box = _mesh(device, corners, [s[k] for s in _BOX_SIDES for k in (0, 1, 2, 0, 2, 3)])
        self.strip = _mesh(device, corners[::2], [0, 2, 3, 0, 3, 1])
        """The box's underside."""


def _compile(device: Device, name: str, definitions: str = "") -> int:
    """A program's file has its vertex shader, and then its fragment shader."""
    common, before_vertex, before_fragment, source = (
        (files("gameod.ui.render.gpu") / "shaders" / f"{part}.glsl").read_text("utf-8")
        for part in ("common", "vertex", "fragment", name)
    )
    vertex, fragment = source.split("// FRAGMENT")
    return device.create_program(
        vertex="\n".join([definitions, common, before_vertex, vertex]),
        fragment="\n".join([definitions, common, before_fragment, fragment]),
    )


def _mesh(
    device: Device, positions: list[tuple[int, int, int]], indices: list[int], copies: int = COPIES
) -> int:
    vertices = np.zeros((copies, len(positions), VERTEX_FLOATS), np.float32)
    vertices[:, :, :3] = positions
    vertices[:, :, _U] = np.arange(copies)[:, None]
    corners = np.add.outer(len(positions) * np.arange(copies), indices)
    mesh = device.create_mesh(copies * len(positions), corners.astype(np.uint32).ravel())
    device.write_mesh(mesh, 0, vertices.reshape(-1, VERTEX_FLOATS))
    return mesh
