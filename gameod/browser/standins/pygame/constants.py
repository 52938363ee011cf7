"""pygame's numbers for keys, events and blending, which are SDL's."""

from string import ascii_lowercase, ascii_uppercase

SRCCOLORKEY = 0x1000
RLEACCEL = 0x4000
SRCALPHA = 0x10000
SWSURFACE = 0
HWSURFACE = 1

BLEND_ADD = BLEND_RGB_ADD = 1
BLEND_SUB = BLEND_RGB_SUB = 2
BLEND_MULT = BLEND_RGB_MULT = 3
BLEND_MIN = BLEND_RGB_MIN = 4
BLEND_MAX = BLEND_RGB_MAX = 5
BLEND_RGBA_ADD = 6
BLEND_RGBA_SUB = 7
BLEND_RGBA_MULT = 8
BLEND_RGBA_MIN = 9
BLEND_RGBA_MAX = 16
BLEND_ALPHA_SDL2 = 18

KEYDOWN = 768
KEYUP = 769
TEXTINPUT = 771
MOUSEMOTION = 1024
MOUSEBUTTONDOWN = 1025
MOUSEBUTTONUP = 1026
MOUSEWHEEL = 1027
CONTROLLERAXISMOTION = 1616
CONTROLLERBUTTONDOWN = 1617
CONTROLLERBUTTONUP = 1618
CONTROLLERDEVICEADDED = 1619
CONTROLLERDEVICEREMOVED = 1620
WINDOWFOCUSLOST = 32786

BUTTON_LEFT = 1
BUTTON_MIDDLE = 2
BUTTON_RIGHT = 3
BUTTON_WHEELUP = 4
BUTTON_WHEELDOWN = 5
BUTTON_X1 = 6
BUTTON_X2 = 7

KMOD_NONE = 0
KMOD_SHIFT = 0x3
KMOD_CTRL = 0xC0
KMOD_ALT = 0x300
KMOD_GUI = KMOD_META = 0xC00

# Each number is the code of the first name in its row, and the others follow it. Names with a
# slash between them are one key. Scancodes are the usage IDs of USB keyboards.
_SCANCODES = {
    0: "UNKNOWN",
    4: " ".join(ascii_uppercase + "1234567890"),
    40: "RETURN ESCAPE BACKSPACE TAB SPACE MINUS EQUALS LEFTBRACKET RIGHTBRACKET BACKSLASH",
    50: "NONUSHASH SEMICOLON APOSTROPHE GRAVE COMMA PERIOD SLASH CAPSLOCK",
    58: " ".join(f"F{number}" for number in range(1, 13)),
    70: "PRINTSCREEN/PRINT SCROLLLOCK/SCROLLOCK PAUSE/BREAK INSERT HOME PAGEUP DELETE END PAGEDOWN",
    79: "RIGHT LEFT DOWN UP NUMLOCKCLEAR/NUMLOCK KP_DIVIDE KP_MULTIPLY KP_MINUS KP_PLUS KP_ENTER",
    89: " ".join(f"KP_{digit}/KP{digit}" for digit in "1234567890"),
    99: "KP_PERIOD NONUSBACKSLASH",
    102: "POWER KP_EQUALS F13 F14 F15",
    117: "HELP MENU",
    135: " ".join(f"{kind}{n}" for kind in ("INTERNATIONAL", "LANG") for n in range(1, 10)),
    154: "SYSREQ",
    156: "CLEAR",
    180: "CURRENCYUNIT/EURO CURRENCYSUBUNIT",
    224: "LCTRL LSHIFT LALT LGUI/LMETA/LSUPER RCTRL RSHIFT RALT RGUI/RMETA/RSUPER",
    257: "MODE",
    270: "AC_BACK",
}
_CHARACTERS = {
    0: "UNKNOWN",
    8: "BACKSPACE TAB",
    13: "RETURN",
    27: "ESCAPE",
    32: "SPACE EXCLAIM QUOTEDBL HASH DOLLAR PERCENT AMPERSAND QUOTE LEFTPAREN RIGHTPAREN ASTERISK",
    43: "PLUS COMMA MINUS PERIOD SLASH 0 1 2 3 4 5 6 7 8 9 COLON SEMICOLON LESS EQUALS GREATER",
    63: "QUESTION AT",
    91: "LEFTBRACKET BACKSLASH RIGHTBRACKET CARET UNDERSCORE BACKQUOTE",
    97: " ".join(ascii_lowercase),
    127: "DELETE",
}
_FIRST_WITHOUT_CHARACTER = 57
_SCANCODE_BIT = 1 << 30
"""The keycode of a key that types nothing is its scancode with this bit."""


def _numbered(rows: dict[int, str]) -> dict[str, int]:
    return {
        name: code
        for first, row in rows.items()
        for code, names in enumerate(row.split(), first)
        for name in names.split("/")
    }


def _keys() -> dict[str, int]:
    scancodes = _numbered(_SCANCODES)
    keycodes = {
        name: code | _SCANCODE_BIT
        for name, code in scancodes.items()
        if code >= _FIRST_WITHOUT_CHARACTER and not name.startswith(("NONUS", "INTER", "LANG"))
    }
    keycodes |= _numbered(_CHARACTERS)
    names = {f"KSCAN_{name}": code for name, code in scancodes.items()}
    return names | {f"K_{name}": code for name, code in keycodes.items()}


globals().update(_keys())
__all__ = [name for name in globals() if name[0].isupper()]
