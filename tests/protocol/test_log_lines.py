from hypothesis import given
from hypothesis import strategies as st

from gameod.game import Outcome
from gameod.protocol.log_lines import STANDARD_FIELDS, log_line

STANDARD = {"type": "goal", "room": "main", "tick": 7, "match": "abc", "seq": 3, "format": 1}
names = st.lists(st.sampled_from([*STANDARD_FIELDS, "by", "details.seq", "log.seq"]), unique=True)


def line(details, log):
    return log_line(Outcome("goal", 7, (), 0, details, log), room="main", match="abc", seq=3)


def test_a_field_whose_name_is_taken_is_kept_under_a_longer_one():
    got = line({"match": "final", "tick": 7, "by": "ada"}, {"seq": 9, "by": "id 5"})
    more = {"details.match": "final", "details.by": "ada", "log.seq": 9, "by": "id 5"}
    assert got == STANDARD | more


@given(names, names)
def test_no_value_is_lost_and_the_standard_fields_stand(in_details, in_log):
    details = {name: f"detail {name}" for name in in_details}
    log = {name: f"logged {name}" for name in in_log}
    got = line(details, log)
    assert got.items() >= STANDARD.items()
    assert set(got.values()) == {*STANDARD.values(), *details.values(), *log.values()}
