"""Real processes, as `tests.processes` runs them, and what each takes as Linux counts it."""

import contextlib
import tempfile
from pathlib import Path

from tests.processes import Machine


@contextlib.contextmanager
def temporary_machine():
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        yield machine


def cpu(process):
    """Seconds, of all its threads."""
    return cpu_of(process.popen.pid)


def cpu_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def megabytes(process, files=True):
    """Its resident set, with or without mapped files, in thousands of Linux's kB."""
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(status.partition("VmRSS:" if files else "RssAnon:")[2].split()[0]) / 1000
