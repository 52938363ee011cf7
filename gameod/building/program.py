"""Runs PyInstaller for a game, and puts the program, its licences and a zip of both in a folder."""

import os
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec

from gameod.building.plan import Plan, make_plan
from gameod.errors import ServiceError, explained

SYSTEMS = {"win32": "windows", "darwin": "macos"}
_EARLIER_BUILD = "base_library.zip"
"""Every program has this among its files."""


class Built(NamedTuple):
    program: Path
    zip: Path
    licences: Path


def build(game: str, folder: Path, content: str = "", with_av: bool = False) -> Built:
    """Replaces an earlier build of the game there. Raises ValueError or ServiceError."""
    if not find_spec("PyInstaller"):
        raise ServiceError("building needs PyInstaller: pip install pyinstaller")
    with explained(f"cannot build in {folder}"), tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        plan = make_plan(game, content, with_av, work)
        system = f"{SYSTEMS.get(sys.platform, sys.platform)}-{platform.machine().lower()}"
        built = Built(
            program=folder / (plan.name + ".exe" * (sys.platform == "win32")),
            zip=folder / f"{plan.name}-{system.rstrip('-')}.zip",
            licences=folder / plan.licences_folder,
        )
        outputs = [*built, folder / plan.files_folder]
        _check_free(outputs, plan, folder)
        folder.mkdir(parents=True, exist_ok=True)
        made = _run_pyinstaller(plan, work)
        _write_zip(made, work / built.zip.name)
        for path in outputs:
            _remove(path)
        for path in [*made.iterdir(), work / built.zip.name]:
            shutil.move(path, folder / path.name)
    return built


def _check_free(outputs: list[Path], plan: Plan, folder: Path) -> None:
    was_built = (folder / plan.files_folder / _EARLIER_BUILD).is_file()
    for path in outputs:
        is_theirs = not was_built or (path == outputs[0] and path.is_dir())
        if path.exists() and is_theirs:
            raise ValueError(
                f"{path} is in the way, and is no earlier build: choose another folder"
            )


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _run_pyinstaller(plan: Plan, work: Path) -> Path:
    """In a process of its own, which has imported nothing of the game. Returns its folder."""
    (work / "plan.json").write_bytes(msgspec.json.encode(plan))
    spec = f"from gameod.building.spec import assemble\nassemble({str(work / 'plan.json')!r})\n"
    (work / "program.spec").write_text(spec, encoding="utf-8")
    command = [sys.executable, "-P", "-m", "PyInstaller", "--log-level", "ERROR"]
    command += ["--distpath", str(work / "dist"), "--workpath", str(work / "build")]
    ran = subprocess.run(
        [*command, str(work / "program.spec")],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if ran.returncode:
        said = ran.stdout.decode(errors="replace").strip().splitlines()
        errors = [number for number, line in enumerate(said) if "Error" in line or "ERROR" in line]
        cause = " ".join(said[errors[-1] if errors else -1 :][:3])
        raise ServiceError(f"PyInstaller failed: {cause or f'exit code {ran.returncode}'}")
    return work / "dist" / plan.name


def _write_zip(folder: Path, path: Path) -> None:
    """It unpacks into one folder. `shutil` would store the links of macOS as copies."""
    with zipfile.ZipFile(
        path, "w", zipfile.ZIP_DEFLATED, compresslevel=9, strict_timestamps=False
    ) as archive:
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder.parent).as_posix()
            if file.is_symlink():
                link = zipfile.ZipInfo(name)
                link.external_attr = (stat.S_IFLNK | 0o777) << 16
                archive.writestr(link, str(file.readlink()))
            elif file.is_file():
                archive.write(file, name)
