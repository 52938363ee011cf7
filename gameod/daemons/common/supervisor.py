"""What every daemon does beside its work: it handles SIGHUP, its files and its certificate."""

import signal
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from twisted.application.service import MultiService
from twisted.internet.task import LoopingCall
from twisted.logger import ILogObserver

from gameod.daemons.monitoring import output
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.runtime.driver import note, warn
from gameod.runtime.files import disk
from gameod.runtime.reactor import steady_reactor

if TYPE_CHECKING:
    from gameod.daemons.monitoring.readings import Daemon

RETRY_SECONDS = 1.0
EXPIRY_CHECK_SECONDS = 24 * 3600


def on_hangup(handler: Callable[[], object]) -> None:
    """Windows has no such signal."""
    if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGHUP, lambda *_: handler())


class Supervisor(MultiService):
    """The service that twistd is given. Its one child is the daemon, or the daemon's monitor."""

    def __init__(
        self, daemon: "Daemon", certificate: OperatorCertificate | None, log: ILogObserver | None
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._daemon, self._certificate, self._log = daemon, certificate, log
        self._timers: list[LoopingCall] = []

    def setServiceParent(self, parent: Any) -> None:
        super().setServiceParent(parent)  # type: ignore[no-untyped-call]
        if self._log:
            parent.setComponent(ILogObserver, self._log)

    def startService(self) -> None:
        reactor = steady_reactor()
        on_hangup(lambda: reactor.callFromThread(self._reload))
        # twistd ends by raising the signal that stopped it, so nothing is run at exit.
        reactor.addSystemEventTrigger("after", "shutdown", output.drain)
        super().startService()  # type: ignore[no-untyped-call]
        self._every(RETRY_SECONDS, disk.retry)
        if self._certificate:
            self._every(EXPIRY_CHECK_SECONDS, self._certificate.warn_of_expiry)

    def stopService(self) -> Any:
        while self._timers:
            self._timers.pop().stop()
        return super().stopService()  # type: ignore[no-untyped-call]

    def _every(self, seconds: float, work: Callable[[], None]) -> None:
        timer = LoopingCall(work)
        timer.clock = steady_reactor()
        timer.start(seconds)
        self._timers.append(timer)

    def _reload(self) -> None:
        if not self.running:
            return
        for each in output.outputs:
            try:
                each.reopen()
            except OSError as error:
                warn(f"cannot reopen the log: {error.strerror}; the old file is written")
        if reopen_files := getattr(self._daemon, "reopen_files", None):
            reopen_files()
        if self._certificate:
            show = getattr(self._daemon, "show_certificate", self._daemon.driver.answering.show)
            self._certificate.reload(show)
        note("SIGHUP: the logs were opened anew")
