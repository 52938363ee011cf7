"""The GPU back end, on any device."""

from gameod.content.pack.scene import Sampler
from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.decoding import DecodedImage
from gameod.ui.render.draw_list import DrawList, Floor
from gameod.ui.render.gpu.batches import MOST_TEXELS, Batcher, Looks
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.gpu.device import Device, DeviceError
from gameod.ui.render.gpu.passes import Passes
from gameod.ui.render.gpu.primitives import write_primitives
from gameod.ui.render.gpu.programs import Programs
from gameod.ui.render.gpu.targets import Targets
from gameod.ui.render.gpu.uniforms import has_mirror, shadow_view, uniforms_of
from gameod.ui.render.gpu.uploads import Uploads

SHADOW_SIDES = 2048, 1024
"""Of the shadow map, without and with thrift."""
THRIFTY_PIXELS = 2_400_000
"""With thrift, a larger picture is drawn at half its size."""

Viewport = tuple[int, int, int, int]


class Gpu:
    """Raises DeviceError if the driver cannot compile the shaders."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._programs = Programs(device)
        self._uploads = Uploads(device)
        self._targets = Targets(device)
        self._commands = CommandBuffer()
        self.failure = ""
        """Why it draws no more."""

    def draw(
        self, draw_list: DrawList, assets: Assets, viewport: Viewport, batcher: Batcher
    ) -> bool:
        """To a viewport of the screen, from its bottom left. Returns False once it has failed."""
        if not self.failure:
            try:
                self._draw(draw_list, assets, viewport, batcher)
            except DeviceError as error:
                self.failure = str(error) or "the driver failed"
        return not self.failure

    def _draw(
        self, draw_list: DrawList, assets: Assets, viewport: Viewport, batcher: Batcher
    ) -> None:
        commands, uploads, thrifty = self._commands, self._uploads, assets.pace.thrifty
        size = viewport[2:]
        if thrifty and size[0] * size[1] > THRIFTY_PIXELS:
            size = size[0] // 2, size[1] // 2
        draw_list = draw_list.resized(size)
        commands.clear()
        uploads.begin_picture(assets.decoded.has_improved, assets.pace.spare_seconds)
        side = SHADOW_SIDES[thrifty]
        shadow = shadow_view(draw_list, side)
        selection = batcher.select(draw_list, assets, shadow)
        looks = Looks(assets, uploads)
        batches = batcher.batches(selection, looks, commands)
        assets.triangles += batches.triangles
        passes = Passes(
            commands=commands,
            programs=self._programs,
            targets=self._targets.picture(size),
            shadow_map=self._targets.shadow_map(side),
            white=uploads.white,
            batches=batches,
            primitives=write_primitives(commands, draw_list),
        )
        floor = draw_list.floor or Floor()
        image = assets.named(floor.image, DecodedImage) if floor.image else None
        image = image if image and image.ready else None
        if shadow:
            passes.shadows()
        if has_mirror(draw_list):
            passes.mirror()
        passes.scene(
            sky=uploads.sky(draw_list.sky) if draw_list.sky else uploads.white,
            floor=looks.texture(image, Sampler(), MOST_TEXELS),
            flat=draw_list.flat,
        )
        if draw_list.glow:
            passes.glow()
        passes.finish(viewport)
        floor_light = min(1, floor.brightest / max(*image.mean.tolist(), 1)) if image else None
        uniforms = uniforms_of(draw_list, selection.instances.scale, shadow, floor_light)
        commands.run(self._device, uniforms)
        assets.refining |= uploads.pending
