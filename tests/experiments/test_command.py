import csv
import sys

import pytest
from PIL import Image

from gameod.cli.main import main
from gameod.experiments import EXPERIMENTS

MINIATURES = {
    "sur": "--mirrors 2 --bots 2 --seconds 0.5 --seeds 1 --caps 85 --workloads held-key",
    "critical": "--mirrors 2 --bots 2 --seconds 4 --seeds 1",
    "timers": "--paths zig-zag --latencies 10 --seeds 2",
    "policies": "--races 1 --seconds 2 --crossings 2 --prune-policy envelope",
}


def experiment(*arguments):
    try:
        return main(["experiment", *map(str, arguments)])
    except SystemExit as exit:
        return exit.code


@pytest.mark.parametrize("name", MINIATURES)
@pytest.mark.slow
def test_an_experiment_writes_its_rows_and_its_plot_and_prints_its_targets(name, tmp_path, capsys):
    folder = tmp_path / "new folder"
    assert experiment(name, "-o", folder, "--jobs", 1, *MINIATURES[name].split()) == 0
    with (folder / f"{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 1
    assert rows[0]["seed"] == "0"
    with Image.open(folder / f"{name}.png") as plot:
        assert len(plot.getcolors(1 << 20)) > 100
    assert " met" in capsys.readouterr().out


def test_an_unknown_name_lists_the_names(capsys):
    assert experiment("speed") == 1
    error = capsys.readouterr().err
    assert all(name in error for name in ("'speed'", *EXPERIMENTS))


def test_a_missing_matplotlib_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert experiment("timers") == 1
    assert ".[experiments]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--mirrors", "4,1", "from 2 to 26, not '1'"),
        ("--seconds", "nan", "must be a number"),
        ("--workloads", "people", "held-key, bots"),
        ("--prune-policy", "nowhere:rule", "cannot load"),
    ],
)
def test_a_bad_option_is_refused_in_one_line(option, value, words, capsys):
    assert experiment("sur", option, value) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


def test_a_folder_that_cannot_be_made_is_refused_before_the_work(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert experiment("sur", "-o", tmp_path / "file") == 1
    assert "cannot write in" in capsys.readouterr().err
