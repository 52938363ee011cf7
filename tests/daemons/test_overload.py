"""A real server whose game is stuck, or far too slow."""

import urllib.error
import urllib.request

import pytest

from tests.processes import posix_only, until

GAME = """
import time
from attrs import define, frozen
from gameod.game import Game, Pose

@frozen
class Nothing:
    pass

@define
class World:
    pass

class Slow(Game[World, Nothing, Nothing]):
    def start(self, rules, seed):
        return World()
    def control(self, body, command, nearby):
        return body
    def advance(self, body, ticks):
        return body
    def pose(self, body):
        return Pose(0, 0)
    def step(self, world, step):
        if len(step.players) == 2:
            {}
"""
SWALLOWING = """while True:
                try:
                    sum(range(1000))
                except Exception:
                    pass"""


def serve(machine, line):
    (machine.folder / "slow.py").write_text(GAME.format(line))
    options = "--game", "slow.py", "--bots", "2", "--room", "other", "--room-bots", "1"
    server = machine.server(*options, "--http-port", "0", rules=())
    return server, server.expect(r"status page: (\S+)")[1]


def get(url):
    try:
        return urllib.request.urlopen(url).read().decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()


@posix_only
@pytest.mark.parametrize("line", [SWALLOWING, "time.sleep(1000)"])
def test_a_step_that_never_returns_ends_its_room_alone_with_the_traceback(machine, line):
    server, _ = serve(machine, line)
    server.expect(r"step\(\) has not returned")
    assert "room main has ended" in server.out
    assert 'slow.py", line' in server.out
    assert "room other has ended" not in server.out
    server.end()
    assert "Server Shut Down" in server.out


def test_an_overloaded_server_answers_and_names_the_room(machine):
    server, page = serve(machine, "time.sleep(0.05)")
    server.expect("overloaded by room main.*its clock is slowed")
    until(lambda: 'gameod_overloaded{room="main"} 3.0' in get(page + "metrics"))
    assert "overloaded by the room main" in get(page + "healthz")
