import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.catalog import read_rules
from gameod.classes import values_of
from gameod.rules import as_settings
from tests.server.duel import Duel, Mode, Rules


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("fog=Yes", True),
        (" fog = OFF ", False),
        ("fog=1", True),
        ("gravity=.5", 0.5),
        ("gravity=2", 2.0),
        ("mode=Free-for all", Mode.FREE_FOR_ALL),
        ("mode=2", Mode.FREE_FOR_ALL),
        ("map=old_town", "Old Town"),
        ("map=Old\xa0Town", "Old Town"),
        ("motto=e=mc², cafe\u0301", "e=mc², café"),
        ("motto=007", "007"),
        ("limit=None", None),
        ("limit=1e3", 1000),
    ],
)
def test_a_rule_is_read_as_people_type_it(setting, value):
    read = getattr(read_rules(Duel(), [setting]), setting.partition("=")[0].strip())
    assert repr(read) == repr(value)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["fog=maybe"], "fog takes true or false"),
        (["gravity=nan"], "gravity takes a number"),
        (["gravity=0,5"], "such as 1.5"),
        (["gravity=2.5"], "gravity must be from 0 to 2"),
        (["lives=10"], "lives must be from 1 to 9"),
        (["mode=solo"], "mode takes teams or free_for_all, not 'solo'"),
        (["motto=a\x1b[2J"], "motto takes one line"),
        (["motto=" + "a" * 81], "up to 80 characters"),
        (["limit=x"], "whole number.* or it takes none"),
        (["fog=on", "lives=1"], "fog needs two lives"),
    ],
)
def test_a_bad_rule_is_named(settings, words):
    with pytest.raises(ValueError, match=words):
        read_rules(Duel(), settings)


@given(
    st.builds(
        Rules,
        gravity=st.floats(0, 2),
        fog=st.booleans(),
        mode=st.sampled_from(Mode),
        map=st.sampled_from(["desert", "Old Town"]),
        limit=st.none() | st.integers(-(2**53), 2**53),
    )
)
def test_rules_that_are_shown_can_be_typed_back(rules):
    assert read_rules(Duel(), as_settings(values_of(rules))) == rules
