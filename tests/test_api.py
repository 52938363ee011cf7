"""docs/api.rst, the public modules, and what the games and the manual take from them."""

import ast
import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
GENERATOR = runpy.run_path(str(ROOT / "docs/make_api.py"))
REFERENCE = {
    module: {name for name in names if "." not in name}
    for module, names in GENERATOR["PUBLIC"].items()
}
AUTHORS = [
    *ROOT.glob("gameod/games/**/*.py"),
    *ROOT.glob("clients/*.py"),
    *ROOT.glob("docs/tutorial/*.py"),
    *ROOT.glob("gameod/cli/starter/*.py.in"),
]


@pytest.mark.parametrize("module", REFERENCE)
def test_the_reference_lists_just_the_public_names(module):
    found = importlib.import_module(module)
    assert REFERENCE[module] == set(found.__all__) <= set(vars(found))


def test_the_reference_is_up_to_date():
    page = (ROOT / "docs/api.rst").read_text("utf-8")
    assert page.splitlines() == GENERATOR["render"]().splitlines(), "run python docs/make_api.py"


def taken(source):
    """Each (module, name) that comes from gameod, by import or as `drawing.lines` does."""
    nodes = [*ast.walk(ast.parse(source))]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module == "gameod":
            for alias in node.names:
                names = re.findall(rf"\b{alias.asname or alias.name}\.(\w+)", source)
                yield from ((f"gameod.{alias.name}", name) for name in names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "*") for alias in node.names)


def private(source):
    ours = (pair for pair in taken(source) if re.match(r"gameod\b(?!\.games)", pair[0]))
    return {f"{module}.{name}" for module, name in ours if name not in REFERENCE.get(module, ())}


def test_the_games_take_only_public_names():
    sources = {path: path.read_text("utf-8").replace("$", "") for path in AUTHORS}
    assert not {path: found for path, source in sources.items() if (found := private(source))}


def test_a_private_name_in_a_public_module_would_be_noticed():
    source = "from gameod import drawing\nfrom gameod.game import Game, T\ndrawing.pairs()"
    assert private(source) == {"gameod.game.T", "gameod.drawing.pairs"}


def test_only_the_painters_modules_import_pygame():
    modules = ", ".join(REFERENCE.keys() - {"gameod.painter", "gameod.drawing"})
    program = f"import sys, {modules}; print('pygame' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
