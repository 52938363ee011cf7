"""Real artists' files, through the codec and out as GLB, compared as trimesh reads both."""

import io
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import trimesh
from attrs import evolve
from scipy.spatial import cKDTree

from gameod.content.codecs.mesh import MeshDecoder, encode_mesh
from gameod.content.importers.models import read_model, write_glb

SAMPLES = Path(__file__).parents[4] / "shared" / "assets"
if not (SAMPLES / "expected.json").exists():
    pytest.skip(f"the sample models are not in {SAMPLES}", allow_module_level=True)
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())["models"]


def sent(mesh):
    base, *bodies = encode_mesh(mesh)
    assert len(base) <= (381 if mesh.joints is None else 1181)
    decoder = MeshDecoder(base)
    for body in bodies:
        coarse = decoder.mesh()
        assert coarse.faces.min() == 0 and coarse.faces.max() == len(coarse.positions) - 1
        decoder.refine(body)
        assert decoder.triangles > len(coarse.faces)
    return decoder.mesh()


def rows(scene, step):
    """A row for each triangle, in units of the error allowed: corners, UVs and colours."""
    found, images = [], set()
    for shape in scene.dump():
        visual, count = shape.visual, len(shape.vertices)
        uv = getattr(visual, "uv", None)
        colours = np.full((count, 4), 255)
        if visual.kind == "vertex":
            colours = visual.vertex_colors
        elif getattr(visual, "material", None) is not None:
            material = visual.material
            if (image := getattr(material, "baseColorTexture", None)) is not None:
                images.add(image.convert("RGB").tobytes())
            elif getattr(material, "baseColorFactor", None) is not None:
                colours[:] = material.baseColorFactor
            elif "kd" in getattr(material, "kwargs", ()):
                colours[:] = material.diffuse
                images |= {material.image.convert("RGB").tobytes()} if material.image else set()
        uv = np.zeros((count, 2)) if uv is None else uv * 2**14
        found.append(np.hstack([shape.vertices / step, uv, colours / 2])[shape.faces])
    return np.concatenate(found), images


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_a_sample_comes_back_with_its_surface_colours_and_textures(name):
    model = read_model(SAMPLES / name, lambda _: None)
    model = evolve(model, parts=[evolve(part, mesh=sent(part.mesh)) for part in model.parts])
    scene = trimesh.load_scene(io.BytesIO(write_glb(model)), "glb", process=False)
    step = np.ptp(EXPECTED[name]["bbox"], axis=0).max() / (2**14 - 1)
    ours, our_images = rows(scene, step)
    theirs, their_images = rows(trimesh.load_scene(SAMPLES / name, process=False), step)

    assert len(ours) == EXPECTED[name]["triangles"]
    assert np.abs(scene.bounds - EXPECTED[name]["bbox"]).max() <= step
    assert our_images == their_images
    near = cKDTree(ours[..., :3].mean(1)).query(theirs[..., :3].mean(1), k=4)[1]
    unmatched = np.arange(len(theirs))
    for rank, turn in itertools.product(range(4), range(3)):
        gaps = np.roll(ours[near[unmatched, rank]], turn, 1) - theirs[unmatched]
        unmatched = unmatched[np.abs(gaps).max((1, 2)) > 0.55]
    assert not len(unmatched)
