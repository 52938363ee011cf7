"""glTF's skins, morph targets and animations, from the file to a pose and back to a file."""

import numpy as np
import pytest

from gameod.content.animation import Playing, Posing
from gameod.content.importers.packer import pack_source
from gameod.content.importers.unpacker import unpack
from tests.content.importers.files import CORNERS, add_accessor, glb_json, gltf, primitive
from tests.content.importers.puppets import INTERPOLATIONS, Packed, channel, difference, puppet

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
"""About z."""


def packed(folder, tree):
    return Packed(folder.write("a.gltf", tree), folder.warnings.append)


def unpacked(folder, pack, fraction=1):
    """The file, and its JSON."""
    unpack(pack, path := folder.path / "back.glb", fraction, pytest.fail)
    return path, glb_json(path)


def matches(triangles, corners):
    return difference(triangles, np.array([corners], float)) < 1e-3


def test_a_skinned_mesh_stands_where_its_joints_put_it_and_not_its_node(folder):
    nodes = [
        {"scale": [0.01] * 3, "children": [1, 2, 3]},
        {"mesh": 0, "skin": 0, "translation": [9, 9, 9]},
        {},
        {"translation": [0, 0, 200]},
    ]
    tree = gltf(nodes=nodes)
    inverse_bind = add_accessor(tree, [np.diag([100, 100, 100, 1]).ravel()] * 2)
    tree["skins"] = [{"joints": [2, 3], "inverseBindMatrices": inverse_bind}]
    primitive(tree)["attributes"] |= {
        "JOINTS_0": add_accessor(tree, [[0, 1, 99, 0]] * 3, "u1"),
        "WEIGHTS_0": add_accessor(tree, [[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 1, 0, 0]]),
    }
    model = packed(folder, tree)
    assert matches(model.triangles(), [[0, 0, 0], [1, 0, 1], [0, 1, 2]])
    assert model.model.bounds == pytest.approx((0, 0, 0, 1, 1, 2))
    assert folder.warnings == []


@pytest.mark.parametrize(("node", "height"), [({}, 2), ({"weights": [0.25]}, 1)])
def test_morph_targets_have_their_default_weights_until_a_view_sets_them(folder, node, height):
    tree = gltf(nodes=[{"mesh": 0, **node}])
    primitive(tree)["attributes"]["NORMAL"] = add_accessor(tree, [[0, 0, 1]] * 3)
    target = {"POSITION": [[0, 0, 4]] * 3, "NORMAL": [[1, 0, -1]] * 3}
    primitive(tree)["targets"] = [{name: add_accessor(tree, rows) for name, rows in target.items()}]
    tree["meshes"][0] |= {"weights": [0.5], "extras": {"targetNames": ["lift"]}}
    model = packed(folder, tree)
    assert model.triangles()[0, :, 2] == pytest.approx([height] * 3, abs=1e-3)
    [mesh] = model.meshes(Posing(morphs={"lift": 1}))
    assert mesh.positions[:, 2] == pytest.approx([4] * 3, abs=1e-3)
    assert np.allclose(mesh.normals, [1, 0, 0], atol=0.01)


@pytest.mark.parametrize(
    ("interpolation", "values", "heights"),
    [
        ("STEP", [2, 6], [2, 2, 2, 6, 6]),
        ("LINEAR", [2, 6], [2, 2, 4, 6, 6]),
        ("CUBICSPLINE", [0, 2, 4, 0, 6, 0], [2, 2, 5, 6, 6]),
    ],
)
def test_a_nodes_animation_follows_its_interpolation(folder, interpolation, values, heights):
    tree = gltf()
    channel(tree, "lift", 0, "translation", [1, 3], [(0, 0, z) for z in values], interpolation)
    model = packed(folder, tree)
    found = [model.triangles(Playing("lift", t, loop=False))[0, 0, 2] for t in range(5)]
    assert found == pytest.approx(heights, abs=1e-3)
    assert model.triangles(Playing("lift", 8))[0, 0, 2] == pytest.approx(heights[2], abs=1e-3)
    assert (model.model.bounds[5], model.model.reach[5]) == pytest.approx((0, 6), abs=1e-3)


def test_a_turning_node_carries_its_children_and_their_normals(folder):
    tree = gltf(nodes=[{"children": [1]}, {"mesh": 0, "translation": [2, 0, 0]}])
    primitive(tree)["attributes"]["NORMAL"] = add_accessor(tree, [[1, 0, 0]] * 3)
    channel(tree, "turn", 0, "rotation", [0, 1], [[0, 0, 0, 1], QUARTER_TURN])
    [mesh] = packed(folder, tree).meshes(Posing([Playing("turn", 1, loop=False)]))
    assert matches(mesh.positions[mesh.faces], [[0, 2, 0], [0, 3, 0], [-1, 2, 0]])
    assert np.allclose(mesh.normals, [0, 1, 0], atol=0.01)


def test_a_node_that_rests_at_no_size_can_grow(folder):
    tree = gltf(nodes=[{"mesh": 0, "scale": [0, 0, 0]}])
    channel(tree, "pop", 0, "scale", [0, 1], [[0] * 3, [1] * 3])
    assert matches(packed(folder, tree).triangles(Playing("pop", 1, loop=False)), CORNERS)


@pytest.mark.parametrize("seed", range(2))
def test_unpacking_gives_a_file_with_the_same_poses(folder, seed):
    first = packed(folder, puppet(seed))
    path, tree = unpacked(folder, first.pack)
    second = Packed(path, folder.warnings.append)
    assert [clip["name"] for clip in tree["animations"]] == [*INTERPOLATIONS]
    for clip in tree["animations"]:
        assert {sampler["interpolation"] for sampler in clip["samplers"]} == {clip["name"]}
    for playing in [], *([Playing(clip, 0.71)] for clip in INTERPOLATIONS):
        assert difference(second.triangles(*playing), first.triangles(*playing)) < 1e-3
    assert folder.warnings == []


def test_a_mesh_on_an_animated_node_is_unpacked_on_that_node(folder):
    tree = gltf(nodes=[{"name": "wheel", "mesh": 0, "translation": [5, 0, 0]}])
    channel(tree, "spin", 0, "rotation", [0, 1], [[0, 0, 0, 1], QUARTER_TURN])
    _, back = unpacked(folder, packed(folder, tree).pack)
    [wheel] = back["nodes"]
    assert (wheel["name"], wheel["mesh"], wheel["translation"]) == ("wheel", 0, [5, 0, 0])
    assert back["animations"][0]["channels"][0]["target"] == {"node": 0, "path": "rotation"}
    assert "skins" not in back


def test_a_models_base_records_unpack_with_every_clip(folder):
    _, tree = unpacked(folder, packed(folder, puppet(0)).pack, fraction=0)
    assert len(tree["animations"]) == 3


def test_a_model_that_a_scene_stands_on_its_base_unpacks_with_its_skin_there(folder):
    whole = packed(folder, puppet(0)).triangles(Playing("LINEAR", 0.5))
    scene = folder.write("a.toml", '[[object]]\nmodel = "a.gltf"\nat = [0, 0]\nheight = 2')
    path, _ = unpacked(folder, pack_source(scene, pytest.fail))
    stood = Packed(path)
    assert stood.model.bounds[1] == pytest.approx(0, abs=0.01)
    moved = stood.triangles(Playing("LINEAR", 0.5))
    assert difference(moved - moved.mean((0, 1)), whole - whole.mean((0, 1))) < 1e-3


@pytest.mark.parametrize(
    ("names", "key", "default"),
    [
        (["Walk"], "", "Walk"),
        (["Walk", "Armature|Idle"], "", "Armature|Idle"),
        (["Walk", "Run"], "", ""),
        (["Walk", "Run"], 'clip = "Run"', "Run"),
        (["Walk"], "clip = false", ""),
    ],
)
def test_which_clip_an_object_loops(folder, names, key, default):
    tree = gltf()
    for name in names:
        channel(tree, name, 0, "translation", [0, 1], np.eye(3)[:2])
    folder.write("a.gltf", tree)
    scene = folder.write("a.toml", f'[[object]]\nmodel = "a.gltf"\nat = [0, 0]\n{key}')
    pack = pack_source(scene, pytest.fail)
    assert pack.model(pack.scene.things[0].model).clip == default


def test_a_clip_that_the_model_lacks_is_refused_with_those_that_it_has(folder):
    folder.write("a.gltf", puppet(0))
    scene = folder.write("a.toml", '[[object]]\nmodel = "a.gltf"\nat = [0, 0]\nclip = "run"')
    with pytest.raises(ValueError, match="no clip 'run'; it has STEP, LINEAR, CUBICSPLINE"):
        pack_source(scene, pytest.fail)


@pytest.mark.parametrize(
    ("seconds", "values"),
    [([1, 0], np.eye(3)[:2]), ([0, 1], np.eye(3)), ([0, 1], np.full((2, 3), np.nan))],
)
def test_a_damaged_clip_is_left_out_by_name(folder, seconds, values):
    tree = gltf()
    channel(tree, "good", 0, "translation", [0, 1], np.eye(3)[:2])
    channel(tree, "bad", 0, "translation", seconds, values)
    assert list(packed(folder, tree).model.clips) == ["good"]
    [warning] = folder.warnings
    assert "the clip 'bad' is left out: the translation of 'node0'" in warning


def test_equal_and_missing_names_are_told_apart(folder):
    tree = gltf(nodes=[{"name": "a", "children": [1]}, {"name": "a", "mesh": 0}])
    for number in range(3):
        channel(tree, str(number), number % 2, "translation", [0, 1], np.eye(3)[:2])
    for clip, name in zip(tree["animations"], ("run", "run", ""), strict=True):
        clip["name"] = name
    model = folder.model("a.gltf", tree)
    assert list(model.clips) == ["run", "run.2", "clip2"]
    assert [node.name for node in model.rig.nodes] == ["a", "a.2"]


def test_more_joints_than_a_rig_holds_leave_the_rest_pose(folder):
    count = 1025
    tree = gltf(scenes=[{"nodes": [*range(count)]}])
    tree["nodes"] = [{"mesh": 0, "translation": [0, 0, n]} for n in range(count)]
    channel(tree, "all", 0, "scale", [0, 1], np.ones((2, 3)))
    tree["animations"][0]["channels"] = [
        {"sampler": 0, "target": {"node": n, "path": "scale"}} for n in range(count)
    ]
    model = folder.model("a.gltf", tree)
    [part] = model.parts
    assert (model.rig, part.mesh.joints) == (None, None)
    assert sorted(set(part.mesh.positions[:, 2].round(6))) == [*range(count)]
    assert "1,024 joints; the rest pose is kept" in folder.warnings[0]


def test_more_morph_targets_than_a_mesh_holds_leave_its_default_shape(folder):
    tree = gltf()
    primitive(tree)["targets"] = [{"POSITION": add_accessor(tree, [[0, 0, 4]] * 3)}] * 65
    tree["meshes"][0]["weights"] = [0] * 64 + [0.5]
    [part] = folder.read("a.gltf", tree)
    assert part.mesh.positions[:, 2].tolist() == [2] * 3
    assert "not kept: morph targets" in folder.warnings[0]


def test_a_small_file_that_repeats_a_morph_target_without_end_is_refused(folder):
    tree = gltf()
    many = add_accessor(tree, np.zeros((3000, 3)))
    primitive(tree).update(attributes={"POSITION": many}, targets=[{"POSITION": many}] * 7000)
    with pytest.raises(ValueError, match="more than 20,000,000 moving vertices"):
        folder.read("a.gltf", tree)


def test_a_vertex_keeps_the_four_joints_that_move_it_most(folder):
    tree = gltf(nodes=[{"mesh": 0, "skin": 0, "children": [1, 2, 3, 4, 5]}, *[{}] * 5])
    tree["skins"] = [{"joints": [1, 2, 3, 4, 5]}]
    primitive(tree)["attributes"] |= {
        "JOINTS_0": add_accessor(tree, [[0, 1, 2, 3]] * 3, "u1"),
        "WEIGHTS_0": add_accessor(tree, [[0.2, 0.1, 0.2, 0.2]] * 3),
        "JOINTS_1": add_accessor(tree, [[4, 0, 0, 0]] * 3, "u1"),
        "WEIGHTS_1": add_accessor(tree, [[0.3, 0, 0, 0]] * 3),
    }
    [part] = folder.read("a.gltf", tree)
    assert sorted(part.mesh.joints[0]) == [0, 2, 3, 4]
    assert "not kept: a vertex's joints beyond the 4" in folder.warnings[0]
