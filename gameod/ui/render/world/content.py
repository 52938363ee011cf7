"""What a painter gets of the pack that is streaming in: its scene, its images and its files.

The decoders and the renderer are imported on first use, so that a flat game loads no NumPy.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import pygame

from gameod.content.delivery.library import Library
from gameod.errors import one_line
from gameod.ui.render.level_of_detail import LevelOfDetail

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from gameod.ui.render.assets.assets import Assets
    from gameod.ui.render.camera import Camera
    from gameod.ui.render.draw_list import Figure
    from gameod.ui.render.software.models import Models, View
    from gameod.ui.render.solid import Facets
    from gameod.ui.render.weather import Weather

DECODING_SECONDS = 0.002
FIRST_DECODING_SECONDS = 0.012
"""Of a frame; the second until all in view has been drawn once."""
MOST_PROBLEMS = 20


class Content:
    """Nothing here waits or fails for want of content: what has not come is None, or not drawn."""

    def __init__(self, library: Library | None = None) -> None:
        if library is None:
            library = Library()
            library.attach(None, begun=True)
        self.library, self.pace = library, LevelOfDetail()
        self.problems: list[str] = []
        """What has been left out, and why. Each also goes to standard error."""
        self.complete = False
        """Whether there has been a frame with every base record in view drawn."""
        self.seconds = 0.0
        """The game time, by which things move."""
        self._assets: Assets | None = None

    @property
    def assets(self) -> Assets:
        """For the back ends."""
        if not self._assets:
            from gameod.ui.render.assets.assets import Assets

            self._assets = Assets(self.library, self.pace, self.complain)
            self._assets.seconds = self.seconds
        return self._assets

    @cached_property
    def software(self) -> Models:
        """For the software back end."""
        from gameod.ui.render.software.models import Models

        return Models(self.assets)

    @property
    def preloaded(self) -> Sequence[str]:
        """The names that the pack sends unasked."""
        return list(self.library.setting.preload) if self.library.setting else []

    @property
    def decoding(self) -> bool:
        """Whether the next frames will show more of what has already come."""
        return bool(self._assets and self._assets.behind)

    @property
    def triangles(self) -> int:
        """Drawn in this frame."""
        return self._assets.triangles if self._assets else 0

    def image(self, name: str) -> pygame.Surface | None:
        """The best picture so far, which is small at first. It is shared: do not draw on it."""
        from gameod.ui.render.assets.decoding import DecodedImage

        if image := self.assets.named(name, DecodedImage):
            image.wanted = math.inf
        return image.surface if image else None

    def file(self, name: str) -> bytes | None:
        """Byte for byte, once all of it has come."""
        from gameod.ui.render.assets.decoding import DecodedFile

        file = self.assets.named(name, DecodedFile)
        return file.data if file else None

    def lacks(self, name: str) -> bool:
        """Whether the server has said that its pack has nothing of this name."""
        try:
            self.library.named(name)
        except KeyError:
            return True
        return False

    def has_model(self, name: str) -> bool:
        """Whether a figure of this name can be drawn yet."""
        return self.assets.model(name) is not None

    def has_thing(self, at: Sequence[float]) -> bool:
        """Whether the scene has a thing that stands just here, and it can be drawn yet."""
        return self.assets.has_thing(at)

    def draw_floor(
        self,
        surface: pygame.Surface,
        camera: Camera,
        name: str,
        tile: float,
        corners: ArrayLike,
        brightest: int = 255,
    ) -> bool:
        """Tile the ground with an image, at least within a convex polygon; False if it cannot.

        It is dimmed until no channel of its mean colour is above `brightest`.
        """
        return self.software.draw_floor(surface, camera, name, tile, corners, brightest)

    def render(
        self,
        camera: Camera,
        arena: float | None = None,
        figures: Sequence[Figure] = (),
        field: tuple[float, float] = (-math.inf, math.inf),
        focus: ArrayLike | None = None,
        brightness: float = 1,
        facets: Facets | None = None,
        weather: Weather | None = None,
        without: Iterable[Sequence[float]] = (),
    ) -> View:
        """The scene in software, scaled to an `arena` of this side, with `figures` and `facets`.

        It also tells the server where the camera is. `field` is the square, from the least
        coordinate to the greatest, that the game draws its own shapes in. Whatever would hide
        the point `focus` is cut away, and the things that stand at the places `without` are left
        out.
        """
        from gameod.ui.render.draw_list import DrawList
        from gameod.ui.render.weather import NIGHT

        draw_list = DrawList(
            camera,
            weather=weather or NIGHT,
            arena=arena,
            brightness=brightness,
            focus=focus,
            without=without,
        )
        return self.software.scene(draw_list, figures, [facets] if facets else [], field)

    def render_figures(self, camera: Camera, figures: Sequence[Figure]) -> View:
        """Without the scene, as for markers that nothing may hide."""
        from gameod.ui.render.draw_list import DrawList

        return self.software.without_scene(DrawList(camera, figures=list(figures)))

    def begin_frame(self, seconds: float, busy: float) -> None:
        """For the window to call, with the game time and the work that the last frame took."""
        self.pace.note(busy)
        self.seconds = seconds
        if self._assets:
            allowed = DECODING_SECONDS if self.complete else FIRST_DECODING_SECONDS
            self._assets.begin_frame(seconds, max(allowed, self.pace.spare_seconds))

    def end_frame(self) -> None:
        self.complete |= not (self._assets and self._assets.lacking)

    def complain(self, problem: str) -> None:
        """Add to the `problems`, once."""
        if problem not in self.problems and len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)
            print(f"gameod: {one_line(problem)}", file=sys.stderr)
