"""Lets twistd find `gameod-gateway`."""

from twisted.application.service import ServiceMaker

gateway = ServiceMaker(
    "gameod gateway",
    "gameod.daemons.gateway",
    "Lends public ports to servers and relays behind NAT.",
    "gameod-gateway",
)
