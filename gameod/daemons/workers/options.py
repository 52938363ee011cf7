"""The option `--workers`, the ports that it takes, and the options that each worker is given."""

import argparse
import os
import socket
import sys
from pathlib import Path
from typing import Any

import msgspec
from attrs import evolve

from gameod.directory.directories import Directories
from gameod.errors import ServiceError
from gameod.net.address import DEFAULT_ROOM, Address
from gameod.runtime import arguments
from gameod.runtime.datagrams import bound
from gameod.runtime.hosts import family
from gameod.runtime.ports import free_ports
from gameod.server.placement import Placement

AUTO = "auto"
MAX_WORKERS = 256
LAST_PORT = 65535
_TYPES: dict[str, Any] = {
    "state_dir": Path,
    "peer": list[Address] | None,
    "arena": list[tuple[str, Path]] | None,
    "directory": Directories | None,
}
"""Of the options that a worker uses, and that are more than numbers and text."""


@arguments.argument
def worker_count(text: str) -> int:
    if text.strip().lower() == AUTO:
        return min(_cores(), MAX_WORKERS)
    try:
        return arguments.whole_number(1, MAX_WORKERS)(text)
    except argparse.ArgumentTypeError:
        raise ValueError(f"give a number from 1 to {MAX_WORKERS} or {AUTO}, not {text!r}") from None


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check(args: argparse.Namespace) -> None:
    """Raises ValueError for what does not go with workers."""
    if sys.platform == "win32":
        raise ValueError("--workers needs Linux or macOS")
    for option, given in ("--gateway", args.gateway), ("--router", args.router):
        if given:
            raise ValueError(f"--workers needs a port for each worker, and {option} gets only one")
    for port in args.port, *(peer.port for peer in args.peer or ()):
        if port + args.workers > LAST_PORT:
            raise ValueError(f"port {port} is too high: each worker takes one of those after it")
    if args.port and args.http_port and args.port < args.http_port <= args.port + args.workers:
        raise ValueError(
            f"--http-port {args.http_port} is a worker's: --workers {args.workers} takes the ports "
            f"{args.port} to {args.port + args.workers}"
        )


def worker_ports(args: argparse.Namespace) -> tuple[int, ...]:
    """Those after `--port`, or any for 0. Raises ServiceError, while that reaches the terminal."""
    host = args.interface or "0.0.0.0"
    if not args.port:
        return tuple(sorted(free_ports(args.workers, host)))
    ports = range(args.port + 1, args.port + 1 + args.workers)
    for port in ports:
        try:
            socket.create_server((host, port), family=family(host)).close()
            bound(host, port).close()
        except OSError as error:
            raise ServiceError(
                f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; "
                f"--workers {args.workers} takes the ports {args.port} to {ports[-1]}"
            ) from error
    return tuple(ports)


def of_worker(args: argparse.Namespace, placement: Placement, worker: int) -> dict[str, Any]:
    """As plain values. A worker's mirrors are the workers of its number at each `--peer`."""
    own = {
        **vars(args),
        "port": placement.port_of(worker),
        "peer": [evolve(peer, port=peer.port + worker) for peer in args.peer or ()],
        "lan": args.lan and worker == placement.worker_of(DEFAULT_ROOM),
        "operator_certificate": None,
    }
    options: dict[str, Any] = msgspec.to_builtins(own, enc_hook=os.fspath)
    return options


def restored(options: dict[str, Any]) -> argparse.Namespace:
    """What `of_worker` has made plain."""
    args = argparse.Namespace(**options)
    for name, kind in _TYPES.items():
        value = msgspec.convert(options[name], kind, dec_hook=lambda _, text: Path(text))
        setattr(args, name, value)
    return args
