"""twistd finds the plugin from any folder, however gameod was installed. Needs no network."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.processes import FOREGROUND, Machine, posix_only

pytestmark = [posix_only, pytest.mark.slow]

ROOT = Path(__file__).parents[2]
WAYS = ["wheel", "editable", "git"]


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_project(folder):
    litter = shutil.ignore_patterns("__pycache__", "dropin.cache")
    for name in ("gameod", "twisted"):
        shutil.copytree(ROOT / name, folder / name, ignore=litter)
    for name in ("setup.py", "pyproject.toml", "README.rst", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def environment_without_gameod(folder):
    """Links to the running one's packages. Twisted has real folders, as pip writes into them."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for found in Path(importlib.metadata.distribution("Twisted").locate_file("")).iterdir():
        if found.name == "twisted":
            others = shutil.ignore_patterns("*gameod*", "dropin.cache", "test")
            shutil.copytree(found, packages / found.name, ignore=others, copy_function=os.symlink)
        elif "gameod" not in found.name:
            (packages / found.name).symlink_to(found)
    return folder / "bin" / "python"


def install_and_serve(way, folder):
    source = copy_of_the_project(folder / "source")
    python = environment_without_gameod(folder / "venv")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    if way == "wheel":
        call(python, "-m", "pip", "wheel", *offline, source, cwd=folder)
        target = list(folder.glob("*.whl"))
    elif way == "git":
        author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
            call("git", *author, *words, cwd=source)
        target = [f"git+{source.as_uri()}"]
    else:
        target = ["--editable", source]
    call(python, "-m", "pip", "install", "--no-compile", *offline, *target, cwd=folder)
    with Machine(folder / "elsewhere") as machine:
        server = machine.server(twistd=(python, *FOREGROUND[1:]))
        where = call(python, "-c", "import gameod; print(gameod.__file__)", cwd=machine.folder)
        assert where.startswith(str(source if way == "editable" else folder / "venv"))
        assert Path(where.strip()).with_name("py.typed").exists()
        assert call(folder / "venv/bin/gameod", "--version").startswith("gameod ")
        return server.invite


@pytest.fixture(scope="module")
def installs(tmp_path_factory):
    pytest.importorskip("pip")
    found = importlib.metadata.distributions(name="setuptools")
    if not any(int(each.version.split(".")[0]) >= 77 for each in found):
        pytest.skip("an offline build needs setuptools 77 or later")
    if not shutil.which("git") or sys.prefix == sys.base_prefix:
        pytest.skip("needs git, and a virtual environment to borrow packages from")
    with ThreadPoolExecutor() as pool:
        yield {w: pool.submit(install_and_serve, w, tmp_path_factory.mktemp(w)) for w in WAYS}


@pytest.mark.parametrize("way", WAYS)
def test_twistd_serves_from_another_folder(installs, way):
    assert installs[way].result().startswith("gameod://127.0.0.1:")
