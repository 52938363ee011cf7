"""A human director's orders, from a console to the spectators."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.format.cues import CameraShot, Clip, Cue, Framing
from gameod.broadcast.format.director_orders import (
    Caption,
    CutTo,
    HandBack,
    ImageOrder,
    ReplayOrder,
    Rundown,
)
from gameod.broadcast.format.images import KEPT_IMAGES, PIECE, Images, name_of, pieces
from gameod.broadcast.viewer import console as consoles
from gameod.client.picture import Status
from gameod.net.endpoint import WRITE_BURST
from gameod.net.handshake import prove
from gameod.protocol.mirror_master import prove_master
from tests.broadcast.consoles import DIRECTOR, aired, console_server, cues, noise, seated
from tests.broadcast.shows import watching

ORBIT, ZOOM = CameraShot(Framing.ORBIT, (1,)), CameraShot(Framing.ZOOM, (2,))
AUTOMATIC = Cue(0, CameraShot(Framing.OVERHEAD))


def test_orders_air_at_the_consoles_place_and_a_dead_console_hands_back():
    c = console_server(delay=7, warm=11, password="unknown to the console")
    viewer, host = watching(c, password="unknown to the console"), seated(c, back=0)
    console, file = host.node, noise(40)
    assert console.ahead == pytest.approx(4 + 4 - 0.2, abs=0.05)
    c.run(0.5), c.network.poll(viewer), c.network.poll(host)
    assert console.audience == pytest.approx(viewer.node.playhead().position, abs=1)
    at = int(console.position)
    for order in (CutTo(at, ORBIT), Caption(at, " Last  lap ", 3), ImageOrder(at, file)):
        console.order(order)
    console.order(CutTo(at + 1, ZOOM)), console.undo()
    c.run(1)
    assert len(console.buffer.rundown.orders) == 3
    console.order(ReplayOrder(at + 5, ZOOM, Clip(100 * at, 40), 4))
    c.run(3)
    last = int(console.position)
    c.network.stop(host, machine=True)
    c.run(7)
    shown, name = cues(viewer), name_of(file)
    assert shown[at - 1] == AUTOMATIC
    assert shown[at] == shown[at + 2] == Cue(at, ORBIT, None, "Last lap", name)
    assert shown[at + 3] == Cue(at, ORBIT, image=name)
    assert shown[at + 5] == shown[at + 8] == Cue(at + 5, ZOOM, Clip(100 * at, 40), image=name)
    assert shown[at + 9] == shown[last - 1] == Cue(at + 9, ORBIT, image=name)
    assert shown[max(shown)] == AUTOMATIC

    layers, early, newcomer = aired(viewer), Images(), Images()
    for number, layer in layers.items():
        (early if number < at else newcomer).add(layer.image)
        assert len(layer.image) < PIECE + 30
    assert early.get(name) == newcomer.get(name) == file
    assert not layers[max(layers)].image


def test_with_no_delay_an_order_airs_at_once_and_an_image_when_it_is_whole():
    c = console_server()
    viewer, console, file = watching(c), seated(c).node, noise(40)
    console.order(CutTo(0, ORBIT))
    console.order(ImageOrder(0, file))
    now = console.buffer.aired
    c.run(2.5)
    console.order(HandBack(int(console.position)))
    console.order(CutTo(10**6, ZOOM))
    c.run(0.6)
    shown = cues(viewer)
    assert min(n for n, cue in shown.items() if cue and cue.shot == ORBIT) in (now, now + 1)
    whole = min(n for n, cue in shown.items() if cue and cue.image)
    assert whole - now in (len(pieces(file)), len(pieces(file)) + 1)
    assert shown[max(shown)] == AUTOMATIC
    console.undo(), c.run(0.2)
    assert ["still to come" in console.notices[0], "aired already" in console.notices[1]] == [1, 1]


def test_a_console_moves_between_the_air_and_the_newest_frame_and_survives_a_break():
    c = console_server(delay=6, warm=7)
    console = (host := seated(c)).node
    for seconds, ahead in ((-99, 3.8), (1, 4.8), (99, 6.8), (-0.5, 6.3)):
        console.move(seconds)
        assert console.ahead == pytest.approx(ahead)
    c.network.poll(host)
    assert console.airing == pytest.approx(
        c.master.node.publisher.history.edge(c.master.now), abs=0.3
    )
    c.network.change("d", "m", up=False)
    assert c.network.run_until(lambda: console.status is Status.MOVING, 6)
    with pytest.raises(ValueError, match="no picture"):
        console.order(HandBack(0))
    c.network.change("d", "m", up=True)
    assert c.network.run_until(lambda: console.rolling, 15)
    assert console.ahead == pytest.approx(6.3)
    file = noise(100)
    assert 6 * len(file) > WRITE_BURST
    for _ in range(6):
        console.order(ImageOrder(int(console.position), file))
    assert c.network.run_until(lambda: len(console.buffer.rundown.orders) == 6, 2)


@pytest.fixture(scope="module")
def guarded():
    c = console_server(password="the broadcast's password")
    c.relay("below", "m", director_secret=DIRECTOR)
    c.relay("plain", director=None)
    return c


@pytest.mark.parametrize(
    ("relay", "secret", "cause"),
    [
        ("m", "", "wrong secret"),
        ("m", "a secret of the simulated mirrors", "wrong secret"),
        ("m", "the broadcast's password", "wrong secret"),
        ("below", DIRECTOR, "only a master relay"),
        ("plain", "", "--director-file"),
        ("a", DIRECTOR, "not a master relay"),
    ],
)
def test_without_the_directors_secret_nobody_sees_steers_or_speaks(guarded, relay, secret, cause):
    console = guarded.console(f"{relay}-{len(secret)}", relay, secret).node
    guarded.run(0.3)
    assert cause in console.problem
    assert (console.status, console.buffer, console.rolling) == (Status.CLOSED, None, False)


@pytest.mark.parametrize(
    "proof",
    [
        lambda secret, binding, dialler: prove(secret, binding, dialler),
        lambda secret, binding, dialler: prove_master(secret, binding, dialler),
        lambda secret, binding, dialler, own=consoles.prove_director: own(secret, binding, False),
        lambda secret, binding, dialler, own=consoles.prove_director: own(secret, bytes(32), True),
    ],
)
def test_a_proof_from_another_role_or_connection_is_refused(guarded, monkeypatch, proof):
    monkeypatch.setattr(consoles, "prove_director", proof)
    host = guarded.console("other", "m", DIRECTOR)
    guarded.run(0.2)
    guarded.network.stop(host)
    assert "wrong secret" in host.node.problem


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        (Caption(5, "a\x1b[2Jb", 5), "U\\+001B"),
        (ImageOrder(5, b"no picture"), "PNG or a WebP"),
        (ImageOrder(5, noise(8) + bytes(32_000)), "32 KB"),
        (ReplayOrder(5, ZOOM, Clip(900, 40), 5), "last 30 s"),
        (ReplayOrder(5, ZOOM, Clip(400, 400), 5), "no faster"),
        (CutTo(5, CameraShot(Framing.CHASE, (1,) * 5)), "4 actors"),
    ],
)
def test_the_master_refuses_a_bad_order_even_from_its_director(guarded, monkeypatch, order, cause):
    host = seated(guarded)
    with pytest.raises(ValueError, match=cause) as refusal:
        host.node.order(order)
    monkeypatch.setattr(consoles, "checked", lambda order: order)
    host.node.order(order)
    guarded.run(0.2)
    guarded.network.stop(host)
    assert not host.node.buffer.rundown.orders
    assert list(host.node.notices) == [str(refusal.value)]


CHUNKS = st.integers(0, 30)
ORDERS = st.one_of(
    st.builds(CutTo, CHUNKS, st.sampled_from([ORBIT, ZOOM])),
    st.builds(ReplayOrder, CHUNKS, st.just(ZOOM), st.just(Clip(0, 0)), st.integers(1, 9)),
    st.builds(Caption, CHUNKS, st.sampled_from(["", "a", "b"]), st.integers(1, 9)),
    st.builds(ImageOrder, CHUNKS, st.sampled_from([b"", b"a"])),
    st.builds(HandBack, CHUNKS),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(ORDERS, max_size=12))
def test_forgetting_old_orders_changes_no_cue(orders):
    whole, forgetful = Rundown(), Rundown()
    for order in orders:
        whole.add(order), forgetful.add(order)
    for number in range(42):
        forgetful.forget(number)
        cue = forgetful.cue(number, AUTOMATIC)
        assert cue == whole.cue(number, AUTOMATIC)
        assert cue.since <= number
    assert len(forgetful.orders) <= 4


def test_images_come_together_in_any_order_and_are_bounded():
    images, file = Images(), noise(30)
    first, *rest = pieces(file)
    for piece in [*rest[::-1], b"", b"junk", first[:-1] + b"?"]:
        images.add(piece)
    assert images.get(name_of(file)) is None
    for piece in [first, *rest]:
        images.add(piece)
    assert images.get(name_of(file)) == file
    for number in range(KEPT_IMAGES):
        images.add(pieces(bytes([number]))[0])
    assert images.get(name_of(file)) is images.get(name_of(b"\1")) is None
