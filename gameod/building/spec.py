"""What PyInstaller is told to do. This runs in its process."""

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
UNUSED_DATA = "pygame/docs", "pygame/examples", "pygame/tests"


def assemble(plan_file: str) -> None:
    plan = msgspec.json.decode(Path(plan_file).read_bytes(), type=Plan)
    analysis = Analysis(
        [plan.script],
        pathex=plan.folders,
        hiddenimports=plan.modules,
        hookspath=hook_folders(),
        excludes=plan.excluded,
    )
    binaries = [entry for entry in analysis.binaries if _is_needed(entry)]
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
    sources = (source for _, source, _ in (*analysis.pure, *binaries, *datas) if source)
    folder = Path(made.name, plan.licences_folder)
    licences.gather(map(Path, sources), map(Path, plan.projects), folder)


def _is_needed(entry: tuple[str, Any, str]) -> bool:
    """On Linux each library is found without its link, which many tools would unzip as text."""
    name, _, kind = entry
    if kind == "SYMLINK" and sys.platform == "linux":
        return False
    return not Path(name).as_posix().startswith((*SYSTEMS_OWN, *UNUSED_DATA))
