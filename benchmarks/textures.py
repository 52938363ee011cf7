"""Measures the texture code on images: size, quality, and the time to encode and to refine.

    python -m benchmarks.textures IMAGE... [--sheet PNG]

Sizes count whole records, hashes included. PSNR is over red, green and blue, and alpha where the
image has any. "at 1/8" uses only the records within an eighth of the raw RGBA size. Times are CPU
time; "refine" is the slowest record, in the better of two runs. The sheet shows the
middle of each image at growing shares of its bytes.
"""

import argparse
import io
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from gameod.content.codecs.shapes import Pixels
from gameod.content.codecs.texture import TextureDecoder, encode_texture
from gameod.content.codecs.unit import Kind, Unit, seal
from gameod.content.importers.images import read_image

SHARES = (0, 0.01, 0.03, 0.1, 0.3, 1)
TILE = 256
ROW = "{:24} {:>11} {:>5} {:>10} {:>7} {:>7} {:>7} {:>7} {:>9} {:>10}"


def decode(unit: Unit, size: float) -> tuple[Pixels, list[float]]:
    """From the records within `size` bytes; and how long each took."""
    count = max(1, int((np.cumsum([len(record) for record in unit.records]) <= size).sum()))
    base, *refinements = unit.bodies()[:count]
    decoder, times = TextureDecoder(base), [0.0]
    for body in refinements:
        start = time.thread_time()
        decoder.refine(body)
        times.append(time.thread_time() - start)
    return decoder.enlarged(), times


def quality(image: Pixels, source: Pixels) -> str:
    channels = 3 if source[..., 3].min() == 255 else 4
    error = np.square(image[..., :channels].astype(np.float32) - source[..., :channels]).mean()
    return f"{10 * np.log10(255**2 / error):.1f}" if error else "exact"


def tile(pixels: Pixels, label: str) -> Image.Image:
    image, side = Image.fromarray(pixels), min(*pixels.shape[:2], 2 * TILE)
    left, top = (image.width - side) // 2, (image.height - side) // 2
    middle = image.crop((left, top, left + side, top + side)).resize((TILE, TILE), Image.BOX)
    shown = Image.alpha_composite(Image.new("RGBA", middle.size, "teal"), middle)
    ImageDraw.Draw(shown).text((4, 4), label, "white", stroke_width=2, stroke_fill="black")
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", type=Path)
    parser.add_argument("--sheet", type=Path)
    args = parser.parse_args()
    sheet = Image.new("RGBA", (TILE * len(SHARES), TILE * len(args.images)))
    heads = "image,size,base,bytes,of raw,of PNG,dB,at 1/8,encode s,refine ms"
    print(ROW.format(*heads.split(",")))
    for row, path in enumerate(args.images):
        source, png = read_image(path), io.BytesIO()
        Image.fromarray(source).save(png, "PNG")
        start = time.process_time()
        unit = seal(Kind.TEXTURE, encode_texture(source))
        seconds = time.process_time() - start
        size = sum(map(len, unit.records))
        whole, times = decode(unit, size)
        longest = np.minimum(times, decode(unit, size)[1]).max()
        print(
            ROW.format(
                path.name,
                f"{source.shape[1]}x{source.shape[0]}",
                len(unit.bodies()[0]),
                f"{size:,}",
                f"{size / source.size:.3f}",
                f"{size / png.tell():.2f}",
                quality(whole, source),
                quality(decode(unit, source.size / 8)[0], source),
                f"{seconds:.2f}",
                f"{1000 * longest:.1f}",
            )
        )
        for column, share in enumerate(SHARES if args.sheet else ()):
            label = f"{share:.0%}: {share * size:,.0f} bytes" if share else "base"
            sheet.paste(tile(decode(unit, share * size)[0], label), (TILE * column, TILE * row))
    if args.sheet:
        sheet.save(args.sheet)


if __name__ == "__main__":
    main()
