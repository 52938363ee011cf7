"""This machine's addresses, and the family of socket that a host needs."""

import ipaddress
import socket

import ifaddr

_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "tun", "utun", "tap", "wg")


def family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def lan_hosts() -> list[str]:
    """Where other machines may reach this one: real adapters first, then IPv4 first."""
    found = []
    for adapter in ifaddr.get_adapters():
        label = adapter.nice_name.lower()
        virtual = label.startswith(_VIRTUAL) or "virtual" in label
        for entry in adapter.ips:
            ip = ipaddress.ip_address(entry.ip if isinstance(entry.ip, str) else entry.ip[0])
            if not (ip.is_loopback or ip.is_link_local):
                found.append((virtual, ip.version, str(ip)))
    return [host for *_, host in sorted(found, key=lambda candidate: candidate[:2])]
