"""Lets twistd find `gameod-relay`."""

from twisted.application.service import ServiceMaker

relay = ServiceMaker(
    "gameod relay",
    "gameod.daemons.relay",
    "Broadcasts a match to spectators and to other relays.",
    "gameod-relay",
)
