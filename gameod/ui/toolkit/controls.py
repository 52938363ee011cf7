"""Turns keys, gamepads and the mouse into named actions.

A key is known by its scancode, which is its place on the keyboard whatever the layout. An input's
name is that of the key in that place on a US keyboard (`A`, `LEFT`), or begins with `pad:` or
`mouse:`.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import pygame
from attrs import evolve, frozen

from gameod.ui.toolkit.names import check_name
from gameod.ui.toolkit.text_input import TextInput

DEAD_ZONE = 0.2
PRESSED = 0.5
"""How far a stick or a trigger must move to count as a press."""
HELD = 0.3
"""How far to count as held. It is less, so that a stick held aslant holds both its directions."""

_KEYS = {code: name[6:] for name, code in vars(pygame).items() if name.startswith("KSCAN_")}
_BUTTONS = (
    *("a", "b", "x", "y", "back", "guide", "start", "ls", "rs", "lb", "rb"),
    *("up", "down", "left", "right"),
)
_AXES = (
    ("stick_left", "stick_right"),
    ("stick_up", "stick_down"),
    ("look_left", "look_right"),
    ("look_up", "look_down"),
    (None, "lt"),
    (None, "rt"),
)
_CLICKS = {
    pygame.BUTTON_LEFT: "mouse:left",
    pygame.BUTTON_MIDDLE: "mouse:middle",
    pygame.BUTTON_RIGHT: "mouse:right",
    pygame.BUTTON_WHEELUP: "mouse:wheel_up",
    pygame.BUTTON_WHEELDOWN: "mouse:wheel_down",
    pygame.BUTTON_X1: "mouse:back",
    pygame.BUTTON_X2: "mouse:forward",
}
_NOTCHES = {"mouse:wheel_up": 1, "mouse:wheel_down": -1}
MOUSE_BUTTONS = "left", "middle", "right", "back", "forward"
_MOUSE_EVENTS = pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP
_USUAL_NAMES = {"enter": "RETURN", "click": "mouse:left", "left click": "mouse:left"}
"""What people write for these is not close enough to be guessed."""
INPUTS = frozenset([*_KEYS.values(), *_CLICKS.values()]) | {
    f"pad:{name}" for name in (*_BUTTONS, *(end for axis in _AXES for end in axis)) if name
}


@frozen
class Action:
    """Something that a player can do, with the inputs that do it unless they are rebound.

    A misspelt input raises ValueError.
    """

    name: str
    label: str
    inputs: tuple[str, ...]

    def __attrs_post_init__(self) -> None:
        for name in self.inputs:
            check_name(name, INPUTS, "input", _USUAL_NAMES)


@frozen
class Press:
    """One press of an input: the actions that it begins, and all that are then held."""

    begun: frozenset[str]
    held: frozenset[str]
    pointer: tuple[int, int] = (0, 0)
    """The pixel of the window under the mouse."""
    click: str = ""
    """One of `MOUSE_BUTTONS`, if that is what was pressed."""
    mouse_held: frozenset[str] = frozenset()


class Controls:
    """What the player is pressing, by the names of the painter's actions."""

    def __init__(self) -> None:
        self.bindings: dict[str, Sequence[str]] = {}
        self.taps: list[str] = []
        """The actions begun in this frame, in order, however briefly."""
        self.presses: list[Press] = []
        """The same, each with what was held at that moment."""
        self.on_pad = False
        """Whether the last press came from a gamepad."""
        self.muted = False
        """While a menu or the chat has the keys, no action is held or tapped."""
        self.captured = False
        """Whether the game has the mouse, hidden and confined to the window."""
        self.pointing = False
        """Whether clicks of the free mouse are the game's. Otherwise they are the menus'."""
        self.pointer = 0, 0
        """The pixel of the window under the mouse."""
        self.wheel = 0
        """How many notches the wheel has turned in this frame, away from the player."""
        self.text_input = TextInput()
        self.motion = 0, 0
        """How far the captured mouse has moved in this frame: to the right, and down."""
        self._levels: dict[str, float] = {}
        self._pads: list[Any] = []

    def bind(self, actions: Sequence[Action], changed: Mapping[str, Sequence[str]]) -> None:
        self.bindings.update((a.name, changed.get(a.name, a.inputs)) for a in actions)
        for name in self.bindings.keys() - {action.name for action in actions}:
            del self.bindings[name]

    def level(self, action: str) -> float:
        """How far an action is held, from 0 to 1."""
        inputs = () if self.muted else self.bindings.get(action, ())
        return max((self._levels.get(name, 0) for name in inputs), default=0)

    def held(self) -> frozenset[str]:
        """The actions that are held now."""
        return frozenset(action for action in self.bindings if self.level(action) > HELD)

    def holding(self) -> Press:
        """What is held now, as a press that begins nothing."""
        buttons = () if self.muted else MOUSE_BUTTONS
        mouse_held = frozenset(name for name in buttons if self._levels.get(f"mouse:{name}"))
        return Press(frozenset(), self.held(), self.pointer, mouse_held=mouse_held)

    def hint(self, action: str) -> str:
        """What to press for an action, on the device in use."""
        inputs = self.bindings.get(action, ())
        for name in inputs:
            if is_pad(name) == self.on_pad:
                return caption(name)
        return caption(inputs[0]) if inputs else "-"

    def next_frame(self) -> None:
        """Forget the taps and the motion so far."""
        self.taps.clear()
        self.presses.clear()
        self.motion = 0, 0
        self.wheel = 0
        self.text_input.next_frame()

    def release(self) -> None:
        self._levels.clear()
        self.taps.clear()
        self.presses.clear()

    def feed(self, event: pygame.event.Event) -> str | None:
        """Take note of an event. Returns the input that it newly presses, if any."""
        if event.type in _MOUSE_EVENTS:
            self.pointer = event.pos
        if not self.muted and self.text_input.take(event):
            return None
        if event.type in (pygame.WINDOWFOCUSLOST, pygame.CONTROLLERDEVICEREMOVED):
            self.release()
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._open_pad(event.device_index)
        elif event.type == pygame.MOUSEMOTION and self.captured and not self.muted:
            self.motion = self.motion[0] + event.rel[0], self.motion[1] + event.rel[1]
        elif event.type == pygame.MOUSEBUTTONDOWN and not self._has_clicks:
            return None
        pressed = None
        for name, level in _levels(event):
            if self.set_level(name, level):
                pressed = name
        return pressed

    def set_level(self, name: str, level: float) -> bool:
        """Hold an input so far, from 0 to 1. Returns whether that newly presses it."""
        before = self._levels.get(name, 0)
        self._levels[name] = level
        is_pressed = level >= PRESSED > before
        if is_pressed:
            self.on_pad = is_pad(name)
            self._note_press(name)
        return is_pressed

    def _open_pad(self, index: int) -> None:
        from pygame._sdl2 import controller  # here, since a browser has none

        with suppress(RuntimeError):  # unplugged again already
            attached = [pad for pad in self._pads if pad.attached()]
            self._pads = [*attached, controller.Controller(index)]

    @property
    def _has_clicks(self) -> bool:
        return self.captured or (self.pointing and not self.muted)

    def _note_press(self, name: str) -> None:
        if self.muted:
            return
        self.wheel += _NOTCHES.get(name, 0)
        bound = [action for action, inputs in self.bindings.items() if name in inputs]
        is_click = name in _CLICKS.values() and name not in _NOTCHES
        click = name.removeprefix("mouse:") if is_click else ""
        if bound or click:
            self.taps += bound
            self.presses.append(evolve(self.holding(), begun=frozenset(bound), click=click))


def _levels(event: pygame.event.Event) -> list[tuple[str, float]]:
    if event.type in (pygame.KEYDOWN, pygame.KEYUP) and (key := key_of(event)):
        return [(key, event.type == pygame.KEYDOWN)]
    if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in _CLICKS:
        return [(_CLICKS[event.button], event.type == pygame.MOUSEBUTTONDOWN)]
    if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
        down = event.type == pygame.CONTROLLERBUTTONDOWN
        return [(f"pad:{name}", down) for name in _BUTTONS[event.button : event.button + 1]]
    if event.type == pygame.CONTROLLERAXISMOTION and event.axis < len(_AXES):
        return [
            (
                f"pad:{name}",
                max(0, min((sign * event.value / 32767 - DEAD_ZONE) / (1 - DEAD_ZONE), 1)),
            )
            for name, sign in zip(_AXES[event.axis], (-1, 1), strict=True)
            if name
        ]
    return []


def key_of(event: pygame.event.Event) -> str | None:
    return _KEYS.get(event.scancode) if event.scancode else None


def is_pad(name: str) -> bool:
    return name.startswith("pad:")


def caption(name: str) -> str:
    """An input as the player knows it: on AZERTY, the key `Q` bears an A."""
    if name in _NOTCHES:
        return name.removeprefix("mouse:").replace("_", " ").capitalize()
    if name in _CLICKS.values():
        return f"{name.partition(':')[2].capitalize()} click"
    if is_pad(name):
        name = name[4:].replace("_", " ")
        return name.upper() if len(name) < 3 and name != "up" else name.capitalize()
    return engravings().get(name) or {"ESCAPE": "Esc", "RETURN": "Enter"}.get(name, name.title())


@cache
def engravings() -> dict[str, str]:
    """The characters on the keys in the present layout."""
    # Indexing this type by a character is pygame's only way to ask the layout for its scancode.
    scancodes = pygame.key.ScancodeWrapper(range(512))  # type: ignore[arg-type]
    latin_greek_cyrillic = [*range(0x21, 0x7F), *range(0xA1, 0x460)]
    return {
        _KEYS[scancodes[code]]: chr(code).upper()
        for code in latin_greek_cyrillic
        if scancodes[code] and scancodes[code] in _KEYS
    }
