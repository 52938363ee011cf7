"""Measures what saving costs a room of 500, and a join, with 100,000 profiles in the store.

    python -m benchmarks.saves [--quick]

One server runs in real time on a real SQLite file. Its 500 players are bots, whose profiles are
saved with the room as people's are. Each has a body that moves and 20 kinds of item, and
the game changes every profile in every tick. The scenery has 20,000 items, and 60 change a second.
Nobody is sent anything, so none of the encoding has been done for sending already.

A tick's delay is the CPU time of all the saving that the server's thread does within one 60th of
a second. A join is the store's whole part in it, in real time: reading the profile, taking its
lease and naming the room, with both syncs.
"""

import contextlib
import gc
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from attrs import Factory, define, frozen

from benchmarks.support.table import Row, interleaved, parser_for, print_rows
from gameod.daemons.store.database import Sqlite
from gameod.daemons.store.records import Records
from gameod.daemons.store.threaded_disk import ThreadedDisk
from gameod.game import TICK_RATE, Game, Pose
from gameod.protocol.codec.profiles import profile_codec
from gameod.protocol.store import Lease, Version, Write
from gameod.server.disk import profile_key
from gameod.server.saves import format
from gameod.server.saves.match_saves import MatchSaves
from gameod.server.saves.profile_leases import ProfileLeases, Progress, RoomLease
from gameod.server.server import Server
from gameod.server.settings import ServerSettings
from gameod.server.store.store import Store
from gameod.server.store.tasks import Task

PLAYERS, KINDS, BLOCKS = 500, 20, 20_000
FEW, MANY = 100, 100_000
DELAY_MS, JOIN_RATIO = 5, 1.1
"""The limits. A sync's time varies by more than a tenth."""


@define
class Pack:
    items: dict[str, int] = Factory(lambda: {f"item {kind}": 1000 for kind in range(KINDS)})
    level: int = 1
    ticks_played: int = 0


@define
class World:
    ticks: int = 0


@frozen
class Walker:
    x: int
    y: int


class Mine(Game[World, Walker, Walker]):
    persistent = leaps = True
    profile_type = Pack
    item_type = Walker
    think_ticks = 10**6

    def start(self, rules, seed, scenery):
        for key in range(BLOCKS):
            scenery.put(key, Walker(1000 * (key % 200), 1000 * (key // 200)))
        return World()

    def control(self, body, command, nearby):
        return command

    def advance(self, body, ticks):
        return Walker(body.x + ticks, body.y)

    def pose(self, body):
        return Pose(body.x, body.y)

    def extent(self, item):
        return item.x, item.y, item.x, item.y, 1

    def step(self, world, step):
        world.ticks += 1
        for player in step.joined:
            step.spawn(player, Walker(0, player))
        for player in step.players:
            step.profiles[player].ticks_played += 1
        step.scenery.put(step.tick * 7919 % BLOCKS, Walker(step.tick, step.tick))


def fill(database, name, count):
    game, records = Mine(), Records(database)
    parts = {
        format.PROFILE_LAYOUT: format.layout_of(game, format.profile_types(game)),
        format.DATA: profile_codec(game).encode(Pack()),
    }
    database.begin()
    records.answer(Write(profile_key(name, f"{0:024x}"), Version(Lease(1)), parts, label="p"))
    sql = "SELECT * FROM {} WHERE key = ?"
    for table in "gameod_records", "gameod_parts":
        rows = database.execute(sql.format(table), profile_key(name, f"{0:024x}"))
        keys = (profile_key(name, _id(number)) for number in range(1, count))
        copies = [(key, *row[1:]) for key in keys for row in rows]
        database.insert(table, copies, "ON CONFLICT DO NOTHING")
    database.commit()


def _id(number):
    """Scattered, as real ids are."""
    return f"{number * 0x9E3779B97F4A7C15F39CC061 % 16**24:024x}"


@contextlib.contextmanager
def serving(database, name, count, bots):
    fill(database, name, count)
    disk = ThreadedDisk(database, name)
    disk.start()
    settings = ServerSettings(
        game=Mine(),
        game_name=name,
        rules=Mine.rules_type(),
        name="a",
        port=1,
        fingerprint="",
        bots=bots,
        max_players=PLAYERS,
        disk=disk,
    )
    server = Server(settings, Random(1), time.monotonic())
    while not server.room.timeline or len(server.room.timeline.bodies) < bots:
        run(server, 0.1)
    yield server
    disk.close()


def run(server, seconds):
    end = time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        due = server.tick(now)
        server.actions()
        time.sleep(max(due - time.monotonic(), 0))


@contextlib.contextmanager
def saving_timed():
    """Gives the CPU seconds of saving, by the tick in which they were spent."""
    spent, hooks = Counter(), ((MatchSaves, "settled"), (MatchSaves, "tick"), (Store, "tick"))
    originals = [getattr(*hook) for hook in hooks]

    def timed(method):
        def call(*arguments):
            began = time.thread_time()
            result = method(*arguments)
            spent[int(time.monotonic() * TICK_RATE)] += time.thread_time() - began
            return result

        return call

    for hook, method in zip(hooks, originals, strict=True):
        setattr(*hook, timed(method))
    yield spent
    for hook, method in zip(hooks, originals, strict=True):
        setattr(*hook, method)


def delays(server, seconds):
    run(server, 2)
    gc.set_threshold(10_000, 3, 5)  # as a daemon has it
    gc.freeze()
    other_threads = time.process_time() - time.thread_time()
    with saving_timed() as spent:
        run(server, seconds)
    other_threads = time.process_time() - time.thread_time() - other_threads
    assert not server.room.saves.match.trouble
    worst = 1000 * max(spent.values())
    what = f"Saving {PLAYERS} players"
    yield Row(
        f"{what}: a tick's delay, at most", f"{worst:.1f} ms", f"{DELAY_MS} ms", worst <= DELAY_MS
    )
    yield Row(f"{what}: the server's thread", f"{sum(spent.values()) / seconds:.1%} of a core")
    yield Row(f"{what}: the store's thread", f"{other_threads / seconds:.1%} of a core")


def join_timer(server, count):
    leases = ProfileLeases(server.store, Mine(), server.settings.game_name)
    numbers = iter(Random(1).sample(range(count), FEW))

    def join():
        room = RoomLease("elsewhere", Lease(1))
        task = Task(leases.grant(_id(next(numbers)), "p", room, lambda: 0, Progress()))
        began = time.perf_counter()
        while not task.done:
            task.poll(server.store.now)
            time.sleep(0.0001)
        assert task.result, task.error
        return 1000 * (time.perf_counter() - began)

    return join


def rows(quick):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        many = stack.enter_context(serving(Sqlite(Path(folder, "many")), "many", MANY, PLAYERS))
        yield from delays(many, 5 if quick else 20)
        few = stack.enter_context(serving(Sqlite(Path(folder, "few")), "few", FEW, 0))
        among_few, among_many = interleaved(FEW, join_timer(few, FEW), join_timer(many, MANY))
        ratio = among_many / among_few
        measured = f"{among_many:.2f} ms, {ratio:.2f} times that with {FEW}"
        yield Row(f"A join with {MANY:,} profiles", measured, f"{JOIN_RATIO}", ratio <= JOIN_RATIO)


if __name__ == "__main__":
    print_rows(rows(parser_for(__doc__).parse_args().quick))
