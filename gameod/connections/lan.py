"""Finding servers and relays on the local network, by multicast DNS over IPv4.

An announcement gives only an address. A browser learns the rest from the server, over TLS.
"""

import asyncio
import secrets

from zeroconf import (
    BadTypeInNameException,
    InterfaceChoice,
    ServiceBrowser,
    ServiceInfo,
    ServiceStateChange,
    Zeroconf,
)

from gameod.directory.browser import MAX_NEIGHBOURS
from gameod.errors import ServiceError
from gameod.net.address import numeric
from gameod.net.node import Place
from gameod.runtime.hosts import lan_hosts

SERVICE = "_gameod._tcp.local."
MAX_ADDRESSES = 4


def _responder(interfaces: list[str] | InterfaceChoice = InterfaceChoice.All) -> Zeroconf:
    try:
        return Zeroconf(interfaces)
    except (OSError, RuntimeError) as error:
        raise ServiceError(f"cannot use the local network: {error}") from error


class LanAnnouncer:
    """Announces a port, from a thread of its own. Raises ServiceError."""

    def __init__(self, interface: str, port: int) -> None:
        ip = numeric(interface)
        if ip and not ip.is_unspecified:
            hosts = [str(ip)]
        else:
            hosts = [host for host in lan_hosts() if not ip or (":" in host) == (ip.version == 6)]
        if not hosts:
            raise ServiceError("cannot use the local network: this machine has no address on one")
        alone = ip and ip.version == 4 and not ip.is_unspecified
        self._zeroconf = zeroconf = _responder(hosts if alone else InterfaceChoice.All)
        name = f"gameod-{secrets.token_hex(8)}"  # unique, so there is no need to probe for it
        info = ServiceInfo(
            SERVICE,
            f"{name}.{SERVICE}",
            port,
            server=f"{name}.local.",
            parsed_addresses=hosts[:MAX_ADDRESSES],
        )
        assert zeroconf.loop
        announcing = zeroconf.async_register_service(info, cooperating_responders=True)
        asyncio.run_coroutine_threadsafe(announcing, zeroconf.loop)

    def close(self) -> None:
        """Blocks for a moment, to say goodbye."""
        self._zeroconf.close()


class LanBrowser:
    """Gathers announcements, in threads of its own. Raises ServiceError."""

    def __init__(self) -> None:
        self._found: dict[str, list[Place]] = {}
        self._closing = False
        self._zeroconf = _responder()
        self._browser = ServiceBrowser(self._zeroconf, SERVICE, [self._changed])

    @property
    def places(self) -> list[Place]:
        """The newest first, since one that died without a goodbye stays for an hour."""
        return [place for places in reversed(self._found.copy().values()) for place in places]

    def close(self) -> None:
        self._closing = True
        self._browser.cancel()
        self._zeroconf.close()

    def _changed(
        self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        if state_change is ServiceStateChange.Removed or self._closing:
            self._found.pop(name, None)
            return
        try:
            info = zeroconf.get_service_info(service_type, name, timeout=1000)
        except BadTypeInNameException:
            return
        if info and info.port:
            hosts = info.parsed_addresses()[:MAX_ADDRESSES]
            self._found[name] = [(host, info.port) for host in hosts]
            if len(self._found) > MAX_NEIGHBOURS:
                del self._found[next(iter(self._found))]
