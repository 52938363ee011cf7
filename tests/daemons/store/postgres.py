"""A real PostgreSQL on loopback, which a test can stop and start."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.ports import free_ports
from tests.processes import until

PASSWORD = "correct-horse-battery"


def _programs():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which("initdb", path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found or os.name != "posix":
        pytest.skip("needs PostgreSQL's server: Debian's package postgresql")
    return Path(found).parent


class Postgres:
    def __init__(self, folder):
        self._programs, self._folder = _programs(), folder
        self._user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
        self.port = free_ports(1)[0]
        self.url = f"postgresql://gameod:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._server = None
        options = "-N", "-U", "gameod", "--pwfile=password", "-A", "scram-sha-256"
        assert self._launch("initdb", "-D", "data", "--locale=C", *options).wait() == 0, self._log()

    def _launch(self, program, *options):
        with (self._folder / "log").open("ab") as log:
            command = [self._programs / program, *options]
            return subprocess.Popen(
                command, cwd=self._folder, user=self._user, stdout=log, stderr=log
            )

    def _log(self):
        return (self._folder / "log").read_text(errors="replace")

    def start(self):
        place = "-h", "127.0.0.1", "-p", str(self.port)
        self._server = self._launch("postgres", "-D", "data", "-k", "", *place)
        until(lambda: self._launch("pg_isready", "-U", "gameod", *place).wait() == 0, self._log)

    def stop(self):
        """As a crash: it recovers from its log at the next start."""
        if self._server:
            self._server.send_signal(signal.SIGQUIT)
            self._server.wait()


@contextlib.contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        postgres = Postgres(Path(folder))
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.stop()
