"""What people type, paste and pass on: invites, rules, maps and key files.

An input is a reader's number and its text. Each reader may raise only what it documents.
"""

import contextlib
import tempfile
from pathlib import Path

import msgspec

from fuzz.mutation import encode, read
from gameod.errors import ServiceError
from gameod.games.racing import Racing
from gameod.games.racing.maps import Map, outlines
from gameod.net.address import Address
from gameod.protocol.codec.game_codec import GameCodecs
from gameod.rules import change_rules, read_settings
from gameod.runtime.files.key_file import read_key

_RULES = Racing.rules_type()
_CODECS = GameCodecs(Racing())
_ARENA_MICROMETRES = 400_000_000
_MAP = b"""version = 1
name = "mine"
zone = 20.5
[[block]]
x = 10
y = -5
length = 8
width = 2
angle = 45
[[pillar]]
x = 0
y = 0
width = 4
"""


def _invite(data):
    address = Address.parse(data.decode())
    assert Address.parse(str(address)).port == address.port


def _rule(data):
    _travels(change_rules(_RULES, [data.decode()]))


def _travels(rules):
    assert _CODECS.rules.decode(_CODECS.rules.encode(rules)) == rules


def _map_file(data):
    [plan] = read_settings(type(_RULES), ["map=mine.toml"], lambda path: data).values()
    outlines(plan, _ARENA_MICROMETRES)


def _map_table(data):
    """As JSON, whose values the fuzzer changes one at a time."""
    table = msgspec.json.decode(data, type=dict)
    outlines(Map.from_table("mine", table), _ARENA_MICROMETRES)


def _key_file(data):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(ServiceError):
        path = Path(folder, "key.json")
        path.write_bytes(data)
        assert len(read_key(path)) == 32


_READERS = _invite, _rule, _map_file, _map_table, _key_file


def _examples():
    pinned = Address("example.test", 7460, "our room", "ab" * 32)
    for text in pinned.invite, f"come to <{pinned.link()}>, now!", "[::1]:7460", "at a.test:80.":
        yield _invite, text.encode()
    for text in "map=fort", "teams = 2", "mode=zone", "zone-seconds=1.5e1":
        yield _rule, text.encode()
    yield _map_file, _MAP
    block = {"x": 10, "y": -5.5, "length": 8, "width": 2, "angle": 45}
    yield _map_table, msgspec.json.encode({"name": "a", "zone": 9, "block": [block], "pillar": []})
    yield _key_file, msgspec.json.encode({"version": 1, "seed": "ab" * 32})


def seeds():
    return (encode([_READERS.index(reader), text]) for reader, text in _examples())


def run(data):
    if not (case := read(data, tuple[int, bytes])):
        return False
    try:
        _READERS[case[0] % len(_READERS)](case[1])
    except ValueError:
        return False
    return True
