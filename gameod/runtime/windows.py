"""What an event loop needs on Windows: fine timers, many sockets, and turns during a drag."""

import ctypes
import functools
import sys
from collections.abc import Callable, Collection
from typing import Any

assert sys.platform == "win32"

TIMER_MILLISECONDS = 1
"""By default every wait ends on a 15.6 ms boundary, which is most of a tick."""
MAX_WAIT_SECONDS = 0.5
"""Ctrl-C does not end a `select`, and is heard only after it."""
PYTHON_SELECT_LIMIT = 512
"""The FD_SETSIZE that Python is compiled with. Winsock itself has no limit."""

_PROCESS_POWER_THROTTLING = 4
_IGNORE_TIMER_RESOLUTION = 4
_CURRENT_PROCESS = ctypes.c_void_p(-1)


class MessageTimer:
    """Calls back from whatever loop takes the messages of the thread that set it.

    That includes the system's own loop, in which a thread is kept while its window is dragged.
    """

    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback, self._id = callback, 0
        handle, number = ctypes.c_size_t, ctypes.c_uint
        procedure_type = ctypes.WINFUNCTYPE(None, handle, number, handle, number)
        self._procedure = procedure_type(self._fire)
        self._user32 = ctypes.WinDLL("user32")
        self._user32.SetTimer.argtypes = handle, handle, number, procedure_type
        self._user32.SetTimer.restype = handle
        self._user32.KillTimer.argtypes = handle, handle

    def set(self, seconds: float) -> None:
        """In place of an earlier setting. It fires once."""
        self._id = self._user32.SetTimer(0, self._id, round(seconds * 1000), self._procedure)

    def cancel(self) -> None:
        if self._id:
            self._user32.KillTimer(0, self._id)
            self._id = 0

    def _fire(self, *_: int) -> None:
        if self._id:  # a message may outlast its timer
            self.cancel()
            self._callback()


@functools.cache
def use_fine_timers() -> None:
    """For this process, until it ends."""
    ctypes.windll.winmm.timeBeginPeriod(TIMER_MILLISECONDS)
    # Windows 11 disregards that while the process's window is hidden, unless it is told not to.
    if set_information := getattr(ctypes.windll.kernel32, "SetProcessInformation", None):
        version, control_mask, state_mask = 1, _IGNORE_TIMER_RESOLUTION, 0
        state = (ctypes.c_ulong * 3)(version, control_mask, state_mask)
        set_information(_CURRENT_PROCESS, _PROCESS_POWER_THROTTLING, state, ctypes.sizeof(state))


@functools.cache
def lift_socket_limit() -> None:
    """Twisted's default reactor serves nothing at all once it has more sockets than Python takes.

    It is installed before any plugin runs, so it cannot be replaced by another.
    """
    from twisted.internet import selectreactor

    limited_select = selectreactor._select

    def select(readers: Any, writers: Any, errors: Any, timeout: float | None) -> Any:
        if max(len(readers), len(writers)) <= PYTHON_SELECT_LIMIT:
            return limited_select(readers, writers, errors, timeout)
        return *_winsock_select(readers, writers, timeout), []

    selectreactor._select = select


def _winsock_select(
    readers: Collection[Any], writers: Collection[Any], timeout: float | None
) -> tuple[list[Any], list[Any]]:
    """Those that are ready. Raises ValueError for a closed socket, as `select.select` does."""
    reading = {reader.fileno(): reader for reader in readers}
    writing = {writer.fileno(): writer for writer in writers}
    if -1 in reading or -1 in writing:
        raise ValueError("a socket is closed")
    # A connection that could not be made is reported in the third set alone.
    readable, writable, failed = _fd_set(reading), _fd_set(writing), _fd_set(writing)
    seconds = MAX_WAIT_SECONDS if timeout is None else min(timeout, MAX_WAIT_SECONDS)
    timeval = (ctypes.c_long * 2)(0, round(seconds * 1e6))
    if _winsock().select(0, readable, writable, failed, timeval) < 0:
        raise ctypes.WinError(ctypes.get_last_error())
    return (
        [reading[handle] for handle in _members(readable)],
        [writing[handle] for handle in _members(writable) + _members(failed)],
    )


@functools.cache
def _winsock() -> ctypes.WinDLL:
    return ctypes.WinDLL("ws2_32", use_last_error=True)


def _fd_set(handles: Collection[int]) -> ctypes.Array[ctypes.c_size_t]:
    """Winsock's fd_set: a count, padded to the size of a handle, and then the handles."""
    return (ctypes.c_size_t * (1 + len(handles)))(len(handles), *handles)


def _members(fd_set: ctypes.Array[ctypes.c_size_t]) -> list[int]:
    return fd_set[1 : 1 + fd_set[0]]
