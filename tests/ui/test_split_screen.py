"""Several players in one window."""

import itertools

import pygame
import pytest
from pygame.event import Event

from gameod.catalog import find_game
from gameod.ui import hud
from gameod.ui.app.app import App
from gameod.ui.app.split_keys import can_split, split_bindings
from gameod.ui.sketch_painter import painter_of
from gameod.ui.toolkit.controls import INPUTS, is_pad
from tests.ui.runners import GAME, wait, world_of
from tests.ui.seats import down, give, tap
from tests.ui.test_menus import choose


@pytest.mark.parametrize("name", ["racing", "brawl", "clients/tag.py", "clients/football.py"])
def test_each_player_has_keys_of_their_own(name):
    painter = painter_of(find_game(name))
    hinted = set(itertools.chain(*painter.hints.values()))
    taken = {key for action in hud.actions_beside(painter.actions) for key in action.inputs}
    taken -= {key for action in painter.actions for key in action.inputs}
    for player in range(1, 5):
        bindings = split_bindings(painter.actions, player, {})
        keys = {name: {k for k in inputs if not is_pad(k)} for name, inputs in bindings.items()}
        assert all(keys[name] for name in hinted)
        mine = set().union(*keys.values())
        assert mine <= INPUTS - taken
        taken |= mine


def test_a_game_with_secrets_is_not_split():
    game = find_game("clients/eights.py")
    assert not can_split(game, painter_of(game))


def test_three_players_steer_with_two_sets_of_keys_and_a_gamepad():
    def places():
        names = {player.name: key for key, player in app.match.client.nearby.players.items()}
        return [world_of(app).places.get(names.get(name), 0) for name in expected]

    expected = "Player", "Player 2", "Player 3"
    with App(GAME) as app:
        choose(app, "Play alone")
        choose(app, "Players here")
        give(app, *tap("RIGHT"))
        choose(app, "Start")
        wait(app, lambda: app.split and len(world_of(app).places) == 3)
        give(app, down("LEFT"))
        wait(app, lambda: places()[1] < 0)
        assert (places()[0], places()[2]) == (0, 0)
        give(app, Event(pygame.CONTROLLERAXISMOTION, instance_id=7, axis=0, value=30_000))
        wait(app, lambda: places()[2] > 0)
        assert places()[0] == 0
        give(app, down("A"))
        wait(app, lambda: places()[0] < 0)
        picture = app.window.picture()
        quarters = [
            picture.get_at(at).g > 150 for at in [(240, 99), (720, 99), (240, 399), (720, 399)]
        ]
        assert quarters == [True, True, True, False]
        assert app.session.alone
