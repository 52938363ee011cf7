"""check_game finds planted mistakes, points at them, and accuses no correct game."""

import inspect
import re

import pytest
from attrs import define

from clients.tag import Tag
from gameod.testing import Violation, check_game, checking
from tests.testing import plants

AT_A_LINE = {
    "TruncatedSum": r"(?s)sum\(\) of floats differs.*math.fsum",
    "Square RootInPlace": "a float power differs",
    "Length": "pygame's length differs",
    "FloatInAField": "world.total is the float",
    "FloatInABody": "body.speed is the float",
    "Sine": "(?s)the float from sin.*Use gameod.space.sin",
    "FirstOfNames": r"outcomes\[0\] is .* the order of a set",
    "ListOfNumbers PoppedNumber TieInASet DictFromASet": "world.total is .* the order of a set",
    "HashOfAName": r"depending on hash\(\)",
    "GlobalRandom": "random.randint differs",
    "Clock": "time differs",
    "Crash": r"(?s)IndexError.*control was given Push\(speed=",
}
BY_NAME = {
    "CountOnSelf": "outside the world has changed: self.count",
    "CountInAGlobal": "outside the world has changed: tests.testing.plants.COUNTS",
    "DecidingCache": "A snapshot leaves out world.seen",
    "Friction": r"advance, at \S*plants.py:\d+, .* body.x is",
    "Unbounded": r"body.speed is \d+, which does not fit in 64 bits\ncontrol was given",
    "ScoreInControl": "control or think changed the world.* world.total",
}


def verdict(name, shrinking=0, seconds=0.1, **options):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Violation) as caught:
        patch.setattr("gameod.testing.checking.search.SHRINK_TICKS", shrinking)
        check_game(getattr(plants, name), stories=200, seconds=seconds, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "cause"), [(n, cause) for names, cause in AT_A_LINE.items() for n in names.split()]
)
def test_a_mistake_is_traced_to_its_line(name, cause):
    lines, first = inspect.getsourcelines(getattr(plants, name))
    (line,) = (first + index for index, text in enumerate(lines) if text.endswith("# here\n"))
    said = verdict(name, players=2)
    assert re.search(cause, said)
    assert f"plants.py:{line}\n" in said


@pytest.mark.parametrize("name", BY_NAME)
def test_a_mistake_is_traced_to_its_field(name):
    assert re.search(BY_NAME[name], verdict(name, players=1))


def test_the_story_is_the_smallest():
    assert verdict("ListOfNumbers", shrinking=6000).endswith(
        "The smallest story found:\n"
        "  the game starts with seed 0\n"
        "  tick 1: p1, a person, joins mirror a\n"
        "  tick 1: p2, a person, joins mirror a\n"
        "  tick 2: the check fails"
    )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("AlwaysObsolete", "an outcome: lap at tick"),
        ("OnlyTheEnds", "an outcome: lap at tick"),
        ("ForgottenOthers", "an outcome: .*bump at tick"),
        ("ForgottenPickup", r"the world at tick \d+: world.total"),
    ],
)
def test_eager_obsolescence_is_traced_to_the_dropped_events(name, change):
    said = verdict(name, seconds=2, players=2)
    line = getattr(plants, name).obsolete.__code__.co_firstlineno
    assert re.match(f"pruning changes {change}", said)
    assert re.search(rf"obsolete, at \S*plants.py:{line}, let player \d's events from tick", said)


@pytest.mark.parametrize("game", [plants.Careful, plants.Pruning, "clients/football.py"])
def test_a_correct_game_is_not_accused(game, monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    check_game(game, stories=4, seconds=1.5)


def test_racing_passes():
    quick = "arena_size=40", "countdown_seconds=0", "pause_seconds=0"
    check_game("racing", rules=quick, stories=4, seconds=1.5)


def test_the_games_code_is_left_as_it_was():
    before = plants.Sine.more.__code__
    verdict("Sine")
    assert plants.Sine.more.__code__ is before


def test_a_field_that_cannot_be_sent_is_named():
    @define
    class Loose:
        seen: set

    with pytest.raises(Violation, match=r"Loose\.seen is set, which cannot"):
        check_game(type("Walk", (plants.Walk,), {"world_type": Loose}))


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(checking, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="extra 'check'"):
        check_game(Tag)
