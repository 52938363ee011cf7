"""`gameod experiment`: runs one experiment, writes its CSV and plot, and prints its findings."""

import argparse
import importlib
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gameod.cli.arguments import positive_int
from gameod.cli.failure import Failure
from gameod.errors import explained
from gameod.experiments import EXPERIMENTS
from gameod.experiments.harness.options import add_options, read_options
from gameod.experiments.harness.workers import Workers
from gameod.runtime.arguments import Parser
from gameod.testing import Violation

if TYPE_CHECKING:
    from gameod.experiments.harness.results import ExperimentResult

_VERDICTS = {True: Text("met", "green"), False: Text("MISSED", "bold red"), None: Text()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.usage = "%(prog)s NAME [-o DIR] [OPTION ...]"
    parser.epilog = "experiments:\n" + "\n".join(f"  {n:14}{s}" for n, s in EXPERIMENTS.items())
    parser.add_argument("name", nargs="?", metavar="NAME", help="one of those below")
    parser.add_argument(
        "options", nargs=argparse.REMAINDER, metavar="OPTION", help="NAME --help lists them"
    )


def run(args: argparse.Namespace) -> int:
    name = args.name
    if name not in EXPERIMENTS:
        problem = "name an experiment" if name is None else f"there is no experiment {name!r}"
        raise Failure(f"{problem}; the experiments are {', '.join(EXPERIMENTS)}")
    for package in ("matplotlib", "scipy"):
        if not find_spec(package):
            raise Failure(
                f"experiments need {package}: in gameod's folder, pip install '.[experiments]'"
            )
    from gameod.experiments.harness.plots import save_plot

    experiment = importlib.import_module(f"gameod.experiments.{name}")
    options = _parser(name, experiment.Parameters).parse_args(args.options)
    csv, png = (options.output / f"{name}.{suffix}" for suffix in ("csv", "png"))
    with explained(f"cannot write in {options.output}"):  # before the minutes of work
        options.output.mkdir(parents=True, exist_ok=True)
    if not os.access(options.output, os.W_OK):
        raise Failure(f"cannot write in {options.output}: permission denied")
    try:
        result = experiment.run(read_options(options, experiment.Parameters), Workers(options.jobs))
    except Violation as violation:
        raise Failure(str(violation)) from violation
    _print(result)
    with explained(f"cannot write in {options.output}"):
        result.write_csv(csv)
        save_plot(result, png)
    print(f"Wrote {csv} and {png}")
    return 0


def _parser(name: str, parameters: type) -> Parser:
    parser = Parser(f"gameod experiment {name}", description=EXPERIMENTS[name])
    add, cores = parser.add_argument, os.cpu_count() or 1
    add("-o", "--output", type=Path, default=Path(), metavar="DIR", help="for the CSV and the plot")
    add("--jobs", type=positive_int, default=cores, metavar="N", help="processes to run in")
    add_options(parser, parameters)
    return parser


def _print(result: "ExperimentResult") -> None:
    table = Table("", "Measured (95 % interval)", "Target", "", box=box.SIMPLE_HEAD)
    for finding in result.findings:
        texts = map(Text, (finding.what, finding.measured, finding.target))
        table.add_row(*texts, _VERDICTS[finding.met])
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)
    for note in result.notes:
        print(note)
