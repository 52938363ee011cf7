"""The papers' figures, measured on the production code under a simulated network."""

EXPERIMENTS: dict[str, str] = {}
"""Each is the module gameod.experiments.NAME, with two things in it:

- `Parameters`, an `attrs` class whose fields are made by `options.option`;
- `run(parameters, workers) -> Result`, which gives its trials to `workers.map`.
"""
