"""The records of clips and rigs."""

import contextlib
import itertools
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.content.codecs.animation import clip_encoder, clip_records
from gameod.content.codecs.animation.clip_encoder import encode_clip
from gameod.content.codecs.animation.clip_records import HEADER, ClipDecoder, decode_clip
from gameod.content.codecs.animation.rig import Joint, Keyframes, Rig, RigNode
from gameod.content.codecs.animation.rig_codec import decode_rig, encode_rig
from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.files import BARE, encode_file
from gameod.net.message import Malformed
from tests.content.samples import ARM, ARM_CLIPS, damaged, turned

SKELETON = Skeleton(ARM)
WAVE = encode_clip(SKELETON, ARM_CLIPS["wave"])


@settings(max_examples=25)
@given(
    st.integers(0, 2**32),
    st.sampled_from([2, 5, 400]),
    st.sampled_from(["step", "linear", "cubic"]),
    st.sampled_from([1e-6, 1, 1e9]),
)
def test_a_curve_is_kept_to_its_precision_at_any_time(seed, count, interpolation, size):
    splines = pytest.importorskip("scipy.interpolate")
    random = np.random.default_rng(seed)
    seconds = random.integers(1, 9, count).cumsum() / 24
    into, values = random.normal(0, size, (2, count, 3))
    if interpolation == "cubic":
        rows, wanted = (
            np.stack([into, values, into], 1),
            splines.CubicHermiteSpline(seconds, values, into),
        )
    else:
        kind = "previous" if interpolation == "step" else "linear"
        rows, wanted = values, splines.interp1d(seconds, values, kind, axis=0)
    bodies = encode_clip(
        SKELETON, [Keyframes("lower", "translation", seconds, rows, interpolation)]
    )
    times = random.integers(24 * seconds[0], 24 * seconds[-1], 50) / 24 + 0.01
    found = decode_clip(bodies).at(times)[:, 0, :3]
    assert np.abs(found - wanted(times.clip(seconds[0], seconds[-1]))).max() < 1e-3 * size


def test_each_record_brings_a_clip_nearer_and_its_base_already_moves():
    times = np.linspace(0, 10, 301)
    wanted = turned(80 * np.sin(5 * times))
    errors = [
        np.abs(decode_clip(WAVE[:count]).at(times)[:, 0] - wanted).max()
        for count in range(1, len(WAVE) + 1)
    ]
    assert all(a > b for a, b in itertools.pairwise(errors))
    assert (len(errors), errors[0] < 0.25, errors[-1] < 2e-4) == (4, True, True)


def test_keys_that_change_nothing_are_not_sent_and_a_wheel_still_turns_all_the_way():
    seconds = np.linspace(0, 1, 241)
    [body] = encode_clip(SKELETON, [Keyframes("upper", "rotation", seconds, turned(720 * seconds))])
    found = decode_clip([body]).at(seconds)[:, 0]
    assert np.abs((found * turned(720 * seconds)).sum(1)).min() > 1 - 1e-6
    assert len(body) < 150


def test_two_keys_at_one_time_make_a_jump():
    jump = Keyframes("upper", "weights", [0, 1, 1, 2], [0, 0, 1, 1])
    curves = decode_clip(encode_clip(SKELETON, [jump]))
    assert curves.at(np.array([0.999, 1.001]))[:, 0, 0].tolist() == [0, 1]


def test_more_tracks_than_a_record_holds_all_arrive():
    nodes = [RigNode(f"n{n}") for n in range(300)]
    clip = [Keyframes(f"n{n}", "scale", [0, 1], [(1, 1, 1), (n, 1, 1)]) for n in range(300)]
    curves = decode_clip(encode_clip(Skeleton(Rig(nodes)), clip))
    assert curves.at(np.array([1.0]))[0, :, 0] == pytest.approx(range(300), rel=1e-4)


def test_of_too_many_keys_the_most_useful_are_kept_and_no_more_are_taken(monkeypatch):
    monkeypatch.setattr(clip_encoder, "MAX_KEYS", 200)
    monkeypatch.setattr(clip_records, "MAX_KEYS", 200)
    curves = decode_clip(encode_clip(SKELETON, ARM_CLIPS["wave"]))
    assert curves.at(np.array([9.0]))[0, 0] == pytest.approx(turned(80 * np.sin(45))[0], abs=0.05)
    with pytest.raises(Malformed, match="more than 200 keys"):
        decode_clip(WAVE)


@given(st.data(), st.integers(0, 1), st.booleans())
def test_a_damaged_clip_raises_only_malformed_and_keeps_what_it_had(data, index, inflated):
    bodies, head = [*WAVE], 0 if index else HEADER.size
    if inflated:
        numbers = data.draw(damaged(zlib.decompress(bodies[index][head:], BARE)))
        bodies[index] = bodies[index][:head] + zlib.compress(numbers, wbits=BARE)
    else:
        bodies[index] = data.draw(damaged(bodies[index]))
    with contextlib.suppress(Malformed):
        decoder = ClipDecoder(bodies[0])
        with contextlib.suppress(Malformed):
            decoder.refine(bodies[1])
        assert np.isfinite(decoder.curves().at(np.arange(12.0))).all()


@pytest.mark.parametrize(
    ("read", "bodies"),
    [
        (decode_clip, [WAVE[0], zlib.compress(bytes(10**7), wbits=BARE)]),
        (decode_clip, [WAVE[0], WAVE[1], WAVE[1]]),
        (decode_clip, [b"\2" + WAVE[0][1:]]),
        (decode_rig, encode_file(bytes(2**20 + 1))),
    ],
)
def test_huge_repeated_and_later_records_are_refused(read, bodies):
    with pytest.raises(Malformed):
        read(bodies)


@given(damaged(zlib.decompress(b"".join(encode_rig(SKELETON))[4:], BARE)))
def test_a_damaged_rig_raises_only_malformed(data):
    with contextlib.suppress(Malformed):
        skeleton = decode_rig(encode_file(data))
        assert np.isfinite(skeleton.joint_matrices(skeleton.rest[None])).all()


def test_a_long_chain_of_nodes_adds_up_and_its_scales_stay_numbers():
    def chain(**node):
        nodes = [RigNode(str(n), str(n - 1) if n else None, **node) for n in range(700)]
        skeleton = decode_rig(encode_rig(Skeleton(Rig(nodes, [Joint("699", np.eye(4))]))))
        return skeleton.joint_matrices(skeleton.rest[None]).astype(np.float32)[0, 0]

    assert chain(translation=(1, 0, 0))[0].tolist() == [1, 0, 0, 700]
    assert np.isfinite(chain(scale=(1e9, 1e9, 1e9))).all()
