"""The director in a master relay, on the simulated network."""

import io
import itertools

import pytest

from clients.tag import Tag
from gameod.broadcast.director.director import make_director
from gameod.broadcast.format.cues import Framing
from gameod.broadcast.format.frames import KEYFRAME_CHUNKS, FrameState
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.game import TICK_RATE
from gameod.games.brawl import Brawl
from gameod.testing import Cluster
from tests.clusters import ROOMY, cluster, driving


class Aired:
    """What has aired of a master's recording, chunk by chunk."""

    def __init__(self, c, **settings):
        self._file = io.BytesIO()
        self.master = c.relay("m", recorder=Recorder(self._file.write), **settings)

    def read(self):
        frame_store, state = (
            read_recording(io.BytesIO(self._file.getvalue())).broadcasts[0].frame_store,
            FrameState(),
        )
        self.cues, self.bodies, self.outcomes = [], [], []
        aired = self.master.node.master.delay_buffers[0].aired
        for number, data in itertools.islice(frame_store.frames.items(), aired):
            frame = state.read(data)
            assert frame.layers.cue or number % KEYFRAME_CHUNKS
            self.cues.append(frame.layers.cue or self.cues[-1])
            self.bodies.append(set(state.whole().bodies))
            news = (item for cut in frame.cuts if cut.changes for item in cut.changes.news)
            self.outcomes += ((number, item) for item in news)
        return self

    def longest_on_nobody(self):
        """In chunks, live."""
        pairs = zip(self.cues, self.bodies, strict=True)
        empty = [not cue.clip and not set(cue.shot.actors[:1]) <= there for cue, there in pairs]
        return max((len(list(run)) for lost, run in itertools.groupby(empty) if lost), default=0)

    def foreseen(self, kind):
        """For each such outcome, whether its first actor had been on screen for a second."""
        return [
            all(
                not cue.clip and cue.shot.actors[:1] == (item.actors[0],)
                for cue in self.cues[number - 5 : number + 1]
            )
            for number, item in self.outcomes
            if item.kind == kind
        ]


@pytest.mark.parametrize("delay", [0, 8])
def test_it_moves_on_when_the_followed_player_leaves(delay):
    c = cluster(1, ROOMY)
    players = [c.join("a") for _ in range(3)]
    driving(c, *players)
    aired = Aired(c, delay=delay)
    c.run(delay + 5)
    followed = aired.read().cues[-1].shot.actors[0]
    next(host for host in players if host.node.me == followed).node.leave()
    c.run(delay + 4)
    aired.read()
    assert followed not in aired.bodies[-1]
    assert aired.cues[-1].shot.actors[0] in aired.bodies[-1]
    assert aired.longest_on_nobody() <= 10


def test_it_follows_the_rounds_and_the_ending_airs_after_the_server_dies():
    c = cluster(1, ["arena_size=60", "round_seconds=12", "countdown_seconds=2"], bots=2)
    aired = Aired(c, delay=16)
    c.network.run_until(lambda: sum(line["type"] == "round_end" for line in c.log("a")) == 3, 60)
    c.run(1)
    crashes = sum(line["type"] == "crash" for line in c.log("a"))
    c.kill("a")
    c.network.run(30)
    ends = zip(aired.read().foreseen("crash"), aired.foreseen("round_end"), strict=True)
    assert [crash or win for crash, win in ends] == [True] * crashes
    assert aired.longest_on_nobody() <= 6
    wins = [(n, item.actors[0]) for n, item in aired.outcomes if item.kind == "round_end"]
    for end, winner in wins:
        live = [cue for cue in aired.cues[end - 5 : end + 12] if not cue.clip]
        assert sum(cue.shot.actors[:1] == (winner,) for cue in live) >= 5
    last = aired.outcomes[-1][0]
    assert any(c.clip and abs(c.shown(n) - last) < 1 for n, c in enumerate(aired.cues))


def test_replays_do_not_add_to_a_spectators_delay():
    c = cluster(1, ["arena_size=60", "round_seconds=12", "countdown_seconds=2"], bots=2)
    c.relay("m", delay=8)
    c.run(10)
    spectator, lags, replays = c.watch("m").node, [], set()
    c.run(3)
    for _ in range(60):
        c.run(1)
        playhead = spectator.playhead()
        if (cue := playhead.cue(playhead.position)).clip:
            replays.add(cue.shot)
        else:
            lags.append((c.settled("a") - playhead.picture().tick) / TICK_RATE)
    assert len(replays) >= 2
    assert lags == pytest.approx([8 + 4] * len(lags), abs=0.6)


@pytest.mark.parametrize(("game", "kind"), [(Tag, "tag"), (Brawl, "frag")])
def test_it_directs_other_games(game, kind):
    c = Cluster(game(), 1, bots=4)
    late = Aired(c, delay=10)
    c.run(30)
    foreseen = late.read().foreseen(kind)
    assert sum(foreseen) > len(foreseen) / 2
    assert len({cue.shot.framing for cue in late.cues}) >= 3
    assert not any("failed" in note.text for note in late.master.notes)


def test_a_master_without_the_game_says_so_once_and_chases_the_actors():
    c = Cluster(Tag(), 1, bots=4, started=False)
    c.start("a", game_name="unknown")
    aired = Aired(c, delay=8, director=make_director)
    c.run(25)
    [line] = [note.text for note in aired.master.notes if "director" in note.text]
    assert "'unknown' is not installed" in line
    assert "--game" in line
    assert any(aired.read().foreseen("tag"))
    assert {cue.shot.framing for cue in aired.cues if cue.shot.actors} == {Framing.CHASE}
