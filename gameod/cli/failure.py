"""How a command says that it failed, or was told to stop."""

import signal
import sys
from typing import Any


class Failure(Exception):
    """Ends the command with this one line and a non-zero exit."""


def exit_on_sigterm() -> Any:
    """So that what is open is closed on the way out. Returns the handler that this replaces."""
    return signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
