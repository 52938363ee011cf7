"""Lets twistd find `gameod-server`."""

from twisted.application.service import ServiceMaker

server = ServiceMaker(
    "gameod server",
    "gameod.daemons.server",
    "A game server, alone or as one of several mirrors.",
    "gameod-server",
)
