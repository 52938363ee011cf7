"""This machine's addresses, and the family of socket that a host needs."""

import ipaddress
import re
import socket

import ifaddr

# An adapter's name is short on Linux and macOS ("wg0"), and a product's description on Windows
# ("TAP-Windows Adapter V9"). The default route tells nothing, since a VPN usually takes it.
_VPN = re.compile(
    r"^(u?tun|tap|wg|ppp|zt|ham\d|ipsec|cscotun|gpd\d|proton)|\btap\b|vpn|tunnel|wintun|wireguard"
    r"|tailscale|zerotier|hamachi|nordlynx|mullvad|warp|anyconnect|pangp|fortinet|juniper"
    r"|sonicwall|check point|zscaler|wan miniport",
    re.IGNORECASE,
)
_VIRTUAL = re.compile(
    r"^(docker|podman|cni|lx[cd]br|br-|veth|virbr|vmnet|vboxnet|bridge\d)|virtual|loopback",
    re.IGNORECASE,
)
_SHARED_SPACE = ipaddress.ip_network("100.64.0.0/10")
"""RFC 6598, from which overlay networks take their addresses."""
_POINT_TO_POINT_PREFIX = 30
"""An IPv4 network this small has no room for other players."""


def family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def own_hosts() -> list[str]:
    """Every address that needs no scope, loopback's too, the likeliest for others to use first."""
    found = [
        (_remoteness(adapter), ip.version, str(ip))
        for adapter in ifaddr.get_adapters()
        for ip in addresses_of(adapter)
        if not ip.is_link_local
    ]
    return [host for *_, host in sorted(found, key=lambda candidate: candidate[:2])]


def lan_hosts() -> list[str]:
    """Where other machines may reach this one: real adapters first, then IPv4 first."""
    return [host for host in own_hosts() if not ipaddress.ip_address(host).is_loopback]


def addresses_of(adapter: ifaddr.Adapter) -> list[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    return [_address(entry) for entry in adapter.ips]


def _remoteness(adapter: ifaddr.Adapter) -> tuple[bool, bool]:
    """Least for the adapter on the local network. A VPN with an unknown name shows by its shape."""
    named = _VPN.search(adapter.nice_name) or _VIRTUAL.search(adapter.nice_name)
    like_a_tunnel = any(
        entry.network_prefix >= _POINT_TO_POINT_PREFIX or _address(entry) in _SHARED_SPACE
        for entry in adapter.ips
        if entry.is_IPv4
    )
    return bool(named), like_a_tunnel


def _address(entry: ifaddr.IP) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    return ipaddress.ip_address(entry.ip if isinstance(entry.ip, str) else entry.ip[0])
