from tag import Tag

from gameod.testing import check_game


def test_mirrors_cannot_disagree():
    check_game(Tag, stories=5, seconds=3)
