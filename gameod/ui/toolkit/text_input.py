"""The line that a player types into the game itself, as opposed to the chat or a menu."""

import pygame

from gameod.net.text import CHAT_LIMIT, printable

_ENTER = pygame.KSCAN_RETURN, pygame.KSCAN_KP_ENTER
_TYPING_KEYS = frozenset(
    [
        *range(pygame.KSCAN_A, pygame.KSCAN_0 + 1),
        *range(pygame.KSCAN_SPACE, pygame.KSCAN_SLASH + 1),
        *range(pygame.KSCAN_KP_DIVIDE, pygame.KSCAN_NONUSBACKSLASH + 1),
        pygame.KSCAN_RETURN,
        pygame.KSCAN_BACKSPACE,
    ]
)


class TextInput:
    def __init__(self) -> None:
        self.active = False
        self.line = ""
        """What has been typed since the last Enter."""
        self.typed = ""
        """The characters of this frame."""
        self.entered: list[str] = []
        """The lines that were ended in this frame."""

    def set_active(self, active: bool) -> None:
        self.active = active
        if not active:
            self.line = ""

    def next_frame(self) -> None:
        self.typed = ""
        self.entered.clear()

    def take(self, event: pygame.event.Event) -> bool:
        """Returns whether the event was typing. Enter on an empty line is left for the chat."""
        if not self.active:
            return False
        if event.type == pygame.TEXTINPUT:
            text = printable(event.text, CHAT_LIMIT)
            self.typed += text
            self.line = (self.line + text)[:CHAT_LIMIT]
            return True
        if event.type != pygame.KEYDOWN or event.scancode not in _TYPING_KEYS:
            return False
        if event.scancode == pygame.KSCAN_BACKSPACE:
            self.line = self.line[:-1]
        elif event.scancode in _ENTER and not self.line:
            return False
        elif event.scancode in _ENTER:
            self.entered.append(self.line)
            self.line = ""
        return True
