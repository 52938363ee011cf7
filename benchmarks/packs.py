"""Packs, writes, reads and unpacks a scene, and then one ten times as large.

    python -m benchmarks.packs [--models N]

The scene file places N different models 50 times each. Each has 1,280 triangles, and comes with an
image of 128 by 128 pixels. Times are CPU time. Memory is the peak that tracemalloc sees, which
includes numpy's arrays; it is taken in a second run, since tracing is slow.
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from gameod.content.importers.packer import pack_source
from gameod.content.importers.unpacker import unpack
from gameod.content.pack.file import read_pack, write_pack

ROW = "{:8} {:>8} {:>8} {:>6} {:>8} {:>8} {:>6}"


def write_scene(folder: Path, models: int) -> Path:
    random, objects, files = np.random.default_rng(0), [], ["[files]"]
    for n in range(models):
        rock = trimesh.creation.icosphere(3)
        rock.vertices *= random.uniform(0.95, 1.05, (len(rock.vertices), 1))
        rock.export(folder / f"{n}.ply")
        blots = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8))
        blots.resize((128, 128)).save(folder / f"{n}.png")
        files.append(f'image{n} = "{n}.png"')
        objects += [f'[[object]]\nmodel = "{n}.ply"\nat = [{5 * n}, {5 * k}]' for k in range(50)]
    (folder / "scene.toml").write_text("\n".join(objects + files))
    return folder / "scene.toml"


def measure(models: int, traced: bool) -> dict[str, float]:
    """Each step's seconds, or its peak megabytes if `traced`."""
    figures = {}

    def step(name, work):
        start = time.process_time()
        if traced:
            tracemalloc.start()
        result = work()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        figures[name] = peak if traced else time.process_time() - start
        tracemalloc.stop()
        return result

    with tempfile.TemporaryDirectory() as name:
        scene, path = write_scene(Path(name), models), Path(name) / "a.pack"
        pack = step("pack", lambda: pack_source(scene, print))
        step("write", lambda: write_pack(pack, path))
        step("read", lambda: read_pack(path))
        step("unpack", lambda: unpack(pack, Path(name) / "out", 1, print))
        figures["size"] = path.stat().st_size / 1e6
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=10)
    sizes = [parser.parse_args().models * times for times in (1, 10)]
    measure(1, traced=False)
    seconds, memory = ([measure(size, traced) for size in sizes] for traced in (False, True))
    for size, figures in zip(sizes, seconds, strict=True):
        print(f"{size} models, {50 * size:,} objects: a pack of {figures['size']:.2f} MB")
    print(ROW.format("step", "1x s", "10x s", "ratio", "1x MB", "10x MB", "ratio"))
    for name in ("pack", "write", "read", "unpack"):
        cells = []
        for small, large in (seconds, memory):
            cells += f"{small[name]:.3f}", f"{large[name]:.3f}", f"{large[name] / small[name]:.1f}"
        print(ROW.format(name, *cells))


if __name__ == "__main__":
    main()
