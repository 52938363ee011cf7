"""Maps: their files, their obstacles, and how they reach every mirror and player."""

import itertools

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.catalog import read_rules
from gameod.games.racing import Racing
from gameod.games.racing.crossings import FIRST_TICK, STAGED_RULES, Staged
from gameod.games.racing.maps import MAX_OBSTACLES, Map, Obstacle, outlines
from gameod.games.racing.state import METRE, OBSTACLE, Rules
from gameod.protocol.codec.game_codec import Codec
from gameod.protocol.events import MAX_RULES_BYTES
from gameod.testing import Cluster
from gameod.testing.backlog import Backlog
from tests.games.staging import aimed

GATES = """version = 1
zone = 18

[[block]]
x = 25
y = 0
length = 12.5
width = 3
angle = 90

[[pillar]]
x = -40
y = 40
width = 8
"""


def read(folder, text):
    (path := folder / "gates.toml").write_bytes(text.encode())
    return read_rules(Racing(), [f"map={path}"]).map


@pytest.mark.parametrize("text", [GATES, "\ufeff" + GATES.replace("\n", "\r\n"), GATES[12:]])
def test_a_file_gives_its_map(tmp_path, text):
    block, pillar = Obstacle(250, 0, 125, 30, 90), Obstacle(-400, 400, 80, 80, pillar=True)
    assert read(tmp_path, text) == Map("gates", 180, (block, pillar))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "reads version = 1"),
        (GATES, "", "is it empty"),
        ("zone = 18", 'name = "a\\nb"', "one line"),
        ("length", "lenght", "block 1: unknown key 'lenght'"),
        ("y = 40\n", "", "pillar 1: it needs y"),
        ("x = 25", 'x = "25"', "block 1: x must be a number from -50 to 50, without quotes"),
        ("x = 25", "x = nan", "x must be a number"),
        ("x = 25", "x = 38", "block 1: it is where cars start"),
        ("12.5", "12,5", "not valid TOML.*line 7"),
        ("12.5", "\xa012.5", "line 7.*no-break space"),
        ("angle = 90", "angle = 22.5", "whole degrees"),
        ("[[block]]", "[block]", "double brackets"),
        ("width = 8", "width = 8\nzone = 3", "zone belongs at the top"),
        ("width = 8", "width = 8" + "\n[[pillar]]\nx=0\ny=0\nwidth=1" * 23, "at most 24"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=f"gates.toml: .*{cause}"):
        read(tmp_path, GATES.replace(old, new))


@pytest.mark.parametrize(
    ("typed", "cause"), [("nowhere.toml", "cannot be read"), ("frot", "fort or .* a .toml file")]
)
def test_a_map_that_does_not_exist_is_named(typed, cause):
    with pytest.raises(ValueError, match=cause):
        read_rules(Racing(), [f"map={typed}"])


def test_the_largest_map_leaves_the_rules_small_enough_for_an_operator_to_change():
    largest = Map("\U0001f3ce" * 24, 500, (Obstacle(-500, -500, 999, 999, 359),) * MAX_OBSTACLES)
    assert len(Codec(Rules).encode(Rules(map=largest))) < MAX_RULES_BYTES


@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 359), st.booleans(), st.data())
@settings(max_examples=40)
def test_an_obstacle_is_closed_and_stops_a_car_from_any_side(length, width, angle, pillar, data):
    plan = Map(obstacles=(Obstacle(250, 0, length, width, angle, pillar),))
    for outline in outlines(plan, 400 * METRE):
        for edge, following in itertools.pairwise([*outline, outline[0]]):
            assert edge.line.point(edge.length) == following.line[:2]
    car = aimed(data.draw(st.integers(0, 359)), 60_000, 800, at=(300 * METRE, 200 * METRE))
    backlog = Backlog(Staged([car]), evolve(STAGED_RULES, map=plan), [0])
    backlog.play(FIRST_TICK + 76, lambda player, tick: None)
    crash = backlog.single_server[1]
    assert (crash.details["cause"], crash.details["wall_of"]) == ("obstacle", None)


def test_a_servers_own_map_reaches_its_players_and_no_player_can_name_a_file(tmp_path):
    plan, path = read(tmp_path, GATES), tmp_path / "gates.toml"
    cluster = Cluster(Racing(), 2, bots=1, rules=[f"map={path}"])
    ada = cluster.join("b", "ada").node
    eve = cluster.join("a", "eve", rules={"map": str(path)}).node
    assert cluster.network.run_until(lambda: ada.nearby and ada.nearby.scenery, 10)
    race = ada.nearby.world
    solid = {(w.line, w.length) for w in ada.nearby.scenery.values() if w.owner == OBSTACLE}
    assert race.rules.map == plan
    assert solid == {edge for outline in outlines(plan, race.size) for edge in outline}
    assert "takes a file only as a server starts" in eve.problem


def test_an_operator_changes_the_map_for_the_next_round():
    cluster = Cluster(Racing(), 1, bots=2, rules=["round_seconds=2", "pause_seconds=0"])
    cluster.run(1.5)
    cluster.admin("a", "set", "map=Fort", "teams=2")
    cluster.run(3)
    starts = [line for line in cluster.log("a") if line["type"] == "round_start"]
    assert [(line["map"], len(line["teams"])) for line in starts[:2]] == [("open", 0), ("fort", 2)]
