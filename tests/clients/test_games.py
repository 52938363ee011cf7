"""The example games, unchanged, under faults, through a relay and in a window."""

import runpy
import subprocess
import sys
from pathlib import Path

import pygame
import pytest
from attrs import evolve
from eights import Eights
from shove import Shove
from swarm import Swarm

from clients import football, football_solo
from clients.coins import Coins
from clients.tag import Field, Rules, Runner, Tag
from gameod.client.picture import Picture, Shown
from gameod.game import Nearby, Player, Track
from gameod.space import Vector2
from gameod.space.viewpoint import Viewpoint
from gameod.testing import Cluster, Conditions, check_game
from gameod.testing.stories import simulate
from gameod.ui.painter import Frame
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.canvas import Canvas
from gameod.ui.toolkit.controls import Controls
from gameod.ui.toolkit.palette import Colours
from gameod.ui.toolkit.sound import Speaker
from tests.clients.duel import PLAYERS_COLOUR, Duel

CLIENTS = Path(football.__file__).parent
GAMES = pytest.mark.parametrize("game", [Tag(), football.Football()], ids=["tag", "football"])


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.syspath_prepend(CLIENTS)
    pygame.display.init()
    pygame.font.init()
    return pygame.Surface((960, 540))


@pytest.mark.parametrize(("file", "most"), [("coins.py", 40), ("tag.py", 120)])
def test_the_smallest_games_stay_small(file, most):
    source = (CLIENTS / file).read_text("utf-8")
    assert len(source.splitlines()) <= most
    assert "fmt:" not in source and "noqa" not in source


def test_the_smallest_game_is_played_for_a_coin():
    duel = Duel(Coins())
    duel.ada.command(Vector2(0, -1))
    duel.frames(80)
    assert duel.bob.nearby.world.scores == {duel.ada.me: 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    "game", [Coins(), Shove(), Swarm(), Eights()], ids=["coins", "shove", "swarm", "eights"]
)
def test_it_is_deterministic_and_survives_faults(game):
    check_game(game, stories=3, seconds=5)
    assert simulate(game, 4, mirrors=3).violation is None


def test_a_server_that_loads_them_does_not_import_pygame():
    program = """if True:
        import sys
        from gameod.catalog import find_game
        print([type(find_game(file)).__name__ for file in sys.argv[1:]], "pygame" in sys.modules)
    """
    files = [CLIENTS / f"{name}.py" for name in ("tag", "football", "coins", "shove", "swarm")]
    files.append(CLIENTS / "eights.py")
    said = subprocess.check_output([sys.executable, "-c", program, *files], text=True)
    assert said == "['Tag', 'Football', 'Coins', 'Shove', 'Swarm', 'Eights'] False\n"


@GAMES
@pytest.mark.slow
def test_it_passes_the_fault_simulation(game):
    report = simulate(game, 4, mirrors=3, conditions=Conditions(latency=0.02, loss=0.05))
    assert report.violation is None
    assert report.outcomes


@GAMES
def test_a_spectator_sees_its_outcomes_through_a_relay(game):
    cluster = Cluster(game, 1, bots=4)
    cluster.relay("master")
    spectator, seen = cluster.watch("master").node, []

    def shown():
        spectator.picture()
        seen.extend((outcome.type, outcome.tick) for outcome in spectator.news())
        return seen

    assert cluster.network.run_until(shown, 30)
    assert set(seen) <= {(line["type"], line["tick"]) for line in cluster.log("a")}
    assert len(spectator.picture().bodies) == 4


@GAMES
def test_the_operator_gets_its_scores(game):
    cluster = Cluster(game, 1, bots=4)
    cluster.run(1)
    world = cluster.match("a").state.timeline.world
    assert cluster.network.run_until(lambda: game.scores(world), 60, step=0.1)
    table = cluster.admin("a", "standings")["standings"]
    assert sorted(row["score"] for row in table if row["score"]) in ([-1], [1], [1, 1])


def test_football_holds_its_next_match_and_takes_new_rules():
    cluster = Cluster(football.Football(), 1, bots=1, rules=["goals=1"])
    cluster.run(1)
    cluster.admin("a", "hold")
    cluster.admin("a", "set", "goals=3")
    world = cluster.match("a").state.timeline.world
    assert cluster.network.run_until(lambda: any(world.score), 60, step=0.1)
    cluster.run(5)
    assert (sum(world.score), world.rules.goals) == (1, 1)
    cluster.admin("a", "start")
    cluster.run(0.1)
    assert (sum(world.score), world.rules.goals) == (0, 3)


def frame_of(game, world, body, **more):
    nearby = Nearby(0, world, None, {1: Player("ada")}, {1: Track(game.advance, 0, [(0, body)])})
    picture = Picture(more.pop("tick", 0), {1: Shown(body, 0, *game.pose(body)[:3])})
    colours = Colours({1: (255, 0, 255)})
    return Frame(nearby, picture, 1, colours, Controls(), Speaker(), "top", 0.02, **more)


def blob(screen, colour):
    (box,) = pygame.mask.from_threshold(screen, colour, (9, 9, 9)).get_bounding_rects()
    return box


def test_the_director_frames_a_sketch(screen):
    painter, frame = painter_of(Tag())(), frame_of(Tag(), Field(Rules()), Runner(200, 400))
    painter.draw(Canvas(screen), frame)
    wide = blob(screen, (255, 0, 255))
    assert wide.center == pytest.approx((250 + 460 / 3, 40 + 460 * 2 / 3), abs=2)
    close_up = Viewpoint((0, 0, 9), 0, 0, 60, focus=(10, 20), span=30)
    painter.draw(Canvas(screen), evolve(frame, viewpoint=close_up, followed=[1]))
    close = blob(screen, (255, 0, 255))
    assert close.center == pytest.approx((480, 270), abs=2)
    assert close.width == pytest.approx(2 * wide.width, abs=3)


def test_keys_are_sent_only_when_they_change_the_body(screen):
    still = Runner(100, 100)
    painter, frame = painter_of(Tag())(), frame_of(Tag(), Field(Rules()), still)
    painter.draw(Canvas(screen), frame)
    frame.controls.bind(painter.actions, {})
    assert painter.commands(frame.controls, 0, still) == []
    frame.controls.feed(pygame.event.Event(pygame.KEYDOWN, scancode=pygame.KSCAN_W))
    (direction,) = painter.commands(frame.controls, 0, still)
    assert (direction.dx, direction.dy) == (0, -1)


@pytest.mark.parametrize(
    ("game", "held"),
    [
        (Coins(), Vector2(1, 0)),
        (football.Football(), football.Steer(1, 0, kick=True)),
        (Shove(), Shove.command_type(1, jump=True, shove=True)),
        (Swarm(), Swarm.command_type(1, 0, fire=True, bomb=True)),
    ],
    ids=["coins", "football", "shove", "swarm"],
)
def test_its_players_are_drawn_as_they_play(screen, game, held):
    duel, painter = Duel(game), painter_of(game)()
    duel.ada.command(held)
    for _ in range(5):
        duel.frames(40)
        painter.draw(Canvas(screen), duel.frame())
        assert pygame.mask.from_threshold(screen, PLAYERS_COLOUR, (9, 9, 9)).count() > 50


def test_a_kick_shows_in_the_next_frame():
    class Staged(football.Football):
        def step(self, world, step):
            for number in step.joined:
                world.players[number] = football.Player(0, world.ball.pos - (27, 0))
            super().step(world, step)

    duel = Duel(Staged())
    duel.ada.command(football.Steer(kick=True))
    assert duel.frames(1).ball.vel.x > 9
    assert not duel.settled.ball.vel


def test_the_ports_ball_rolls_as_the_originals_did():
    theirs, kicker = football_solo.Ball(), football_solo.Player()
    theirs.vel, kicker.pos, kicker.kicking = pygame.Vector2(), theirs.pos - (15, 20), True
    ours, ported = football.Ball(), football.Player(0, Vector2(*kicker.pos), kicking=True)
    for _ in range(200):
        theirs.update(kicker)
        ours = football.roll(ours, {1: ported})
        assert ours.pos.xy == pytest.approx(tuple(theirs.pos), abs=0.1)
    assert theirs.vel.y < 0 < theirs.vel.x


def test_a_contested_ball_favours_nobody():
    ball = football.Ball()
    left, right = (
        football.Player(n, ball.pos + Vector2(40 * n - 20, 5), kicking=True) for n in (0, 1)
    )
    after = football.roll(ball, {1: left, 2: right})
    assert after == football.roll(ball, {2: left, 1: right})
    assert after.vel.x == 0 > after.vel.y


def test_the_original_runs(screen, monkeypatch):
    def flip():
        assert blob(pygame.display.get_surface(), (235, 80, 70)).width > 20
        pygame.event.post(pygame.event.Event(pygame.QUIT))

    monkeypatch.setattr(pygame.display, "flip", flip)
    runpy.run_path(str(CLIENTS / "football_solo.py"), run_name="__main__")
