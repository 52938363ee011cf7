import base64
import contextlib
import itertools

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.content.codecs.mesh import MAX_TRIANGLES, MeshDecoder, encode_mesh, level
from gameod.content.codecs.mesh.arrays import pair_keys, split_keys
from gameod.content.codecs.shapes import Mesh
from gameod.content.codecs.unit import Kind, seal
from gameod.net.message import Malformed

STEPS = 2**14 - 1


def levels(bodies):
    decoder = MeshDecoder(bodies[0])
    yield decoder.mesh()
    for body in bodies[1:]:
        decoder.refine(body)
        yield decoder.mesh()


def check_valid(mesh):
    assert len(mesh.faces) and mesh.faces.dtype == np.int32
    assert mesh.faces.min() >= 0 and mesh.faces.max() < len(mesh.positions)
    assert np.isfinite(mesh.positions).all()
    assert mesh.uv is None or mesh.uv.shape == (len(mesh.positions), 2)
    assert mesh.colours is None or mesh.colours.shape == (len(mesh.positions), 4)


def triangles(mesh, like):
    """In whole steps of the promised precision, whatever their order and their first corners."""
    used = like.positions[like.faces.ravel()]
    columns = [(mesh.positions - used.min(0)) / (np.ptp(used, axis=0).max() or 1) * STEPS]
    columns += [] if mesh.uv is None else [mesh.uv * 2**14]
    columns += [] if mesh.colours is None else [mesh.colours]
    rows = np.rint(np.hstack(columns)).astype(int)[mesh.faces].tolist()
    return sorted(min(row, row[1:] + row[:1], row[2:] + row[:2]) for row in rows)


def sheet(columns, rows, wrap=False):
    a = np.arange(columns * rows).reshape(rows, columns)
    if wrap:
        a = np.pad(a, (0, 1), "wrap")
    corners = a[:-1, :-1], a[:-1, 1:], a[1:, 1:], a[:-1, :-1], a[1:, 1:], a[1:, :-1]
    return np.stack(corners, -1).reshape(-1, 3)


def solid(shape):
    return Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32))


@st.composite
def meshes(draw):
    """Sheets, tori, soups, fans and books, with holes, flipped and repeated faces, and seams."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    columns, rows = draw(st.integers(2, 14)), draw(st.integers(2, 14))
    count = columns * rows
    each = np.arange(count)
    faces = draw(
        st.sampled_from(
            [
                sheet(columns, rows),
                sheet(columns, rows, wrap=True),
                rng.integers(0, count, (2 * count, 3)),
                rng.integers(0, 4, (count, 3)),
                np.column_stack([0 * each, each, np.roll(each, 1)]),
                np.column_stack([each % 2, 1 - each % 2, each]),
            ]
        )
    )
    faces = faces[: draw(st.just(len(faces)) | st.integers(1, len(faces)))].copy()
    odd = rng.random(len(faces)) < draw(st.sampled_from([0, 0.1]))
    faces = np.concatenate([faces, faces[odd], faces[np.roll(odd, 1), ::-1]])

    places = np.column_stack([each % columns, each // columns, 0 * each]) * 1000
    places += rng.integers(0, draw(st.sampled_from([1, 3, 400, 3000])), (count, 3))
    places[faces.min()], places[faces.max()] = 0, (STEPS, 0, 0)  # so every place is on the grid
    uv = rng.integers(-(2**14), 2**16, (count, 2)) / 2**14
    colours = rng.choice(np.array([0, 77, 255], np.uint8), (count, 4))
    if regions := draw(st.sampled_from([0, 2, 1000])):
        region = rng.integers(0, regions, len(faces)).repeat(3)
        places, uv = places[faces.ravel()], uv[faces.ravel()] + region[:, None] / 64
        colours, faces = colours[region % count], np.arange(faces.size).reshape(-1, 3)
    scale, origin = draw(st.sampled_from([(1, 0), (1e-15, 0), (1e15, -3e19), (1e-3, 6.4e9)]))
    return Mesh(
        places * float(scale) + origin,
        faces.astype(np.int32),
        uv if draw(st.booleans()) else None,
        colours if draw(st.booleans()) else None,
    )


@settings(max_examples=30)
@given(meshes())
def test_every_prefix_is_a_mesh_and_the_last_is_the_original(mesh):
    bodies = encode_mesh(mesh)
    found = list(levels(bodies))
    low, high = MeshDecoder(bodies[0]).bounds
    for each in found:
        check_valid(each)
        assert (low <= each.positions).all() and (each.positions <= high).all()
    assert all(len(a.faces) < len(b.faces) for a, b in itertools.pairwise(found))
    assert triangles(found[-1], mesh) == triangles(mesh, mesh)
    assert (low == found[-1].positions.min(0)).all() and (high == found[-1].positions.max(0)).all()
    assert len(seal(Kind.MESH, bodies).records[0]) <= 400
    assert max(map(len, bodies)) <= 4000


def test_encoding_is_repeatable_and_leaves_its_input_alone():
    mesh = solid(trimesh.creation.icosphere(2))
    for array in mesh.positions, mesh.faces:
        array.flags.writeable = False
    assert encode_mesh(mesh) == encode_mesh(mesh)


def test_a_mesh_once_given_never_changes():
    bodies = encode_mesh(solid(trimesh.creation.icosphere(2)))
    decoder = MeshDecoder(bodies[0])
    first = decoder.mesh()
    faces, positions = first.faces.copy(), first.positions.copy()
    for body in bodies[1:]:
        decoder.refine(body)
    assert decoder.triangles == 320 > len(faces)
    assert (first.faces == faces).all() and (first.positions == positions).all()


def test_a_closed_shape_stays_closed_and_nears_its_form():
    volumes = []
    for mesh in levels(encode_mesh(solid(trimesh.creation.icosphere(3)))):
        shape = trimesh.Trimesh(mesh.positions, mesh.faces)
        assert shape.is_watertight
        volumes.append(shape.volume / (4 / 3 * np.pi))
    assert volumes == sorted(volumes) and volumes[0] > 0.75


def test_the_base_of_a_car_keeps_its_wheels():
    body = trimesh.creation.box((4, 2, 1)).subdivide().subdivide().apply_translation((0, 0, 1.1))
    wheels = [
        trimesh.creation.icosphere(1, 0.5).apply_translation((x, y, 0))
        for x, y in itertools.product((-1.4, 1.4), (-1, 1))
    ]
    base = next(levels(encode_mesh(solid(trimesh.util.concatenate([body, *wheels])))))
    below = base.positions[base.positions[:, 2] < 0.55]
    assert len({(x > 0, y > 0) for x, y, _ in below}) == 4


def test_a_colour_border_on_a_flat_sheet_stays_where_it_is():
    each = np.arange(17 * 17)
    corners = np.column_stack([each % 17, each // 17, 0 * each])[sheet(17, 17)].astype(float)
    red = (corners[..., 0].mean(1) < 5).repeat(3)
    colours = np.where(red[:, None], (255, 0, 0, 255), (0, 0, 255, 255)).astype(np.uint8)
    mesh = Mesh(corners.reshape(-1, 3), np.arange(len(red)).reshape(-1, 3), None, colours)
    for each in levels(encode_mesh(mesh)):
        reds = each.colours[each.faces, 0]
        assert (reds == reds[:, :1]).all()
        areas = trimesh.triangles.area(each.positions[each.faces])
        assert areas[reds[:, 0] > 0].sum() == pytest.approx(5 * 16, rel=1e-3)


def test_a_smooth_shape_takes_under_twenty_bits_a_triangle():
    unit = seal(Kind.MESH, encode_mesh(solid(trimesh.creation.icosphere(3))))
    assert sum(map(len, unit.records)) < 2.5 * 1280


def test_uvs_that_repeat_a_texture_many_times_lose_only_what_they_must():
    uv = np.array([[-500.25, 0], [500.5, 0], [0.123, 1]])
    [found] = levels(encode_mesh(Mesh(np.eye(3), np.array([[0, 1, 2]]), uv)))
    assert np.abs(found.uv[found.positions.argmax(0)] - uv).max() <= 1001 / 2**20


TRIANGLE = np.array([[0, 1, 2]])


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (Mesh(np.eye(3), TRIANGLE[:0]), "1 to 1,000,000 triangles"),
        (Mesh(np.eye(3), np.broadcast_to(TRIANGLE, (MAX_TRIANGLES + 1, 3))), "1 to 1,000,000"),
        (Mesh(np.eye(3), TRIANGLE + 1), "does not have"),
        (Mesh(np.eye(3), TRIANGLE - 1), "does not have"),
        (Mesh(np.full((3, 3), np.nan), TRIANGLE), "positions must be numbers"),
        (Mesh(np.eye(3) * 1e31, TRIANGLE), "positions must be numbers"),
        (Mesh(np.eye(3), TRIANGLE, np.full((3, 2), np.inf)), "UVs must be numbers"),
        (Mesh(np.eye(3), TRIANGLE, np.zeros((2, 2))), "shape"),
    ],
)
def test_what_is_not_a_mesh_is_refused(mesh, cause):
    with pytest.raises(ValueError, match=cause):
        encode_mesh(mesh)


def stored_mesh():
    """A torus with a seam in its UVs, two colours, and some faces on their own."""
    each = np.arange(42)
    places = np.column_stack([each % 7 * 2700, each // 7 * 2000, each * each % 11 * 50])
    places[-1, 0] = STEPS
    faces = np.concatenate([sheet(7, 6, wrap=True), [[0, 9, 20], [0, 9, 30], [5, 5, 6]]]).ravel()
    region = (np.arange(len(faces)) // 120)[:, None]
    colours = np.where(region % 2, (200, 30, 30, 255), (10, 90, 250, 128)).astype(np.uint8)
    uv = places[faces, :2] / 2**14 + region
    return Mesh(places[faces] / 8 - 100, np.arange(len(faces)).reshape(-1, 3), uv, colours)


def stored_bare_mesh():
    mesh = stored_mesh()
    return Mesh(mesh.positions + 1e9 / 3, mesh.faces)


# Written by format 1. Never make these again: add others for a later format.
PAINTED = [
    base64.b64decode(
        "AQMAAMjCAADIwgAAyMIA/P9E/z8QJ8IBAAAAAAAAAAAOEBAH70K446CnW6HSFzI7EuztVAt5kzxUrega8/WlZeR7"
        "fnFV/MeopXqHq93ASRHyJFbaTxOp0vsW+E1KHMGnuBTQC8Hmnw8MCcfM0D6mi9ohCLqNhz8z/Y0Zx4wyNfhUmNP0"
        "Pt8G3KE0oQ7I/MK+OeE4wdSqXg/9n+TfxNkiGK2bnOkxXOsFHMXWDceD6ALLdhTMEEgFjMIrsHhMNQnPUC8mKOBD"
        "fAkAmx5q5teQ/Vyn9SP59mETmlro3YdAE97TxIsmVT+ZO1suEKpq7d3ulyDsPwIBDrmKvavB4Gd1Bn8AZz0zjTJB"
        "D6AB9AD6BpxBOIF3A7ghT6B6AAAAAAFKjAf/7//SDDSfpD9IfSDS8aXil4FRgowAAAAAZH4MuRHjkK/pIYKPoDh+"
        "7g8/9AOHvo+bQ1KMCi+oxS8KL1GH/3knYhkZj0WBtGaJAGY="
    ),
    base64.b64decode(
        "BLkiL3llmJEdGrefzpMfzd1mqMQnNHm/KDiB7hq2sT+ZWgO6VIhc3QNgpjTWwf3CYVWpyBqYDZo4CQx3TUmnBuQB"
        "SAACvDAB"
    ),
    base64.b64decode(
        "ANAb8gp/+PXjFx4N9xxmtJ9Uy1gZorSBnq6ndM9eWMPJvww1pB/5JJOhbCJ5DN5oZ8AAXrwjAG6fUowb5GmQFQ=="
    ),
    base64.b64decode(
        "I5ItJ3j1OtLWlafIzc/CcvYZuzpfWSP3txyoF3F6FUUuynhvHTjbMLmwNJ2nNXzoObZqD+EAPmW8nl3KB25NSYAV"
    ),
    base64.b64decode("AXPCzRKZkXCdhpougKW0e7MUqQARBFZL0AI="),
]
BARE = [
    base64.b64decode(
        "AQRVVVXxQt6zQVVVVfFC3rNBVVVV8ULes0EAAAAAgP+fQP8/ECfCASwUAsH2tp/brQASEvYkbASSa2ap36Wp2xPK"
        "LPgXVoncN2jNk5RTdTEiMy0oeU8JDB+hYVyFfCYLuAOH3oPP/QDh6jD/+fSH0f6R/9iQgIFEGkKgSg=="
    ),
    base64.b64decode(
        "AOFM6a3ljpLArx2JX5VAltzFaIaW0rynb9RMIUcXJfheMge+T2IJeRgirs4DAZqtWAqUY3wE1UYEAQoAVzqi1GOs"
        "EATayAmmUAU="
    ),
    base64.b64decode(
        "BAIQg9P7y7EYMZOb7Y+8sP+fOKL4rbDgU+XPipZSD5goK/eYfHSynGgFDS8AVqMJegBedyLzwQM5wz1UkAzF1WgR"
    ),
]


@pytest.mark.parametrize(("bodies", "mesh"), [(PAINTED, stored_mesh()), (BARE, stored_bare_mesh())])
def test_the_first_format_decodes_for_ever(bodies, mesh):
    *_, last = levels(bodies)
    assert triangles(last, mesh) == triangles(mesh, mesh)


def test_a_later_format_is_named_as_such():
    with pytest.raises(Malformed, match="later format"):
        MeshDecoder(b"\3" + PAINTED[0][1:])


def try_decoding(bodies):
    """Whatever the bytes, there is either Malformed or a mesh, and no other error."""
    try:
        decoder = MeshDecoder(bodies[0])
    except Malformed:
        return
    for body in bodies[1:]:
        with contextlib.suppress(Malformed):
            decoder.refine(body)
        check_valid(decoder.mesh())


@settings(max_examples=80)
@given(st.sampled_from([PAINTED, BARE]), st.data())
def test_damaged_records_raise_only_malformed(bodies, data):
    index = data.draw(st.integers(0, len(bodies) - 1))
    body = bytearray(bodies[index])
    for at in data.draw(st.lists(st.integers(0, len(body) - 1), min_size=1, max_size=3)):
        body[at] ^= data.draw(st.integers(1, 255))
    try_decoding([*bodies[:index], bytes(body), *bodies[index + 1 :]])


@settings(max_examples=50)
@given(st.sampled_from([PAINTED, BARE]), st.integers(0, 60), st.binary(max_size=300))
def test_any_bytes_raise_only_malformed(bodies, kept, noise):
    try_decoding([bodies[0][:kept] + noise])
    try_decoding([bodies[0], noise])


@pytest.mark.parametrize("change", [lambda b: b[:-1], lambda b: b"", lambda b: b + bytes(20_000)])
def test_after_a_bad_record_the_mesh_stands_but_grows_no_more(change):
    decoder = MeshDecoder(PAINTED[0])
    with pytest.raises(Malformed):
        decoder.refine(change(PAINTED[1]))
    with pytest.raises(Malformed, match="earlier record"):
        decoder.refine(PAINTED[1])
    check_valid(decoder.mesh())


def test_records_cannot_grow_a_mesh_past_the_limit(monkeypatch):
    monkeypatch.setattr(level, "MAX_TRIANGLES", 80)
    with pytest.raises(Malformed, match="larger than"):
        list(levels(PAINTED))


@given(st.lists(st.tuples(st.integers(0, 2**31 - 1), st.integers(0, 2**31 - 1)), min_size=1))
def test_pairs_of_32_bit_indices_keep_their_values_and_their_order(pairs):
    """Such are NumPy's indices in WebAssembly, and its default on Windows before NumPy 2."""
    high, low = np.array(pairs, np.int32).T
    sorted_high, sorted_low = split_keys(np.sort(pair_keys(high, low)))
    assert list(zip(sorted_high.tolist(), sorted_low.tolist(), strict=True)) == sorted(pairs)
