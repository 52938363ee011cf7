"""The fuzzing harnesses still fit the code. This needs no atheris."""

import importlib
from random import Random

import pytest

from fuzz import HARNESSES, control, datagrams
from fuzz.mutation import mutated


@pytest.mark.parametrize("name", HARNESSES)
def test_a_harness_gets_its_seeds_behind_the_seals(name):
    harness, random = importlib.import_module(f"fuzz.{name}"), Random(1)
    assert all(file.exists() for file in HARNESSES[name])
    seeds = list(harness.seeds())
    for seed in random.sample(seeds, 5) if harness in (control, datagrams) else seeds:
        assert harness.run(seed)
    for seed in random.sample(seeds, 3):
        harness.run(mutated(seed, random))


@pytest.mark.parametrize("harness", [control, datagrams])
def test_some_node_speaks_on_every_layer_that_is_lied_on(harness):
    layers = {layer for (layer, _), _ in harness.repertoire.examples()}
    assert layers == set(harness.repertoire.layers)
