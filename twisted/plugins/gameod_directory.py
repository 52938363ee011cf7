"""Lets twistd find `gameod-directory`."""

from twisted.application.service import ServiceMaker

directory = ServiceMaker(
    "gameod directory",
    "gameod.daemons.directory",
    "Lists matches to join and broadcasts to watch.",
    "gameod-directory",
)
