"""`gameod secret FILE`: writes a new secret that only its user can read."""

import argparse
import secrets

from gameod.cli.failure import Failure
from gameod.runtime import arguments
from gameod.runtime.files.private import write_private

SECRET_BYTES = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=arguments.path, help="must not exist yet")


def run(args: argparse.Namespace) -> int:
    try:
        write_private(args.file, f"{secrets.token_hex(SECRET_BYTES)}\n".encode())
    except FileExistsError:
        raise Failure(f"{args.file} exists already; name another file, or delete it") from None
    except OSError as error:
        raise Failure(f"cannot write {args.file}: {error.strerror}") from error
    return 0
