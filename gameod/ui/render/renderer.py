"""Draws a `DrawList` with whichever back end the canvas has."""

from gameod.ui.render.draw_list import DrawList
from gameod.ui.render.gpu.batches import Batcher
from gameod.ui.render.gpu.gpu import Gpu
from gameod.ui.render.software.backend import SoftwareBackend
from gameod.ui.render.world import Content
from gameod.ui.toolkit.canvas import Canvas


class Renderer:
    """Draws the pictures of one camera, on the GPU if there is one and otherwise in software."""

    def __init__(self) -> None:
        self._software: SoftwareBackend | None = None
        self._batcher = Batcher()

    def draw(self, canvas: Canvas, content: Content, draw_list: DrawList) -> None:
        """Cover the whole canvas. It also tells the server where the camera is.

        On a GPU, `canvas.surface` is afterwards another surface: a transparent one over the
        picture. Draw on it as usual, but do not read it or use pygame's `BLEND_` flags.
        """
        gpu, assets = canvas.gpu, content.assets
        if isinstance(gpu, Gpu) and gpu.draw(draw_list, assets, canvas.viewport, self._batcher):
            canvas.uncover()
            return
        self._software = self._software or SoftwareBackend()
        self._software.draw(canvas.surface, draw_list, content.software, content.pace.thrifty)
