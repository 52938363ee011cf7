"""Measures the mesh codec on a folder of models: bytes against Draco's, error, time and memory.

    pip install -e '.[benchmarks]'
    python -m benchmarks.meshes FOLDER [--pictures DIR]

Bytes are those of sealed records, hashes included. Draco is given each part with the same
attributes (14 bits for positions and UVs, 8 for normals, 10 for weights), and the better of its
levels 7 and 10 counts. The error is the RMS distance between the surface and what a tenth of
the bytes gives, sampled both ways, as a share of the diagonal. Times are CPU time; a record's is
the least of three runs.
"""

import argparse
import statistics
import time
import tracemalloc
from itertools import accumulate
from pathlib import Path

import DracoPy
import numpy as np
import trimesh
from PIL import Image, ImageDraw
from scipy.spatial import cKDTree

from gameod.content.codecs.mesh import MeshDecoder, encode_mesh
from gameod.content.codecs.mesh.deformation import NORMAL_STEP, WEIGHT_STEPS
from gameod.content.codecs.mesh.grid import STEPS
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import Kind, seal
from gameod.content.importers.models import MODEL_SUFFIXES, read_model

SAMPLES, NEAREST = 10_000, 24
LARGE = 20_000
"""Below so many triangles, a tenth of the bytes is little more than the base."""
SHARES, TILE = (0, 0.1, 0.2, 0.35, 0.6, 1), 240


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, 1000 * (time.process_time() - start)


def sizes(bodies):
    return [len(record) for record in seal(Kind.MESH, bodies).records]


def decode(bodies, share=1):
    ends = list(accumulate(sizes(bodies)))
    decoder = MeshDecoder(bodies[0])
    for body, end in zip(bodies[1:], ends[1:], strict=True):
        if end <= share * ends[-1]:
            decoder.refine(body)
    return decoder.mesh()


def record_times(bodies):
    runs = []
    for _ in range(3):
        decoder, first = timed(MeshDecoder, bodies[0])
        runs.append([first, *(timed(decoder.refine, body)[1] for body in bodies[1:])])
    return np.min(runs, axis=0).tolist()


def draco_bytes(mesh):
    given = {"tex_coord": mesh.uv, "colors": mesh.colours, "tex_coord_quantization_bits": 14}
    given |= {"normals": mesh.normals, "normal_quantization_bits": 8}
    whole = {}
    if mesh.joints is not None:
        whole["joints"] = mesh.joints.astype(np.uint16)
        whole["weights"] = np.rint(WEIGHT_STEPS * mesh.weights).astype(np.uint16)
    step = np.ptp(mesh.positions, axis=0).max() / STEPS
    for name, unit in ("morphs", step), ("morph_normals", NORMAL_STEP):
        targets = getattr(mesh, name)
        for number, target in enumerate(() if targets is None else targets):
            whole[f"{name}{number}"] = np.rint((target - target.min()) / unit).astype(np.uint32)
    given["generic_attributes"] = dict(enumerate(whole.values(), 8)) or None
    return min(
        len(DracoPy.encode(mesh.positions, mesh.faces, 14, level, **given)) for level in (7, 10)
    )


def distances(start, end):
    """From samples of one surface to the other. Only nearby faces are tried, so it errs upwards."""
    start, end = (trimesh.Trimesh(m.positions, m.faces, process=False) for m in (start, end))
    points = trimesh.sample.sample_surface(start, SAMPLES, seed=1)[0]
    marks, faces = trimesh.sample.sample_surface(end, 40 * SAMPLES, seed=2)
    near = faces[cKDTree(marks).query(points, NEAREST)[1]].ravel()
    points = points.repeat(NEAREST, 0)
    gaps = trimesh.triangles.closest_point(end.triangles[near], points) - points
    return np.nanmin(np.linalg.norm(gaps, axis=1).reshape(-1, NEAREST), axis=1)


def error(mesh, coarse):
    both = np.concatenate([distances(mesh, coarse), distances(coarse, mesh)])
    return np.sqrt(np.mean(both**2)) / np.linalg.norm(np.ptp(mesh.positions, axis=0))


def terrain(triangles, rough=1):
    side = round((triangles / 2) ** 0.5) + 1
    x, y = np.random.default_rng(1).uniform(0, 0.4 * rough, (2, side, side)) + np.indices(
        (side, side)
    )
    x, y = x.ravel() / side, y.ravel() / side
    a = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    faces = np.column_stack([a, a + side, a + 1, a + 1, a + side, a + side + 1]).reshape(-1, 3)
    heights = rough * np.sin(9 * x) * np.cos(14 * x * y) / 10
    return Mesh(np.column_stack([x, y, heights]), faces)


def peak_megabytes(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def scaling():
    print("\nterrain    encode ms  decode ms  encode MB  decode MB  slowest record ms")
    rows = []
    for triangles in 30_000, 300_000:
        mesh = terrain(triangles)
        bodies, encoding = timed(encode_mesh, mesh)
        times = record_times(bodies)
        memory = peak_megabytes(encode_mesh, mesh), peak_megabytes(decode, bodies)
        rows.append([encoding, sum(times), *memory, max(times)])
        print(f"{len(mesh.faces):9,}", *(f"{value:10.1f}" for value in rows[-1]))
    print("    ratio", *(f"{large / small:10.1f}" for small, large in zip(*rows, strict=True)))


def world(part, mesh):
    copies = np.reshape(part.copies or np.eye(4)[:3], (-1, 3, 4))
    return [mesh.positions @ copy[:, :3].T + copy[:, 3] for copy in copies]


def picture(parts, meshes):
    """From above and to one side, with a depth buffer. Back faces are culled, as in a game."""
    view = trimesh.transformations.euler_matrix(0.45, -0.7, 0, "rxyz")[:3, :3]
    whole = np.concatenate([at for part in parts for at in world(part, part.mesh)]) @ view.T
    centre, scale = (whole.min(0) + whole.max(0)) / 2, 0.95 * TILE / np.ptp(whole, axis=0).max()
    canvas, depth = np.full((TILE, TILE, 3), (40.0, 60, 90)), np.full((TILE, TILE), -np.inf)
    for part, mesh in zip(parts, meshes, strict=True):
        for positions in world(part, mesh):
            screen = (positions @ view.T - centre) * scale + TILE / 2
            for face in mesh.faces:
                paint_face(canvas, depth, screen[face], face, part, mesh)
    return Image.fromarray(canvas[::-1].astype(np.uint8))


def paint_face(canvas, depth, corners, face, part, mesh):
    low, high = np.ceil([corners.min(0), corners.max(0)]).clip(0, TILE).astype(int)
    if (low == high)[:2].any():
        return
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    if (abs(normal[2]) if part.two_sided else normal[2]) < 1e-6:
        return
    y, x = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)
    weights = np.column_stack([x, y, x * 0 + 1]) @ np.linalg.inv(corners * (1, 1, 0) + (0, 0, 1))
    z = weights @ corners[:, 2]
    seen = (weights.min(1) >= -1e-9) & (z > depth[y, x])
    y, x, weights = y[seen], x[seen], weights[seen]
    light = 0.45 + 0.55 * abs(normal @ (0.3, 0.6, 0.74)) / np.linalg.norm(normal)
    colour = light * np.array(list(part.colour.to_bytes(4)[:3]))
    if part.image is not None:
        u, v = (weights @ mesh.uv[face] * part.image.shape[1::-1]).astype(int).T
        colour = colour * part.image[v % part.image.shape[0], u % part.image.shape[1], :3] / 255
    if mesh.colours is not None:
        colour = colour * (weights @ mesh.colours[face, :3]) / 255
    canvas[y, x], depth[y, x] = colour, z[seen]


def contact_sheet(parts, units):
    sheet = Image.new("RGB", (TILE * len(SHARES), TILE))
    for column, share in enumerate(SHARES):
        meshes = [decode(bodies, share) for bodies in units]
        sheet.paste(picture(parts, meshes), (TILE * column, 0))
        label = f"{share:.0%} of the bytes, {sum(len(mesh.faces) for mesh in meshes):,} triangles"
        ImageDraw.Draw(sheet).text((TILE * column + 4, 2), label)
    return sheet


def measure(path, pictures):
    parts = read_model(path, lambda _: None).parts
    units, encoding = timed(lambda: [encode_mesh(part.mesh) for part in parts])
    triangles = sum(len(part.mesh.faces) for part in parts)
    ours = sum(sum(sizes(bodies)) for bodies in units)
    ratio = ours / sum(draco_bytes(part.mesh) for part in parts)
    times = [each for bodies in units for each in record_times(bodies)]
    tenth = ""
    if triangles >= LARGE and len(parts) == 1:
        tenth = f"{error(parts[0].mesh, decode(units[0], 0.1)):.3%}"
    print(
        f"{path.name[:26]:26} {triangles:9,} {ours:8,} {ratio:6.2f}",
        f"{max(sizes(bodies)[0] for bodies in units):5} {max(max(sizes(b)) for b in units):8}",
        f"{encoding:7.0f} {sum(times):7.0f} {max(times):8.1f} {tenth:>7}",
    )
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
        contact_sheet(parts, units).save(pictures / f"{path.name}.png")
    return triangles, ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pictures", type=Path, help="draw each model's levels into this folder")
    options = parser.parse_args()
    paths = [p for p in sorted(options.folder.rglob("*")) if p.suffix.lower() in MODEL_SUFFIXES]
    if not paths:
        parser.error(f"there are no models in {options.folder}")
    print(f"{'':26} triangles    bytes /Draco  base  largest  encode  decode  slowest   error")
    print(f"{'':60}record      ms      ms   record at 1/10")
    results = [measure(path, options.pictures) for path in paths]
    print(f"\nmedian: {statistics.median(ratio for _, ratio in results):.2f} times Draco's bytes")
    if large := [ratio for triangles, ratio in results if triangles > 1000]:
        print(f"worst above 1,000 triangles: {max(large):.2f}")
    flat = terrain(5000, rough=0)
    ours = sum(sizes(encode_mesh(flat)))
    print(f"a flat, regular grid of 5,000: {ours:,} bytes, {ours / draco_bytes(flat):.2f}")
    scaling()


if __name__ == "__main__":
    main()
