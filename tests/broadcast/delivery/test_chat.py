"""The spectators' chat goes up the tree, and comes down in the broadcast."""

from random import Random

import pytest

from gameod.broadcast.delivery.chat import EVERYONE, seal
from gameod.broadcast.format.layers import Remark
from gameod.broadcast.format.packets import Lock, PacketKind
from gameod.broadcast.format.subscription_protocol import (
    Ask,
    ChatPost,
    Cookie,
    read_control,
    write_control,
)
from gameod.net.address import DEFAULT_PORT
from tests.broadcast.consoles import aired, console_server
from tests.broadcast.shows import GROUP, watching

MASTER = "m", DEFAULT_PORT


def remarks(spectator):
    return [(r.name, r.text) for layers in aired(spectator).values() for r in layers.remarks]


def overhear(c):
    heard = []
    c.network.tamper = lambda *datagram: heard.append(datagram) or datagram[0]
    return heard


def subscribed(c, place):
    """A bare lease at the master, which keeps to no limit of its own. Returns how it speaks."""
    heard, nonce = overhear(c), bytes(8)
    c.network.send(write_control(Ask(nonce, nonce, False)), place, MASTER)
    c.run(0.02)
    [cookie] = [read_control(data) for data, _, target in heard if target == place]
    assert isinstance(cookie, Cookie)
    c.network.send(write_control(Ask(nonce, cookie.cookie, False)), place, MASTER)
    c.run(0.02)
    return lambda line: c.network.send(write_control(ChatPost(nonce, line)), place, MASTER)


def line(c, text, name="eve", lock=None, age=0):
    chunk = c.master.node.publisher.history.newest_chunk - age
    return seal(Remark(name, text), chunk, lock or Lock("", b""), Random(text + name))


def test_each_line_airs_once_and_soon_through_lossy_relays_multicast_and_peers():
    c = console_server(delay=5, warm=6, group=GROUP)
    c.relay("r1", "m"), c.run(1), c.relay("r2", "r1"), c.run(1)
    by_group = watching(c)
    sharer = watching(c, "r2", upload=100_000, multicast=False)
    by_peer = watching(c, "r2", multicast=False, peers=True)
    assert c.network.run_until(
        lambda: by_peer.node.fed_by_peer and by_group.node.transport == "multicast", 12
    )
    for link in (("m", "r1"), ("r1", "r2")):
        c.network.change(*link, loss=0.3)
    heard, said = overhear(c), []
    for host in (by_group, sharer, by_peer):
        for text in ("héllo <b>", "again"):
            host.node.say(host.name, text)
            said.append((host.name, text))
    c.run(4)
    assert sorted(remarks(by_group)) == sorted(said)
    assert not [
        data
        for data, _, target in heard
        if target[0] == "a" and data[0] == PacketKind.CONTROL and b"again" in data
    ]
    assert "again" not in str(c.log("a"))
    assert not any(layers.cue.caption for layers in aired(by_group).values() if layers.cue)


def test_a_password_hides_the_chat_and_keeps_strangers_and_echoes_out():
    c = console_server(password="open sesame")
    viewer, stranger = watching(c, password="open sesame"), subscribed(c, ("eve", 1))
    programme, heard = c.master.node.programme, overhear(c)
    viewer.node.say("ada", "the plan")
    c.run(0.5)
    [overheard] = [w.line for data, *_ in heard if isinstance(w := read_control(data), ChatPost)]
    assert not any(b"the plan" in data for data, *_ in heard)
    stranger(overheard), stranger(line(c, "clear"))
    stranger(line(c, "guessed", lock=Lock("sesame", programme.salt)))
    member, lock = subscribed(c, ("bob", 1)), Lock.of(programme, "open sesame")
    member(line(c, "stale", lock=lock, age=151)), member(line(c, "fresh", "bob", lock))
    c.run(0.5)
    assert remarks(viewer) == [("ada", "the plan"), ("bob", "fresh")]


def test_lines_are_checked_and_limited_and_no_answer_is_larger():
    c = console_server()
    viewer, one = watching(c), subscribed(c, ("eve", 1))
    for name, text, cause in (("ada", "a\nb", "U\\+000A"), ("Director", "hi", "not be called")):
        with pytest.raises(ValueError, match=cause):
            viewer.node.say(name, text)
        subscribed(c, (name, 1))(line(c, text, name))
    heard = overhear(c)
    c.network.send(write_control(ChatPost(bytes(8), line(c, "unproved"))), ("nobody", 1), MASTER)
    for number in range(20):
        one(line(c, f"{number}"))
    c.run(0.6)
    assert remarks(viewer) == [("eve", "0"), ("eve", "1"), ("eve", "2")]
    asked = min(len(data) for data, source, _ in heard if source[0] == "eve")
    answers = [len(data) for data, _, target in heard if target[0] in ("eve", "nobody")]
    assert len(answers) == 3 and max(answers) < asked

    crowds = ("nat", 12, 8), ("2001:db8::{}", 12, 8), ("own{}", 30, EVERYONE[1])
    for machine, speakers, most in crowds:
        c.run(5)
        before = len(remarks(viewer))
        crowd = [subscribed(c, (machine.format(n), n + 1)) for n in range(speakers)]
        for number, speak in enumerate(crowd):
            speak(line(c, f"{machine} {number}"))
        c.run(1.4)
        assert len(remarks(viewer)) - before == most
    for _ in range(3):
        viewer.node.say("ada", "me too")
    with pytest.raises(ValueError, match="too many"):
        viewer.node.say("ada", "me too")


def test_without_chat_a_spectator_is_told_and_nothing_airs():
    c = console_server(chat=False)
    c.relay("r", "m"), c.run(1)
    viewer = watching(c, "r")
    with pytest.raises(ValueError, match="no chat"):
        viewer.node.say("ada", "hello")
    subscribed(c, ("eve", 1))(line(c, "hello"))
    c.run(0.5)
    assert remarks(viewer) == []
