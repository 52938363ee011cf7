"""Poses, and what `gameod unpack` writes, against three.js: an independent reader of glTF."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gameod.content.animation import Playing
from gameod.content.importers.unpacker import unpack
from tests.content.importers.puppets import INTERPOLATIONS, Packed, difference, puppet

ROOT = Path(__file__).parents[3]
SHARED = ROOT.parent / "shared"
TOLERANCE = 1e-3
"""Of the model's size."""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("node") and (ROOT / "node_modules/three").is_dir()),
        reason="needs Node.js, and three.js from `npm install`",
    ),
]


def posed_by_three(path, poses):
    script = Path(__file__).with_name("three_poses.mjs")
    done = subprocess.run(
        ["node", script, path, json.dumps(poses)], capture_output=True, timeout=120
    )
    assert done.returncode == 0, done.stderr.decode()
    return np.frombuffer(done.stdout).reshape(len(poses), -1, 3, 3)


def compare(path, poses, folder):
    packed = Packed(path)
    unpack(packed.pack, folder / "back.glb", 1, pytest.fail)
    wanted = posed_by_three(path, poses)
    unpacked = posed_by_three(folder / "back.glb", poses)
    for pose, theirs, back in zip(poses, wanted, unpacked, strict=True):
        ours = packed.triangles(*(Playing(*each, loop=False) for each in pose))
        assert difference(ours, theirs) < TOLERANCE, pose
        assert difference(back, theirs) < TOLERANCE, pose


@pytest.mark.parametrize("seed", range(3))
def test_skins_nodes_and_morphs_with_each_interpolation_and_blended(folder, seed):
    poses = [[(clip, seconds, 1)] for clip in INTERPOLATIONS for seconds in (0.01, 0.51, 1.11)]
    poses += [
        [],
        [("LINEAR", 0.7, 0.4)],
        [("LINEAR", 0.3, 0.7), ("CUBICSPLINE", 0.9, 0.3)],
        [("STEP", 0.41, 1), ("LINEAR", 0.2, 2), ("CUBICSPLINE", 1, 0.5)],
    ]
    compare(folder.write("a.gltf", puppet(seed)), poses, folder.path)


@pytest.mark.parametrize(
    ("name", "clips"),
    [
        ("more-assets/animated/Knight.glb", ("Running_A", "Death_A")),
        ("more-assets/animated/robot.glb", ("Robot_Dance", "Robot_Running")),
        ("more-assets/animated/character.glb", ("walk", "jump")),
    ],
)
def test_artists_characters(tmp_path, name, clips):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not in ../shared")
    poses = [[(clip, seconds, 1)] for clip in clips for seconds in (0.13, 0.41)]
    compare(SHARED / name, [[], *poses, [(clip, 0.3, 0.5) for clip in clips]], tmp_path)
