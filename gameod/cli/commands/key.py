"""`gameod key`: shows the player's key, or takes it to another machine."""

import argparse
import json
from pathlib import Path

from gameod.cli.failure import Failure
from gameod.errors import explained
from gameod.net.player_key import PlayerKey, key_fingerprint
from gameod.runtime import arguments
from gameod.runtime.files.key_file import key_path, own_key, read_key, write_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("export", "import"), help="default: show the fingerprint")
    add("file", nargs="?", metavar="FILE", type=arguments.path, help="keep it secret")
    add("--json", action="store_true", help="print the fingerprint and the key's file as JSON")


def run(args: argparse.Namespace) -> int:
    if args.action and not args.file:
        raise Failure(f"write: gameod key {args.action} FILE")
    with explained(f"cannot write {key_path()}"):
        if args.action == "import":
            _import(read_key(args.file), quiet=args.json)
        seed = own_key()
    if args.action == "export":
        _export(seed, args.file)
    fingerprint = key_fingerprint(PlayerKey(seed).public)
    print(json.dumps({"key": fingerprint, "file": str(key_path())}) if args.json else fingerprint)
    return 0


def _export(seed: bytes, path: Path) -> None:
    if path.exists():
        raise Failure(f"{path} exists already; name another file, or delete it")
    with explained(f"cannot write {path}"):
        write_key(path, seed)


def _import(seed: bytes, quiet: bool) -> None:
    """The key that was there is kept beside it, since nothing could make it again."""
    path = key_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        number = 1
        while (kept := path.with_stem(f"{path.stem}.old{number}")).exists():
            number += 1
        path.rename(kept)
        if not quiet:
            print(f"the key that was here is now in {kept}")
    write_key(path, seed)
