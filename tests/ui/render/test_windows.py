"""Which back end a real window gets, and what becomes of it when OpenGL fails."""

import json
import shutil
import sys

import pytest
from PIL import Image

from tests.processes import GAMEOD, Machine

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb"),
]

WINDOW = """
import ctypes, json, subprocess, sys
import pygame
from PIL import ImageGrab
from gameod.drawing import Camera, Content, DrawList, Renderer
from gameod.ui.render.displays import display_for
from gameod.ui.toolkit.settings import UserSettings
from gameod.ui.toolkit.window import Window

window = Window(UserSettings(window=(640, 360)), display=display_for(sys.argv[1]))
renderer, content, seen = Renderer(), Content(), []

def frame(in_3d=True):
    pygame.event.pump()
    canvas = window.canvas()
    if in_3d:
        draw_list = DrawList(Camera(canvas.surface.get_size(), (0, 0, 5), 0, 0))
        draw_list.polygon([(9, -2, 5), (9, 2, 5), (9, 2, 9), (9, -2, 9)], (255, 0, 0))
        renderer.draw(canvas, content, draw_list)
    else:
        pygame.surfarray.pixels2d(canvas.surface)[:] = 0xFF0000
    canvas.surface.fill((0, 0, 255), (0, 0, 9, 9))
    window.show()
    picture = window.picture()
    width, height = picture.get_size()
    places, wanted = [(width // 2, height // 3), (3, 3)], [(255, 0, 0), (0, 0, 255)]
    right = [picture.get_at(at)[:3] for at in places] == wanted
    if right and not seen:  # the server has it too, in the middle of its screen
        on_screen = [(x + 350 - width // 2, y + 200 - height // 2) for x, y in places]
        shown = (list(map(ImageGrab.grab().getpixel, on_screen)) for _ in range(500))
        right = wanted in shown
    seen.append([window.display.renderer, width, right])

def moving_mark():
    # Only the rows that change are uploaded, and the old mark must go.
    blue, places = (0, 0, 255), [(40, 30), (300, 200), (300, 400)]
    for x, y in places:
        canvas = window.canvas()
        renderer.draw(canvas, content, DrawList(Camera(window.display.size, (0, 0, 5), 0, 0)))
        canvas.rectangle((x - 9, y - 9, 18, 18), blue)
        window.show()
    on_screen = [(30 + x * canvas.scale, 20 + y * canvas.scale) for x, y in places]
    shown = ([ImageGrab.grab().getpixel(at) == blue for at in on_screen] for _ in range(500))
    seen.append([window.display.renderer, [False, False, True] in shown])

def lose_context():
    glx, x11 = ctypes.CDLL("libGL.so.1"), ctypes.c_void_p
    glx.glXGetCurrentDisplay.restype = x11
    glx.glXMakeCurrent(x11(glx.glXGetCurrentDisplay()), x11(0), x11(0))

def resize(width, height):
    number = str(pygame.display.get_wm_info()["window"])
    subprocess.run(["xdotool", "windowsize", "--sync", number, str(width), str(height)], check=True)
    for _ in range(2000):
        if pygame.event.wait(50).type == pygame.WINDOWSIZECHANGED:
            if pygame.display.get_window_size() == (width, height):
                return

exec(sys.argv[2])
window.close()
print(json.dumps(seen))
"""


@pytest.fixture
def desktop(tmp_path):
    """Runs a command on a display of its own, whose server takes the `options`."""
    pytest.importorskip("moderngl")
    with Machine(tmp_path) as machine:

        def run(*command, options=(), size="700x400", **env):
            screen = "-screen", 0, f"{size}x24", *options
            server = machine.run("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset", *screen)
            machine.callback(server.end)
            env |= {"DISPLAY": ":" + server.expect(r"(\d+)\n")[1], "SDL_VIDEODRIVER": "x11"}
            return machine.run(*command, env={"SDL_AUDIODRIVER": "dummy", **env})

        yield run


def frames(desktop, renderer, steps, **conditions):
    """For each, its back end, its width and whether it was right; and the lines of complaint."""
    process = desktop(sys.executable, "-c", WINDOW, renderer, steps, **conditions)
    assert process.wait() == 0, process.err
    return json.loads(process.out.splitlines()[-1]), process.err.splitlines()


def test_a_window_keeps_opengl_through_full_screen_and_shows_a_painters_own_pixels(desktop):
    steps = "frame(); frame(False); window.toggle_full_screen(); frame()"
    seen, lines = frames(desktop, "gl", steps + "; window.toggle_full_screen(); frame()")
    assert seen == [["gl", 640, True], ["software", 640, True], ["gl", 700, True], seen[0]]
    assert lines == []


@pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool")
def test_the_picture_follows_the_windows_size(desktop):
    seen, lines = frames(desktop, "gl", "frame(); resize(671, 383); frame()")
    assert (seen, lines) == ([["gl", 640, True], ["gl", 671, True]], [])


def test_a_mark_that_moves_over_the_picture_leaves_no_trace(desktop):
    assert frames(desktop, "gl", "moving_mark()") == ([["gl", True]], [])


def test_a_driver_that_draws_on_the_processor_is_not_chosen(desktop):
    assert frames(desktop, "", "frame()") == ([["software", 640, True]], [])


def test_a_driver_with_another_name_is_chosen(desktop):
    seen, lines = frames(desktop, "", "frame()", force_gl_renderer="Some graphics card")
    assert (seen, lines) == ([["gl", 640, True]], [])


def test_a_lost_context_gives_the_software_picture_and_one_line(desktop):
    seen, (line,) = frames(desktop, "gl", "frame(); lose_context(); frame(); frame(); frame()")
    assert seen[0] == ["gl", 640, True]
    assert seen[2:] == [["software", 640, True]] * 2
    assert line.startswith("gameod: drawing in software")


@pytest.mark.parametrize("renderer", ["", "gl"])
@pytest.mark.parametrize(
    "conditions", [{"MESA_GL_VERSION_OVERRIDE": "2.1"}, {"options": ("-extension", "GLX")}]
)
def test_an_old_driver_or_none_gives_the_software_picture_and_one_line(
    desktop, renderer, conditions
):
    seen, (line,) = frames(desktop, renderer, "frame()", **conditions)
    assert seen == [["software", 640, True]]
    assert line.startswith("gameod: drawing in software")


def test_play_on_opengl_reports_the_work_before_the_driver(desktop, tmp_path):
    options = "--renderer", "gl", "--bots", 1, "--seconds", 15, "--screenshot", "last.png"
    report = desktop(*GAMEOD, "play", *options, "--json", size="320x180").report()
    assert report["renderer"] == "gl"
    assert 0 < report["python_ms_p50"] < report["frame_ms_p50"]
    with Image.open(tmp_path / "last.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 500
