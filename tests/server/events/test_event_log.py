import pytest

from gameod.protocol.events import Leave, Range
from gameod.server.events.event_log import EventLog


def test_a_range_never_silently_lacks_events_that_were_forgotten():
    log = EventLog(0)
    log.merge(Range(0, 9, [Leave(3, 1), Leave(8, 2)]))
    log.forget(5)
    assert log.between(5, 9).events == [Leave(8, 2)]
    with pytest.raises(LookupError):
        log.between(2, 9)


@pytest.mark.parametrize(
    "leap",
    [
        lambda log: log.merge(Range(10, 2**32)),
        lambda log: log.cut(2**32, []),
        lambda log: log.overwrite(Range(-(2**32), 5)),
    ],
)
def test_a_leap_that_could_never_be_worked_through_is_refused(leap):
    with pytest.raises(OverflowError):
        leap(log := EventLog(10))
    assert (log.floor, log.frontier) == (10, 10)
