"""`twistd gameod-gateway`: its options, its service, and the sockets of the ports that it lends."""

from gameod.daemons.gateway.service import Options, makeService

__all__ = ["Options", "makeService"]
