"""What PyInstaller is told to do. This runs in its process."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import msgspec
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis

from gameod.building import hook_folders, licences
from gameod.building.plan import Plan

SYSTEMS_OWN = (
    *("libstdc++.so", "libgcc_s.so", "libGL.so", "libEGL.so", "libGLX.so", "libGLdispatch.so"),
    *("libX11.so", "libXau.so", "libXdmcp.so", "libxcb.so", "libbsd.so", "libmd.so"),
)
"""Every Linux desktop has these, and its graphics driver would fail on an older copy."""
STRIPPED = "libpython", "python3", "lib-dynload", "cryptography/", "msgspec/", "zeroconf/"
"""These often come with symbols for debugging. Stripping breaks libraries that a wheel's maker has
patched, such as NumPy's."""
UNUSED_DATA = "pygame/docs", "pygame/examples", "pygame/tests"


def assemble(plan_file: str) -> None:
    plan = msgspec.json.decode(Path(plan_file).read_bytes(), type=Plan)
    work = Path(plan_file).parent / "stripped"
    analysis = Analysis(
        [plan.script],
        pathex=plan.folders,
        hiddenimports=plan.modules,
        hookspath=hook_folders(),
        excludes=plan.excluded,
    )
    binaries = [_stripped(entry, work) for entry in analysis.binaries if _is_needed(entry)]
    datas = [entry for entry in analysis.datas if _is_needed(entry)]
    datas += [(name, source, "DATA") for name, source in plan.files.items()]
    program = EXE(
        PYZ(analysis.pure),
        analysis.scripts,
        exclude_binaries=True,
        name=plan.name,
        contents_directory=plan.files_folder,
        # Windows closes the console that it opens for a double click, but a terminal's stays.
        hide_console="hide-early" if sys.platform == "win32" else None,
    )
    made = COLLECT(program, binaries, datas, name=plan.name)
    originals = *analysis.pure, *filter(_is_needed, analysis.binaries), *datas
    sources = (source for _, source, _ in originals if source)
    folder = Path(made.name, plan.licences_folder)
    licences.gather(map(Path, sources), map(Path, plan.projects), folder)


def _stripped(entry: tuple[str, Any, str], work: Path) -> tuple[str, Any, str]:
    """A copy without symbols, on Linux, unless `strip` has anything to say of it."""
    name, source, kind = entry
    if sys.platform != "linux" or not name.startswith(STRIPPED) or not shutil.which("strip"):
        return entry
    copy = work / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    command = ["strip", "--strip-unneeded", "-o", str(copy), source]
    ran = subprocess.run(command, capture_output=True, check=False)
    return entry if ran.returncode or ran.stderr else (name, str(copy), kind)


def _is_needed(entry: tuple[str, Any, str]) -> bool:
    """On Linux each library is found without its link, which many tools would unzip as text."""
    name, _, kind = entry
    if kind == "SYMLINK" and sys.platform == "linux":
        return False
    if Path(name).name == "direct_url.json":  # where a package was installed from, on this machine
        return False
    return not Path(name).as_posix().startswith((*SYSTEMS_OWN, *UNUSED_DATA))
