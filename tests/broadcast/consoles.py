"""Simulated broadcasts with people at consoles."""

import io
from random import Random

from PIL import Image

from tests.broadcast.shows import show

DIRECTOR = "a secret that only this test's director knows"


def console_server(**master):
    """With two bots and no automatic director, which is quick."""
    master = {"director_secret": DIRECTOR, "director": None, "warm": 2.5, **master}
    return show(cluster_options={"bots": 2}, **master)


def seated(c, name="d", **options):
    host = c.console(name, "m", DIRECTOR, **options)
    assert c.network.run_until(lambda: host.node.rolling, 8), host.node.problem
    return host


def aired(spectator):
    """The layers of each chunk that it has."""
    playhead = spectator.node.playhead()
    return {number: playhead.layers(number) for number in playhead.frame_store.frames}


def cues(spectator):
    playhead = spectator.node.playhead()
    return {number: playhead.cue(number) for number in playhead.frame_store.frames}


def noise(side, format="PNG"):
    picture = Image.frombytes("RGB", (side, side), Random(1).randbytes(3 * side * side))
    picture.save(file := io.BytesIO(), format)
    return file.getvalue()
