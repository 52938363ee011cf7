"""A real browser plays at real daemons."""

import pytest

from tests.web.browsers import LAN_HOST, link_of, web_server

pytestmark = pytest.mark.slow


def test_a_link_joins_at_once(machine, visit):
    server = web_server(machine)
    visit(link_of(server, "ada").replace("127.0.0.1", LAN_HOST)).wait_for("playing")
    server.expect("player 'ada' has connected from 127.0.0.1")
