import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.broadcast.director.camera import Actor
from gameod.broadcast.format.cues import Framing
from gameod.net.message import encode
from gameod.space.viewpoint import shortest_turn
from tests.broadcast.director.puppets import ROW, Event, Fence, Puppet, Puppetry, Show, pixels

NO_REPLAYS = b"[replays]\nshare = 0\n"
actors = st.lists(st.integers(1, 7), min_size=1, max_size=2).map(tuple)
events = st.builds(
    Event, st.integers(1, 200), actors, st.integers(0, 100), st.booleans(), st.just(False)
)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(events, max_size=14), st.sampled_from([0, 3, 12, 135]))
def test_whatever_happens_the_show_keeps_its_rules(script, ahead):
    show = Show(script, chunks=220, ahead=ahead)
    assert all(take.end - take.start >= 10 for take in show.takes[:-1])
    assert max(len(encode(cue)) for cue in show.cues) < 50
    for number, cue in enumerate(show.cues):
        assert cue.since <= number
        if cue.clip:
            assert max(number - 150, 0) <= cue.shown(number) < number
        elif cue.shot.actors:
            assert number - show.gone.get(cue.shot.actors[0], number) < (10 if ahead < 20 else 7)


def test_it_is_on_the_action_beforehand_with_both_actors_in_frame_however_far_apart():
    script = [Event(40, (1, 6), 80), Event(70, (4, 3), 80), Event(100, (5, 1), 80, True)]
    show = Show(script, taste=NO_REPLAYS)
    for event in script:
        take = show.take_at(event.chunk)
        assert (take.shot.actors, take.start <= event.chunk - 10) == (event.actors, True)
        for position in (event.chunk - 5, event.chunk - 0.01):
            view, figures = show.viewpoint(position), show.figures(position)
            subject, other = (pixels(view, figures[actor]) for actor in event.actors)
            assert (subject >= 24, other > 0) == (True, True)


def test_it_goes_lower_and_closer_for_drama():
    taste = NO_REPLAYS + b"[action]\ntwo_shot=0\nfixed=0\ndolly=0\nzoom=0\norbit=0"
    mild, grave = (Show([Event(40, (3,), w)], taste=taste).viewpoint(40) for w in (20, 100))
    assert grave.pitch > mild.pitch + 5
    assert math.dist(grave.position[:2], grave.focus) < 0.8 * math.dist(
        mild.position[:2], mild.focus
    )


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("radius", [0, 30])
def test_it_films_from_the_open_side_of_a_fence(side, radius):
    fence, script = Fence(-9000, 90 * side, 9000, 90 * side, radius), [Event(40, (1,), 80)]
    around = {1: Puppet(0, 0), 2: Puppet(-3000, -3000), 3: Puppet(3000, 3000)}
    show = Show([*script, Event(70, (1,), 80)], around, [fence], 80, taste=NO_REPLAYS)
    assert all(show.viewpoint(chunk).position[1] * side < 0.9 for chunk in (39, 69))


def test_it_rises_over_a_pen_that_no_low_camera_sees_into():
    corners = [(-90, -90), (90, -90), (90, 90), (-90, 90), (-90, -90)]
    pen = [Fence(*a, *b) for a, b in itertools.pairwise(corners)]
    assert Show([Event(40, (1,), 80)], {1: Puppet(0, 0)}, pen, 45).viewpoint(39).pitch < -50


def test_of_two_at_once_the_heavier_is_live_and_the_other_is_replayed_slowly():
    show = Show(
        [Event(60, (1,), 50, True), Event(61, (6,), 90, True)], taste=b"[replays]\nshare = 0.3"
    )
    assert (show.take_at(61).shot.actors, show.cues[61].clip) == ((6,), None)
    replay = next(take for take in show.takes if take.cues[0].clip)
    first, last = replay.cues[0].shown(replay.start), replay.cues[-1].shown(replay.end)
    assert (replay.shot.actors, replay.cues[0].clip.speed) == ((1,), 50)
    assert first <= 55 < 60 < last


def test_a_decisive_replay_freezes_and_backs_up_without_a_jump_and_waits_for_a_lull():
    busy = [Event(chunk, (chunk // 14 - 1,), 30) for chunk in (56, 70, 84)]
    show = Show([Event(42, (1,), 100, True), *busy])
    assert [show.take_at(event.chunk).shot.actors for event in busy] == [(3,), (4,), (5,)]
    replay = next(take for take in show.takes if take.cues[0].clip)
    cues = list(dict.fromkeys(replay.cues))
    assert (replay.start > 84, [cue.clip.speed for cue in cues]) == (True, [50, 0, -100, 50])
    assert all(a.shown(b.since) == b.shown(b.since) for a, b in itertools.pairwise(cues))
    assert cues[1].shown(cues[1].since) < 42 < cues[-1].shown(replay.end)
    assert show.cues[replay.end].shown(replay.end) == replay.end


WIN = [Event(60, (1,), 25, True), Event(60, (2,), 80)]


@pytest.mark.parametrize("ahead", [0, 135])
@pytest.mark.parametrize("opening", [66, 75, 85, 120])
def test_a_round_is_replayed_only_before_the_next_one_opens(ahead, opening):
    show = Show([*WIN, Event(opening, (), opens=True)], ahead=ahead)
    replayed = [number for number, cue in enumerate(show.cues) if cue.clip]
    assert all(number < opening for number in replayed)
    assert replayed or opening < (85 if ahead else 120)


def test_a_rounds_end_is_its_crash_its_winner_a_replay_and_then_all_the_ground():
    show = Show([*WIN, Event(85, (), opens=True)])
    takes = [take for take in show.takes if take.end > 60][:4]
    story = [(take.shot.actors, bool(take.cues[0].clip)) for take in takes]
    assert story == [((1,), False), ((2,), False), ((1,), True), ((), False)]


def test_a_winner_who_goes_at_once_is_on_screen_at_the_win():
    show = Show([*WIN, Event(62, (2,), 0, True)])
    assert {show.cues[number].shot.actors[0] for number in range(55, 62)} == {2}


def test_a_wide_shot_holds_all_the_scenery_and_comes_again_and_again():
    corners = [Actor(x, y, 0, 1) for x in (-200, 300) for y in (-150, 150)]
    show = Show(fences=[Fence(-20000, -15000, 30000, 15000)], chunks=220)
    wide = [take for take in show.takes if not take.shot.actors]
    assert len(wide) >= 3
    for take in wide:
        views = [show.viewpoint(position) for position in (take.start, take.end - 0.01)]
        assert all(pixels(view, corner) for view in views for corner in corners)


def test_the_last_two_are_filmed_together_however_far_apart():
    show = Show(puppets={1: Puppet(0, 0, 3), 2: Puppet(20000, 9000, -3)})
    assert all(set(take.shot.actors) == {1, 2} for take in show.takes[1:])
    assert sum(take.shot.framing is Framing.TWO_SHOT for take in show.takes) >= 3


def test_with_no_delay_a_missed_moment_is_replayed():
    show = Show([Event(70, (2, 3), 80, True)], ahead=0)
    assert [take.shot.actors for take in show.takes if take.cues[0].clip] == [(2, 3)]


@pytest.mark.parametrize("ahead", [0, 135])
def test_it_moves_on_from_a_player_who_leaves_without_an_outcome(ahead):
    take = Show(ahead=ahead, chunks=60).take_at(30)
    player, leaves = take.shot.actors[0], take.start + 11
    show = Show([Event(leaves, (player,), 0, True)], ahead=ahead, chunks=90)
    assert all(cue.shot.actors[0] != player for cue in show.cues[leaves:])


def test_without_outcomes_it_takes_those_who_are_near_face_each_other_and_have_a_clear_view():
    def first_pair(puppets, fences=()):
        return set(Show([], puppets, fences, 30).takes[1].shot.actors)

    def pair(first, y, gap=600, facing=0):
        return {first: Puppet(0, y, 0, facing), first + 1: Puppet(gap, y, 0, 180 - facing)}

    assert first_pair(pair(1, 0, gap=2000) | pair(3, 9000)) == {3, 4}
    assert first_pair(pair(1, 0, facing=180) | pair(3, 9000)) == {3, 4}
    assert first_pair(pair(1, 0) | pair(3, 9000)) == {1, 2}
    assert first_pair(pair(1, 0) | pair(3, 9000), [Fence(300, -500, 300, 500)]) == {3, 4}


@pytest.mark.parametrize("strict", [True, False])
def test_cuts_on_one_subject_neither_jump_nor_cross_the_line_unless_the_taste_allows(strict):
    taste = b"" if strict else b"[cuts]\nleast_turn = 0\nkeep_line = false"
    puppets = {1: Puppet(0, 0, 5), 2: Puppet(0, -9000), 3: Puppet(0, 9000)}
    show = Show(
        [Event(40, (p,), 0, True) for p in (2, 3)], puppets, chunks=600, ahead=60, taste=taste
    )
    cuts = [[show.viewpoint(t.start - back).yaw for back in (1e-3, 0)] for t in show.takes[4:]]
    sides = [sorted(math.sin(math.radians(yaw)) for yaw in cut) for cut in cuts]
    assert any(abs(shortest_turn(*cut)) < 29 for cut in cuts) != strict
    assert any(left < -0.3 and right > 0.3 for left, right in sides) != strict


def test_it_uses_all_seven_framings_and_seldom_one_twice_in_a_row():
    framings = [take.shot.framing for take in Show(chunks=1000, ahead=60).takes]
    assert set(framings) == set(Framing)
    assert sum(a is b for a, b in itertools.pairwise(framings)) <= len(framings) // 10


def test_an_operators_taste_sets_the_lengths_and_the_framings():
    others = b"\n".join(
        b"%s = 0" % name for name in b"chase two_shot fixed overhead dolly zoom".split()
    )
    show = Show(taste=b"[cuts]\nshortest = 5\nlongest = 5\n[calm]\n" + others)
    assert {(t.shot.framing, t.end - t.start) for t in show.takes[1:]} == {(Framing.ORBIT, 25)}


def _fail(*_):
    raise ZeroDivisionError("oh\nno")


@pytest.mark.parametrize(
    "fault",
    [
        {"pose": _fail},
        {"advance": _fail},
        {"extent": _fail},
        {"pose": lambda *_: (math.nan, 0, 0, 0)},
        {"pose": lambda *_: None},
        {"metre": 0},
        {"body_type": Fence},
    ],
)
def test_a_failure_in_the_game_is_told_once_and_the_show_goes_on(fault):
    game = type("Faulty", (Puppetry,), fault)()
    show = Show([Event(40, (2, 3), 80, True)], ROW, [Fence(0, 0, 1, 1)], 80, game=game)
    assert (show.take_at(35).shot.actors, show.cues[-1].shot.actors[0] != 2) == ((2, 3), True)
    assert ["\n" in line for line in show.complaints] == [False]


def test_with_no_game_it_chases_the_actors():
    show = Show([Event(40, (2, 3), 80, True)], chunks=80, game=False)
    shot = show.take_at(35).shot
    assert (shot.framing, shot.actors, show.complaints) == (Framing.CHASE, (2, 3), [])
