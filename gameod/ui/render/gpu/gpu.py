"""The GPU back end, on any device."""

from bisect import bisect_left

from gameod.content.pack.scene import Sampler
from gameod.ui.render.assets.assets import Assets
from gameod.ui.render.assets.culling import Limits
from gameod.ui.render.assets.decoding import DecodedImage
from gameod.ui.render.draw_list import DrawList, Floor
from gameod.ui.render.gpu.batches import MOST_TEXELS, Batcher
from gameod.ui.render.gpu.commands import CommandBuffer
from gameod.ui.render.gpu.device import Device, DeviceError
from gameod.ui.render.gpu.passes import Passes
from gameod.ui.render.gpu.primitives import write_primitives
from gameod.ui.render.gpu.programs import Programs
from gameod.ui.render.gpu.targets import Targets
from gameod.ui.render.gpu.uniforms import shadow_view, uniforms_of
from gameod.ui.render.gpu.uploads import Uploads

MOST_THINGS = 4000
SHADOW_SIDES = 2048, 1024
"""Of the shadow map, without and with thrift."""
THRIFTY_PIXELS = 2_400_000
"""With thrift, a larger picture is drawn at half its size."""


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
        self, draw_list: DrawList, assets: Assets, viewport: tuple[int, int, int, int]
    ) -> bool:
        """To a viewport of the screen, from its bottom left. Returns False once it has failed."""
        if not self.failure:
            try:
                self._draw(draw_list, assets, viewport)
            except DeviceError as error:
                self.failure = str(error) or "the driver failed"
        return not self.failure

    def _draw(
        self, draw_list: DrawList, assets: Assets, viewport: tuple[int, int, int, int]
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
        limits = Limits(MOST_THINGS, around=shadow.radius if shadow else 0)
        instances = assets.instances(draw_list, draw_list.figures, limits)
        batcher = Batcher(assets, uploads, commands)
        batches = batcher.batches(instances, draw_list.camera, shadow)
        opaque = bisect_left(batches, True, key=lambda batch: batch[0].blended)
        passes = Passes(
            commands=commands,
            programs=self._programs,
            targets=self._targets.picture(size),
            shadow_map=self._targets.shadow_map(side),
            white=uploads.white,
            opaque=batches[:opaque],
            blended=batches[opaque:],
            primitives=write_primitives(commands, draw_list),
        )
        floor = draw_list.floor or Floor()
        image = assets.named(floor.image, DecodedImage) if floor.image else None
        image = image if image and image.ready else None
        if shadow:
            passes.shadows()
        if floor.gloss and not draw_list.flat:
            passes.mirror()
        passes.scene(
            sky=uploads.sky(draw_list.sky) if draw_list.sky else uploads.white,
            floor=batcher.texture(image, Sampler(), MOST_TEXELS),
            flat=draw_list.flat,
        )
        if draw_list.glow:
            passes.glow()
        passes.finish(viewport)
        floor_light = min(1, floor.brightest / max(*image.mean.tolist(), 1)) if image else None
        commands.run(self._device, uniforms_of(draw_list, instances.scale, shadow, floor_light))
        assets.refining |= uploads.pending
