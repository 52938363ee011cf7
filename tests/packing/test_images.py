"""Images of every mode."""

import numpy as np
import pytest
from PIL import Image

from gameod.packing.images import read_image


def palette():
    image = Image.new("P", (2, 2), 1)
    image.putpalette([0, 0, 0, 10, 20, 30])
    return image


@pytest.mark.parametrize(
    ("image", "name", "options", "expected"),
    [
        (Image.new("1", (2, 2), 1), "a.png", {}, (255, 255, 255, 255)),
        (Image.new("L", (2, 2), 7), "a.png", {"transparency": 7}, (7, 7, 7, 0)),
        (Image.new("LA", (2, 2), (7, 9)), "a.png", {}, (7, 7, 7, 9)),
        (Image.new("I;16", (2, 2), 25700), "a.png", {}, (100, 100, 100, 255)),
        (Image.new("I;16", (2, 2), 514), "a.png", {"transparency": 514}, (2, 2, 2, 0)),
        (palette(), "a.png", {"transparency": b"\xff\x80"}, (10, 20, 30, 128)),
        (Image.new("CMYK", (2, 2), (0, 255, 255, 0)), "a.jpg", {}, (255, 0, 0, 255)),
    ],
)
def test_every_mode_becomes_rgba(tmp_path, image, name, options, expected):
    image.save(tmp_path / name, **options)
    assert np.array_equal(read_image(tmp_path / name), np.full((2, 2, 4), expected))


def test_a_photograph_is_turned_as_its_camera_says(tmp_path):
    image, exif = Image.new("L", (32, 16)), Image.Exif()
    image.paste(255, (0, 0, 16, 16))
    exif[0x0112] = 6
    image.save(tmp_path / "a.jpg", exif=exif)
    pixels = read_image(tmp_path / "a.jpg")
    assert (pixels.shape, pixels[0, 0, 0], pixels[-1, 0, 0]) == ((32, 16, 4), 255, 0)


def test_an_image_cut_anywhere_is_refused_by_name(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "a.png")
    whole = (tmp_path / "a.png").read_bytes()
    for length in (0, 5, 20, 40, len(whole) // 2):
        (tmp_path / "a.png").write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"a\.png: "):
            read_image(tmp_path / "a.png")
