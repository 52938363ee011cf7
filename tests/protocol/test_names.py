import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.broadcast.delivery.chat import checked_remark
from gameod.protocol.names import look_alike


@pytest.mark.parametrize(
    ("name", "imitation"),
    [
        ("ada", "ADA"),
        ("ada", "ada\ufe0f"),
        ("ada", "a\u200dda \u200c"),
        ("ada", "a\u034fda\U000e0100"),
        ("ada", "\u0430da"),  # Cyrillic
        ("ada", "\uff41\uff44\uff41"),  # full-width
        ("ada", "\U0001d41a\U0001d41d\U0001d41a"),  # mathematical bold
        ("bill", "\u0412\u0406LL"),  # Cyrillic capitals
        ("Anna", "\u0391\u039d\u039d\u0391"),  # Greek capitals
        ("Ivan", "lvan"),
        ("Ivan", "ivan"),
        ("bob", "b0b"),
        ("tom", "torn"),
        ("chloé", "chlo\u0435\u0301"),
        ("coco", "\u03f2o\u03f2o"),  # a lunate sigma, which NFKC would make an ordinary one
        ("Жанна", "жанна"),
        ("\u0643\u062a\u0627\u0628", "\u06a9\u062a\u0627\u0628"),  # Arabic and Persian kaf
    ],
    ids=ascii,
)
def test_an_imitation_looks_like_the_name(name, imitation):
    assert look_alike(name, imitation)


@pytest.mark.parametrize(
    ("one", "other"),
    [("ada", "adam"), ("Kai", "Kal"), ("nan", "van"), ("rene", "rené"), ("p1", "p2"), ("赛", "车")],
)
def test_different_names_differ(one, other):
    assert not look_alike(one, other)


@given(st.text(max_size=20), st.integers(0, 20), st.sampled_from("\u200c\u200d\ufe0e\ufe0f\u034f"))
def test_an_invisible_character_never_makes_a_new_name(name, at, invisible):
    assert look_alike(name, name[:at] + invisible + name[at:])


@pytest.mark.parametrize("name", ["Director", "dire\u0441tor", "c0mmentator", "operator\ufe0f"])
def test_a_spectator_cannot_pass_for_the_staff(name):
    with pytest.raises(ValueError, match="may not be called"):
        checked_remark(name, "hello")
