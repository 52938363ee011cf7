"""Gives the keyboard's text and the mouse to the menus, the chat or the game."""

from gameod.ui.app.match_screen import MatchScreen
from gameod.ui.spectator.screen import SpectatorScreen
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.menu import Menu
from gameod.ui.toolkit.text_field import Field
from gameod.ui.toolkit.window import Window


def give_focus(
    window: Window,
    controls: Controls,
    menu: Menu | None,
    match: MatchScreen | SpectatorScreen | None,
    kiosk: bool,
) -> None:
    """Call it in each frame, after the events."""
    chatting = bool(match and match.typing)
    controls.muted = bool(menu or chatting or kiosk)
    playing = match.painter if isinstance(match, MatchScreen) and not match.in_lobby else None
    controls.text_input.set_active(bool(playing and playing.typing))
    typing = chatting or controls.text_input.active
    window.set_typing(isinstance(menu.focused, Field) if menu else typing)

    in_menus = bool(menu or not match or match.in_lobby) and not kiosk
    aiming = bool(playing and playing.mouse_look)
    capture = aiming and not controls.muted
    shown = in_menus or (not capture if aiming else bool(playing and playing.pointer))
    controls.captured = window.set_pointer(shown, capture)
    controls.pointing = playing is not None and not aiming
