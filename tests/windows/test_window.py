"""The game's window on a Windows Python."""

import json

import pytest

from tests.processes import until

pytestmark = pytest.mark.slow

CLIPBOARD = """
import ctypes, json, sys
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window, copy, paste

CF_UNICODETEXT, GMEM_MOVEABLE = 13, 2
user32, kernel32 = ctypes.WinDLL("user32"), ctypes.WinDLL("kernel32")
for call in (kernel32.GlobalAlloc, kernel32.GlobalLock, user32.GetClipboardData):
    call.restype = ctypes.c_void_p

def put_as_other_programs_do(text):
    data = (text + "\\0").encode("utf-16-le")
    block = ctypes.c_void_p(kernel32.GlobalAlloc(GMEM_MOVEABLE, len(data)))
    ctypes.memmove(kernel32.GlobalLock(block), data, len(data))
    kernel32.GlobalUnlock(block)
    assert user32.OpenClipboard(None) and user32.EmptyClipboard()
    assert user32.SetClipboardData(CF_UNICODETEXT, block) and user32.CloseClipboard()

def take_as_other_programs_do():
    assert user32.OpenClipboard(None)
    block = ctypes.c_void_p(user32.GetClipboardData(CF_UNICODETEXT))
    text = ctypes.wstring_at(kernel32.GlobalLock(block))
    user32.CloseClipboard()
    return text

window, seen = Window(UserSettings()), []
for text in sys.argv[1:]:
    put_as_other_programs_do(text)
    pasted = paste()
    put_as_other_programs_do("something else")
    copy(text)
    seen.append([pasted, take_as_other_programs_do()])
print(json.dumps(seen))
"""

DRAG = """
import ctypes, time

WM_SYSCOMMAND, SC_MOVE, WM_KEYDOWN, VK_RIGHT, VK_RETURN = 0x112, 0xF010, 0x100, 0x27, 0x0D
user32 = ctypes.WinDLL("user32")
window = user32.FindWindowW(None, "gameod")

def left():
    rectangle = (ctypes.c_long * 4)()
    user32.GetWindowRect(window, rectangle)
    return rectangle[0]

before = left()
user32.PostMessageW(window, WM_SYSCOMMAND, SC_MOVE, 0)
for _ in range(15):
    time.sleep(1)
    user32.PostMessageW(window, WM_KEYDOWN, VK_RIGHT, 0)
user32.PostMessageW(window, WM_KEYDOWN, VK_RETURN, 0)
time.sleep(2)
print(left() - before)
WM_CLOSE = 0x10
user32.PostMessageW(window, WM_CLOSE, 0, 0)
"""


OWN_LOOP = """
import sys, time, pygame
from gameod.online import connect

pygame.display.set_mode((300, 200))
pygame.display.set_caption("gameod")
with connect(sys.argv[1], name="ada", ready=True) as connection:
    held_up, events = 0, []
    while not any(event.type == pygame.QUIT for event in events):
        connection.poll(1 / 60)
        began = time.perf_counter()
        events = pygame.event.get()
        held_up = max(held_up, time.perf_counter() - began)
    assert held_up > 10, "the drag held this loop up"
    print(connection.client.figures.longest_gap_ms)
"""

GAMEODS_WINDOW = """
import sys
from gameod.ui.app.app import App
from gameod.net.address import Address

with App(menus=False) as app:
    app.join(Address.parse(sys.argv[1]), name="ada", ready=True)
    app.run()
    print(app.session.client.figures.longest_gap_ms)
"""


def test_text_in_any_script_is_pasted_and_copied(any_windows):
    any_windows.open_display()
    texts = ["пароль", "密码", "ada 🏁", "gameod://127.0.0.1:7460"]
    program = any_windows.script(CLIPBOARD, *texts)
    assert program.wait() == 0, program.err
    assert json.loads(program.out.splitlines()[-1]) == [[text, text] for text in texts]


@pytest.mark.parametrize("program", [GAMEODS_WINDOW, OWN_LOOP], ids=["gameod", "own loop"])
def test_a_player_stays_in_the_match_while_the_window_is_dragged(windows, program):
    """The drag lasts 15 s, in the system's own loop for moving a window."""
    windows.open_display()
    server = windows.server("--bots", 1)
    server.expect_members(1)
    game = windows.script(program, server.address)
    until(lambda: "'ada' has connected" in server.out, lambda: game.err)
    drag = windows.script(DRAG)
    assert drag.wait() == 0, drag.err
    assert int(drag.out) > 0, "the window has moved"
    assert game.wait() == 0, game.err
    longest_gap_ms = float(game.out.split()[-1])
    assert 0 < longest_gap_ms < 7_500
