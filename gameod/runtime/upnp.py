"""Finds the home's router by UPnP, and has it forward one port number for TCP and UDP."""

import asyncio
import contextlib
import http.client
import ipaddress
import random
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from async_upnp_client.client import UpnpRequester
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.const import HttpRequest, HttpResponse
from async_upnp_client.exceptions import UpnpActionError
from async_upnp_client.profiles.igd import IgdDevice
from async_upnp_client.search import SsdpSearchListener

from gameod.errors import ServiceError
from gameod.net.address import numeric
from gameod.net.node import Place

SEARCH_SECONDS = 1
SEARCHES = 3
"""Wi-Fi often loses multicast."""
MAX_DEVICES = 8
REQUEST_SECONDS = 2
MAX_ANSWER_BYTES = 1 << 20
LEASE = timedelta(minutes=10)
"""How long the port stays open after a crash."""
PORT_ATTEMPTS = 5
OTHER_PORTS = range(20_000, 30_000)
"""Tried when the router has given the host's own number to another machine."""

NO_ROUTER = "no router answers: turn on UPnP in its settings, forward the port, or use a gateway"
DOUBLE_NAT = (
    "the router has no public address, since it is offline or behind another router or "
    "the provider's NAT: use a gateway"
)

_ONLY_PERMANENT_LEASES = 725
_ANYONE = ipaddress.IPv4Address(0)
_PROTOCOLS = "TCP", "UDP"
_PRIVATE = [
    ipaddress.IPv4Network(network)
    for network in (
        *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"),  # RFC 1918
        *("100.64.0.0/10", "192.0.0.0/24"),  # providers' NATs: RFC 6598 and RFC 6333
        *("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16"),
    )
]


def is_public(host: str) -> bool:
    ip = numeric(host)
    return ip is not None and ip.version == 4 and not any(ip in net for net in _PRIVATE)


class OneHostRequester(UpnpRequester):
    """Neither a URL in a device's description nor a redirect may lead to another host.

    The library's own requesters follow redirects.
    """

    def __init__(self, host: str | None) -> None:
        self._host = host

    async def async_http_request(self, http_request: HttpRequest) -> HttpResponse:
        asking = asyncio.to_thread(self._request, http_request)
        return await asyncio.wait_for(asking, REQUEST_SECONDS)

    def _request(self, request: HttpRequest) -> HttpResponse:
        url = urlsplit(request.url)
        if not self._host or url.hostname != self._host:
            raise ValueError("the URL is of another host")
        target = urlunsplit(("", "", url.path, url.query, ""))
        body = request.body.encode() if request.body else None
        connection = http.client.HTTPConnection(self._host, url.port, timeout=REQUEST_SECONDS)
        with contextlib.closing(connection):
            connection.request(request.method, target, body, dict(request.headers or {}))
            with connection.getresponse() as response:
                text = response.read(MAX_ANSWER_BYTES).decode(errors="replace")
                return HttpResponse(response.status, dict(response.getheaders()), text)


class Router:
    """`own_host` is this machine's address on the router's network."""

    def __init__(self, device: IgdDevice, own_host: str) -> None:
        self._device, self._own_host = device, own_host
        self._opened: set[tuple[int, str]] = set()

    async def open(self, port: int, preferred: int) -> Place:
        """Open or renew, and return where the port is on the internet. Raises ServiceError."""
        try:
            host = await self._device.async_get_external_ip_address() or ""
            if is_public(host):
                return host, await self._forward_any(port, preferred)
        except UpnpActionError as error:
            reason = f"{error.error_desc or 'error'!s:.60} ({error.error_code})"
            raise ServiceError(
                f"the router refuses to open a port, saying {reason}: "
                "allow it in its settings, forward the port, or use a gateway"
            ) from error
        except Exception as error:  # the library lets a parser's errors through
            raise ServiceError("the router gives no answer that can be understood") from error
        raise ServiceError(DOUBLE_NAT)

    async def close(self) -> None:
        opened, self._opened = self._opened, set()
        deletions = (self._device.async_delete_port_mapping(_ANYONE, *each) for each in opened)
        await asyncio.gather(*deletions, return_exceptions=True)  # the lease will run out anyway

    async def _forward_any(self, port: int, preferred: int) -> int:
        for external in [preferred, *random.sample(OTHER_PORTS, PORT_ATTEMPTS)]:
            try:
                for protocol in _PROTOCOLS:
                    await self._forward(external, protocol, port)
            except UpnpActionError as error:
                await self.close()
                refusal = error
            else:
                return external
        raise refusal

    async def _forward(self, external: int, protocol: str, port: int) -> None:
        async def add(lease: timedelta) -> None:
            await self._device.async_add_port_mapping(
                remote_host=_ANYONE,
                external_port=external,
                protocol=protocol,
                internal_port=port,
                internal_client=ipaddress.IPv4Address(self._own_host),
                enabled=True,
                description="gameod",
                lease_duration=lease,
            )

        self._opened.add((external, protocol))  # first, in case the answer never comes
        try:
            await add(LEASE)
        except UpnpActionError as error:
            if error.error_code != _ONLY_PERMANENT_LEASES:
                self._opened.discard((external, protocol))  # it may be another machine's
                raise
            await add(timedelta(0))


async def find_router(own_hosts: list[str]) -> Router:
    """Search from each of these IPv4 addresses. Raises ServiceError."""
    found: dict[str, str] = {}
    with contextlib.ExitStack() as stack:
        listeners = []
        for host in own_hosts:
            for listener in await _listeners(host, found):
                stack.callback(listener.async_stop)
                listeners.append(listener)
        for _ in range(SEARCHES if listeners else 0):
            for listener in listeners:
                listener.async_search()
            await asyncio.sleep(SEARCH_SECONDS)
            for location, host in list(found.items()):
                if device := await _describe(location):
                    return Router(device, host)
    raise ServiceError(NO_ROUTER)


async def _listeners(host: str, found: dict[str, str]) -> list[SsdpSearchListener]:
    """They add to `found` each description's URL, with this address."""

    def hear(headers: Any) -> None:
        location = headers.get("location", "")
        with contextlib.suppress(ValueError):
            # A device may speak for itself alone, and not send this program to another host.
            if urlsplit(location).hostname == headers["_host"] and len(found) < MAX_DEVICES:
                found.setdefault(location, host)

    listeners = []
    for kind in IgdDevice.DEVICE_TYPES:
        listener = SsdpSearchListener(
            callback=hear, source=(host, 0), timeout=SEARCH_SECONDS, search_target=kind
        )
        with contextlib.suppress(OSError):  # the adapter cannot multicast
            await listener.async_start()
            listeners.append(listener)
    return listeners


async def _describe(location: str) -> IgdDevice | None:
    factory = UpnpFactory(OneHostRequester(urlsplit(location).hostname), non_strict=True)
    try:
        return IgdDevice(await factory.async_create_device(location), event_handler=None)
    except Exception:  # any device may answer, with anything
        return None
