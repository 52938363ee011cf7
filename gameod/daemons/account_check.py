"""Runs the function of `--check-account` in threads, where it may block."""

import inspect
import threading
from concurrent.futures import Future

from gameod.catalog import load
from gameod.server.accounts import StartCheck, Visitor

MAX_THREADS = 64


def threaded_check(reference: str) -> StartCheck:
    """Raises ValueError. In an executor, a call that hangs would stop the daemon's exit."""
    check = load(reference)
    if not callable(check) or inspect.iscoroutinefunction(check):
        raise ValueError(f"--check-account needs a plain function, which {reference!r} is not")
    free = threading.Semaphore(MAX_THREADS)

    def run(visitor: Visitor, verdict: Future[object]) -> None:
        try:
            verdict.set_result(check(visitor))
        except Exception as error:  # whatever the operator's code raises
            verdict.set_exception(error)
        finally:
            free.release()

    def start(visitor: Visitor) -> Future[object]:
        verdict: Future[object] = Future()
        verdict.set_running_or_notify_cancel()
        if free.acquire(blocking=False):
            threading.Thread(target=run, args=(visitor, verdict), daemon=True).start()
        else:
            verdict.set_exception(BlockingIOError())
        return verdict

    return start
