"""Building an animated model, streaming it, and playing and blending its clips."""

import msgspec
import numpy as np
import pytest

from gameod.content.animation import Animator, Playing, Posing
from gameod.content.codecs.unit import Kind, seal
from gameod.content.delivery.library import Holding, Library
from gameod.content.delivery.messages import WantClip
from gameod.content.importers.unpacker import unpack
from gameod.packs import Keyframes, PackBuilder, Part, Rig, RigNode
from tests.content.samples import ARM, ARM_CLIPS, animated_pack, arm_mesh, turned
from tests.content.scenes import LAN, MODEM, serving, viewer
from tests.content.test_delivery import Shelf

PACK = animated_pack(rings=5, sides=4)
MODEL = PACK.model(PACK.scene.names["arm"])


class Arm:
    def __init__(self, library=None, model=MODEL):
        self.problems = []
        self.animator = Animator(library or Library.of(PACK), model, self.problems.append)

    def hands(self, *instances, seconds=0):
        """Where each one's far end is."""
        assert self.animator.ready
        joints = self.animator.poses([Posing(clips) for clips in instances], seconds).joints
        return joints[:, 1] @ (2, 0, 0, 1)


def hand(upper, lower, z=0):
    """For the angles of the two joints."""
    at = np.exp(1j * np.radians([upper, upper + lower])).sum()
    return pytest.approx((at.real, at.imag, z), abs=1e-3)


def test_instances_play_and_blend_their_own_clips_in_one_call():
    cases = [
        ([], hand(0, 0)),
        (None, hand(0, 0, z=0.5)),
        ([Playing("bend", 0.5)], hand(0, 45)),
        ([Playing("bend", -0.25)], hand(0, 67.5)),
        ([Playing("bend", 7, loop=False)], hand(0, 90)),
        ([Playing("swing", 0, weight=0.5)], hand(30, 30)),
        ([Playing("swing", 0, 2), Playing("bend", 0, 1)], hand(60, 40)),
        ([Playing("swing", 0), Playing("idle", 1)], hand(60, 60, z=1)),
        ([Playing("swing", 0, only="lower"), Playing("bend", 0)], hand(0, 60)),
        ([Playing("bend", 0), Playing("swing", 0, 0.5, only="upper")], hand(30, 30)),
        ([Playing("swing", 0, 0), Playing("swing", float("nan"))], hand(0, 0)),
    ]
    arm = Arm()
    found = arm.hands(*(clips for clips, _ in cases), seconds=2.5)
    assert found.tolist() == [wanted for _, wanted in cases]
    assert arm.problems == []


def test_a_name_that_the_model_lacks_is_reported_with_those_that_it_has():
    arm = Arm()
    assert arm.hands([Playing("Bend", 0), Playing("swing", 0, only="elbow")])[0] == hand(0, 0)
    arm.animator.poses([Posing(morphs={"smile": 1})], 0)
    assert arm.problems == [
        "a model has no clip 'Bend'; it has idle, bend, swing, wave",
        "a model has no node 'elbow'; it has upper, lower",
        "a model has no morph target 'smile'; it has flex",
    ]


def test_the_default_clip_stands_in_until_a_clip_has_come():
    library, bend = Library.of(PACK), MODEL.clips["bend"]
    library.units[bend] = Holding(bend)
    arm = Arm(library)
    assert arm.hands([Playing("bend", 0.5)], seconds=1)[0] == hand(0, 0, z=1)
    library.units[bend].keep(PACK.units[bend].records[0])
    assert arm.hands([Playing("bend", 0.5)], seconds=1)[0] == hand(0, 45)


@pytest.mark.parametrize("role", ["rig", "clip"])
@pytest.mark.parametrize("kind", [Kind.RIG, Kind.CLIP])
def test_a_damaged_rig_or_clip_is_reported_once_and_left_out(role, kind):
    library, junk = Library.of(PACK), seal(kind, [b"\1" * 40])
    library.units[junk.name] = Holding(junk.name, junk.records)
    change = {"rig": junk.name} if role == "rig" else {"clips": {"idle": junk.name}}
    arm = Arm(library, msgspec.structs.replace(MODEL, **change))
    for _ in range(2):
        assert arm.animator.ready == (role == "clip")
        assert role == "rig" or arm.hands(None)[0] == hand(0, 0)
    [problem] = arm.problems
    assert "is left out" in problem


@pytest.fixture(scope="module")
def dancer():
    """With several long clips, and a detailed mesh."""
    builder, random = PackBuilder(), np.random.default_rng(1)
    seconds = np.arange(600) / 30
    clips = {
        name: [Keyframes("lower", "rotation", seconds, turned(random.normal(0, 40, 600)))]
        for name in ("idle", "a", "b", "c")
    }
    part = Part(builder.mesh(arm_mesh(rings=40, sides=30)), morph_node="upper")
    builder.name("arm", builder.model([part], rig=ARM, clips=clips), preload=True)
    pack = builder.build()
    return pack, pack.model(pack.scene.names["arm"])


@pytest.mark.parametrize("returning", [False, True])
def test_a_clip_that_is_played_comes_before_the_refinements_and_the_others_last(dancer, returning):
    pack, model = dancer
    c, shelf = serving(pack), Shelf()
    shelf.records = {b"of another server": []} if returning else {}
    _, library = viewer(c, MODEM, shelf)
    animator = Animator(library, model, pytest.fail)
    for _ in range(150):
        c.run(0.1)
        if animator.ready:
            animator.poses([Posing([Playing("c", 0)])], 0)
    assert all(library.units[name].complete for name in pack.units)
    assert len(shelf.saved) == sum(len(unit.records) for unit in pack.units.values())
    order = [name for name, _ in shelf.saved]
    ended = {name: place for place, name in enumerate(order)}
    mesh = model.parts[0].shape
    assert ended[model.rig] < ended[model.clips["c"]] < ended[mesh] < order.index(model.clips["a"])


def test_a_viewer_that_holds_the_clips_is_not_sent_them_again(dancer):
    pack, _ = dancer
    c, shelf = serving(pack), Shelf()
    viewer(c, LAN, shelf)
    c.run(2)
    _, library = viewer(c, LAN, shelf)
    c.run(2)
    assert all(library.units[name].complete for name in pack.units)
    assert library.bytes_received == 0


def test_asking_for_what_is_no_clip_changes_nothing(dancer):
    pack, model = dancer
    c = serving(pack)
    _, library = viewer(c, LAN)
    c.run(0.05)
    for unit in bytes(16), model.rig, pack.scene.names["arm"]:
        library._say(WantClip(unit))
    c.run(2)
    assert library.bytes_received == sum(len(r) for u in pack.units.values() for r in u.records)


def test_an_objects_radius_holds_it_in_every_clip_and_its_height_is_that_at_rest():
    builder = PackBuilder()
    far = {"leap": [Keyframes("upper", "translation", [0, 1], [(0, 0, 0), (0, 0, 30)])]}
    part = Part(builder.mesh(arm_mesh(3, 4)), morph_node="upper")
    model = builder.model([part], y_up=False, rig=ARM, clips=far)
    assert np.ptp(builder.bounds(model)[:, 2]) < 0.5
    assert 3000 < builder.place(builder.standing(model)).radius < 3100


def test_placed_models_that_differ_only_in_their_clips_are_each_unpacked(tmp_path):
    builder = PackBuilder()
    part = Part(builder.mesh(arm_mesh(3, 3)), morph_node="upper")
    for name in "bend", "swing":
        builder.place(builder.model([part], rig=ARM, clips={name: ARM_CLIPS[name]}))
    assert unpack(builder.build(), tmp_path / "out", 1, pytest.fail) == 2


BEND = ARM_CLIPS["bend"][0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "needs a rig"),
        ({"clips": ARM_CLIPS}, "clips need a rig"),
        ({"rig": Rig(ARM.nodes[:1])}, "uses joint 1, and the rig has only 1"),
        ({"rig": Rig(ARM.nodes[::-1])}, "'lower' must come after its parent 'upper'"),
        ({"rig": Rig([RigNode("upper"), RigNode("upper")])}, "two nodes"),
        ({"rig": Rig([RigNode("upper"), RigNode("lower")])}, "morph_node with 1 morphs"),
        ({"rig": ARM, "clips": {"a": []}}, "the clip 'a': it has no keyframes"),
        (
            {"rig": ARM, "clips": {"a": [Keyframes("hand", "scale", [0], [1] * 3)]}},
            "no node 'hand'",
        ),
        (
            {"rig": ARM, "clips": {"a": [Keyframes("lower", "rotation", [0], [1] * 3)]}},
            "of 4 numbers",
        ),
        ({"rig": ARM, "clips": {"a": [BEND]}, "clip": "b"}, "no clip 'b'; it has a"),
    ],
)
def test_a_mistake_in_a_rig_or_clip_is_named(given, cause):
    builder = PackBuilder()
    with pytest.raises(ValueError, match=cause):
        builder.model([Part(builder.mesh(arm_mesh(3, 3)), morph_node="upper")], **given)
