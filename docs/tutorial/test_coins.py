from coins import Coins

from gameod.testing import check_game


def test_mirrors_cannot_disagree():
    check_game(Coins, stories=5, seconds=3)
