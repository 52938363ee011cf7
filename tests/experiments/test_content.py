import csv
from statistics import fmean

import pytest
from PIL import Image

from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.delivery.schedule import Method
from gameod.experiments import interference, quality, startup
from gameod.experiments.workloads.gallery import LAP_SECONDS, Gallery, size, walk
from gameod.experiments.workloads.late_join import BROADBAND, MODEM
from tests.experiments.test_command import experiment

SMALL = {"objects": 60, "kilobytes": 6.0}
MINIATURES = {
    "startup": "--speeds 1500 --scenes along --sessions 1 --seconds 1",
    "quality": "--speeds 1500 --seconds 1",
    "interference": "--speeds 1500 --busy 12 --seconds 1",
}


@pytest.mark.parametrize("name", MINIATURES)
@pytest.mark.slow
def test_a_content_experiment_writes_rows_and_a_plot_and_prints_targets(name, tmp_path, capsys):
    small = [word for key, value in SMALL.items() for word in (f"--{key}", value)]
    options = "--jobs", 1, "--seeds", 1, *small, *MINIATURES[name].split()
    assert experiment(name, "-o", tmp_path, *options) == 0
    with (tmp_path / f"{name}.csv").open(newline="") as file:
        assert {row["kilobits"] for row in csv.DictReader(file)} == {"1500"}
    with Image.open(tmp_path / f"{name}.png") as plot:
        assert len(plot.getcolors(1 << 20)) > 100
    assert " met" in capsys.readouterr().out


def test_the_gallerys_objects_have_the_size_asked_for_and_share_no_record():
    units = Gallery(**SMALL).pack(0).units.values()
    records = [record for unit in units for record in unit.records]
    assert (len(units), len(set(records))) == (3 * 60, len(records))
    assert sum(map(size, units)) / 60 == pytest.approx(6000, rel=0.1)
    base, *refinements, _ = next(unit for unit in units if unit.kind is Kind.MESH).bodies()
    decoder = MeshDecoder(base)
    for body in refinements:
        decoder.refine(body)
    assert decoder.triangles > 500


def test_the_walk_is_a_circle_and_the_lines_are_the_papers():
    assert walk(3, LAP_SECONDS)[:2] == pytest.approx(walk(3, 0)[:2])
    assert walk(3, LAP_SECONDS / 2).x == pytest.approx(-walk(3, 0).x)
    assert (MODEM.rate, MODEM.round_trip) == (7000, 0.15)
    assert (BROADBAND.rate, BROADBAND.round_trip) == pytest.approx((187_500, 0.04))


def test_a_start_takes_as_long_as_its_bytes_need():
    row = startup.trial(startup.Parameters(**SMALL), ("across", 256, 0))
    assert row["bytes"] > 600 * row["in_view"] > 15_000
    assert row["seconds"] > max(row["bytes"] / 32_000, row["seated_seconds"])


def test_every_method_is_scored_against_the_same_data():
    parameters = quality.Parameters(seconds=2, **SMALL)
    methods = Method.PRIORITISED, Method.UNORDERED, Method.BASES_ONLY
    runs = [quality.trial(parameters, (512, method, 0)) for method in methods]
    assert len({tuple(row["required_bytes"] for row in rows) for rows in runs}) == 1
    a, c, d = (fmean(row["quality"] for row in rows) for rows in runs)
    assert 100 >= a > c > d > 0


def test_content_delays_play_a_little_even_when_the_client_is_busy():
    parameters = interference.Parameters(seconds=2, **SMALL)
    quiet, loaded = (interference.trial(parameters, (1500, 12, on, 0)) for on in (False, True))
    assert loaded["used_percent"] > 75 > 10 > quiet["used_percent"]
    assert 0 < loaded["mean_ms"] - quiet["mean_ms"] < 20
