"""`gameod simulate`: random stories of faults, run on the production code."""

import argparse
import functools
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import attrs
from rich.console import Console
from rich.progress import track

from gameod.catalog import find_game, read_rules
from gameod.cli.arguments import positive_int, whole_number
from gameod.cli.failure import Failure, bad_input
from gameod.protocol.codec.limits import MAX_SEATS
from gameod.runtime.arguments import number
from gameod.server.events.pruning import find_policy
from gameod.testing import Conditions
from gameod.testing.nat_stories import simulate_behind_nat
from gameod.testing.stories import Report, simulate

# A small arena and short rounds, so that crashes and new rounds fall among the faults.
QUICK_RACE = (
    "arena_size=60",
    "round_seconds=5",
    "countdown_seconds=0",
    "pause_seconds=0",
    "match_points=1000000",
)
_NETWORK = ("loss", "duplicates", "latency", "jitter")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=whole_number(0), default=0, help="the first run's seed (default 0)")
    add("--runs", type=positive_int, default=1, help="how many seeds, counting up (default 1)")
    add("--mirrors", type=whole_number(2, 26), help="by default 3 to 7, by the seed")
    add("--bots", type=whole_number(0, 16), default=1, help="on each mirror (default 1)")
    add("--faults", type=whole_number(0), default=3, help="in each run (default 3)")
    add("--game", default="racing", help="a name, a .py file or module:attribute")
    add("--set", action="append", default=[], metavar="RULE=VALUE", help="a rule of the game")
    add("--prune-policy", default="envelope", metavar="NAME", help="a name, or module:attribute")
    about = "put every machine behind NAT, and inject the faults of a gateway and of friends"
    add("--gateway", action="store_true", help=about)
    add("--jobs", type=positive_int, default=os.cpu_count() or 1, help="processes to run in")
    add("--json", action="store_true", help="print one JSON document")
    add = parser.add_argument_group("the network, which by default the seed chooses").add_argument
    add("--loss", type=number(0, 0.9), metavar="SHARE")
    add("--duplicates", type=number(0, 1), metavar="SHARE")
    add("--latency", type=number(0, 1.5), metavar="SECONDS", help="one way")
    add("--jitter", type=number(0, 1), metavar="SECONDS")


def _rules(args: argparse.Namespace) -> list[str]:
    return [*(QUICK_RACE if args.game == "racing" else ()), *args.set]


def _one(args: argparse.Namespace, seed: int) -> Report:
    network = {name: getattr(args, name) for name in _NETWORK if getattr(args, name) is not None}
    story = simulate_behind_nat if args.gateway else simulate
    return story(
        find_game(args.game),
        seed,
        mirrors=args.mirrors,
        conditions=Conditions(**network) if network else None,
        rules=_rules(args),
        faults=args.faults,
        bots=args.bots,
        max_players=MAX_SEATS,
        policy=find_policy(args.prune_policy),
    )


def _reports(args: argparse.Namespace) -> Iterator[Report]:
    seeds, one = range(args.seed, args.seed + args.runs), functools.partial(_one, args)
    if min(args.jobs, args.runs) == 1:
        yield from map(one, seeds)
        return
    pool = ProcessPoolExecutor(min(args.jobs, args.runs))
    try:
        yield from pool.map(one, seeds)
    finally:
        pool.shutdown(cancel_futures=True)


def run(args: argparse.Namespace) -> int:
    with bad_input():
        read_rules(find_game(args.game), _rules(args))
        find_policy(args.prune_policy)
    reports = []
    quiet = not sys.stderr.isatty()
    console = Console(stderr=True)
    for report in track(_reports(args), "Simulating", args.runs, console=console, disable=quiet):
        reports.append(report)
        if not args.json and (report.violation or args.runs == 1):
            print(f"seed {report.seed}, digest {report.digest}", *report.story, sep="\n  ")
            print(f"  {report.violation or 'every check holds'}", flush=True)
    failed = [report for report in reports if report.violation]
    totals = {
        name: round(sum(getattr(report, name) for report in reports))
        for name in ("seconds", "outcomes", "views", "matches", "events_offered", "events_sent")
    }
    faults = sum((report.faults for report in reports), Counter[str]())
    if args.json:
        each = [{**attrs.asdict(report), "faults": dict(report.faults)} for report in reports]
        print(json.dumps({"runs": args.runs, "failed": len(failed), **totals, "reports": each}))
    else:
        dropped = (
            1 - totals["events_sent"] / totals["events_offered"] if totals["events_sent"] else 0
        )
        print(
            f"{args.runs - len(failed)} of {args.runs} runs passed: "
            f"{totals['seconds']} s simulated, "
            f"{faults.total()} faults, {totals['views']} views of {totals['matches']} matches, "
            f"{totals['outcomes']} outcomes, {dropped:.0%} of events dropped"
        )
    if failed:
        raise Failure(
            f"{len(failed)} of {args.runs} runs failed; replay one with --seed {failed[0].seed}"
        )
    return 0
