"""The content decoders give the same numbers in Pyodide, where NumPy's indices have 32 bits."""

import gzip
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

from gameod.packs import PackBuilder, Part, write_pack
from gameod.web.bytecode import STANDARD_LIBRARY
from gameod.web.tools import Node
from tests.content.samples import ARM, ARM_CLIPS, arm_mesh
from tests.web.browsers import gathered_runtime

pytestmark = pytest.mark.slow

DECODE = """
import pathlib, attrs, numpy as np
from gameod.content.animation import Animator, Playing, Posing
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.delivery.library import Library
from gameod.content.pack.file import parse_pack

def arrays(pack):
    for unit in pack.units.values():
        if unit.kind is Kind.MESH:
            base, *bodies = unit.bodies()
            decoder = MeshDecoder(base)
            for body in bodies:
                decoder.refine(body)
            yield from (a for a in attrs.astuple(decoder.mesh(), recurse=False) if a is not None)
        elif unit.kind is Kind.MODEL and (model := pack.model(unit.name)).rig:
            animator = Animator(Library.of(pack), model, print)
            blend = [Playing(name, 9.3, 0.4) for name in model.clips]
            assert animator.ready
            for seconds in range(5):
                poses = animator.poses([Posing(), Posing(blend)], seconds)
                yield from (poses.joints, poses.morph_weights("upper"))

def decode(folder):
    paths = sorted(pathlib.Path(folder).glob("*.pack"))
    found = [array for path in paths for array in arrays(parse_pack(path.read_bytes()))]
    return np.concatenate([array.ravel().astype(float) for array in found])
"""
IN_PYODIDE = """
import { loadPyodide } from "pyodide";
const [folder, stdLibURL, program] = process.argv.slice(1);
const pyodide = await loadPyodide({ stdLibURL });
pyodide.mountNodeFS("/test", folder);
pyodide.runPython("import sys; sys.path.append('/test')");
pyodide.runPython(program);
pyodide.runPython("assert np.intp().itemsize == 4; decode('/test').tofile('/test/found')");
"""


def unbundle(bundle, folder):
    index, _, data = gzip.decompress(bundle).partition(b"\n")
    start = 0
    for name, size in json.loads(index):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data[start : start + size])
        start += size


def test_meshes_rigs_and_clips_decode_as_they_do_natively(tmp_path):
    runtime, builder = gathered_runtime(), PackBuilder()
    for bundle in runtime.bundles["library"], runtime.bundles["numpy"], runtime.framework:
        unbundle(bundle, tmp_path)
    mesh = arm_mesh(rings=60, sides=40)
    mesh.positions[:] += np.random.default_rng(1).normal(0, 0.002, mesh.positions.shape)
    face = evolve(few := arm_mesh(4, 4), morphs=few.morphs.repeat(64, 0), morph_normals=None)
    part = Part(builder.mesh(mesh), morph_node="upper")
    builder.name("arm", builder.model([part], rig=ARM, clips=ARM_CLIPS))
    builder.name("face", builder.mesh(face))
    write_pack(builder.build(), tmp_path / "new.pack")
    for stored in (Path(__file__).parents[1] / "content").glob("format-*.pack"):
        (tmp_path / stored.name).write_bytes(stored.read_bytes())

    node = *Node(runtime.folder / "node").node, "--input-type=module", "-e", IN_PYODIDE
    arguments = tmp_path, runtime.folder / STANDARD_LIBRARY, DECODE
    done = subprocess.run([*node, *arguments], cwd=runtime.folder, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    exec(DECODE, native := {})
    found, wanted = np.fromfile(tmp_path / "found"), native["decode"](tmp_path)
    assert len(found) == len(wanted) > 50_000
    assert np.abs(found - wanted).max() < 1e-6
