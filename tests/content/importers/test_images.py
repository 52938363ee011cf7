"""Images of every mode."""

import struct

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from gameod.content.importers.images import read_image
from tests.content.importers.files import png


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
        (Image.new("RGBA", (2, 2), (1, 2, 3, 4)), "a.webp", {"lossless": True}, (1, 2, 3, 4)),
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


def chunks(**values):
    info = PngImagePlugin.PngInfo()
    for name, numbers in values.items():
        data = struct.pack(f">{len(numbers)}I", *(round(n * 100_000) for n in numbers))
        info.add(name.encode(), data[:1] if name == "sRGB" else data)
    return {"pnginfo": info}


def profile(space, gamma, **colorants):
    """The least ICC profile: one curve for all channels, and white and the primaries as XYZ."""

    def fixed(numbers):
        return struct.pack(">3i", *(round(n * 65536) for n in numbers))

    white = 0.9642, 1, 0.8249
    tags = {
        name: b"XYZ \0\0\0\0" + fixed(xyz) for name, xyz in {"wtpt": white, **colorants}.items()
    }
    curves = ["rTRC", "gTRC", "bTRC"] if colorants else ["kTRC"]
    tags |= dict.fromkeys(curves, b"curv" + struct.pack(">IIH2x", 0, 1, round(256 * gamma)))
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table += struct.pack(">4sII", name.encode(), start + len(body), len(data))
        body += data
    kind = b"mntr" + space + b"XYZ "
    header = struct.pack(">I4xI12s12x4s28x", start + len(body), 0x02100000, kind, b"acsp")
    return {"icc_profile": (header + fixed(white)).ljust(128, b"\0") + table + body}


ADOBE_PROFILE = profile(
    b"RGB ",
    2.2,
    rXYZ=(0.60974, 0.31111, 0.01947),
    gXYZ=(0.20528, 0.62567, 0.06087),
    bXYZ=(0.14919, 0.06322, 0.74457),
)
ADOBE_CHUNKS = chunks(gAMA=[0.45471], cHRM=[0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06])


@pytest.mark.parametrize(
    ("stored", "options", "shown"),
    [
        ((55, 55, 55, 9), chunks(gAMA=[1]), (128, 128, 128, 9)),
        (55, chunks(gAMA=[1]), (128, 128, 128, 255)),
        (55, profile(b"GRAY", 1), (128, 128, 128, 255)),
        ((180, 100, 60, 9), ADOBE_PROFILE, (203, 100, 55, 9)),
        ((180, 100, 60, 9), ADOBE_CHUNKS, (203, 100, 55, 9)),
    ],
)
def test_other_colour_spaces_are_converted_to_srgb(folder, stored, options, shown):
    [[pixel]] = read_image(folder.write("a.png", png([[stored]], **options)))
    assert pixel.tolist() == pytest.approx(shown, abs=3)


@pytest.mark.parametrize("name", ["a.jpg", "a.webp"])
def test_a_photograph_in_adobe_rgb_is_converted(tmp_path, name):
    Image.new("RGB", (8, 8), (180, 100, 60)).save(tmp_path / name, quality=100, **ADOBE_PROFILE)
    pixel = read_image(tmp_path / name)[0, 0]
    assert pixel.tolist() == pytest.approx((203, 100, 55, 255), abs=3)


@pytest.mark.parametrize(
    "options",
    [
        chunks(gAMA=[0.45455]),
        chunks(gAMA=[1], sRGB=[0]),
        chunks(gAMA=[0], cHRM=[0] * 8),
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
        {"icc_profile": b"nonsense"},
    ],
)
def test_srgb_and_senseless_colour_spaces_leave_every_pixel_alone(folder, options):
    pixels = np.random.default_rng(1).integers(0, 256, (32, 32, 4))
    assert np.array_equal(read_image(folder.write("a.png", png(pixels, **options))), pixels)


def test_the_lost_frames_of_an_animation_are_named(folder):
    first, second = Image.new("RGB", (2, 2), "red"), Image.new("RGB", (2, 2), "blue")
    first.save(folder.path / "a.webp", save_all=True, append_images=[second], lossless=True)
    assert read_image(folder.path / "a.webp", folder.warnings.append)[0, 0, 0] == 255
    assert "the frames after the first" in folder.warnings[0]
