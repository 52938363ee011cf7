"""Textures: good at the end, valid all the way, and safe on any bytes."""

import contextlib
import zlib
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gameod.content.codecs.texture import TextureDecoder, encode_texture
from gameod.content.codecs.unit import Kind, seal
from gameod.content.importers.images import read_image
from gameod.net.message import Malformed
from tests.content.samples import ASSETS, damaged, decibels, needs_assets, photo, sprite

PAINTERS = {
    "photo": lambda h, w, seed: photo(h, w, seed=seed),
    "smoke": lambda h, w, seed: photo(h, w, alpha=True, seed=seed),
    "sprite": sprite,
    "noise": lambda h, w, seed: np.random.default_rng(seed).integers(0, 256, (h, w, 4), np.uint8),
}
SAMPLES = [encode_texture(photo(70, 90, alpha=True)), encode_texture(sprite(200, 300))]


def decode(bodies):
    decoder = TextureDecoder(bodies[0])
    for body in bodies[1:]:
        decoder.refine(body)
    return decoder


def size(bodies):
    return sum(map(len, seal(Kind.TEXTURE, bodies).records))


@settings(max_examples=50)
@given(
    st.sampled_from(list(PAINTERS)),
    st.integers(1, 130),
    st.integers(1, 130),
    st.integers(0, 9),
    st.booleans(),
)
@example("photo", 1, 1, 0, False)
@example("photo", 39, 39, 0, False)
@example("photo", 1, 4096, 0, False)
@example("photo", 4096, 3, 0, False)
@example("smoke", 23, 4099, 0, False)
@example("smoke", 301, 299, 0, True)
def test_every_prefix_is_a_picture_and_the_last_is_faithful(kind, height, width, seed, exact):
    source = PAINTERS[kind](height, width, seed)
    base, *refinements = encode_texture(source, exact)
    assert len(base) <= 150
    decoder = TextureDecoder(base)
    given_out = [(decoder.pixels(), decoder.pixels().copy())]
    for body in refinements:
        assert len(body) <= 2000
        decoder.refine(body)
        if decoder.pixels() is not given_out[-1][0]:
            given_out.append((decoder.pixels(), decoder.pixels().copy()))
    assert all(np.array_equal(array, copy) for array, copy in given_out)
    assert decoder.size == (width, height)
    assert decoder.pixels().shape == source.shape
    assert np.array_equal(decoder.enlarged(), decoder.pixels())
    assert decibels(decoder.pixels(), source) >= (100 if exact else 35)
    assert source[..., 3].min() < 255 or decoder.pixels()[..., 3].min() == 255


def test_a_photograph_sharpens_steadily_within_an_eighth_of_its_size():
    source = photo(350, 401)
    bodies = encode_texture(source)
    counts = [1, *(len(bodies) * n // 8 for n in (1, 4, 8))]
    quality = [decibels(decode(bodies[:count]).enlarged(), source) for count in counts]
    assert all(worse < better for worse, better in pairwise(quality))
    assert quality[-1] >= 37
    assert size(bodies) <= source.size / 8


def test_the_base_is_a_thumbnail_in_the_right_colours():
    source = np.full((256, 256, 4), 255, np.uint8)
    source[:128, :128, 1:3] = source[128:, :, :2] = 0
    thumbnail = TextureDecoder(encode_texture(source)[0]).pixels()
    assert thumbnail.shape == (16, 16, 4)
    assert np.abs(thumbnail.astype(int) - source[::16, ::16]).mean() < 6


def test_colours_hidden_behind_a_sprite_do_not_tint_its_previews():
    source = np.zeros((256, 256, 4), np.uint8)
    source[...] = 0, 255, 0, 0
    source[::2] = 200, 0, 0, 255
    thumbnail = TextureDecoder(encode_texture(source)[0]).pixels()
    assert thumbnail.shape == (16, 16, 4)
    assert np.abs(thumbnail.astype(int) - (200, 0, 0, 128)).max() <= 4


def test_pixel_art_ends_without_loss_unasked():
    assert np.array_equal(decode(SAMPLES[1]).pixels(), sprite(200, 300))


def test_a_flat_image_is_cut_into_records_that_are_each_little_work():
    assert len(encode_texture(np.zeros((1024, 1024, 4), np.uint8))) >= 1024 * 1024 // 2**16


@settings(max_examples=300)
@given(st.data())
def test_damage_raises_only_malformed_and_leaves_a_picture(data):
    bodies = list(data.draw(st.sampled_from(SAMPLES)))
    index = data.draw(st.integers(0, len(bodies) - 1))
    bodies[index] = data.draw(damaged(bodies[index]) | st.binary() | st.sampled_from(bodies))
    try:
        decoder = TextureDecoder(bodies[0])
    except Malformed:
        return
    for body in bodies[1:]:
        with contextlib.suppress(Malformed):
            decoder.refine(body)
    assert decoder.pixels().shape[2:] == (4,)


@pytest.mark.parametrize("header", ["0000 0010 03", "4001 0010 03", "4000 4000 04", "0010 0010 05"])
def test_a_size_past_the_limits_is_refused(header):
    with pytest.raises(Malformed):
        TextureDecoder(bytes.fromhex(header) + SAMPLES[0][0][5:])


def test_a_record_that_inflates_to_a_whole_image_is_refused():
    decoder = TextureDecoder(encode_texture(np.zeros((512, 512, 4), np.uint8))[0])
    with pytest.raises(Malformed):
        decoder.refine(bytes(3) + zlib.compress(bytes(512 * 512 * 4), wbits=-15))


@pytest.mark.parametrize("shape", [(1, 16385, 4), (0, 4, 4), (4, 4, 3), (4, 4)])
def test_what_is_no_texture_is_refused(shape):
    with pytest.raises(ValueError, match=r"scale it down|shape"):
        encode_texture(np.zeros(shape, np.uint8))


@needs_assets
@pytest.mark.parametrize("name", ["racing_screenshot.png", "cheese_texture.jpg"])
def test_real_photographs_reach_35_db_in_an_eighth(name):
    source = read_image(ASSETS / "images" / name)[:800, :1000]
    bodies = encode_texture(source)
    assert size(bodies) <= source.size / 8
    assert decibels(decode(bodies).pixels(), source) >= 35


@needs_assets
@pytest.mark.parametrize("name", ["colormap.png", "citybits_texture.png", "smoke.png"])
def test_real_atlases_end_without_loss(name):
    source = read_image(next(ASSETS.rglob(name)))
    assert np.array_equal(decode(encode_texture(source)).pixels(), source)
