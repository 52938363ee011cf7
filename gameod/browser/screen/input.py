"""Gives the page's keys, mouse, gamepad and touches to `Controls`, as a window's would be."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from gameod.browser.screen.stand_in import pygame
from gameod.ui.toolkit.controls import Action, Controls, engravings

MOST_WAITING = 256
"""Inputs since the last frame. The oldest then go."""
AXIS_RANGE = 32767
WINDOW_ONLY = "streaming", "network"
"""Actions that the page does not have."""


def touch(action: str) -> str:
    """The input of the touch control that is made for an action."""
    return f"touch:{action}"


class PageInput:
    """Each input is a list, as `page/input.js` describes."""

    def __init__(self) -> None:
        self.controls = Controls()
        self.actions: Sequence[Action] = ()
        self._waiting: deque[list[Any]] = deque(maxlen=MOST_WAITING)

    def bind(self, actions: Sequence[Action]) -> None:
        actions = self.actions = [each for each in actions if each.name not in WINDOW_ONLY]
        inputs = {action.name: (*action.inputs, touch(action.name)) for action in actions}
        self.controls.bind(actions, inputs)
        self.controls.release()
        self._waiting.clear()

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def add(self, inputs: Sequence[list[Any]]) -> None:
        self._waiting.extend(inputs)

    def next_frame(self, density: float) -> None:
        """`density` is the pixels of the picture to one of CSS."""
        self.controls.next_frame()
        while self._waiting:
            kind, *values = self._waiting.popleft()
            if kind == "touch":
                self.controls.set_level(touch(values[0]), values[1])
            elif event := _event(kind, values, density):
                self.controls.feed(event)

    def hints(self, hints: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
        """What to press, on the device in use, and the word for what that does."""
        bound = {action.name for action in self.actions if action.inputs}
        return [
            ("/".join(map(self.controls.hint, actions)), word)
            for word, actions in hints.items()
            if bound.issuperset(actions)
        ]


def set_layout(characters: Mapping[str, str]) -> None:
    """The character on each key, by the key's name."""
    for name, character in characters.items():
        if len(character) == 1:
            pygame.key._layout[ord(character)] = getattr(pygame, f"KSCAN_{name}", 0)
    engravings.cache_clear()


def _event(kind: str, values: list[Any], density: float) -> Any:
    event = pygame.event.Event
    match kind, values:
        case "key", [name, down]:
            scancode = getattr(pygame, f"KSCAN_{name}", 0)
            return event(pygame.KEYDOWN if down else pygame.KEYUP, scancode=scancode)
        case "text", [text]:
            return event(pygame.TEXTINPUT, text=text)
        case "move", [x, y, right, down]:
            return event(
                pygame.MOUSEMOTION, pos=(int(x * density), int(y * density)), rel=(right, down)
            )
        case "button", [button, down, x, y]:
            change = pygame.MOUSEBUTTONDOWN if down else pygame.MOUSEBUTTONUP
            return event(change, button=button, pos=(int(x * density), int(y * density)))
        case "pad", [button, down]:
            change = pygame.CONTROLLERBUTTONDOWN if down else pygame.CONTROLLERBUTTONUP
            return event(change, button=button)
        case "axis", [axis, value]:
            return event(pygame.CONTROLLERAXISMOTION, axis=axis, value=value * AXIS_RANGE)
        case "release", []:
            return event(pygame.WINDOWFOCUSLOST)
    return None
