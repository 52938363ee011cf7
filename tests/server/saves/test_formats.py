"""Yesterday's saves open in today's game, and one that cannot is refused and left alone."""

import enum
import json
from pathlib import Path
from typing import Annotated, Literal

import pytest
from attrs import Factory, define, frozen
from hypothesis import given, settings

from gameod.daemons.store import backups
from gameod.daemons.store.database import Sqlite
from gameod.protocol.codec.by_name import Converter, by_name
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.codec.schema import read_by_name, schema_of
from gameod.protocol.codec.upgrades import upgraded
from gameod.protocol.store import Lease, Version, Write
from tests.clusters import notes
from tests.protocol.test_by_name import WORLDS, World
from tests.server.saves.clusters import enter, market, restart, stop_all, timeline
from tests.server.saves.market import Build, Fair, Give, Rules, Stall, minted

MAIN = "fair/room/default/main"
STORED = Path(__file__).parents[2] / "formats/saves-1.sqlite"


class Mood(enum.Enum):
    CALM = 0.5
    WILD = "very"


@settings(max_examples=25)
@given(WORLDS)
def test_a_schema_reads_what_the_codec_wrote_and_an_idle_upgrade_changes_nothing(world):
    codec = Codec(World)
    schema = json.loads(json.dumps(schema_of(World)))
    named = read_by_name(schema, codec.encode(world))
    for each in named, upgraded(named, lambda kind, fields: None):
        assert codec.encode(Converter().convert(each, World, "world")) == codec.encode(world)


def test_the_rarer_forms():
    hint = tuple[Mood, Literal[True, Mood.WILD], Annotated[int, range(3)] | None, dict[Mood, bytes]]
    value = Mood.CALM, Mood.WILD, None, {Mood.WILD: b"x"}
    assert read_by_name(schema_of(hint), Codec(hint).encode(value)) == by_name(value)


def yesterday():
    """Ada is in the room's save, and bob's profile is in a record of its own."""
    c = market(mirrors=1)
    ada, bob = enter(c, "ada"), enter(c, "bob")
    ada.act(Give())
    ada.act(Build(7))
    bob.leave()
    c.run(3)
    stop_all(c)
    return c


def saves(c):
    return c.disks["a"].database.execute("SELECT * FROM gameod_parts ORDER BY key, name")


@define
class Market:
    """Reordered, without `poisoned_at`, and with a new field that `start` fills."""

    mayor: str
    steps: int
    chest: list[str]
    rules: Rules
    trades: int = 0


@define
class Purse:
    level: int = 1
    coins: list[str] = Factory(list)


@frozen
class Booth:
    colour: str = "red"
    x: int = 0


class Edited(Fair):
    world_type, profile_type, item_type = Market, Purse, Booth

    def start(self, rules, seed):
        return Market("nobody", 0, [], rules)

    def step(self, world, step):
        world.steps += 1


def test_fields_may_be_added_dropped_and_reordered():
    c = yesterday()
    c.game = Edited()
    restart(c, game=c.game)
    ada, bob = enter(c, "ada"), enter(c, "bob")
    assert (ada.profile, bob.profile) == (Purse(1, minted("ada")[1:]), Purse(1, minted("bob")))
    assert (ada.nearby.world.mayor, ada.nearby.world.chest) == ("nobody", ["ada0"])
    assert dict(ada.nearby.scenery) == {7: Booth("red", 7)}


@define
class Wallet:
    gold: int = 0


class Counted(Edited):
    profile_type = Wallet
    save_version = 2

    def upgrade(self, kind, fields, version):
        if (kind, version) == ("Purse", 0):
            fields["gold"] = len(fields.pop("coins"))
        elif (kind, version) == ("Purse", 1):
            fields["gold"] *= 10


def test_upgrade_takes_each_save_through_each_version_once():
    c = yesterday()
    c.game = Counted()
    for _ in range(2):
        restart(c, game=c.game)
        players = enter(c, "ada"), enter(c, "bob")
        assert [player.profile for player in players] == [Wallet(40), Wallet(50)]
        stop_all(c)
    before, c.game = saves(c), Fair()
    c.start("a")
    assert "the save of room main is of a later version" in enter(c, "ada").problem
    assert saves(c) == before


@define
class Numbered:
    chest: list[int] = Factory(list)


class Incompatible(Edited):
    world_type = Numbered

    def start(self, rules, seed):
        return Numbered()


class Dated(Fair):
    save_version = 20261231


def later_format(c):
    records = c.disks["a"].records
    parts = {**records.read(MAIN).parts, "layout": b'{"format":2}'}
    records.answer(Write(MAIN, Version(Lease(99)), parts))


def damage(c):
    c.disks["a"].database.execute("UPDATE gameod_parts SET data = x'90' WHERE name = 'world'")


@pytest.mark.parametrize(
    ("harm", "game", "complaint"),
    [
        (later_format, Fair(), "the save of room main has format 2"),
        (damage, Fair(), f"the save {MAIN} in the store is damaged"),
        (lambda c: None, Incompatible(), "world.chest[] has another type now"),
        (lambda c: None, Dated(), "has save_version 0, more than 1,000 behind"),
    ],
)
def test_a_room_whose_save_cannot_be_read_is_not_opened(harm, game, complaint):
    c = yesterday()
    harm(c)
    before, c.game = saves(c), game
    c.start("a", game=game)
    c.run(1)
    assert complaint in enter(c, "ada").problem
    assert complaint in notes(c, "a")
    assert (timeline(c), saves(c)) == (None, before)


@pytest.mark.parametrize("profile_type", [Fair.profile_type, None])
def test_a_start_as_a_game_of_matches_spoils_neither_the_world_nor_its_profiles(profile_type):
    fields = {"persistent": False, "resumable": True, "profile_type": profile_type}
    c, matches = yesterday(), type("Matches", (Fair,), fields)()
    before = saves(c)
    c.start("a", game=matches, wall_clock=lambda: 10**12)
    c.run(2)
    assert ("no longer persistent" in notes(c, "a")) == bool(profile_type)
    stop_all(c)
    assert set(before) <= set(saves(c))


def test_a_damaged_profile_keeps_only_its_own_player_out():
    c = yesterday()
    c.disks["a"].database.execute("UPDATE gameod_parts SET data = x'90' WHERE name = 'data'")
    before = [row for row in saves(c) if "/profile/" in row[0]]
    restart(c)
    assert "/profile/" in enter(c, "bob").problem
    assert enter(c, "ada").profile.coins == minted("ada")[1:]
    assert [row for row in saves(c) if "/profile/" in row[0]] == before


def test_one_mirrors_damaged_save_is_outvoted():
    c = market()
    enter(c, "ada").act(Give())
    c.run(1)
    stop_all(c)
    damage(c)
    restart(c)
    assert timeline(c).world.chest == ["ada0"]


def test_a_store_of_format_1_opens():
    c = market(mirrors=1, started=False)
    backups.restore(Sqlite(STORED, create=False), c.disks["a"].database)
    restart(c)
    ada, bob = enter(c, "ada"), enter(c, "bob")
    assert (ada.me, ada.profile.coins, bob.profile.coins) == (1, minted("ada")[1:], minted("bob"))
    assert (ada.nearby.world.chest, dict(ada.nearby.scenery)) == (["ada0"], {7: Stall(7)})
