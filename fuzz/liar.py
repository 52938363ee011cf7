"""Runs a scene of real nodes in which one of them lies, inside its own tags and signatures.

A topic is a speaker, a layer and a kind of message. An input names a scene, whether to play it to
its end, and some lies, each as (topic, how many to let pass first, what to say instead). That is
either bytes, or a number which seeds a mutation of each true message from then on, and so keeps up
with ticks, ids and proofs.
"""

import contextlib
import functools
import math
import sys
import zlib
from collections import Counter
from random import Random
from unittest.mock import patch

from msgspec import Raw
from msgspec.structs import replace

from fuzz.mutation import encode, mutated, read
from gameod.broadcast.format.frames import FrameState
from gameod.broadcast.format.packets import PacketKind, Signer, read_programme
from gameod.broadcast.format.talk_channel import TalkChannel
from gameod.directory import messages
from gameod.net.endpoint import Endpoint
from gameod.net.link.cipher import Cipher
from gameod.net.link.link import MAX_PAYLOAD, Link
from gameod.net.message import Malformed
from gameod.net.node import Datagram, Fanout, Write
from gameod.server.players import changes, dispatch
from gameod.testing import Network

AFTERMATH = 0.4
"""The seconds for which a scene goes on after its last lie began, unless it is to end."""
STEP = 0.1


def signed_programme(signer, body):
    return signer._sign(PacketKind.PROGRAMME, 0, 0, 0, 1, body).raw


class Liar:
    def __init__(self, lies=()):
        self._lies = {topic: (skip, what) for topic, skip, what in lies}
        self._untold = set(self._lies)
        self.speaker, self.counts, self.examples = "", Counter(), {}
        self._frames, self._signer = {}, None

    def perform(self, scene, left=math.inf):
        with contextlib.ExitStack() as stack:
            for owner, name, hook in self._hooks():
                stack.enter_context(patch.object(owner, name, _hooked(hook, getattr(owner, name))))
            for network, seconds, look in scene():
                for _ in range(round(seconds / STEP)):
                    network.run(STEP)
                    look()
                    if self._lies and not self._untold and (left := left - STEP) < 0:
                        return

    def _say(self, layer, kind, data):
        topic = self.speaker, layer, kind
        self.examples[topic] = data
        self.counts[topic] += 1
        skip, what = self._lies.get(topic, (self.counts[topic], None))
        if self.counts[topic] <= skip:
            return data
        self._untold.discard(topic)
        if isinstance(what, bytes):
            return what if self.counts[topic] == skip + 1 else data
        return mutated(data, Random(what + self.counts[topic]))

    def _hooks(self):
        for owner, name in (
            (Network, "_call"),
            (Endpoint, "write_content"),
            (Endpoint, "act"),
            (Link, "send_message"),
            (Link, "send"),
            (Cipher, "seal"),
            (FrameState, "write"),
            (Signer, "packets"),
            (Signer, "_sign"),
        ):
            yield owner, name, getattr(self, f"_on_{name.strip('_')}")
        yield Endpoint, "send", self._on_stream_message
        yield TalkChannel, "send", self._on_talk
        yield from ((module, "make_delta", self._on_world) for module in (changes, dispatch))
        yield from ((module, "wrap", self._on_wrap) for module in _users(messages.wrap))

    def _reprogrammed(self, message):
        """The message, with any programme in it changed and signed anew."""
        if isinstance(message, messages.Register):
            return replace(message, claim=self._reprogrammed(message.claim))
        if not getattr(message, "programme", None) or not self._signer:
            return message
        try:
            body = encode(read_programme(message.programme))
        except Malformed:  # an earlier lie
            return message
        lie = self._say("programme", type(message).__name__, body)
        return replace(message, programme=signed_programme(self._signer, lie))

    def _on_call(self, true, network, host, *rest, **more):
        self.speaker = host.name
        true(network, host, *rest, **more)

    def _on_stream_message(self, true, endpoint, connection, message):
        said = encode(self._reprogrammed(message))
        true(endpoint, connection, Raw(self._say("greeting", type(message).__name__, said)))

    def _on_wrap(self, true, said):
        lie = self._say("bulletin", type(said).__name__, encode(self._reprogrammed(said)))
        return true(Raw(lie))

    def _on_world(self, true, before, after):
        return true(before, self._say("world", "", after))

    def _on_write_content(self, true, endpoint, connection, data):
        size = 4 + int.from_bytes(data[:4])
        if 5 < size <= len(data):
            data = self._say("content", data[5], data[:size]) + data[size:]
        true(endpoint, connection, data)

    def _on_act(self, true, endpoint, action):
        if isinstance(action, Write):
            action = action._replace(data=self._say("stream", "", action.data))
        elif isinstance(action, Datagram | Fanout):
            first = action.data[0]
            kind = (
                action.data[:3] if first == PacketKind.CONTROL else first if first < 8 else "sealed"
            )
            if (lie := self._say("datagram", kind, action.data)) != action.data:
                true(endpoint, type(action)(lie, action.to))
        true(endpoint, action)

    def _on_send_message(self, true, link, message):
        data = message if isinstance(message, bytes) else encode(message)
        true(link, self._say("message", type(message).__name__, data))

    def _on_send(self, true, link, now, payload=b"", *rest, **more):
        payload = payload and self._say("payload", "", payload)[:MAX_PAYLOAD]
        true(link, now, payload, *rest, **more)

    def _on_seal(self, true, cipher, plain):
        return true(cipher, self._say("packet", "", plain))

    def _on_talk(self, true, intercom, message):
        said = encode(self._reprogrammed(message))
        true(intercom, Raw(self._say("talk", type(message).__name__, said)))

    def _on_write(self, true, state, written):
        data = true(state, written)
        self._frames[data] = encode((written.tick, written.cuts, written.live))
        return data

    def _on_packets(self, true, signer, kind, chunk, data):
        if kind is PacketKind.KEYFRAME:
            plain, layers = zlib.decompress(data, -15), b""
        else:
            frame = max(filter(data.startswith, self._frames), key=len)
            data, plain, layers = frame, self._frames[frame], data[len(frame) :]
        if (lie := self._say("signed", f"inflated {kind.name}", plain)) != plain:
            data = zlib.compress(lie, wbits=-15)
        return true(signer, kind, chunk, data + (layers and self._say("signed", "layers", layers)))

    def _on_sign(self, true, signer, kind, seq, chunk, part, parts, data):
        if kind is PacketKind.PROGRAMME:  # the master reads its own, so it cannot lie there
            self._signer = signer
            return true(signer, kind, seq, chunk, part, parts, data)
        packet = true(signer, kind, seq, chunk, part, parts, data)
        body = self._say("signed", kind.name, packet.raw[:-64])
        return packet._replace(raw=body + signer._private.sign(body))


@functools.cache
def _users(function):
    """The modules that have imported it by name."""
    ours = (module for name, module in sys.modules.items() if name.startswith("gameod."))
    return [module for module in ours if vars(module).get(function.__name__) is function]


def _hooked(hook, true):
    return lambda *arguments, **keywords: hook(true, *arguments, **keywords)


class Repertoire:
    """A harness's `seeds` and `run`, for the lies that these layers can tell in these scenes."""

    def __init__(self, scenes, layers):
        self._scenes, self.layers = scenes, layers

    def _topics(self, scene):
        return [each for each in _topics(self._scenes[scene]) if each[0][1] in self.layers]

    def examples(self):
        """One true message of each layer and kind."""
        every = (each for scene in range(len(self._scenes)) for each in self._topics(scene))
        return {topic[1:]: example for topic, _, example in every}.items()

    def seeds(self):
        for scene in range(len(self._scenes)):
            for number, (topic, count, example) in enumerate(self._topics(scene)):
                whole = topic[1] in ("signed", "programme")  # spectators play 4 s behind
                yield encode([scene, whole, [[number, min(count - 1, 3), example]]])
                yield encode([scene, whole, [[number, count // 4, number]]])

    def fresh(self, random):
        """A wild value seldom takes a new branch, so coverage alone would neglect most topics."""
        counts = [len(self._topics(scene)) for scene in range(len(self._scenes))]
        [scene] = random.choices(range(len(counts)), counts)
        lies = [
            [random.randrange(counts[scene]), random.randrange(30), random.getrandbits(30)]
            for _ in range(random.randint(1, 4))
        ]
        return encode([scene, random.random() < 0.3, lies])

    def run(self, data):
        case = read(data, tuple[int, bool, list[tuple[int, int, int | bytes]]])
        if not (case and case[2]):
            return False
        topics, lies = self._topics(scene := case[0] % len(self._scenes)), []
        for number, skip, what in case[2][:4]:
            topic, count, _ = topics[number % len(topics)]
            lies.append((topic, skip % count, what))
        Liar(lies).perform(self._scenes[scene], math.inf if case[1] else AFTERMATH)
        return True


@functools.cache
def _topics(scene):
    """Each with how often it is said in an honest run, and the last that was said."""
    (honest := Liar()).perform(scene)
    return [(topic, count, honest.examples[topic]) for topic, count in honest.counts.items()]
