"""What a viewer may send on a content channel."""

import pytest

from gameod.client.picture import Status
from gameod.content.delivery.messages import Begin, Got, Have, Look
from gameod.content.delivery.pack_server import PackServer
from gameod.content.delivery.sender import MESSAGE_BURST, Channel
from gameod.net.framing import frame
from gameod.net.message import Malformed, encode
from tests.clusters import cluster
from tests.content.scenes import crowd, serving, viewer


def channel(pack):
    """As a mirror or a relay opens it."""
    return PackServer(pack).open("viewer", Channel(lambda data: None, rtt=0.01), 0)


@pytest.mark.parametrize(
    "piece",
    [frame(encode(m)) for m in (Look(0, 0, 0), Begin(), Got(0), Have(bytes(16), 1))] + [b""],
    ids=["look", "begin", "got", "have", "empty"],
)
def test_a_flood_of_valid_messages_is_refused(piece):
    received = channel(crowd(4))
    with pytest.raises(Malformed, match="over 100 messages a second"):
        for _ in range(MESSAGE_BURST + 100):
            received(piece, 0)


def test_a_returning_viewer_may_tell_of_every_unit_at_once_and_look_about_for_ever():
    pack, written = crowd(600), []
    assert 2 * len(pack.units) > MESSAGE_BURST
    received = PackServer(pack).open("viewer", Channel(written.append, rtt=0.01), 0)
    received(2 * b"".join(frame(encode(Have(unit, 1))) for unit in pack.units), 0)
    for tenth in range(2 * MESSAGE_BURST):
        received(frame(encode(Look(0, 0, tenth % 360))), tenth / 10)
    received(frame(encode(Begin())), 200)
    assert written


@pytest.mark.parametrize("has_content", [True, False])
def test_a_player_who_floods_the_channel_goes_alone_even_where_there_is_no_content(has_content):
    c = serving(crowd(4)) if has_content else cluster(1)
    (bad, _), (good, _) = viewer(c), viewer(c)
    c.run(0.5)
    for _ in range(2 * MESSAGE_BURST):
        bad.node._endpoint.write_content(
            bad.node._failover.home.connection, frame(encode(Look(0, 0, 0)))
        )
    c.run(1)
    assert "over 100 messages a second" in bad.node.problem
    assert good.node.status is Status.PLAYING
