"""A real browser at a server that has workers."""

import pytest

from tests.processes import posix_only
from tests.web.browsers import link_of, web_server
from tests.web.screens import SMALL

pytestmark = [pytest.mark.slow, posix_only]


def test_a_link_to_a_worker_leads_to_the_one_page_and_from_there_into_its_room(machine, visit):
    server = web_server(machine, "--workers=2", "--port=0")
    link = link_of(server, "ada").replace("/main", "/room-2")
    front, worker = server.expect(r"on port (\d+), and its workers on \d+, (\d+)").groups()
    tab = visit(link.replace(f":{front}/", f":{worker}/"), **SMALL)
    tab.page.wait_for_url(f"http://127.0.0.1:{front}/**")
    tab.wait_for("playing")
    server.expect("worker 2: room room-2: player 'ada' has connected")
