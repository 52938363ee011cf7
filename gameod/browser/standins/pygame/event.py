"""`pygame.event`'s one class. A game gets its input from `Keys` or `Controls`, not from a queue."""

from typing import Any


class Event:
    def __init__(self, type: int, attributes: dict[str, Any] | None = None, **more: Any) -> None:
        vars(self).update(attributes or {}, **more)
        self.type = type
