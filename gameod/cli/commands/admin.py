"""`gameod admin`: one command to a running server or master relay."""

import argparse
import csv
import io
import json
import random
from pathlib import Path
from typing import Any

from attrs import evolve

from gameod.cli.answers import show
from gameod.cli.failure import Failure, bad_input
from gameod.errors import explained
from gameod.protocol.admin import AdminClient, Answer
from gameod.runtime import arguments
from gameod.runtime.driver import Driver
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.reactor import run_reactor

VERBS = {
    "status": ("", "the mirror and its rooms, or the relay"),
    "players": ("", "who is in the room"),
    "standings": ("", "the scores, or the last result; with -o, as a .csv or .json file"),
    "results": ("", "the matches that have ended, in every room"),
    "score": ("NAME N", "correct a player's score"),
    "export": ("WHO", "a player's profile and results as JSON, by name or id"),
    "delete": ("WHO", "a player's profile, and their name in the results"),
    "kick": ("NAME [REASON]", "remove a player, who may come back"),
    "ban": ("WHO [REASON]", "a player, name, address or network"),
    "unban": ("WHO", "a name, address or network, as `bans` shows it"),
    "bans": ("", "list them"),
    "mute": ("NAME", "drop a player's chat"),
    "unmute": ("NAME", "pass it on again"),
    "say": ("TEXT", "to everyone in the room"),
    "set": ("RULE=VALUE...", "from the next round"),
    "arena": ("NAME", "one of the server's --arena, or default; from the next round"),
    "hold": ("", "begin no new round"),
    "start": ("", "lift the hold, and count everyone as ready"),
    "finish": ("", "hold once this match has ended"),
    "restart": ("", "begin the match anew, with the same players"),
    "lock": ("", "seat only those who are here now"),
    "roster": ("NAME[=KEY]...", "seat only these, and those of an earlier roster or lock"),
    "unlock": ("", "seat anyone"),
    "drain": ("", "hand the players to other mirrors, and stop"),
    "delay": ("SECONDS", "of a master relay"),
}
_SAVED = "standings", "results", "players", "bans", "export"
_FORMULA = ("=", "+", "-", "@")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    lines = (f"  {f'{verb} {words}':<22}{about}" for verb, (words, about) in VERBS.items())
    parser.epilog = "commands:\n" + "\n".join(lines)
    add, secret = parser.add_argument, arguments.secret_file
    add("address", type=arguments.address, metavar="ADDRESS", help="any mirror, or a master relay")
    add("verb", choices=VERBS, metavar="COMMAND", help="see below")
    add("words", nargs="*", metavar="WORD")
    add("--admin-file", type=secret, required=True, metavar="FILE", help="as the daemon was given")
    add("--room", metavar="NAME", help="default: the one in the address, or main")
    add("--name-only", action="store_true", help="for ban: never the player's address too")
    add("-o", "--output", type=Path, metavar="FILE", help="for " + ", ".join(_SAVED))
    add("--json", action="store_true", help="print the answer as JSON")


def _check(args: argparse.Namespace) -> None:
    verb, (usage, _) = args.verb, VERBS[args.verb]
    several = verb == "unban" or "[" in usage or usage.endswith(("TEXT", "..."))
    if bool(args.words) != bool(usage) or (len(args.words) != len(usage.split()) and not several):
        raise Failure(f"write: gameod admin ADDRESS {verb} {usage}")
    if args.output and verb not in _SAVED:
        raise Failure(f"-o is for {', '.join(_SAVED)}")
    if args.output and verb == "export" and args.output.suffix.lower() != ".json":
        raise Failure(f"name a .json file, not {args.output}")
    if args.output and args.output.suffix.lower() not in (".csv", ".json"):
        raise Failure(f"name a .csv or a .json file, not {args.output}")
    if args.name_only and verb != "ban":
        raise Failure("--name-only is for ban")


def run(args: argparse.Namespace) -> int:
    _check(args)
    verb = args.verb
    answer = _ask(args, ["ban-name" if args.name_only else verb, *args.words])
    rows = answer.get(verb, [])
    if args.output:
        is_flat = verb == "results" and args.output.suffix.lower() == ".csv"
        _save(_one_row_a_player(rows) if is_flat else rows, args.output)
    if args.json:
        print(json.dumps(answer))
    elif verb == "players" and not args.output:  # a terminal has no room for the id as well
        show({verb: [{key: row[key] for key in row if key != "id"} for row in rows]}, verb)
    elif verb == "export" and not args.output:
        print(json.dumps(rows, indent=2))
    elif verb == "results" and not args.output:
        show({verb: [_summary(result) for result in rows]}, verb)
    elif not args.output:
        show(answer, verb)
    elif "of" in answer:
        show({"of": answer["of"]})
    return 0


def _one_row_a_player(results: list[Answer]) -> list[Answer]:
    return [
        {key: value for key, value in result.items() if key != "standings"} | row
        for result in results
        for row in result["standings"]
    ]


def _summary(result: Answer) -> Answer:
    scores = [f"{row['name']} {row['score']}" for row in result["standings"]]
    return {key: result.get(key) for key in ("time", "room", "reason")} | {"standings": scores}


def _ask(args: argparse.Namespace, command: list[str]) -> Answer:
    driver, address = Driver(), evolve(args.address, room=args.room or args.address.room)
    with bad_input():
        operator = AdminClient(
            address, args.admin_file, command, KnownServers(), random.SystemRandom(), driver.now()
        )
    driver.start(operator)
    while operator.answer is None and operator.problem is None:
        run_reactor(0.01)
    driver.stop()
    if operator.answer is None:
        raise Failure(operator.problem)
    return operator.answer


def _save(rows: list[dict[str, Any]], path: Path) -> None:
    """A spreadsheet would run a name that begins like a formula, so that gets an apostrophe."""
    text = io.StringIO()
    if path.suffix.lower() == ".json":
        json.dump(rows, text, indent=2)
    elif rows:
        text.write("\ufeff")
        csv.writer(text).writerows(
            [
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell
                for cell in row
            ]
            for row in (rows[0], *(row.values() for row in rows))
        )
    with explained(f"cannot write {path}"):
        path.write_text(text.getvalue(), encoding="utf-8", newline="")
