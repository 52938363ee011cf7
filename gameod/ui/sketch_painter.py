"""Finds a game's painter, and makes one of a sketch."""

from collections import deque
from typing import Any, ClassVar

import pygame

from gameod.catalog import load
from gameod.game import AnyGame, Outcome
from gameod.net.text import printable
from gameod.ui.painter import Frame, Painter
from gameod.ui.sketch import Keys, Scene, Sketch
from gameod.ui.toolkit.canvas import CENTRE, Canvas, Spans
from gameod.ui.toolkit.controls import Action, Controls, Press
from gameod.ui.toolkit.palette import GOLD, NIGHT, TEXT, WHITE

MARGIN = 40
"""Above and below the picture, for the banner and the hints."""
CLOSER = 0.35
"""A shot of some players is wider than most whole sketches, so only this much of it is shown."""
MAX_PRESSES = 12
"""That wait for a tick each. Past this the oldest go, so that control soon returns."""
MOVES = tuple(
    Action(f"move_{way}", f"Move {way}", (way.upper(), key, f"pad:stick_{way}", f"pad:{way}"))
    for way, key in zip(("left", "right", "up", "down"), "ADWS", strict=True)
)


def painter_of(game: AnyGame) -> type[Painter]:
    """Raises ValueError with a line for the user."""
    owner = next(kind for kind in type(game).__mro__ if "painter" in vars(kind))
    reference = game.painter or ""
    found = reference and load(reference if ":" in reference else f"{owner.__module__}:{reference}")
    if isinstance(found, type) and issubclass(found, Sketch):
        return sketch_painter(game, found)
    if not (isinstance(found, type) and issubclass(found, Painter)):
        raise ValueError(f"the game {type(game).__name__} has no painter, so it cannot be shown")
    return found


def sketch_painter(game: AnyGame, sketch: type[Sketch]) -> type[Painter]:
    buttons = [
        Action(f"button_{name}", name.capitalize(), (keys,) if isinstance(keys, str) else (*keys,))
        for name, keys in sketch.buttons.items()
    ]
    hints = {name: [f"button_{name}"] for name in sketch.buttons}
    own = {
        "game": game,
        "sketch_type": sketch,
        "tagline": sketch.tagline,
        "actions": (*MOVES, *buttons),
        "hints": {"move": [move.name for move in MOVES], **hints},
    }
    return type(sketch.__name__, (SketchPainter,), own)


class SketchPainter(Painter):
    """Runs a `Sketch` as a `Painter`."""

    game: ClassVar[AnyGame]
    sketch_type: ClassVar[type[Sketch]]

    def __init__(self) -> None:
        self.sketch = self.sketch_type()
        self._screen = pygame.Surface(self.sketch.size)
        self._scene: Scene[Any, Any] | None = None
        self._shown = self._screen.get_rect()
        """The pixels of the window that the picture fills."""
        self._presses: deque[Press] = deque(maxlen=MAX_PRESSES)
        self._press: tuple[int, Press] | None = None
        """The last that the sketch was told of, with its tick."""
        self._sent: Any = None

    def commands(self, controls: Controls, tick: int, body: Any | None) -> list[Any]:
        if not (scene := self._scene) or not (track := scene.nearby.tracks.get(scene.me or 0)):
            self._presses.clear()
            return []
        press = self._next_press(controls, tick)
        command, body = self.sketch.command(self._keys(press)), track.at(tick)
        if command is None:
            return []
        after = self.game.control(body, command, scene.nearby)
        waiting_already = after is None and command == self._sent and not press.begun
        if after == body or waiting_already:
            return []
        self._sent = command
        return [command]

    def draw(self, canvas: Canvas, frame: Frame) -> None:
        scene = self._scene = _scene(frame)
        self.sketch.draw(self._screen, scene)
        room = canvas.pixels((0, MARGIN, canvas.width, canvas.height - 2 * MARGIN))
        shown = self._shown = self._screen.get_rect().fit(room)
        left, top, zoom = self._framing(frame)
        scale = shown.width * zoom / self._screen.get_width()
        part = pygame.Rect(left, top, shown.width / scale + 2, shown.height / scale + 2)
        part = part.clip(self._screen.get_rect())
        x0, y0 = shown.left - left * scale, shown.top - top * scale
        size = round(part.width * scale), round(part.height * scale)
        surface, clip = canvas.surface, canvas.surface.get_clip()
        surface.fill(NIGHT)
        surface.set_clip(shown)
        picture = pygame.transform.smoothscale(self._screen.subsurface(part), size)
        surface.blit(picture, (x0 + part.left * scale, y0 + part.top * scale))
        surface.set_clip(clip)
        for player, (x, y) in scene.places.items():
            if (known := frame.nearby.players.get(player)) and part.collidepoint(x, y):
                name, ink = ("YOU", WHITE) if player == frame.me else (known.name, TEXT)
                reach = self.game.pose(scene.bodies[player]).radius * scale + 14 * canvas.scale
                row = y0 + y * scale - reach
                row += 2 * reach * (row < shown.top + 6 * canvas.scale)
                at = (x0 + x * scale) / canvas.scale, row / canvas.scale
                canvas.text(name, at, 12, ink, CENTRE)
        if banner := self.sketch.banner(scene):
            canvas.label([(banner, GOLD)], (canvas.width / 2, MARGIN / 2 + 1), 18, CENTRE)

    def report(self, outcome: Outcome, frame: Frame) -> Spans:
        line = printable(self.sketch.news(outcome), 80)
        return [(line, frame.colours[outcome.actors[0]] if outcome.actors else TEXT)] * bool(line)

    def _framing(self, frame: Frame) -> tuple[float, float, float]:
        """The top left pixel in view, and the zoom. Nothing outside the picture is shown."""
        if not (viewpoint := frame.viewpoint):
            return 0, 0, 1
        (width, height), metre = self.sketch.size, self.game.metre
        span, (x, y) = viewpoint.span * metre, (centre * metre for centre in viewpoint.focus)
        if actors := [shown for p in frame.followed if (shown := frame.picture.bodies.get(p))]:
            farthest = max(max(abs(a.x - x) * height / width, abs(a.y - y)) for a in actors)
            span = min(span, max(span * CLOSER, 2.5 * farthest))
        zoom = max(1, min(height / max(span, 1), self.sketch.zoom))
        left, top = (
            max(0, min(centre - side / zoom / 2, side - side / zoom))
            for centre, side in ((x, width), (y, height))
        )
        return left, top, zoom

    def _next_press(self, controls: Controls, tick: int) -> Press:
        """Each press has a tick to itself, however brief it was, and whatever shared its frame."""
        own = {action.name for action in self.actions}
        for press in controls.presses:
            if press.begun & own:
                self._queue(press)
        if self._press and self._press[0] == tick:
            return Press(frozenset(), self._press[1].held)
        if self._presses:
            self._press = tick, self._presses.popleft()
            return self._press[1]
        return Press(frozenset(), controls.held())

    def _queue(self, press: Press) -> None:
        """A button need not wait behind a direction that is still held: they act together."""
        moves = {move.name for move in MOVES}
        last = self._presses[-1] if self._presses else None
        if last and last.begun <= moves & press.held and not press.begun & moves:
            self._presses.pop()
        self._presses.append(press)

    def _keys(self, press: Press) -> Keys:
        left, right, up, under = (move.name in press.held for move in MOVES)
        (x, y), shown, names = pygame.mouse.get_pos(), self._shown, self.sketch.buttons
        scale = self._screen.get_width() / max(shown.width, 1)
        return Keys(
            right - left,
            under - up,
            frozenset(name for name in names if f"button_{name}" in press.held),
            frozenset(name for name in names if f"button_{name}" in press.begun),
            (round((x - shown.left) * scale), round((y - shown.top) * scale)),
        )


def _scene(frame: Frame) -> Scene[Any, Any]:
    shown = frame.picture.bodies
    bodies = {player: each.body for player, each in shown.items()}
    places = {player: (each.x, each.y) for player, each in shown.items()}
    tick = frame.picture.tick
    return Scene(
        frame.nearby, tick, bodies, places, frame.colours, frame.me, frame.outcomes, frame.content
    )
