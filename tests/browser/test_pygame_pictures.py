"""What the stand-in draws in Chromium is what pygame draws, but for a few pixels at edges."""

import base64
import io
import math
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pygame
import pygame.freetype
import pytest
from playwright.sync_api import sync_playwright

import gameod.browser
from gameod.browser.standins import pygame as stand_in
from gameod.browser.standins.pygame import _batch, freetype

pytestmark = pytest.mark.slow

SIZE = 120, 90
LOAD = """async (sources) => {
    const type = "text/javascript";
    const load = (source) => import(URL.createObjectURL(new Blob([source], {type})));
    window.flat = await load(sources[0]);
    flat.open(new OffscreenCanvas(1, 1), await load(sources[1]));
}"""
CALL = """async ([name, values]) => {
    const proxy = (text) => ({toJs: () => Uint8Array.fromBase64(text)});
    const given = values.map((each) => each?.bytes ? proxy(each.bytes) : each);
    const result = await flat[name](...given);
    return ArrayBuffer.isView(result) ? {bytes: new Uint8Array(result).toBase64()} : result;
}"""


class Binding:
    """Calls `bindings/flat.js` through Playwright, as Pyodide would call it directly."""

    def __init__(self, page):
        self.page, self.calls = page, 0

    def __getattr__(self, name):
        def call(*values):
            self.calls += 1
            sent = [
                {"bytes": base64.b64encode(each).decode()} if isinstance(each, bytes) else each
                for each in values
            ]
            result = self.page.evaluate(CALL, [name, sent])
            if isinstance(result, dict):
                return SimpleNamespace(to_bytes=lambda: base64.b64decode(result["bytes"]))
            return result

        return call


@pytest.fixture(scope="module")
def binding():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    folder = Path(gameod.browser.__file__).parent / "bindings"
    pygame.font.init()
    pygame.freetype.init()
    with sync_playwright() as playwright:
        nowhere = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(executable_path=path, args=[nowhere])
        page = browser.new_page()
        page.evaluate(LOAD, [(folder / name).read_text() for name in ("flat.js", "shapes.js")])
        _batch.batch.binding = Binding(page)
        yield _batch.batch.binding
        browser.close()


def sprite(pg, flags=0):
    image = pg.Surface((30, 20), flags)
    image.fill((200, 40, 40, 120), (0, 0, 20, 20))
    image.fill((40, 200, 90), (12, 4, 18, 8))
    return image


def rectangles(pg, screen):
    pg.draw.rect(screen, "gold", (5.7, 5.2, 30, 20))
    pg.draw.rect(screen, "white", (40, 5, 30, 20), 3)
    pg.draw.rect(screen, "white", (75, 5, 8, 20), 30)
    pg.draw.rect(screen, "red", (-10, 70, 30, 40))
    screen.fill("#3080ff", (100, 70, 40, 40))
    screen.set_at((60, 60), "white")


def rounded(pg, screen):
    pg.draw.rect(screen, "gold", (5, 5, 50, 30), border_radius=9)
    pg.draw.rect(screen, "white", (60, 5, 50, 30), 3, 12)
    pg.draw.rect(screen, "red", (5, 45, 50, 30), border_radius=100)
    pg.draw.rect(screen, "green", (60, 45, 50, 30), border_top_right_radius=20)


def circles(pg, screen):
    for radius, x in (1, 4), (2.5, 12), (5, 25), (12, 48):
        pg.draw.circle(screen, "white", (x, 15.8), radius)
    pg.draw.circle(screen, "red", (95, 25), 19, 3)
    pg.draw.circle(screen, "gold", (30, 60), 20, draw_top_right=True, draw_bottom_left=True)
    pg.draw.circle(screen, "green", (90, 3070), 3000)


def ellipses(pg, screen):
    pg.draw.ellipse(screen, "white", (5, 5, 51, 24))
    pg.draw.ellipse(screen, "red", (62, 5, 50, 31), 4)
    pg.draw.arc(screen, "gold", (20, 42, 60, 44), 0.3, math.pi, 5)


def lines(pg, screen):
    for width, y in (1, 3), (2, 12), (5, 24):
        pg.draw.line(screen, "white", (4, y), (50, y), width)
        pg.draw.line(screen, "gold", (55, y), (100, y + 13), width)
        pg.draw.line(screen, "red", (y * 2, 45), (y * 2 + 9, 85), width)
    pg.draw.lines(screen, "green", True, [(70, 50), (110, 55), (90, 85)], 2)
    pg.draw.line(screen, "cyan", (-100_000, 88), (100_000, 88))


def polygons(pg, screen):
    pg.draw.polygon(screen, "white", [(5, 5), (50, 12), (20, 20), (45, 44), (3, 30)])
    angles = [step * math.tau * 0.4 for step in range(5)]
    pg.draw.polygon(screen, "red", [(85 + 30 * math.cos(a), 40 + 30 * math.sin(a)) for a in angles])
    pg.draw.polygon(screen, "gold", [(-30, 60), (40, 70), (10, 300)])


def transparency(pg, screen):
    veil = pg.Surface((80, 60), pg.SRCALPHA)
    veil.fill((255, 255, 255, 200))
    pg.draw.rect(veil, (255, 0, 0, 90), (10, 10, 40, 30))
    pg.draw.rect(veil, (0, 0, 0, 0), (30, 25, 40, 30))
    screen.blit(veil, (5, 5))
    pg.draw.rect(screen, (0, 255, 0, 10), (90, 5, 20, 20))
    faint = sprite(pg)
    faint.set_alpha(100)
    screen.blit(faint, (85, 60))


def colour_keys(pg, screen):
    level = pg.Surface((60, 60))
    level.fill("magenta")
    pg.draw.polygon(level, "white", [(0, 0), (40, 40), (0, 40)])
    level.set_colorkey("magenta", pg.RLEACCEL)
    screen.blit(level, (2, 2))
    level.fill("gold", (45, 0, 10, 10))
    screen.blit(pg.transform.flip(level, True, False), (55, 25))


def blends(pg, screen):
    for flag in range(1, 6):
        screen.blit(sprite(pg), (flag * 20 - 18, 2), special_flags=flag)
        screen.fill((90, 30, 200), (flag * 20 - 18, 25, 15, 10), flag)
    for place, flag in enumerate((6, 7, 8, 9, 16)):
        tinted = sprite(pg, pg.SRCALPHA).subsurface((0, 0, 20, 20))
        tinted.fill((255, 128, 60, 110), special_flags=flag)
        screen.blit(tinted, (2 + 22 * place, 40))
    screen.blit(sprite(pg, pg.SRCALPHA), (5, 65), special_flags=pg.BLEND_RGB_ADD)


def parts(pg, screen):
    part = screen.subsurface((10, 10, 50, 40))
    part.fill("white")
    pg.draw.rect(part.subsurface((20, 20, 30, 20)), "red", (-5, 5, 100, 10))
    screen.set_clip((70, 10, 20, 60))
    screen.blits([(sprite(pg), (65, 5)), (sprite(pg), (75, 40), (10, -4, 40, 12))])
    screen.set_clip(None)
    screen.blit(part.copy(), (5, 60))
    screen.set_clip((0, 55, 60, 35))
    screen.scroll(4, 3)


def scaled(pg, screen):
    screen.blit(pg.transform.scale(sprite(pg), (60, 40)), (2, 2))
    screen.blit(pg.transform.rotate(sprite(pg), 90), (70, 2))
    screen.blit(pg.transform.rotate(sprite(pg, pg.SRCALPHA), -90), (95, 2))
    screen.blit(pg.transform.smoothscale_by(sprite(pg), 0.5), (5, 50))
    screen.blit(pg.transform.flip(sprite(pg), False, True), (30, 50))
    screen.blit(pg.transform.grayscale(sprite(pg)), (70, 50))


def turned(pg, screen):
    for image, centre in (
        (pg.transform.rotate(sprite(pg, pg.SRCALPHA), 30), (25, 25)),
        (pg.transform.rotozoom(sprite(pg, pg.SRCALPHA), -50, 1.5), (80, 50)),
    ):
        screen.blit(image, image.get_rect(center=centre))


def raw_pixels(pg, screen):
    data = bytes(value * 7 % 256 for value in range(40 * 30 * 3))
    screen.blit(pg.image.frombytes(data, (40, 30), "RGB", True), (2, 2))
    screen.blit(pg.image.frombuffer(data, (30, 30), "BGRA"), (50, 2))
    copy = pg.image.tobytes(sprite(pg), "RGB")
    screen.blit(pg.image.frombytes(copy, (30, 20), "RGB"), (2, 50))


def image_files(pg, screen):
    file = io.BytesIO()
    pygame.image.save(sprite(pygame, pygame.SRCALPHA), file, "png")
    if pg is stand_in:
        pg.image._decode(file.getvalue())
    screen.blit(pg.image.load(io.BytesIO(file.getvalue())), (10, 10))


def picture(pg, draw):
    screen = pg.Surface(SIZE)
    screen.fill((20, 40, 80))
    draw(pg, screen)
    return np.frombuffer(pg.image.tobytes(screen, "RGB"), np.uint8).reshape(*SIZE[::-1], 3)


@pytest.mark.parametrize(
    ("draw", "allowed"),
    [
        *((draw, 0) for draw in (rectangles, transparency, colour_keys, blends, parts)),
        *((draw, 0) for draw in (scaled, raw_pixels, image_files)),
        *((draw, 0.08) for draw in (rounded, circles, ellipses, lines, polygons)),
        (turned, 0.3),
    ],
)
def test_a_picture_is_like_pygames(binding, draw, allowed):
    """`allowed` is the share of the drawn pixels that may differ."""
    expected, drawn = picture(pygame, draw), picture(stand_in, draw)
    different = (np.abs(expected.astype(int) - drawn).max(2) > 4).sum()
    assert different <= allowed * (expected != (20, 40, 80)).any(2).sum()


def test_text_has_the_size_and_the_place_of_pygames(binding):
    path = Path(pygame.__file__).with_name("freesansbold.ttf")
    for size in 18, 40:
        theirs = pygame.font.Font(path, size).render("Typing 42", True, "white")
        ours = stand_in.font.Font(path, size).render("Typing 42", True, "white")
        assert ours.get_size() == pytest.approx(theirs.get_size(), rel=0.12)
        assert ours.get_bounding_rect().size == pytest.approx(
            theirs.get_bounding_rect().size, abs=4
        )
        _, their_box = pygame.freetype.Font(str(path), size).render("Typing 42", "white")
        _, our_box = freetype.Font(path, size).render("Typing 42", "white")
        assert tuple(our_box) == pytest.approx(tuple(their_box), abs=size / 4)
    # The default font is the browser's own, which has other widths on some systems.
    expected = pygame.font.Font(None, 36).size("Hello world")
    assert stand_in.font.Font(None, 36).size("Hello world") == pytest.approx(expected, rel=0.3)


def test_a_frame_is_one_call(binding):
    screen, before = stand_in.Surface(SIZE), binding.calls
    for draw in rectangles, circles, lines, polygons, transparency, scaled:
        draw(stand_in, screen)
    _batch.batch.flush()
    assert binding.calls == before + 1


def test_an_unknown_image_is_an_error(binding):
    with pytest.raises(stand_in.error, match="Unsupported image format"):
        stand_in.image.load(io.BytesIO(b"not a picture"))
