"""Which edits of a game are another version, and which are not."""

import ast
import os
import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.versions import difference, version_of
from tests.versions.copies import GAME, imported, write

ROOT = Path(__file__).parents[2]
RULE_EDITS = [
    ("SPEED = 3", "SPEED = 4", "constants"),
    ('"high": 600', '"high": 601', "constants"),
    ("GRAVITY = 2", "GRAVITY = 3", "constants"),
    ("Vector2(4, 5)", "Vector2(4, 6)", "constants"),
    ('"fig"', '"date"', "constants"),
    ("margin=5", "margin=6", "constants"),
    ("prize: int = 10", "prize: int = 11", "constants"),
    ('painter = "Drawing"', "scope = 300", "constants"),
    ("prize: int = 10", "prize: int = 10\n    more: int = 0", "classes"),
    ("class Push:\n", "class Push:\n    dy: int = 0\n", "classes"),
    ("THICK = 1", "THICK = 2", "classes"),
    ("body.x + body.dx", "body.x - body.dx", "code"),
    ("self.dx > 1", "self.dx >= 1", "code"),
    ("] + margin", "] - margin", "code"),
    ("lambda p: -p", "lambda p: p % 2", "code"),
    ('painter = "Drawing"', 'version = "1.1"', "`version`"),
]
IDLE_EDITS = [
    ("\n", "\r\n"),
    ("SPEED = 3", "# Pixels a tick.\n\n\nSPEED = 1 + 2  # a comment"),
    ('    """Keeps to the rink."""\n', ""),
    ("def pose(self, body):", 'def pose(self, body: Skater) -> Pose:\n        """Where."""'),
    ("Skater(body.x, max(", "Skater(\n            (body.x),\n            max("),
    ('"fruit"', "'fruit'"),
    ("SHADE = 40", "SHADE = 41"),
    ("SHADE + 1", "SHADE + 2"),
    ('INK = "red"', 'INK = "blue"'),
    ("tuning.INK", "tuning.INK, SPEED"),
    ('painter = "Drawing"', 'painter = "Other"\n    title = "On ice"'),
]


def version(file):
    with imported(file) as game:
        return version_of(game)


def built(file):
    """Bytecode and no source, as in a built program."""
    for source in file.parent.glob("*.py"):
        py_compile.compile(source, source.with_suffix(".pyc"), doraise=True)
        source.unlink()
    return file


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return version(write(tmp_path_factory.mktemp("original")))


@pytest.mark.parametrize(("old", "new", "part"), RULE_EDITS)
def test_an_edit_of_the_rules_is_another_version(tmp_path, original, old, new, part):
    assert difference(original, version(write(tmp_path / "source", old, new))) == part
    assert difference(original, version(built(write(tmp_path / "built", old, new)))) == part


@pytest.mark.parametrize(("old", "new"), IDLE_EDITS)
def test_any_other_edit_is_none(tmp_path, original, old, new):
    assert version(write(tmp_path / "source", old, new, name="renamed")) == original
    assert difference(original, version(built(write(tmp_path / "built", old, new)))) is None


def test_a_file_that_is_wholly_reformatted_is_the_same(tmp_path, original):
    assert version(write(tmp_path, GAME, ast.unparse(ast.parse(GAME)))) == original


def test_a_cache_that_fills_makes_no_difference(tmp_path, original):
    with imported(write(tmp_path)) as game:
        version_of(game)
        game.start(None, 1)
        assert version_of(type(game)()) == original


BOARD = """
class Square:
    def __init__(self, price):
        self.price, self.near = price, set()

SQUARES = [Square(7 if n == 150 else n) for n in range(200)]
for n, square in enumerate(SQUARES):
    square.near = {SQUARES[n - 1], SQUARES[n - 40], SQUARES[(n + 1) % 200]}
LEVEL = SQUARES[0]
_MEMO ="""


def test_objects_that_refer_to_each_other_are_compared_too(tmp_path):
    one, same, other = (
        version(write(tmp_path / str(index), "_MEMO =", source))
        for index, source in enumerate([BOARD, BOARD, BOARD.replace("7 if", "8 if")])
    )
    assert (difference(one, same), difference(one, other)) == (None, "constants")


REPORT = """
from gameod.games.brawl import Brawl
from gameod.games.racing import Racing
from gameod.versions import version_of
print([version_of(game()) for game in (Skating, Racing, Brawl)])
"""


def run_as_main(python, folder):
    file = write(folder, name="main")
    file.write_text(GAME + REPORT)
    environment = {**os.environ, "PYTHONHASHSEED": "77", "PYTHONPATH": str(ROOT)}
    return ast.literal_eval(subprocess.check_output([python, file], env=environment, text=True))


def test_a_game_run_as_a_script_under_another_hash_seed_is_the_same(tmp_path, original):
    ours = [original, version_of(Racing()), version_of(Brawl())]
    assert run_as_main(sys.executable, tmp_path) == ours


@pytest.mark.slow
@pytest.mark.parametrize("name", ["python3.11", "python3.12", "python3.13", "python3.14"])
def test_another_python_gives_the_same(tmp_path, original, name):
    python = shutil.which(name)
    check = [python, "-c", "import attrs, numpy"]
    if not python or subprocess.run(check, capture_output=True, check=False).returncode:
        pytest.skip(f"there is no {name} with attrs and numpy")
    ours = [original, version_of(Racing()), version_of(Brawl())]
    for here, there in zip(ours, run_as_main(python, tmp_path), strict=True):
        assert "code" in there
        assert difference(here, there) is None
