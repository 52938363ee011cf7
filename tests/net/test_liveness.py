"""How soon a link whose stream has closed counts as silent."""

import heapq

import pytest

from gameod.net.link.link import SEND_INTERVAL, Link
from gameod.net.timing import ProcessingDelay

CLIENT, SERVER = ("client", 1), ("server", 2)


def after_talking(interval_ms, delay_ms, held_up):
    """Both ends send so often for a while. Returns one, and when it last heard the other."""
    flying, slack = [], ProcessingDelay()
    slack.note(held_up, 0)

    def output(datagram, path):
        heapq.heappush(flying, (ms + delay_ms, path, datagram))

    options = {"rtt": 0.1, "message_limit": 1000, "slack": slack}
    ends = {
        CLIENT: Link(bytes(32), SERVER, output, 0, **options),
        SERVER: Link(bytes(32), None, output, 0, challenge_key=b"secret", **options),
    }
    for ms in range(0, 20_000, 5):
        while flying and flying[0][0] <= ms:
            _, path, datagram = heapq.heappop(flying)
            ends[path].receive(datagram, CLIENT if path == SERVER else SERVER, ms / 1000)
            if path == CLIENT:
                heard_at = ms / 1000
        for link in ends.values():
            if ms % interval_ms == 0 and link.path:
                link.send(ms / 1000)
    return ends[CLIENT], heard_at


@pytest.mark.parametrize("held_up", [0, 0.02])
@pytest.mark.parametrize("delay_ms", [5, 80])
@pytest.mark.parametrize("interval_ms", [round(1000 * SEND_INTERVAL), 100])
def test_it_may_lose_one_datagram_and_not_two_however_busy_its_process(
    interval_ms, delay_ms, held_up
):
    link, heard_at = after_talking(interval_ms, delay_ms, held_up)
    second_is_due = heard_at + 2 * interval_ms / 1000
    link.stream_lost_at = heard_at
    assert not link.silent(second_is_due + 0.015)
    assert link.silent(second_is_due + 0.025)
