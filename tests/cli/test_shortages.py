"""A command or daemon that runs out of descriptors or memory says so in one line."""

import pytest

from tests.daemons.conftest import machine
from tests.processes import FOREGROUND, GAMEOD, posix_only, until

__all__ = ["machine"]

pytestmark = posix_only

GREEDY = {
    "descriptors": ("held = [open(__file__) for _ in range(1000)]", "too many open files"),
    "memory": ("held = bytearray(1 << 60)", "out of memory"),
}
GAME = """
from gameod.games.racing import Racing
from gameod.runtime.reactor import steady_reactor

def take_all():
    {statement}

for _ in range(3):
    steady_reactor().callLater(0, take_all)

class Greedy(Racing):
    pass
"""


def limited(flags, *command):
    return "sh", "-c", f'ulimit {flags} && exec "$@"', "sh", *command


@pytest.mark.slow
def test_bots_take_all_the_descriptors_that_are_allowed_and_ask_for_no_more(machine):
    server = machine.server()
    bots = *GAMEOD, "bots", server.invite, "--count", 12, "--json"
    refused = machine.run(*limited("-n 20", *bots)).complaint()
    assert "the limit is 20: raise it with ulimit -n" in refused
    allowed = machine.run(*limited("-S -n 20", *bots))
    until(lambda: server.out.count("has connected") == 12, lambda: server.out + allowed.err)


@pytest.mark.parametrize("kind", GREEDY)
def test_a_shortage_in_a_command_is_its_one_line(machine, kind):
    statement, words = GREEDY[kind]
    program = f"""
import sys, gameod.cli.commands.inspect, gameod.cli.main
def run(args):
    {statement}
gameod.cli.commands.inspect.run = run
sys.exit(gameod.cli.main.main(["inspect", "any"]))
"""
    (machine.folder / "program.py").write_text(program)
    line = machine.run(*limited("-n 64", GAMEOD[0], "program.py")).complaint()
    assert line.startswith(f"gameod: {words}")


@pytest.mark.parametrize("kind", GREEDY)
@pytest.mark.slow
def test_a_shortage_in_the_event_loop_has_no_traceback(machine, kind):
    statement, words = GREEDY[kind]
    (machine.folder / "greedy.py").write_text(GAME.format(statement=statement))
    server = machine.server("--game", "greedy.py", twistd=limited("-n 64", *FOREGROUND))
    server.expect(words)
    bots = *GAMEOD, "bots", server.invite, "--game", "greedy.py", "--seconds", 3, "--json"
    player = machine.run(*limited("-n 64", *bots))
    assert player.report()["joined"] == 1
    (line,) = player.err.splitlines()
    assert line.startswith(f"gameod: {words}")
    assert "Traceback" not in server.out + server.err
