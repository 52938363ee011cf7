"""What `Controls` needs of `pygame.key` in order to name the keys of the player's layout."""

from typing import Any

_layout: dict[int, int] = {}
"""The scancode of each character, where the browser tells."""


class ScancodeWrapper:
    def __init__(self, values: Any) -> None:
        self._values = values

    def __getitem__(self, keycode: int) -> Any:
        return self._values[_layout.get(keycode, 0)]
