"""pyproject.toml declares what the code imports, and `.ci/run` tests each declared minimum."""

import ast
import importlib.metadata
import os
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
OPTIONAL = {
    "build": ["building/"],
    "check": ["testing/"],
    "etcd": ["daemons/etcd/"],
    "experiments": ["experiments/"],
    "media": ["cli/commands/export.py", "connections/opus.py", "ui/spectator/video.py"],
    "postgres": ["daemons/store/postgres.py"],
}
"""The parts of the package that may import each extra's dependencies."""


def requirements(*extras):
    """Those that apply here, with the extras that these extras name."""
    found = []
    for line in [line for extra in extras for line in EXTRAS[extra]] + PROJECT["dependencies"]:
        requirement = Requirement(line)
        if requirement.name == "gameod":
            found += requirements(*requirement.extras)
        elif not requirement.marker or requirement.marker.evaluate():
            found.append(requirement)
    return found


def names(*extras):
    return {canonicalize_name(requirement.name) for requirement in requirements(*extras)}


def imported_modules(path):
    modules = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module)
    own = {"gameod", "clients", "tests", "fuzz", "benchmarks", *sys.stdlib_module_names}
    own |= {"js", "pyodide", "gameod_js"}  # of a browser's worker
    own |= {client.stem for client in (ROOT / "clients").glob("*.py")}
    return {module.partition(".")[0] for module in modules} - own


@pytest.fixture(scope="module")
def providers():
    found = importlib.metadata.packages_distributions()
    return {module: set(map(canonicalize_name, found[module])) for module in found}


def test_every_import_is_declared(providers):
    undeclared = []
    for path in [*(ROOT / "gameod").rglob("*.py"), *(ROOT / "clients").rglob("*.py")]:
        part = path.relative_to(ROOT).as_posix().removeprefix("gameod/")
        declared = names(*(e for e, parts in OPTIONAL.items() if part.startswith(tuple(parts))))
        modules = imported_modules(path)
        if "moderngl" not in declared and part.startswith("ui/render/gpu/"):
            modules.discard("moderngl")  # it has no wheel here, so software draws
        undeclared += [(part, m) for m in modules if not providers.get(m, set()) & declared]
    assert undeclared == []


def test_every_import_of_the_tests_is_declared(providers):
    modules = set().union(*map(imported_modules, (ROOT / "tests").rglob("*.py")))
    assert [m for m in modules if not providers.get(m, set()) & names("test")] == []


def minimum(requirement):
    (version,) = [each.version for each in requirement.specifier if each.operator == ">="]
    return Version(version).release


@pytest.mark.skipif(
    not os.environ.get("GAMEOD_MINIMUM_VERSIONS"), reason="for the oldest versions, in .ci/run"
)
def test_what_is_installed_is_the_declared_minimum():
    """The installer quietly takes a later version where two minimums conflict."""
    later = {}
    for requirement in requirements("test"):
        installed = Version(importlib.metadata.version(requirement.name))
        if (*installed.release, 0)[: len(minimum(requirement))] != minimum(requirement):
            later[str(requirement)] = str(installed)
    assert later == {}
