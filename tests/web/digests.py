"""`digests.py FOLDER` prints what must be the same on every Python, as JSON.

That is a simulated match's log for each game, and every mesh and texture of the folder's packs.
"""

import hashlib
import json
import sys
from pathlib import Path

import attrs
import numpy as np

from gameod.catalog import find_game
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.texture import TextureDecoder
from gameod.content.codecs.unit import Kind
from gameod.content.pack.file import read_pack
from gameod.testing.cluster import Cluster
from gameod.versions import version_of

CLIENTS = Path(__file__).parents[2] / "clients"
GAMES = {
    "gameod.games.racing:Racing": ["lobby_seconds=0", "countdown_seconds=0", "round_seconds=5"],
    "gameod.games.brawl:Brawl": [],
    str(CLIENTS / "tag.py"): ["truce_seconds=0"],
    str(CLIENTS / "shove.py"): [],
}
MATCH_SECONDS = 12


def match(reference, rules):
    game = find_game(reference)
    cluster = Cluster(game, 1, seed=7, rules=rules, bots=4, bot_skill=3)
    cluster.run(MATCH_SECONDS)
    version = {part: value.hex() for part, value in version_of(game).items()}
    return {
        "log": [each.line.decode() for each in cluster.mirrors["a"].entries],
        "version": version,
    }


def digest(array):
    """An index has 32 bits under wasm, so integers are compared by value."""
    values = array.astype("<i8" if array.dtype.kind in "iu" else "<f8")
    return f"{array.shape} {hashlib.sha256(np.ascontiguousarray(values)).hexdigest()[:16]}"


def decoded(unit):
    base, *refinements = unit.bodies()
    decoder = (MeshDecoder if unit.kind is Kind.MESH else TextureDecoder)(base)
    for body in refinements:
        decoder.refine(body)
    if unit.kind is Kind.TEXTURE:
        return {"pixels": digest(decoder.pixels())}
    arrays = attrs.asdict(decoder.mesh(), recurse=False)
    return {name: digest(array) for name, array in arrays.items() if array is not None}


def digests(folder):
    units = {}
    for path in sorted(Path(folder).glob("*.pack")):
        for name, unit in read_pack(path).units.items():
            if unit.kind in (Kind.MESH, Kind.TEXTURE):
                units[f"{path.stem} {unit.kind.name} {name.hex()[:8]}"] = decoded(unit)
    matches = {Path(reference).name: match(reference, rules) for reference, rules in GAMES.items()}
    return {"units": units, "matches": matches}


if __name__ == "__main__":
    print(json.dumps(digests(sys.argv[1])))
