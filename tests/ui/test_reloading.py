"""`gameod play --reload` and `--players`, with real processes and a game that is being edited."""

import sys

import pytest

from tests.processes import GAMEOD, Process, until

RULES = """
from dataclasses import dataclass, field
from gameod.game import Simulation

GAIN = 1

@dataclass(frozen=True)
class Rules:
    bonus: int = 10

@dataclass(frozen=True)
class Hello:
    pass

@dataclass
class World:
    rules: Rules
    hellos: dict[int, int] = field(default_factory=dict)
    joins: int = 0
    last_tick: int = 0

class Counting(Simulation[World, None]):
    rules_type = Rules
    action_type = Hello
    painter = "counting_view:CountingSketch"

    def start(self, rules, seed):
        return World(rules)

    def step(self, world, step):
        assert step.tick == world.last_tick + 1
        world.last_tick = step.tick
        world.joins += len(step.joined)
        for player, _ in step.actions:
            world.hellos[player] = world.hellos.get(player, 0) + GAIN

if __name__ == "__main__":
    from gameod.launch import launch
    launch(__file__)
"""
VIEW = """
import sys
import pygame
from counting import Hello
from gameod.sketch import Sketch

class CountingSketch(Sketch):
    size = 16, 9
    told = None

    def actions(self, keys):
        return [Hello()] * len(keys.clicked)

    def draw(self, screen, scene):
        if not self.told:
            for kind in pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP:
                middle = pygame.display.get_surface().get_rect().center
                pygame.event.post(pygame.event.Event(kind, button=1, pos=middle))
        world = scene.nearby.world
        told = f"old me={scene.me} hellos={world.hellos.get(scene.me)} joins={world.joins}"
        told += f" bonus={world.rules.bonus} {getattr(world, 'weather', '')}"
        if told != self.told:
            self.told = told
            sys.stderr.write(told + "\\n")
"""


class Author:
    """Each sketch clicks once, so `hellos` counts the reloads through which a seat was kept."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "counting.py").write_text(RULES)
        (folder / "counting_view.py").write_text(VIEW)
        self.process = None
        self._read = 0

    def run(self, *command):
        self.process = Process(command, self.folder / "play", {"PYTHONDONTWRITEBYTECODE": ""})

    def edit(self, name, *changes):
        self._read = len(self.process.err)
        text = (self.folder / name).read_text()
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (self.folder / name).write_text(text)

    def sees(self, *texts):
        def seen():
            assert self.process.running, self.process.err
            return all(text in self.process.err[self._read :] for text in texts)

        until(seen, lambda: self.process.err)


@pytest.fixture
def author(tmp_path):
    author = Author(tmp_path)
    yield author
    if author.process and author.process.running:
        author.process.end()


def test_an_edit_of_the_rules_keeps_the_world_and_the_seat(author):
    author.run(sys.executable, "counting.py", "--reload", "--bots", "1")
    author.sees("old me=2 hellos=1 joins=2 bonus=10")
    author.edit(
        "counting.py",
        ("GAIN = 1", "GAIN = 100"),
        ("bonus: int = 10", "bonus: int = 20"),
        ("    rules: Rules\n", "    weather: str\n    rules: Rules\n"),
        ("World(rules)", "World('rain', rules)"),
    )
    author.sees("old me=2 hellos=101 joins=2 bonus=20 rain")


@pytest.mark.slow
def test_every_window_recovers_from_each_kind_of_error_in_its_own_seat(author):
    options = "--reload", "--players", "2", "--bots", "0", "--latency", "30"
    author.run(*GAMEOD, "play", "--game", "counting.py", *options)
    author.sees("me=1 hellos=1 joins=2", "me=2 hellos=1 joins=2")
    faults = [
        ("counting.py", "GAIN = 1", "GAIN = = 1", "counting.py:5: SyntaxError"),
        ("counting.py", "joins += len", "joins += lne", "counting.py:33: NameError"),
        ("counting.py", "for player, _ in step.actions:", "while player := 1:", "Stuck"),
        ("counting_view.py", "16, 9", "16, 9 // 0", "counting_view.py:8: ZeroDivisionError"),
        ("counting_view.py", "nearby.world", "nearby.wrold", "counting_view.py:19: Attribute"),
    ]
    for count, (name, right, wrong, message) in enumerate(faults, 2):
        author.edit(name, (right, wrong))
        author.sees(message)
        author.edit(name, (wrong, right))
        author.sees(f"me=1 hellos={count} joins=2", f"me=2 hellos={count} joins=2")
    author.edit("counting_view.py", ('"old', '"new'))
    author.sees("new me=1 hellos=7 joins=2", "new me=2 hellos=7 joins=2")


@pytest.mark.slow
def test_the_window_outlives_an_endless_loop_in_draw(author):
    author.run(sys.executable, "counting.py", "--reload", "--bots", "0")
    author.sees("old me=1")
    author.edit(
        "counting_view.py", ("if told != self.told:", "while told:"), ("sys.stderr.write", "len")
    )
    author.sees("counting_view.py:", "the sketch's draw() has not returned")
    mended = (
        ("while told:", "if told != self.told:"),
        ("len(", "sys.stderr.write("),
        ('"old', '"new'),
    )
    author.edit("counting_view.py", *mended)
    author.sees("new me=1")


@pytest.mark.slow
def test_several_windows_join_one_server_and_end_with_the_first(author):
    author.run(sys.executable, "counting.py", "--players", "3", "--bots", "0")
    author.sees(*(f"me={player} hellos=1 joins=3" for player in (1, 2, 3)))
    author.process.end()
    assert "gameod:" not in author.process.err
