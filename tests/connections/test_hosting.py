"""`gameod.online.host`, from a program with a loop of its own."""

import sys

import pytest

from gameod.online import ServiceError, host
from tests.processes import TAG, Machine

PROGRAM = """
from dataclasses import dataclass
from gameod.game import Simulation
from gameod.online import Disconnected, Refused, connect, host

@dataclass(frozen=True)
class Rules:
    goal: int = 3

@dataclass
class World:
    rules: Rules

class Own(Simulation[World, None]):
    rules_type = Rules

    def start(self, rules, seed):
        return World(rules)

    def step(self, world, step):
        pass

def main():
    with host(Own, port=0, guests=False, password="sesame", rules={"goal": 7}) as hosting:
        hosting.wait()
        ada = connect(hosting.address, name="ada", password="sesame")
        bo = connect(hosting.invites[0], name="bo", password="sesame")
        ada.seated()
        bo.seated()
        print(ada.nearby.world.rules.goal)
        hosting.kick("bo")
        try:
            while True:
                bo.update()
        except Disconnected as why:
            print(str(why).partition(": ")[2])
    try:
        connect(hosting.address, name="cy").seated()
    except Refused:
        print("closed")
"""


def run(folder, ending):
    (folder / "own.py").write_text(PROGRAM + ending)
    with Machine(folder) as machine:
        program = machine.run(sys.executable, "own.py")
        program.wait()
        return program


def test_a_program_hosts_the_game_in_its_own_file_and_kicks(tmp_path):
    program = run(tmp_path, 'if __name__ == "__main__":\n    main()\n')
    assert program.out.splitlines() == ["7", "the operator has removed you", "closed"], program.err


def test_one_that_hosts_when_it_is_imported_is_told_so_and_does_not_multiply(tmp_path):
    assert 'put that under `if __name__ == "__main__":`' in run(tmp_path, "main()\n").err


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"rules": {"truce": 1}}, "no rule"), ({"bots": -1}, "bots"), ({"gateway": "a b"}, "address")],
)
def test_a_bad_option_is_refused_at_once(options, cause):
    with pytest.raises(ValueError, match=cause):
        host(TAG, guests=False, **options)


@pytest.mark.parametrize("route", [{"router": True}, {"gateway": "127.0.0.1:9"}])
def test_strangers_on_the_internet_are_never_offered_a_mirror(route):
    with pytest.raises(ServiceError, match="set a password"):
        host(TAG, friends=True, **route)
