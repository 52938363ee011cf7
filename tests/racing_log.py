"""Checks a racing match log by geometry alone, with none of the game's code."""

import itertools
import math

TOLERANCE = 1e-6


def check_log(lines):
    """In each finished round no two walls cross, and every crash lies on what it names.

    Returns how many rounds were checked.
    """
    rounds = {}
    for line in lines:
        rounds.setdefault((line["match"], line["round"]), []).append(line)
    finished = [
        r for r in rounds.values() if {"round_start", "round_end"} <= {x["type"] for x in r}
    ]
    for lines_of_round in finished:
        _check_round(lines_of_round)
    return len(finished)


def _check_round(lines):
    start = lines[0]
    end = next(line for line in lines if line["type"] == "round_end")
    crashes = {line["player"]: line for line in lines if line["type"] == "crash"}
    paths = {**end["paths"], **{name: crash["path"] for name, crash in crashes.items()}}
    assert sorted(paths) == sorted(start["players"])
    sides = {start["teams"].get(name, name) for name in end["paths"]}
    assert sides == {end["winner"]} - {None} or (start["mode"] == "zone" and end["winner"] in sides)
    walls = [wall for path in paths.values() for wall in itertools.pairwise(path)]
    edges = [e for corners in start["obstacles"] for e in itertools.pairwise(corners + corners[:1])]
    for one, other in (*itertools.combinations(walls, 2), *itertools.product(walls, edges)):
        assert not _cross(one, other), f"walls cross: {one} and {other}"
    for name, crash in crashes.items():
        point, blamed = crash["path"][-1], crash["wall_of"]
        if crash["cause"] == "rim":
            margin = min(*point, *(start["size"] - at for at in point))
            assert abs(margin - crash["inset"]) < TOLERANCE, crash
        elif crash["cause"] == "obstacle":
            assert any(_gap(point, edge) < TOLERANCE for edge in edges), crash
        elif crash["cause"] == "car":
            assert math.dist(point, paths[blamed][-1]) < TOLERANCE, crash
        elif crash["cause"] == "wall":
            path = paths[blamed][:-1] if blamed == name else paths[blamed]
            on_a_wall = any(_gap(point, wall) < TOLERANCE for wall in itertools.pairwise(path))
            assert on_a_wall or (blamed not in crashes and _on_a_heading(path[-1], point)), crash
        else:
            assert (crash["cause"], blamed) == ("left", None), crash


def _side(wall, point):
    (ax, ay), (bx, by) = wall
    length = math.dist(*wall)
    return ((bx - ax) * (point[1] - ay) - (by - ay) * (point[0] - ax)) / length if length else 0


def _cross(one, other):
    def straddles(wall, ends):
        low, high = sorted(_side(wall, end) for end in ends)
        return low < -TOLERANCE and high > TOLERANCE

    return straddles(one, other) and straddles(other, one)


def _gap(point, wall):
    (ax, ay), (bx, by) = wall
    norm = math.dist(*wall) ** 2
    along = ((point[0] - ax) * (bx - ax) + (point[1] - ay) * (by - ay)) / norm if norm else 0
    along = max(0, min(along, 1))
    return math.dist(point, (ax + along * (bx - ax), ay + along * (by - ay)))


def _on_a_heading(corner, point):
    """A survivor's last wall has no logged end, but it leaves its corner at a whole degree."""
    angle = math.radians(
        round(math.degrees(math.atan2(point[1] - corner[1], point[0] - corner[0])))
    )
    ahead = corner[0] + round(1000 * math.cos(angle)), corner[1] + round(1000 * math.sin(angle))
    return abs(_side((corner, ahead), point)) < TOLERANCE
