"""Every folder, file and name that docs/contributing.rst cites exists."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "gameod"
PAGE = (ROOT / "docs/contributing.rst").read_text("utf-8")
LITERALS = re.findall(r"``([^`]+)``", PAGE)
PATHS = sorted({text for text in LITERALS if re.fullmatch(r"[\w.]+/[\w./]*|\w+\.(py|toml)", text)})
CITATIONS = re.findall(r"``([\w.]+)``\s+in\s+``([\w/]+\.py)``", PAGE)


def locate(path):
    """The page gives paths from the package's folder, or else from the repository's."""
    return PACKAGE / path if (PACKAGE / path).exists() else ROOT / path


def definitions(node, prefix=""):
    for child in node.body:
        if isinstance(child, ast.ClassDef | ast.FunctionDef):
            yield prefix + child.name
            yield from definitions(child, prefix=f"{prefix}{child.name}.")


def test_each_path_exists():
    assert PATHS
    assert [path for path in PATHS if not locate(path).exists()] == []


def test_each_package_is_described():
    packages = {f"{path.parent.name}/" for path in PACKAGE.glob("*/__init__.py")}
    assert packages - set(PATHS) == set()


@pytest.mark.parametrize(("name", "path"), CITATIONS)
def test_each_name_is_defined_in_its_file(name, path):
    assert name in definitions(ast.parse(locate(path).read_text("utf-8")))


def test_no_method_is_cited_without_its_file():
    methods = {text for text in LITERALS if re.fullmatch(r"[A-Z]\w+\.\w+", text)} - {
        "CHANGELOG.rst"
    }
    assert methods
    assert methods - {name for name, _ in CITATIONS} == set()
