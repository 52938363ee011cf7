"""Gathers drawing commands, so that a frame crosses into JavaScript once."""

import itertools
from typing import Any

import msgspec

MOST_COMMANDS = 20_000
"""A longer batch is carried out at once, so that it stays small."""
WINDOW = 0
"""The number of the canvas that is on the screen."""


class error(RuntimeError):
    """As `pygame.error`."""


class Batch:
    """Each command is a tuple: a name from `COMMANDS` in `bindings/flat.js`, and its arguments."""

    def __init__(self) -> None:
        self.binding: Any = None
        """The module `bindings/flat.js`."""
        self.commands: list[tuple[Any, ...]] = []
        self.target: tuple[Any, ...] | None = None
        """The last `target` command, which says where those after it draw."""
        self.numbers = itertools.count(WINDOW + 1)

    def flush(self) -> Any:
        """Carry out the commands. Returns the binding, which is then up to date."""
        commands, self.commands = self.commands, []
        self.target = None
        if commands:
            self.binding.run(msgspec.json.encode(commands).decode())
        return self.binding


batch = Batch()


class Pixels:
    """A canvas in JavaScript, which lasts as long as this does. It begins transparent."""

    def __init__(self, width: int, height: int, number: int | None = None) -> None:
        self.number = next(batch.numbers) if number is None else number
        batch.target = None
        batch.commands.append(("create", self.number, width, height))

    def __del__(self, batch: Batch = batch) -> None:
        if self.number != WINDOW:
            batch.commands.append(("free", self.number))
