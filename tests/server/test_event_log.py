import pytest

from gameod.protocol.events import Leave, Range
from gameod.server.events.event_log import EventLog


def test_a_range_never_silently_lacks_events_that_were_forgotten():
    stream = EventLog(0)
    stream.merge(Range(0, 9, [Leave(3, 1), Leave(8, 2)]))
    stream.forget(5)
    assert stream.between(5, 9).events == [Leave(8, 2)]
    with pytest.raises(LookupError):
        stream.between(2, 9)


@pytest.mark.parametrize(
    "leap",
    [
        lambda stream: stream.merge(Range(10, 2**32)),
        lambda stream: stream.cut(2**32, []),
        lambda stream: stream.overwrite(Range(-(2**32), 5)),
    ],
)
def test_a_leap_that_could_never_be_worked_through_is_refused(leap):
    with pytest.raises(OverflowError):
        leap(stream := EventLog(10))
    assert (stream.floor, stream.frontier) == (10, 10)
