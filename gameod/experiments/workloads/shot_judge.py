"""Judges a show from its cues, through the camera rig and the camera that a spectator uses."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gameod.broadcast.director.camera import Actor, CameraRig
from gameod.broadcast.format.cues import Cue, Framing
from gameod.broadcast.format.frame_store import FrameStore
from gameod.broadcast.format.frames import CHUNK_SECONDS, KEYFRAME_CHUNKS, FrameState, with_layers
from gameod.broadcast.format.layers import Layers
from gameod.broadcast.settings import ShotChooser
from gameod.experiments.workloads.race_footage import STILLS_A_CHUNK, FilmedCrash, Footage
from gameod.game import TICK_RATE
from gameod.games.racing.view.scene import WALL_HEIGHT
from gameod.space.viewpoint import Viewpoint
from gameod.ui.render.camera import Camera, Floats

SCREEN = 960, 540
LEAST_PIXELS = 24
CAR_WIDTH, CAR_MIDDLE = 2.0, 0.6
"""Metres across and above the floor. A car is drawn at least so long or so tall from every side."""
CAR_POINTS = np.array([complex(f, s) for f in (-1.2, 0.2, 1.6) for s in (-0.9, 0, 0.9)])
"""Around its nose, which is what crashes: forwards and to the left."""
MOSTLY, PLAINLY = 5, 7
"""So many of those are in view on a car that is unhidden, and on one that is in plain view."""
LOW, STEEP = 30, 50
"""A camera more degrees above its subject counts as overhead, whatever its shot is called."""
ALONE_SECONDS = 4
LINGER_SECONDS = 1.5
"""Longer on a dead car is lingering. The players' own camera stays for 1.6 s."""
STILL_SECONDS = CHUNK_SECONDS / STILLS_A_CHUNK


class Take(NamedTuple):
    """One picture of the show."""

    cue: Cue
    still: int
    viewpoint: Viewpoint


def decoded_cues(
    frame_store: FrameStore, director: ShotChooser, ahead: int
) -> tuple[list[Cue], int]:
    """The cue at each chunk as a spectator decodes it, and the bytes that the cues took."""
    state, cues, size, last = FrameState(), list[Cue](), 0, None
    for number, frame in frame_store.frames.items():
        cue = director.cue(frame_store, number, min(number + 1 + ahead, len(frame_store.frames)))
        is_sent = cue != last or number % KEYFRAME_CHUNKS == 0
        chunk = with_layers(frame, Layers(cue if is_sent else None))
        cues.append(state.read(chunk).layers.cue or cues[-1])
        size, last = size + len(chunk) - len(frame), cue
    return cues, size


def takes_of(footage: Footage, cues: Sequence[Cue]) -> list[Take]:
    rig, takes = CameraRig(), []
    for index in range(len(footage.stills)):
        cue, position = cues[index // STILLS_A_CHUNK], index / STILLS_A_CHUNK
        still = math.floor(cue.shown(position) * STILLS_A_CHUNK + 1e-6)
        viewpoint = rig.viewpoint(cue, position, footage.stills[still].cars)
        takes.append(Take(cue, still, viewpoint))
    return takes


def in_frame(camera: Camera, car: Actor, pixels: float = 0) -> bool:
    """Whether its whole width is inside the picture, and is at least so many pixels."""
    if not (spot := camera.spot((car.x, car.y, CAR_MIDDLE))):
        return False
    x, y, depth = spot
    across = CAR_WIDTH * camera.focal / depth
    return across >= pixels and min(x, y, SCREEN[0] - x, SCREEN[1] - y) >= across / 2


def visible(eye: Floats, car: Actor, walls: Floats) -> NDArray[np.bool_]:
    """For each of `CAR_POINTS`, whether the line to the eye clears the walls.

    A car's own wall ends in its middle, so what merely touches a point does not hide it.
    """
    rise = eye[2] - CAR_MIDDLE
    low = min((WALL_HEIGHT - CAR_MIDDLE) / rise, 1) if rise > 0 else 1
    points = complex(car.x, car.y) + CAR_POINTS[:, None] * np.exp(1j * math.radians(car.facing))
    sights = (complex(*eye[:2]) - points) * low
    a, b = ((walls[:, k] + 1j * walls[:, k + 1] - points) / sights for k in (0, 2))
    crosses = (a.imag > 0) != (b.imag > 0)
    along = a.real + (b.real - a.real) * a.imag / np.where(crosses, a.imag - b.imag, 1)
    return np.asarray(~(crosses & (along * abs(sights) > 0.05) & (along < 1)).any(1))


def elevation(viewpoint: Viewpoint) -> float:
    """Degrees above what it films. It looks down by less, to leave room above the subject."""
    x, y, z = viewpoint.position
    return math.degrees(math.atan2(z - CAR_MIDDLE, math.dist((x, y), viewpoint.focus)))


def shows(footage: Footage, crash: FilmedCrash, take: Take, points: int = MOSTLY) -> bool:
    """Whether the car is in frame, large enough, and has so many points unhidden."""
    car = footage.stills[take.still].cars[crash.outcome.actors[0]]
    camera, walls = Camera.at(SCREEN, take.viewpoint), crash.stills[take.still]
    seen = int(visible(camera.position, car, walls).sum())
    return in_frame(camera, car, LEAST_PIXELS) and seen >= points


def _showings(crash: FilmedCrash, takes: Sequence[Take]) -> Iterator[list[Take]]:
    """Each unbroken run of pictures that has every still of its last second."""
    first = min(crash.stills)
    later = takes[first : first + round(35 / STILL_SECONDS)]
    for within, group in itertools.groupby(later, lambda take: take.still in crash.stills):
        run = list(group)
        if within and {take.still for take in run} == crash.stills.keys():
            yield run


def judge(footage: Footage, takes: Sequence[Take]) -> dict[str, float]:
    """Counts, and seconds."""
    counts = dict.fromkeys(("crashes", "live", "shown", "low", "pairs", "both"), 0.0)
    counts |= dict.fromkeys(("lone_crashes", "lone_live", "lone_shown", "plain"), 0.0)
    counts |= dict.fromkeys(("takedown_crashes", "takedown_live", "takedown_shown"), 0.0)
    ticks = [crash.outcome.tick for crash in footage.crashes]
    for crash in footage.crashes:
        if max(crash.stills) >= footage.end:
            break
        good = [r for r in _showings(crash, takes) if all(shows(footage, crash, t) for t in r)]
        live = next((run for run in good if not run[0].cue.clip), None)
        near = sum(abs(tick - crash.outcome.tick) <= ALONE_SECONDS * TICK_RATE for tick in ticks)
        is_takedown = len(crash.outcome.actors) == 2
        for prefix in ["", *["lone_"] * (near == 1), *["takedown_"] * is_takedown]:
            counts[f"{prefix}crashes"] += 1
            counts[f"{prefix}live"] += bool(live)
            counts[f"{prefix}shown"] += bool(good)
        counts["plain"] += bool(live and all(shows(footage, crash, t, PLAINLY) for t in live))
        counts["low"] += bool(live and elevation(live[-1].viewpoint) < LOW)
        cars, others = footage.stills[max(crash.stills)].cars, crash.outcome.actors[1:]
        if live and others and others[0] in cars:
            counts["pairs"] += 1
            counts["both"] += in_frame(Camera.at(SCREEN, live[-1].viewpoint), cars[others[0]])
    return counts | _editing(footage, takes[: footage.end])


def _from_above(take: Take) -> bool:
    return take.cue.shot.framing is Framing.OVERHEAD or elevation(take.viewpoint) > STEEP


def _editing(footage: Footage, takes: Sequence[Take]) -> dict[str, float]:
    cuts = [
        index
        for index, (a, b) in enumerate(itertools.pairwise(takes), 1)
        if a.cue.shot != b.cue.shot or abs(b.still - a.still) > 2
    ]
    stays = []
    for start, end in itertools.pairwise([0, *cuts, len(takes)]):
        shot = takes[start].cue.shot
        dead = (
            a not in footage.stills[t.still].cars for t in takes[start:end] for a in shot.actors[:1]
        )
        stays.append(sum(dead) * STILL_SECONDS)
    framings = np.bincount([take.cue.shot.framing for take in takes], minlength=len(Framing))
    return {
        "seconds": len(takes) * STILL_SECONDS,
        "shots": len(stays),
        "shortest": min(np.diff([0, *cuts, math.inf])) * STILL_SECONDS,
        "lingering": sum(stay > LINGER_SECONDS for stay in stays),
        "longest_on_dead": max(stays),
        "from_above": sum(map(_from_above, takes)) * STILL_SECONDS,
        "replay": sum(bool(take.cue.clip) for take in takes) * STILL_SECONDS,
        **{framing.name.lower(): framings[framing] * STILL_SECONDS for framing in Framing},
    }
