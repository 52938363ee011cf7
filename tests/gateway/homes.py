"""Homes behind NAT, in network namespaces that have no route out. Their parent is the internet."""

import re
import shutil
import urllib.request

import pytest

from gameod.net.address import Address
from tests.processes import FOREGROUND, until

INTERNET = "11.0.0.1"
"""miniupnpd refuses the addresses that are set aside for examples."""
ROUTER_ON = {"GAMEOD_ROUTER": "on"}

_NAT = """
table inet filter {
    chain input { type filter hook input priority 0; iifname wan drop; }
    chain forward {
        type filter hook forward priority 0; policy drop;
        ct state established,related accept; iifname lan accept; jump miniupnpd;
    }
    chain prerouting { type nat hook prerouting priority -100; jump prerouting_miniupnpd; }
    chain postrouting {
        type nat hook postrouting priority 100;
        jump postrouting_miniupnpd; oifname wan masquerade fully-random;
    }
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
}
"""
_MINIUPNPD = """
ext_ifname=wan
listening_ip=lan
enable_upnp=yes
enable_natpmp=no
secure_mode=yes
ipv6_disable=yes
uuid=00000000-0000-4000-8000-000000000000
{permissions}
deny 0-65535 0.0.0.0/0 0-65535
"""


def make_internet(machine):
    machine.isolate(setup=f"ip addr add {INTERNET}/32 dev lo")
    machine.shell("echo 1 > /proc/sys/net/ipv4/ip_forward")


def add_home(internet, number, outer="11.0"):
    """A machine whose router gives each connection a random port, and lets nothing in unasked."""
    router, home = internet.nested(f"router{number}"), internet.nested(f"home{number}")
    wan, lan = f"{outer}.{number}", f"192.168.{number}"
    for near, name, far, net in (
        (internet, f"to{number}", router, wan),
        (router, "lan", home, lan),
    ):
        near.shell(
            f"ip link add {name} type veth peer name wan netns {far.pid} && "
            f"ip addr add {net}.1/24 dev {name} && ip link set {name} up"
        )
        far.shell(
            f"ip addr add {net}.2/24 dev wan && ip link set wan up && "
            f"ip route add default via {net}.1"
        )
    (router.folder / "nat").write_text(_NAT)
    router.shell("echo 1 > /proc/sys/net/ipv4/ip_forward && nft -f nat")
    home.router, home.public = router, f"{wan}.2"
    return home


def start_upnp(home, ports="1024-65535"):
    if not (program := shutil.which("miniupnpd")):
        pytest.skip("needs miniupnpd, built for nftables")
    permissions = f"allow {ports} 192.168.0.0/16 1024-65535" if ports else ""
    (home.router.folder / "upnp.conf").write_text(_MINIUPNPD.format(permissions=permissions))
    process = home.router.run(program, "-d", "-f", "upnp.conf", "-P", home.router.folder / "pid")
    until(lambda: "HTTP listening" in process.err or not process.running, lambda: process.err)
    if not process.running:
        pytest.skip(f"miniupnpd cannot run here: {process.err.strip()}")
    return process


def forwarded(home):
    """The router's port mappings, as their outer port numbers."""
    listing = home.router.run("nft", "list", "chain", "inet", "filter", "prerouting_miniupnpd")
    listing.wait()
    return [int(port) for port in re.findall(r"dport (\d+)", listing.out)]


def daemon(machine, kind, *options, **how):
    process = machine.run(*FOREGROUND, f"gameod-{kind}", "--state-dir", kind, *options, **how)
    process.expect("invite: |no port at")
    return process


def invite(process):
    return Address.parse(process.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1])


def metrics(process):
    """Of a daemon on this machine's own loopback."""
    url = process.expect(r"status page: (\S+)")[1]
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "metrics") as page:
        samples = re.findall(r"(?m)^gameod_(\w+) (\S+)$", page.read().decode())
    return {name: float(value) for name, value in samples}
