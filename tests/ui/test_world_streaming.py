"""Content that is still coming, damaged or absurd; and how much of it is drawn."""

import numpy as np
import pygame
import pytest
from msgspec.structs import replace

from gameod.content.codecs.unit import Kind, seal
from gameod.content.delivery.library import Holding, Library
from gameod.content.pack.builder import PackBuilder
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import Model, Part, Thing
from gameod.net.message import encode
from gameod.ui.render.camera import Camera
from gameod.ui.render.world import Content
from tests.ui.seats import tap
from tests.ui.stagings import (
    EYE,
    RED,
    SIZE,
    ball,
    board,
    colour_at,
    content_of,
    lit,
    picture,
    settled,
)


@pytest.fixture(scope="module")
def globe():
    pack = PackBuilder()
    pack.place(ball(pack), (10, 0, 5), scale=4, scope=500)
    return pack.build()


def withheld(pack):
    """Content with no records, and a function that delivers so many of each unit."""
    library = Library.of(pack)
    library.units.update((name, Holding(name)) for name in pack.units)

    def deliver(count=None):
        for name, unit in pack.units.items():
            for record in unit.records[library.units[name].count : count]:
                library.units[name].keep(record)

    return Content(library), deliver


def test_a_thing_appears_coarse_and_sharpens(globe):
    content, deliver = withheld(globe)
    assert not lit(picture(content)).any()
    assert not content.complete
    deliver(1)
    assert lit(picture(content)).any()
    assert content.complete
    coarse = content.triangles
    deliver()
    picture(content)
    assert content.triangles > 5 * coarse


def test_a_thing_that_looks_small_has_fewer_triangles(globe):
    content = content_of(globe)
    picture(content)
    near = content.triangles
    picture(content, Camera(SIZE, (-150, 0, 5), 0, 0))
    assert 0 < content.triangles < near / 5


def test_slow_frames_give_up_detail_and_tell_the_server(globe):
    things = [replace(globe.scene.things[0], at=(1000 + n, 0, 500)) for n in range(12)]
    content = content_of(Pack(replace(globe.scene, things=tuple(things)), globe.units))

    def after(busy):
        for _ in range(300):
            content.begin_frame(0, busy)
        picture(content)
        return content.triangles, content.library.viewer.capacity

    (few, least), (many, most) = after(0.03), after(0.005)
    assert (least, most) == (0, 100)
    assert 0 < few < many / 2


def test_an_image_sharpens_and_a_file_comes_whole():
    pack, random = PackBuilder(), np.random.default_rng(1)
    pixels, data = random.integers(0, 256, (50, 90, 4), np.uint8), random.bytes(9000)
    pack.name("hero", pack.texture(pixels, exact=True))
    pack.name("map", pack.file(data))
    content, deliver = withheld(pack.build())

    def asked():
        settled(content, lambda _: (content.image("hero"), content.file("map")))
        return content.image("hero"), content.file("map")

    assert asked() == (None, None)
    deliver(1)
    assert asked()[0].get_width() < 30
    assert asked()[1] is None
    deliver()
    assert pygame.image.tobytes(asked()[0], "RGBA") == pixels.tobytes()
    assert asked()[1] == data
    assert (content.image("villain"), content.file("villain")) == (None, None)


def beside_a_red_board(model, *units, count=1, **more):
    builder = PackBuilder()
    builder.place(board(builder, RED), (10, 0), 180)
    pack = builder.build()
    thing = Thing(model, **{"at": (3000, 0, 500), "scope": 9000, "radius": 100, **more})
    scene = replace(pack.scene, things=(*pack.scene.things, *[thing] * count))
    return content_of(Pack(scene, {**pack.units, **{unit.name: unit for unit in units}}))


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("role", ["model", "shape", "texture"])
def test_a_unit_that_will_not_decode_is_left_out_with_one_line(kind, role, globe, capsys):
    junk = seal(kind, [b"\xff" * 40])
    (shape,) = (unit for unit in globe.units.values() if unit.kind is Kind.MESH)
    part = Part(junk.name) if role == "shape" else Part(shape.name, junk.name)
    model = junk if role == "model" else seal(Kind.MODEL, [encode(Model((part,)))])
    content = beside_a_red_board(model.name, model, junk, shape)
    assert colour_at(picture(content), (10, 0, 5)) == RED
    assert content.complete
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{junk.name.hex()[:8]} is left out" in line


def test_a_mesh_with_a_damaged_refinement_stays_coarse(globe):
    (whole,) = (unit for unit in globe.units.values() if unit.kind is Kind.MESH)
    shape = seal(Kind.MESH, [whole.bodies()[0], b"\xff" * 40])
    model = seal(Kind.MODEL, [encode(Model((Part(shape.name),)))])
    content = beside_a_red_board(model.name, model, shape, at=(1000, 600, 500), scale=2.0)
    assert lit(picture(content))[45, 33]
    (problem,) = content.problems
    assert "stays coarse" in problem


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("absurd", "words"),
    [
        ({"count": 5000}, "only the 400 largest"),
        ({"radius": 10_000_000, "scale": 1e5}, "over 20 km"),
        ({"scale": 1e9}, "over 20 km"),
        ({"scale": 1e-300}, ""),
    ],
)
def test_an_absurd_scene_leaves_the_rest_in_view(globe, absurd, words):
    content = beside_a_red_board(globe.scene.things[0].model, *globe.units.values(), **absurd)
    assert colour_at(picture(content, EYE), (10, 0, 5)) == RED
    assert content.triangles <= content.pace.triangles
    assert [words in problem for problem in content.problems] == [True] * bool(words)


def test_a_key_shows_and_hides_the_overlay(seat):
    def edge():
        """Of its panel, in a window a third of the full size."""
        return seat.window.surface.get_at((244, 100))[:3] == (36, 42, 84)

    assert not edge()
    seat.frame(*tap("F3"))
    assert edge()
    seat.frame(*tap("F3"))
    assert not edge()
