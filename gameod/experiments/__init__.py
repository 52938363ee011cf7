"""The papers' figures, measured on the production code under a simulated network."""

EXPERIMENTS = {
    "sur": "the scene update rate on capped links, with pruning and without",
    "critical": "the delay of critical events under heavy loss, for each way of resending",
    "timers": "motion timers on and off, on three paths at three latencies",
    "policies": "the outcomes that each pruning policy changes, and the events that it drops",
    "multicast": "frozen frames under loss: with parity, with repair, and with full states only",
    "peers": "how much of a broadcast sharing spectators carry, as they come and go",
    "director": "the crashes that the automatic director shows, beside the leader and chance",
    "fairness": "the rounds that each starting place wins, on each map of the race",
    "startup": "the time to start playing from an empty cache, and the rates of a session",
    "quality": "perceived quality along a walk, for each way of sending content",
    "interference": "the delay of play while content fills the link",
}
"""Each is the module gameod.experiments.NAME, with two things in it:

- `Parameters`, an `attrs` class whose fields are made by `harness.options.option`;
- `run(parameters, workers) -> ExperimentResult`, which gives its trials to `workers.map`.
"""
