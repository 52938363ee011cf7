"""The cards before and after a match, and the broadcaster's logo."""

import io

import pygame
import pytest
from PIL import Image

from gameod.broadcast.format.images import MAX_LOGO
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.broadcast.viewer.highlights import Highlight, with_cards
from gameod.broadcast.viewer.recording_player import RecordingPlayer
from gameod.connections.slides import read_logo
from gameod.drawing import Renderer
from gameod.ui.render.displays import Offscreen
from gameod.ui.spectator.film import Film
from gameod.ui.toolkit.canvas import Canvas
from tests.clusters import cluster, lines

RED = (255, 0, 0)


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    """The bytes of a recording that begins in a lobby, and the line that ends its match."""
    logo = tmp_path_factory.mktemp("logo") / "logo.png"
    Image.new("RGB", (900, 450), RED).save(logo)
    c, file = cluster(1, ["arena_size=70", "round_seconds=4"], bots=3), io.BytesIO()
    c.expect_whole(5)
    c.admin("a", "hold")
    c.admin("a", "set", "match_points=5")
    master = c.relay("m", recorder=Recorder(file.write), title="The Cup", logo=read_logo(logo))
    c.run(3)
    c.admin("a", "start")
    assert c.network.run_until(lambda: lines(c, "a", "match_end"), 60)
    c.run(11)
    master.node.close(master.now)
    return file.getvalue(), lines(c, "a", "match_end")[0]


@pytest.fixture
def shoot(match, monkeypatch):
    """Gives the picture of a scene, and the words on it."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    pygame.display.set_mode((240, 135))
    monkeypatch.setattr(Renderer, "draw", lambda *_: None)
    words = []
    for method in ("text", "headline"):
        monkeypatch.setattr(Canvas, method, lambda _, text, *a, **k: words.append(text))

    def shot(choose):
        words.clear()
        player = RecordingPlayer(read_recording(io.BytesIO(match[0])))
        player.survey()
        film = Film(player, [choose(player)], Offscreen((240, 135), "software"), 5, False)
        return film.picture(0), list(words)

    yield shot
    pygame.display.quit()


def at_clock(seconds):
    return lambda player: Highlight(range(place := player.place_of(seconds), place + 1))


def test_before_the_match_a_card_has_the_title_and_the_players(shoot):
    picture, words = shoot(at_clock(2))
    assert {"The Cup", "Vega", "Rook", "Juno"} <= set(words)
    assert picture.get_at((12, 113))[:3] == pytest.approx(RED, abs=8)


def test_after_the_match_a_table_has_the_winner_the_scores_and_the_takedowns(shoot, match):
    end = match[1]
    picture, words = shoot(at_clock(end["tick"] / 60 + 9.5))  # after any replay
    assert {f"{end['winner']} wins", "Results", "Takedowns", *end["scores"]} <= set(words)
    first = words.index("Score") + 1
    assert words[first : first + 3] == [str(s) for s in sorted(end["scores"].values())[::-1]]
    assert picture.get_at((12, 113))[:3] == pytest.approx(RED, abs=8)


@pytest.mark.parametrize(("index", "word"), [(0, "Highlights"), (-1, "Results")])
def test_highlights_lie_between_a_title_and_the_results(shoot, index, word):
    def card(player):
        whole = range(round(player.span[1] * 5))
        return with_cards(player, [Highlight(range(30, 40))], whole)[index]

    assert {"The Cup", word} <= set(shoot(card)[1])


def test_any_picture_makes_a_logo_that_is_small_enough_to_repeat(tmp_path):
    Image.effect_noise((900, 900), 90).save(tmp_path / "noise.png")
    assert 0 < len(read_logo(tmp_path / "noise.png")) <= MAX_LOGO
