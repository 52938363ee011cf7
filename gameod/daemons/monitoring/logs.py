"""A daemon's log under twistd or twist: text or JSON, to standard output or a file."""

import contextlib
import functools
import io
import json
import os
import signal
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from twisted.logger import (
    FileLogObserver,
    ILogObserver,
    LogLevel,
    formatEvent,
    textFileLogObserver,
)
from twisted.python.logfile import LogFile

from gameod.daemons.monitoring.output import (
    FileOutput,
    Output,
    dropped_notice,
    guard_standard_streams,
)
from gameod.errors import explained
from gameod.runtime.reactor import steady_reactor

ROTATE_BYTES = 1_000_000
"""As twistd does by itself."""
LOG_MODE = 0o640
"""A log holds players' addresses, so a new one is not for every user to read."""
_LEVELS = {"warn": "warning"}


def json_line(program: str, event: dict[str, Any]) -> str:
    """In ASCII, so that no character of anyone's text can end the line or reach a terminal."""
    level = event["log_level"].name
    line = {
        "time": datetime.fromtimestamp(event["log_time"], UTC).isoformat(timespec="milliseconds"),
        "level": _LEVELS.get(level, level),
        "daemon": program,
        "message": formatEvent(event),
        **event.get("gameod_fields", {}),
    }
    if failure := event.get("log_failure"):
        line["traceback"] = failure.getTraceback()
    return json.dumps(line) + "\n"


class LogFileOutput(FileOutput):
    """With `rotating`, a file that has grown large is renamed to NAME.1, and so on."""

    def __init__(self, path: Path, rotating: bool) -> None:
        super().__init__(self._append)
        self._path, self._rotating = path.absolute(), rotating
        with explained(f"cannot log to {path}"):
            self._file = self._open()

    def reopen(self) -> None:
        """Raises OSError, and then goes on with the old file."""
        with self._lock:
            old, self._file = self._file, self._open()
            old.close()

    def rotate(self) -> None:
        with self._lock:
            if not self._path.is_file():
                return
            if os.name == "nt":  # which renames no open file
                self._file.close()
            with contextlib.suppress(OSError):  # then it grows
                rotation: Any = LogFile.fromFullPath(str(self._path))  # type: ignore[no-untyped-call]
                rotation.rotate()
                rotation.close()
            self.reopen()

    def _open(self) -> io.FileIO:
        return io.FileIO(self._path, "a", opener=lambda path, flags: os.open(path, flags, LOG_MODE))

    def _append(self, data: bytes) -> int:
        if self._file.closed:
            self.reopen()
        if self._rotating and not self._cut and self._file.tell() >= ROTATE_BYTES:
            self.rotate()
        return self._file.write(data)


def set_up_logging(program: str, as_json: bool, runner: dict[str, Any]) -> ILogObserver | None:
    """`runner` is the options of twistd or twist, before it logs. Returns twistd's observer."""
    elsewhere = runner.get("syslog") or runner.get("logger")
    if as_json and elsewhere:
        raise ValueError("--log-format json does not go with twistd's --syslog or --logger")
    foreground = runner.get("nodaemon", True) or runner.get("debug")
    standard = guard_standard_streams() if foreground else {}
    output = None if elsewhere else _chosen_output(runner, standard)
    if output is None:
        return None
    observer_for: Callable[[Any], ILogObserver]
    if as_json:
        observer_for = functools.partial(_json_observer, program)
    else:  # twist has a --log-format of its own
        observer_for = runner.get("fileLogObserverFactory", textFileLogObserver)
    output.notice = functools.partial(_notice, observer_for)
    observer = observer_for(output.text())
    if "logfile" in runner:
        return observer
    runner["fileLogObserverFactory"] = lambda _: observer
    return None


def _json_observer(program: str, file: Any) -> ILogObserver:
    return FileLogObserver(file, functools.partial(json_line, program))


def _chosen_output(runner: dict[str, Any], standard: dict[str, Output]) -> Output | None:
    if "logfile" not in runner:  # twist, which has opened the file
        name = str(runner["logFile"].name)
        if name in ("<stdout>", "<stderr>"):
            return standard.get(name.strip("<>"))
        runner["logFile"].close()
        return _named_output(name, standard, rotating=False)
    name = runner["logfile"] or ("-" if standard else "twistd.log")
    if name == "-":
        return standard.get("stdout")
    output = _named_output(name, standard, rotating=True)
    if isinstance(output, LogFileOutput) and hasattr(signal, "SIGUSR1"):
        rotate = output.rotate
        signal.signal(signal.SIGUSR1, lambda *_: steady_reactor().callFromThread(rotate))
    return output


def _named_output(name: str, standard: dict[str, Output], rotating: bool) -> Output:
    for stream, output in standard.items():
        if name == f"/dev/{stream}":
            return output
    return LogFileOutput(Path(name), rotating)


def _notice(observer_for: Callable[[Any], ILogObserver], count: int) -> str:
    event = {
        "log_time": time.time(),
        "log_level": LogLevel.warn,
        "log_namespace": "gameod",
        "log_format": dropped_notice(count),
    }
    line = io.StringIO()
    observer_for(line)(event)
    return line.getvalue()
