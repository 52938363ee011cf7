"""The Windows Python that `.ci/windows` sets up, run under Wine."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.ports import free_ports
from tests.processes import TWISTD, Machine

ROOT = Path(__file__).parents[2]
WINDOWS = Path(os.environ.get("GAMEOD_WINDOWS") or ROOT / ".venv" / "windows")
THROUGH_PIPES = 'set -o pipefail; wine "$@" 2> >(cat >&2) | cat'
"""Under Wine 8, Python cannot use a Unix file as its standard output."""


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class WindowsMachine(Machine):
    """`packages` is "newest" or "oldest": the versions of the dependencies."""

    def __init__(self, folder, packages):
        if not shutil.which("wine"):
            pytest.skip("needs Wine")
        if not (WINDOWS / "ready").exists():
            pytest.skip("needs the Windows Python that .ci/windows sets up with micromamba")
        super().__init__(folder)
        self.env = {
            "WINEPREFIX": str(WINDOWS / "wine"),
            "WINEDEBUG": "-all",
            # NumPy needs Microsoft's own C runtime. A crash must not wait for a debugger.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winedbg.exe=",
            "PYTHONPATH": f"{windows_path(ROOT)};{windows_path(WINDOWS / packages)}",
            "GAMEOD_HOME": windows_path(folder / "home"),
            "LC_ALL": "C.UTF-8",
            "DISPLAY": "",
            "SDL_VIDEODRIVER": "dummy",
            "SDL_AUDIODRIVER": "dummy",
        }

    def python(self, *arguments):
        program = WINDOWS / "python" / "python.exe"
        command = "bash", "-c", THROUGH_PIPES, "wine", program, *arguments
        return self.run(*command, env=self.env, stdin=subprocess.DEVNULL)

    def script(self, source, *arguments):
        path = self._stem("script").with_suffix(".py")
        path.write_text(source, encoding="utf-8")
        return self.python(path.name, *arguments)

    def gameod(self, *arguments):
        return self.python("-m", "gameod", *arguments)

    def daemon(self, kind, *options, interface="127.0.0.1"):
        """Waits until it listens."""
        port = free_ports(1)[0]
        own = ["--port", port, "--state-dir", kind, "--interface", interface]
        process = self.python(*TWISTD[1:], "-n", f"gameod-{kind}", *own, *options)
        process.port, process.address = port, f"127.0.0.1:{port}"
        process.expect(r"gameod://\S+")
        return process

    def open_display(self):
        """Give the programs that follow real windows, and a clipboard."""
        if not shutil.which("Xvfb"):
            pytest.skip("needs Xvfb")
        server = self.run("Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-noreset")
        self.callback(server.end)
        self.env["DISPLAY"] = ":" + server.expect(r"(\d+)\n")[1]
        self.env["SDL_VIDEODRIVER"] = "windows"

    def __exit__(self, *failure):
        try:
            return super().__exit__(*failure)
        finally:
            # Wine's own processes would keep this test's display and network for the next.
            subprocess.run(["wineserver", "--kill"], env={**os.environ, **self.env}, check=False)
            subprocess.run(["wineserver", "--wait"], env={**os.environ, **self.env}, check=False)
