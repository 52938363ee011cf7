"""`--log-format json`: has twistd write each event as one line of JSON."""

import json
import sys
from datetime import UTC, datetime
from typing import Any

from twisted.application.service import MultiService
from twisted.logger import FileLogObserver, ILogObserver, formatEvent
from twisted.python.logfile import LogFile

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


class JsonLogged(MultiService):
    """Holds a daemon. `runner` is the options of twistd or of twist, which has yet to log."""

    def __init__(self, program: str, runner: dict[str, Any]) -> None:
        if runner.get("syslog") or runner.get("logger"):
            raise ValueError("--log-format json does not go with twistd's --syslog or --logger")
        super().__init__()  # type: ignore[no-untyped-call]
        self._program, self._runner = program, runner

    def setServiceParent(self, parent: Any) -> None:
        super().setServiceParent(parent)  # type: ignore[no-untyped-call]
        runner = self._runner
        if "logfile" not in runner:  # twist
            runner["fileLogObserverFactory"] = self._observer
            return
        name = runner["logfile"] or ("-" if runner.get("nodaemon", True) else "twistd.log")
        file = sys.stdout if name == "-" else LogFile.fromFullPath(name)  # type: ignore[no-untyped-call]
        parent.setComponent(ILogObserver, self._observer(file))

    def _observer(self, file: Any) -> FileLogObserver:
        return FileLogObserver(file, lambda event: json_line(self._program, event))
