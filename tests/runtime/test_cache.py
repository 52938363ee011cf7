import os
from random import Random

import pytest

from gameod.connections.connection import connect
from gameod.content.pack.file import write_pack
from gameod.runtime.files.content_cache import DiskCache
from tests.content.scenes import LAN, Draft, crowd, serving, viewer
from tests.processes import until


def visit(c, limit=10**9):
    host, library = viewer(c, LAN, DiskCache(limit))
    c.run(2)
    c.network.stop(host)
    return library


def contents(home):
    return {path.name: path.read_bytes() for path in sorted((home / "cache" / "1").iterdir())}


@pytest.mark.parametrize("harm", ["cut", "flip", "empty", "noise after"])
def test_a_cache_that_was_killed_or_damaged_heals(home, harm):
    c, random = serving(crowd(6, 5)), Random(harm)
    first = visit(c)
    whole = contents(home)
    assert (visit(c).bytes_received, len(whole)) == (0, 12)
    for name, data in whole.items():
        at = random.randrange(len(data))
        harmed = {
            "cut": data[:at],
            "flip": data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :],
            "empty": b"",
            "noise after": data + b"noise",
        }
        (home / "cache" / "1" / name).write_bytes(harmed[harm])
    healed = visit(c)
    assert {n: u.bodies for n, u in healed.units.items()} == {
        n: u.bodies for n, u in first.units.items()
    }
    assert visit(c).bytes_received == 0


def test_past_its_limit_the_cache_drops_what_was_used_longest_ago(home):
    cache = DiskCache(50_000)
    for number in range(4):
        cache.save(bytes([number]), 0, 0, bytes(8000))
        os.utime(home / "cache" / "1" / f"{number:02x}", (number, number))
    assert list(cache.load(b"\0")) == [bytes(8000)]
    cache.save(b"\4", 0, 0, bytes(8000))
    assert sorted(contents(home)) == ["00", "03", "04"]


def test_a_cache_that_cannot_be_written_warns_once_and_play_goes_on(home, caplog):
    home.mkdir(exist_ok=True)
    (home / "cache").write_text("in the way")
    assert visit(serving(crowd(3, 2))).covered
    assert len(caplog.records) == 1


def test_a_cache_of_the_first_format_opens(home):
    (home / "cache" / "1").mkdir(parents=True)
    (home / "cache" / "1" / "ab").write_bytes(b"\0\3one\0\2on")
    assert list(DiskCache().load(b"\xab")) == [b"one", b"on"]


def test_a_real_server_streams_its_operators_pack_once(machine, home):
    draft, data = Draft(), Random(1).randbytes(300_000)
    draft.file("theme.ogg", data)
    write_pack(draft.pack(), machine.folder / "own.pack")
    server, received = machine.server("--content", "own.pack"), []
    for _ in range(2):
        with connect(server.invite, name="ada", content=True) as ada:
            library = ada.client.content
            assert until(lambda lib=library: lib.file("theme.ogg"), pause=ada.poll) == data
            received.append(library.bytes_received)
    assert (received[0] > len(data), received[1]) == (True, 0)


def test_a_bad_pack_stops_a_server_with_one_line(machine):
    (machine.folder / "bad.pack").write_text("not a pack")
    assert "bad.pack" in machine.server("--content", "bad.pack").complaint()
