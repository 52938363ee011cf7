"""Makes a sketch's `Keys` of the window's controls, so that no press is lost however brief."""

from collections import deque
from collections.abc import Callable, Collection
from typing import Any

from gameod.ui.sketch import Keys, Scene
from gameod.ui.toolkit.controls import MOUSE_BUTTONS, Action, Controls, Press
from gameod.ui.toolkit.names import NameSet

MAX_PRESSES = 12
"""That wait for a tick each. Past this the oldest go, so that control soon returns."""
MOVES = tuple(
    Action(f"move_{way}", f"Move {way}", (way.upper(), key, f"pad:stick_{way}", f"pad:{way}"))
    for way, key in zip(("left", "right", "up", "down"), "ADWS", strict=True)
)
_MOVE_NAMES = frozenset(move.name for move in MOVES)

Pixel = tuple[int, int]


def button_action(name: str) -> str:
    return f"button_{name}"


class SketchInput:
    """`to_picture` turns a pixel of the window into one of the sketch's picture.

    `on_picture` is false for a pixel in the margins, where a click points at nothing.
    """

    def __init__(
        self,
        buttons: Collection[str],
        to_picture: Callable[[Pixel], Pixel],
        on_picture: Callable[[Pixel], bool],
    ) -> None:
        self._buttons = buttons
        self._actions = _MOVE_NAMES | set(map(button_action, buttons))
        self._to_picture = to_picture
        self._on_picture = on_picture
        self._presses: deque[tuple[Press, Scene[Any, Any]]] = deque(maxlen=MAX_PRESSES)
        """Each with the scene at which it was made."""
        self._lines: deque[str] = deque(maxlen=MAX_PRESSES)
        self._text = ""
        self._wheel = 0

    @property
    def press_waiting(self) -> bool:
        return bool(self._presses or self._lines)

    def gather(self, controls: Controls, scene: Scene[Any, Any]) -> None:
        """Keep this frame's presses until `next_keys` has told of them."""
        for press in controls.presses:
            if press.begun & self._actions or press.click:
                self._queue(press, scene)
        self._lines.extend(controls.text_input.entered)
        self._text += controls.text_input.typed
        self._wheel += controls.wheel

    def next_keys(self, controls: Controls, scene: Scene[Any, Any]) -> Keys:
        """The oldest press that is waiting, or else what is held."""
        press, seen = self._presses.popleft() if self._presses else (controls.holding(), scene)
        left, right, up, down = (move.name in press.held for move in MOVES)
        x, y = self._to_picture(press.pointer)
        clicks = [press.click] if press.click and self._on_picture(press.pointer) else []
        keys = Keys(
            x=right - left,
            y=down - up,
            held=self._buttons_among(press.held),
            tapped=self._buttons_among(press.begun),
            mouse=(x + seen.camera[0], y + seen.camera[1]),
            pointer=(x, y),
            clicked=_mouse_buttons(clicks),
            mouse_held=_mouse_buttons(press.mouse_held),
            wheel=self._wheel,
            text=self._text,
            line=self._lines.popleft() if self._lines else "",
            scene=scene,
        )
        self._text = ""
        self._wheel = 0
        return keys

    def _queue(self, press: Press, scene: Scene[Any, Any]) -> None:
        """A button need not wait behind a direction that is still held: they act together."""
        if self._presses and not press.begun & _MOVE_NAMES:
            last, _ = self._presses[-1]
            if not last.click and last.begun <= _MOVE_NAMES & press.held:
                self._presses.pop()
        self._presses.append((press, scene))

    def _buttons_among(self, actions: Collection[str]) -> NameSet:
        names = [name for name in self._buttons if button_action(name) in actions]
        return NameSet.of(names, self._buttons, "button")


def _mouse_buttons(names: Collection[str]) -> NameSet:
    return NameSet.of(names, MOUSE_BUTTONS, "mouse button")
