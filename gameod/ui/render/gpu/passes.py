"""The passes of one picture: its shadows, its mirror image, the picture itself, and its glow."""

from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from attrs import frozen

from gameod.ui.render.gpu.batches import Batches, Run
from gameod.ui.render.gpu.commands import CommandBuffer, Variant, draw_row, target_row
from gameod.ui.render.gpu.device import SCREEN, Block, Command, Row, State
from gameod.ui.render.gpu.primitives import Primitives, Records
from gameod.ui.render.gpu.programs import Programs
from gameod.ui.render.gpu.targets import PictureTargets, Sized

_TESTED = State.DEPTH_TEST.value
_OPAQUE = (State.DEPTH_TEST | State.DEPTH_WRITE).value
_CULLED = _OPAQUE | State.CULL_BACK.value
_BLEND, _ADD = State.BLEND.value, State.ADD.value
_DRAW = Command.DRAW.value
_ONCE = 0, 1
_KEPT_RUNS = 32
"""Enough for the passes of four views."""


class GlowStep(IntEnum):
    """The variants of `glow.glsl`."""

    EXTRACT = 0
    SHRINK = 1
    ENLARGE = 2
    COMBINE = 3


@frozen
class Passes:
    """Each method adds the commands of one."""

    commands: CommandBuffer
    programs: Programs
    targets: PictureTargets
    shadow_map: Sized
    white: int
    """A texture for a unit that has none."""
    batches: Batches
    primitives: Primitives

    def shadows(self) -> None:
        commands, programs, white = self.commands, self.programs, self.white
        commands.target(*self.shadow_map, clear=True)
        for run in self.batches.figures, self.batches.things:
            commands.add(_shadow_block(run, programs.piece_depth, white))
        facets, textures = self.primitives.facets, (white, white, white, 0)
        commands.draw(
            programs.facet_depth, programs.triangle, facets, Variant.SHADOW, _OPAQUE, textures
        )

    def mirror(self) -> None:
        programs, primitives = self.programs, self.primitives
        self.commands.target(*self.targets.mirror, clear=True)
        self._draw(programs.wall, programs.box, primitives.walls, _CULLED, Variant.MIRROR)
        self._draw(programs.facet, programs.triangle, primitives.facets, _CULLED, Variant.MIRROR)
        self._pieces(self.batches.figures, _OPAQUE, Variant.MIRROR)
        self._pieces(self.batches.things, _OPAQUE, Variant.MIRROR)
        # The glow's first level is free until the picture has been drawn.
        rows = self._step(GlowStep.SHRINK, self.targets.mirror, self.targets.glow[0])
        self.commands.add(Block(rows))

    def scene(self, sky: int, floor: int, flat: bool) -> None:
        """On a map, what the game adds goes over the scene, and its figures over all else."""
        programs, primitives = self.programs, self.primitives
        own = Variant.FRONT if flat else Variant.MAIN
        tested = 0 if flat else _TESTED
        self.commands.target(*self.targets.multisampled, clear=True)
        self._draw(programs.facet, programs.triangle, primitives.held, _CULLED, Variant.FRONT)
        self._draw(programs.wall, programs.box, primitives.walls, _CULLED)
        if not flat:
            self._own(own)
        self._pieces(self.batches.things, _OPAQUE, Variant.MAIN)
        textures = sky, floor, self.targets.glow[0].handle, self.shadow_map.handle
        self.commands.draw(programs.backdrop, programs.cover, _ONCE, 0, _TESTED, textures)
        self._draw(programs.wall_light, programs.strip, primitives.walls, _TESTED | _ADD)
        self._draw(programs.polygon, programs.triangle, primitives.polygons, tested | _BLEND)
        self._draw(programs.line, programs.strip, primitives.lines, 0 if flat else _OPAQUE)
        if flat:
            self._own(own)
        for run in self.batches.blended:
            self._pieces(run, _TESTED | _BLEND, own if run.own else Variant.MAIN)
        self._draw(programs.line, programs.strip, primitives.particles, tested)
        self._draw(programs.line, programs.strip, primitives.beams, tested | _BLEND)
        self._draw(programs.light, programs.strip, primitives.lights, tested | _ADD)
        self.commands.resolve(self.targets.multisampled.handle, self.targets.resolved.handle)

    def glow(self) -> None:
        targets = self.targets
        if not targets.glowing:
            rows = self._step(GlowStep.EXTRACT, targets.resolved, targets.glow[0])
            for finer, coarser in pairwise(targets.glow):
                rows += self._step(GlowStep.SHRINK, finer, coarser)
            for coarser, finer in pairwise(reversed(targets.glow)):
                rows += self._step(GlowStep.ENLARGE, coarser, finer, _BLEND)
            targets.glowing = Block(rows)
        self.commands.add(targets.glowing)

    def finish(self, viewport: tuple[int, int, int, int]) -> None:
        screen, glow = Sized(SCREEN, viewport), self.targets.glow[0].handle
        rows = self._step(GlowStep.COMBINE, self.targets.resolved, screen, second=glow)
        self.commands.add(Block(rows))

    def _own(self, variant: Variant) -> None:
        programs = self.programs
        self._pieces(self.batches.figures, _OPAQUE, variant)
        self._draw(programs.facet, programs.triangle, self.primitives.facets, _CULLED, variant)

    def _pieces(self, run: Run, state: int, variant: Variant) -> None:
        textures = self.white, self.shadow_map.handle
        self.commands.add(_piece_block(run, self.programs.piece, variant, state, *textures))

    def _draw(
        self, program: int, mesh: int, records: Records, state: int, variant: int = Variant.MAIN
    ) -> None:
        textures = self.white, self.white, self.white, self.shadow_map.handle
        self.commands.draw(program, mesh, records, variant, state, textures)

    def _step(
        self, step: GlowStep, source: Sized, destination: Sized, state: int = 0, second: int = 0
    ) -> list[Row]:
        programs = self.programs
        textures = source.handle, second or self.white, self.white, self.shadow_map.handle
        return [
            target_row(*destination, clear=False),
            draw_row(programs.glow, programs.cover, _ONCE, step, state, textures),
        ]


@lru_cache(_KEPT_RUNS)
def _piece_block(
    run: Run, program: int, variant: Variant, state: int, white: int, shadows: int
) -> Block:
    view = variant.value
    rows: list[Row] = [
        (_DRAW, program, mesh, total, first, view, state | cull, image, glow, white, shadows)
        for (mesh, _, cull, image, glow, _, _), first, total, _ in run.batches
    ]
    return Block(rows)


@lru_cache(_KEPT_RUNS)
def _shadow_block(run: Run, program: int, white: int) -> Block:
    view = Variant.SHADOW.value
    rows: list[Row] = [
        (_DRAW, program, look.mesh, casters, first, view, _OPAQUE, look.image, white, white, 0)
        for look, first, _, casters in run.batches
        if casters
    ]
    return Block(rows)
