"""Fuzzes each of gameod's parsers with atheris. `python -m fuzz --help` says how.

A harness is a module with `seeds()`, which makes good inputs, and `run(data)`, which raises on a
fault and returns whether the input got past every tag, signature and hash. It may have
`fresh(random)`, which makes an input from nothing. Only `fuzz.engine` needs atheris.
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]

_PARSERS = {
    "decoders": {
        "wire": "admission channel cipher codec frames link patches",
        "broadcast": "chat erasure images packets shards speech words",
        "directory": "claims messages shared",
    },
    "datagrams": {
        "wire": "events",
        "mirror": "match stream",
        "broadcast": "chat feeder frames lease packets shards stock tuner words",
        "content": "swarm",
        "client": "playback replica",
    },
    "control": {
        "wire": "admin commands text",
        "mirror": "ballots bans guest masters mirroring orders peers rooms server",
        "broadcast": "booth gate intercom orders origin seat",
        "directory": "claims desk probe reader registrar warrants",
        "client": "console reel replica seeker visit",
        "content": "copier library supplier",
    },
    "records": {
        "content": "files unit",
        "content/mesh": "decoder entropy fans grid level paint",
        "content/texture": "decoder distribution filters layout",
        "content/nurbs": "quadtree records surface",
    },
    "packs": {"content": "atlas pack scene schedule unit", "packing": "summary unpacker"},
    "recordings": {
        "broadcast": "cues frames images packets recording tape",
        "client": "deck playback projector replica undo",
        "director": "crane",
    },
}
HARNESSES = {
    name: [ROOT / f"gameod/{at}/{each}.py" for at, some in places.items() for each in some.split()]
    for name, places in _PARSERS.items()
}
"""Each with the files whose branches guide it, and whose coverage is reported."""
