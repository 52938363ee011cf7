"""An operator's check of accounts, and what a player chooses on joining."""

import threading
from concurrent.futures import Future
from typing import Literal

import pytest
from attrs import Factory, define, frozen

from gameod.client.picture import Status
from gameod.daemons.account_check import threaded_check
from gameod.game import Simulation
from gameod.testing import Cluster
from tests.clusters import NEAR, notes


@frozen
class Choices:
    team: Literal["red", "blue"] = "blue"


@define
class Teams:
    teams: dict[int, str] = Factory(dict)


class Sides(Simulation[Teams, None]):
    choices_type = Choices

    def start(self, rules, seed):
        return Teams()

    def step(self, world, step):
        world.teams |= {player: step.choices[player].team for player in step.joined}


def test_choices_reach_the_game_again_after_a_restart_and_a_bad_one_is_refused():
    c = Cluster(Sides(), 2, conditions=NEAR)
    c.expect_whole(10)
    for mirror, choices in ("a", {"team": "Red"}), ("b", ()), ("a", ["team=green"]):
        last = c.join(mirror, choices=choices).node
        c.run(0.5)
    assert "red" in last.problem
    c.admin("b", "restart")
    assert c.match("b").state.timeline.world.teams == {1: "red", 2: "blue"}
    c.check()


def guarded(mirrors):
    asked = []

    def start(visitor):
        asked.append((visitor, Future()))
        return asked[-1][1]

    c = Cluster(Sides(), mirrors, conditions=NEAR, check_account=start)
    c.expect_whole(10)
    ada = c.join("a", "ada", account_token="t0ken").node
    c.run(2)
    assert ada.status is Status.CONNECTING
    return c, ada, asked


def test_an_accepted_player_is_seated_and_not_checked_again_at_the_next_mirror():
    c, ada, asked = guarded(mirrors=3)
    ((visitor, verdict),) = asked
    verdict.set_result(True)
    c.run(1)
    assert (visitor.token, visitor.id) == ("t0ken", ada.nearby.players[ada.me].id)
    c.kill("a")
    c.run(3)
    assert (ada.status, ada.figures.failovers, len(asked)) == (Status.PLAYING, 1, 1)


@pytest.mark.parametrize(
    ("answer", "told", "logged"),
    [
        (lambda verdict: verdict.set_result(False), "not accepted", ""),
        (lambda verdict: verdict.set_result("sign in first"), "sign in first", ""),
        (lambda verdict: verdict.set_result(None), "cannot check", "returned a NoneType"),
        (lambda verdict: verdict.set_exception(KeyError("t0ken")), "cannot check", "KeyError"),
        (lambda verdict: None, "cannot check", "took over 8 s"),
    ],
)
def test_any_other_answer_refuses(answer, told, logged):
    c, ada, asked = guarded(mirrors=1)
    answer(asked[0][1])
    assert c.network.run_until(lambda: ada.problem, 7)
    assert told in ada.problem
    assert logged in notes(c, "a")
    assert "t0ken" not in notes(c, "a")


def test_a_function_that_blocks_does_not_hold_up_its_caller(tmp_path):
    (tmp_path / "slow_accounts.py").write_text("def check(visitor):\n    return visitor.wait(30)\n")
    gate = threading.Event()
    verdict = threaded_check(f"{tmp_path}/slow_accounts.py:check")(gate)
    assert not verdict.done()
    gate.set()
    assert verdict.result(30) is True
