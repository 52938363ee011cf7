"""The tables of a store keep the promises of a register, and refuse what is damaged."""

import contextlib
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.cli.main import main
from gameod.daemons.store import files
from gameod.daemons.store.database import Refused, Sqlite, StoreError
from gameod.daemons.store.opening import postgres as open_postgres
from gameod.daemons.store.opening import with_store
from gameod.daemons.store.records import Records
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.games.racing import Racing
from gameod.net.address import Address
from gameod.protocol.store import Acquire, Failed, Lease, Peek, Version, Write
from gameod.runtime.files import disk
from gameod.server.disk import ReadResults
from gameod.server.settings import ServerSettings
from tests.daemons.store.postgres import PASSWORD
from tests.processes import until
from tests.server.saves.market import Fair

KEY = "fair/room/default/main"
FIRST = Write(KEY, Version(Lease(1), 29), {"world": b"one", "head": b"two"})
RESULT = {"room": "main", "match": "f0", "tick": 9, "reason": "empty", "standings": []}
leases = st.builds(Lease, st.integers(1, 4))
parts = st.dictionaries(st.sampled_from("abc"), st.binary(max_size=2))


@settings(max_examples=40)
@given(st.lists(leases | st.tuples(leases, st.integers(0, 3), parts, st.booleans()), max_size=12))
def test_a_record_has_the_newest_version_that_no_promise_forbade(requests):
    records = Records(Sqlite(None))
    promised, version, held = Lease(), Version(), {}
    for request in requests:
        if isinstance(request, Lease):
            records.answer(Acquire(KEY, request))
            promised = max(promised, request)
            continue
        lease, tick, new, as_difference = request
        write = Write(KEY, Version(lease, tick), new)
        if as_difference:
            write = Write(KEY, write.version, dict.fromkeys(held) | new, base=version)
        records.answer(write)
        if lease >= promised and write.version > version:
            promised, version, held = lease, write.version, new
    record = records.answer(Peek(KEY))
    assert (record.promised, record.version, record.parts) == (promised, version, held)


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE gameod_parts SET data = x'00' WHERE name = 'world'",
        "DELETE FROM gameod_parts WHERE name = 'head'",
        "UPDATE gameod_parts SET name = 'other' WHERE name = 'head'",
        "UPDATE gameod_records SET header = replace(header, '29', '58')",
    ],
)
def test_a_damaged_record_is_refused_by_name(harm):
    database = Sqlite(None)
    records = Records(database)
    records.answer(FIRST)
    database.execute(harm)
    assert records.answer(Peek(KEY)) == Failed(f"the save {KEY} in the store is damaged", True)


@pytest.mark.parametrize(
    ("harm", "complaint"),
    [
        ("UPDATE gameod_meta SET value = '2'", "has format 2"),
        ("DROP TABLE gameod_meta", "is no store"),
        ("DELETE FROM gameod_meta", "is no store"),
        (b"not a database, but a letter that is long enough" * 20, "is damaged"),
        (b"", "is no store"),
    ],
)
def test_a_later_or_foreign_file_is_refused_and_left_alone(tmp_path, harm, complaint):
    path = tmp_path / "fair@a.sqlite"
    Sqlite(path).close()
    if isinstance(harm, bytes):
        path.write_bytes(harm)
    else:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(harm)
    before = path.read_bytes()
    with pytest.raises(Refused, match=f"{path.name} {complaint}"):
        files.open_store(path)
    assert path.read_bytes() == before


@contextlib.contextmanager
def server(state, name, url="", **fields):
    """Gives the settings of one that has opened its store."""
    fields = {"game": Fair(), "port": 1, **fields}
    settings = ServerSettings(game_name="fair", rules=None, name=name, fingerprint="", **fields)
    settings = with_store(settings, state, url)
    settings.disk.start()
    try:
        yield settings
    finally:
        settings.disk.close()
        settings.disk._thread.join()


def has_world(settings):
    return bool(settings.disk.submit(Peek(KEY)).result().parts)


def test_a_lone_server_takes_its_saves_to_a_new_name_and_never_guesses_among_several(tmp_path):
    with server(tmp_path, "one") as first:
        first.disk.submit(FIRST).result()
        with pytest.raises(files.InUse), server(tmp_path, "one"):
            pass
    with server(tmp_path, "two") as moved, server(tmp_path, "test") as beside:
        assert (has_world(moved), has_world(beside)) == (True, False)
    with server(tmp_path, "two") as again:
        assert has_world(again)
    with pytest.raises(files.Ambiguous, match=r"fair@test.*fair@two"), server(tmp_path, "three"):
        pass
    with server(tmp_path, "three", game=Racing()) as race:
        assert not has_world(race)


def test_a_lone_server_leaves_a_stopped_mirrors_saves_alone(tmp_path):
    peers = (Address("b"),)
    with server(tmp_path, "a", peers=peers) as mirror:
        mirror.disk.submit(FIRST).result()
    with server(tmp_path, "lone") as lone, server(tmp_path, "a", peers=peers) as mirror:
        assert (has_world(lone), has_world(mirror)) == (False, True)


def test_a_server_whose_name_and_port_have_changed_stays_in_its_group(tmp_path):
    url = "postgresql://ada@127.0.0.1:1/games"
    with server(tmp_path, "one", url) as first:
        pass
    with server(tmp_path, "two", url, port=2) as moved, server(tmp_path, "x", url, port=3) as other:
        assert first.group == moved.group != other.group
    with pytest.raises(files.Ambiguous, match="--group"), server(tmp_path, "y", url, port=4):
        pass


def test_a_result_waits_for_a_store_that_is_down(tmp_path):
    path = tmp_path / "fair@a.sqlite"
    threaded = ThreadedDisk(Sqlite(path), "fair")
    path.rename(tmp_path / "elsewhere")
    threaded.start()
    stored = threaded.add_result(RESULT)
    assert isinstance(threaded.submit(Peek(KEY)).result(), Failed)
    assert "cannot write the store" in disk.trouble()
    (tmp_path / "elsewhere").rename(path)
    assert threaded.submit(ReadResults("fair", 10)).result() == [stored]
    until(lambda: disk.trouble() is None)
    assert threaded.close() == 0


def test_a_backup_is_checked_before_it_replaces_anything(tmp_path, capsys):
    store, backup = tmp_path / "fair@a.sqlite", tmp_path / "backup.sqlite"
    with contextlib.closing(Sqlite(store)) as database:
        Records(database).answer(Write("fair/profile/f0", Version(Lease(1)), {"data": b"coins"}))
    assert main(["store", "backup", str(tmp_path), str(backup)]) == 0
    assert main(["store", "backup", str(store), str(backup)]) == 1
    with contextlib.closing(Sqlite(backup)) as database:
        database.execute("UPDATE gameod_parts SET data = x'00'")
    before = store.read_bytes()
    assert main(["store", "restore", str(store), str(backup)]) == 1
    assert "fair/profile/f0" in capsys.readouterr().err
    assert store.read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        f"postgresql://ada:{PASSWORD}@127.0.0.1:1/games",
        f"postgresql://ada:x@{PASSWORD}@127.0.0.1:1/games",
        f"postgresql://ada:{PASSWORD}/x@127.0.0.1:1/games",
        f"postgresql://ada:{PASSWORD}%zz@127.0.0.1:1/games",
        f"postgresql://ada@127.0.0.1:1/games?password={PASSWORD}&colour=red",
        f"postgre://ada:{PASSWORD}@127.0.0.1:1/games",
    ],
)
def test_no_complaint_has_the_password(url):
    with pytest.raises((ValueError, StoreError)) as caught:
        open_postgres(url).begin()
    assert PASSWORD not in str(caught.value)
