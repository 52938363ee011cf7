"""Finds a game's painter, and makes one of a sketch."""

import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import pygame
from attrs import evolve

from gameod.catalog import load
from gameod.game import AnyGame, Outcome, Pose, Simulation
from gameod.net.text import printable
from gameod.ui.painter import HUD_PARTS, Frame, Painter
from gameod.ui.sketch import Keys, Place, Scene, Sketch
from gameod.ui.sketching.camera import Framing, frame_place, frame_shot
from gameod.ui.sketching.input import MOVES, Pixel, SketchInput, button_action
from gameod.ui.sketching.sounds import SketchSounds
from gameod.ui.toolkit.canvas import CENTRE, Canvas, Spans
from gameod.ui.toolkit.controls import Action, Controls
from gameod.ui.toolkit.names import check_name
from gameod.ui.toolkit.palette import GOLD, NIGHT, TEXT, WHITE

MARGIN = 40
"""Above and below the picture, for the banner and the hints."""
LABEL_GAP = 14
"""From a body's edge to the middle of its label."""
NEWS_LIMIT = 80


def painter_of(game: AnyGame) -> type[Painter]:
    """Raises ValueError with a line for the user."""
    if reference := game.painter:
        owner = next(kind for kind in type(game).__mro__ if "painter" in vars(kind))
        found = load(reference if ":" in reference else f"{owner.__module__}:{reference}")
    else:
        found = _sketch_beside(game)
    if isinstance(found, type) and issubclass(found, Sketch):
        return sketch_painter(game, found)
    if not (isinstance(found, type) and issubclass(found, Painter)):
        raise ValueError(f"the game {type(game).__name__} has no painter, so it cannot be shown")
    for name in found.hidden:
        check_name(name, HUD_PARTS, "part of the HUD")
    return found


def _sketch_beside(game: AnyGame) -> type[Sketch] | None:
    """The one that is defined in the game's module, or else in that of a game that it extends."""
    for owner in type(game).__mro__:
        values = getattr(sys.modules.get(owner.__module__), "__dict__", {}).values()
        own = [v for v in values if isinstance(v, type) and v.__module__ == owner.__module__]
        sketches = [kind for kind in own if issubclass(kind, Sketch)]
        if len(sketches) > 1:
            names = " or ".join(repr(kind.__name__) for kind in sketches)
            raise ValueError(f"set the `painter` of {type(game).__name__} to {names}")
        if sketches:
            return sketches[0]
    return None


def sketch_painter(game: AnyGame, sketch: type[Sketch]) -> type[Painter]:
    """Raises ValueError for a misspelt input or part of the HUD."""
    hidden = _names(sketch.hidden)
    for name in hidden:
        check_name(name, (*HUD_PARTS, "labels", "pointer", "move"), "part of the HUD")
    if isinstance(game, Simulation) and type(game).scores is Simulation.scores:
        hidden = (*hidden, "scores")
    buttons = [
        Action(button_action(name), name.capitalize(), _names(inputs))
        for name, inputs in sketch.buttons.items()
    ]
    hints = {name: [button_action(name)] for name in sketch.buttons}
    if sketch.command is not Sketch.command and "move" not in hidden:
        hints = {"move": [move.name for move in MOVES], **hints}
    own = {
        "game": game,
        "sketch_type": sketch,
        "tagline": sketch.tagline,
        "actions": (*MOVES, *buttons),
        "hints": hints,
        "hidden": hidden,
        "pointer": "pointer" not in hidden,
        "split_screen": sketch.split_screen and ("move" in hints or _has_keys(buttons)),
    }
    return type(sketch.__name__, (SketchPainter,), own)


def _has_keys(buttons: list[Action]) -> bool:
    """Only one player can have the mouse."""
    return any(not name.startswith("mouse:") for button in buttons for name in button.inputs)


def _names(given: Any) -> tuple[str, ...]:
    """`("SPACE")`, without its comma, is a string."""
    return (given,) if isinstance(given, str) else tuple(given)


class SketchPainter(Painter):
    game: ClassVar[AnyGame]
    sketch_type: ClassVar[type[Sketch]]

    def __init__(self) -> None:
        pygame.font.init()
        self.sketch = self.sketch_type()
        self._screen = pygame.Surface(self.sketch.size)
        self._scene: Scene[Any, Any] | None = None
        self._shown = self._screen.get_rect()
        """The pixels of the window that the picture fills."""
        self._framing = Framing()
        self._input = SketchInput(self.sketch.buttons, self._to_picture, self._on_picture)
        self._sounds = SketchSounds()
        self._pressed_at: int | None = None
        """The last tick in which the sketch was told of a press."""
        self._sent: Any = None
        self._actions: list[Any] = []
        self._is_backdrop = False
        """Whether the picture is cropped to fill the window."""

    # Input

    @property
    def typing(self) -> bool:
        return self._scene is not None and bool(self.sketch.typing(self._scene))

    def commands(self, controls: Controls, tick: int, body: Any | None) -> list[Any]:
        """Each press has a tick to itself, however brief it was, and whatever shared its frame."""
        if not (scene := self._scene):
            return []
        self._input.gather(controls, scene)
        if tick == self._pressed_at:
            return []
        if self._input.press_waiting:
            self._pressed_at = tick
        keys = self._input.next_keys(controls, scene)
        self._actions += self.sketch.actions(keys) or ()
        return self._changed_command(keys, tick)

    def take_actions(self) -> list[Any]:
        actions, self._actions = self._actions, []
        return actions

    def _changed_command(self, keys: Keys, tick: int) -> list[Any]:
        if isinstance(self.game, Simulation):  # whose client leaves out repeats
            held = self.sketch.command(keys)
            return [] if held is None else [held]
        scene = keys.scene
        track = scene.nearby.tracks.get(scene.me or 0)
        if not track or (command := self.sketch.command(keys)) is None:
            return []
        body = track.at(tick)
        after = self.game.control(body, command, scene.nearby)
        pressed = keys.tapped or keys.clicked
        waiting_already = after is None and command == self._sent and not pressed
        if after == body or waiting_already:
            return []
        self._sent = command
        return [command]

    def _on_picture(self, pixel: Pixel) -> bool:
        return self._shown.collidepoint(pixel)

    def _to_picture(self, pixel: Pixel) -> Pixel:
        """The nearest pixel of the picture, which need not fill the window."""
        width, height = self._screen.get_size()
        scale = width / max(self._shown.width, 1)
        x = (pixel[0] + 0.5 - self._shown.left) * scale
        y = (pixel[1] + 0.5 - self._shown.top) * scale
        return max(0, min(int(x), width - 1)), max(0, min(int(y), height - 1))

    # Drawing

    def draw(self, canvas: Canvas, frame: Frame) -> None:
        self._shown = self._screen.get_rect().fit(self._room(canvas))
        scene = self._scene_of(frame)
        self._framing = self._next_framing(frame, scene)
        scene = self._scene = evolve(scene, camera=self._framing.camera)
        self.sketch.draw(self._screen, scene)
        self._sounds.play(frame, self._screen.get_rect(topleft=scene.camera))
        self._show_picture(canvas.surface)
        if "labels" not in self.hidden:
            self._draw_labels(canvas, scene)
        if banner := self.sketch.banner(scene):
            canvas.label([(banner, GOLD)], (canvas.width / 2, MARGIN / 2 + 1), 18, CENTRE)

    def is_out(self, frame: Frame) -> bool:
        return self._scene is not None and bool(self.sketch.is_out(self._scene))

    def backdrop(self, canvas: Canvas, seconds: float) -> bool:
        self._is_backdrop = True
        if self.sketch_type.backdrop is Sketch.backdrop:
            return False
        self.sketch.backdrop(self._screen, seconds)
        self._shown = self._screen.get_rect().fit(self._room(canvas))
        self._show_picture(canvas.surface)
        return True

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        line = printable(self.sketch.news(outcome), NEWS_LIMIT)
        colour = frame.colours[outcome.actors[0]] if outcome.actors else TEXT
        return [(line, colour)] if line else []

    def _room(self, canvas: Canvas) -> pygame.Rect:
        """With no banner and no hints, the picture may fill the window."""
        if self._is_backdrop:
            window, picture = canvas.surface.get_rect(), self._screen.get_rect()
            scale = max(window.width / picture.width, window.height / picture.height)
            room = pygame.Rect(0, 0, picture.width * scale + 1, picture.height * scale + 1)
            room.center = window.center
            return room
        bare = "hints" in self.hidden and self.sketch_type.banner is Sketch.banner
        margin = 0 if bare else MARGIN
        return canvas.pixels((0, margin, canvas.width, canvas.height - 2 * margin))

    def _scene_of(self, frame: Frame) -> Scene[Any, Any]:
        """With the camera where it was in the last frame."""
        picture, poses = frame.picture, self._poses(frame)
        return Scene(
            world=frame.nearby.world if picture.world is None else picture.world,
            scenery=frame.nearby.scenery if picture.scenery is None else picture.scenery,
            nearby=frame.nearby,
            tick=picture.tick,
            bodies={player: shown.body for player, shown in picture.bodies.items()},
            places={key: (pose.x, pose.y) for key, pose in poses.items()},
            poses=poses,
            colours=frame.colours,
            me=frame.me,
            profile=picture.profile,
            outcomes=frame.outcomes,
            cues=frame.cues,
            content=frame.content,
            seconds=frame.seconds,
            camera=self._framing.camera,
            pointer=self._to_picture(frame.controls.pointer),
            line=frame.controls.text_input.line,
            player=self._sounds.request,
        )

    def _poses(self, frame: Frame) -> Mapping[Any, Pose]:
        if isinstance(self.game, Simulation):
            return frame.picture.poses
        return {
            player: Pose(shown.x, shown.y, shown.facing, self.game.pose(shown.body).radius)
            for player, shown in frame.picture.bodies.items()
        }

    def _next_framing(self, frame: Frame, scene: Scene[Any, Any]) -> Framing:
        if viewpoint := frame.viewpoint:
            metre = self.game.metre
            centre = viewpoint.focus[0] * metre, viewpoint.focus[1] * metre
            actors = [scene.places[player] for player in frame.followed if player in scene.places]
            return frame_shot(self.sketch, centre, viewpoint.span * metre, actors)
        focus = self.sketch.focus(scene) if self.sketch.world_size else (0, 0)
        return self._framing if focus is None else frame_place(self.sketch, focus)

    @property
    def _scale(self) -> float:
        """Pixels of the window to one of the picture."""
        return self._shown.width * self._framing.zoom / self._screen.get_width()

    def _to_window(self, pixel: Place) -> Place:
        left, top = self._framing.crop
        x = self._shown.left + (pixel[0] - left) * self._scale
        y = self._shown.top + (pixel[1] - top) * self._scale
        return x, y

    def _show_picture(self, window: pygame.Surface) -> None:
        shown, scale = self._shown, self._scale
        # A crop begins and ends within a pixel, so it touches up to two more than its size.
        part = pygame.Rect(self._framing.crop, (shown.width / scale + 2, shown.height / scale + 2))
        part = part.clip(self._screen.get_rect())
        size = round(part.width * scale), round(part.height * scale)
        picture = pygame.transform.smoothscale(self._screen.subsurface(part), size)
        clip = window.get_clip()
        window.fill(NIGHT)
        window.set_clip(shown)
        window.blit(picture, self._to_window(part.topleft))
        window.set_clip(clip)

    def _draw_labels(self, canvas: Canvas, scene: Scene[Any, Any]) -> None:
        for number, player in scene.nearby.players.items():
            if number not in scene.places:
                continue
            x, y = self._to_window(scene.to_screen(scene.places[number]))
            if not self._shown.collidepoint(x, y):
                continue
            reach = scene.poses[number].radius * self._scale + LABEL_GAP * canvas.scale
            fits_above = y - reach >= self._shown.top + LABEL_GAP / 2 * canvas.scale
            y += -reach if fits_above else reach
            name, ink = ("YOU", WHITE) if number == scene.me else (player.name, TEXT)
            canvas.text(name, (x / canvas.scale, y / canvas.scale), 12, ink, CENTRE)
