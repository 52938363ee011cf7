"""`--log-format json`: has twistd write each event as one line of JSON."""

import json
import sys
from datetime import UTC, datetime
from typing import Any

from twisted.logger import FileLogObserver, formatEvent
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


def log_json(program: str, runner: dict[str, Any]) -> None:
    """Change the options of twistd, or of twist, before it begins to log. Raises ValueError."""

    def observer(file: Any) -> FileLogObserver:
        return FileLogObserver(file, lambda event: json_line(program, event))

    def twistd_observer() -> FileLogObserver:
        name = runner["logfile"] or ("-" if runner.get("nodaemon", True) else "twistd.log")
        return observer(sys.stdout if name == "-" else LogFile.fromFullPath(name))  # type: ignore[no-untyped-call]

    if runner.get("syslog") or runner.get("logger"):
        raise ValueError("--log-format json does not go with twistd's --syslog or --logger")
    if "logfile" in runner:
        runner["logger"] = twistd_observer
    else:
        runner["fileLogObserverFactory"] = observer
