"""`gameod store`: look into a server's saves, back them up, or put a backup in their place."""

import argparse
import contextlib
import json
from pathlib import Path

from gameod.cli.answers import show
from gameod.cli.failure import Failure, bad_input
from gameod.daemons.store import backups, files
from gameod.daemons.store.database import Database, Sqlite
from gameod.daemons.store.opening import postgres
from gameod.errors import explained

_SHOWN = "game", "group", "room", "saved", "profiles", "bytes"
_STORE = "a server's state folder, one file of its saves/, a backup, or postgresql://..."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="COMMAND", required=True)
    inspect = verbs.add_parser("inspect", help="check every save, and list the rooms")
    backup = verbs.add_parser("backup", help="copy it to a new file, while servers run or not")
    restore = verbs.add_parser("restore", help="replace all that it holds with a backup")
    for verb in inspect, backup, restore:
        verb.add_argument("store", metavar="STORE", help=_STORE)
    inspect.add_argument("--json", action="store_true", help="print it as JSON")
    for verb in backup, restore:
        verb.add_argument("file", type=Path, metavar="FILE", help="the backup")


def run(args: argparse.Namespace) -> int:
    if args.verb == "restore":
        _restore(args.store, args.file)
        return 0
    with contextlib.closing(_open(args.store)) as database:
        if args.verb == "backup":
            backups.back_up(database, args.file)
            print(f"{args.file} is a backup of {database.name}")
            return 0
        found = backups.inspect(database)
    if args.json:
        print(json.dumps(found))
    else:
        rows = [{key: row[key] for key in _SHOWN} for row in found["saves"]]
        show({**found, "saves": rows})
    if found["problems"]:
        raise Failure(found["problems"][0])
    return 0


def _is_url(store: str) -> bool:
    return "://" in store


def _open(store: str, create: bool = False) -> Database:
    if _is_url(store):
        with bad_input():
            return postgres(store, create)
    path = _file(Path(store).expanduser())
    if not path.is_file():
        raise Failure(f"there is no store at {path}")
    return Sqlite(path, create=False)


def _file(path: Path) -> Path:
    if not path.is_dir():
        return path
    folder = path / files.FOLDER if (path / files.FOLDER).is_dir() else path
    found = sorted(folder.glob(f"*{files.SUFFIX}"))
    if len(found) == 1:
        return found[0]
    if found:
        raise Failure(
            f"{folder} has several stores: name one of {', '.join(p.name for p in found)}"
        )
    raise Failure(f"{path} has no store: name its file, as {files.FOLDER}/GAME@NAME{files.SUFFIX}")


def _restore(store: str, file: Path) -> None:
    with contextlib.closing(_open(str(file))) as backup:
        if _is_url(store):
            with contextlib.closing(_open(store, create=True)) as database:
                backups.restore(backup, database)
            print(f"{database.name} is restored from {file}")
        else:
            _restore_file(backup, _file(Path(store).expanduser()))


def _restore_file(backup: Database, path: Path) -> None:
    if path.suffix != files.SUFFIX:
        raise Failure(f"{path} is no store's file, whose name ends in {files.SUFFIX}")
    if path.exists() and path.samefile(backup.name):
        raise Failure(f"{path} is the backup itself")
    with explained(f"cannot restore {path}"):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = ", and its old file is beside it as .replaced-N" if path.exists() else ""
    with contextlib.closing(files.FileLock(path)), files.replacing(path) as database:
        backups.restore(backup, database)
    print(f"{path} is restored{kept}")
    print("if it has mirrors, restore each of them too before you start any")
