"""A `Simulation` on the simulated network, as its players see it."""

import itertools
from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from gameod.client.picture import Status
from gameod.game import TICK_RATE, Game, Pose, Simulation
from gameod.testing import Cluster, Conditions
from gameod.testing.stories import simulate
from tests.client.shove import SPEED, Input, Shove, Wall, Warp, World

FAR = Conditions(latency=0.075, loss=0.02)
SOUND = Conditions(latency=0.075)
FRAME = 1 / TICK_RATE


def seated(game=None, mirrors=1, players=1, conditions=FAR, seed=0, bots=0, **options):
    cluster = Cluster(game or Shove(), mirrors, seed=seed, conditions=conditions, bots=bots)
    cluster.expect_whole(15)
    homes = itertools.cycle(cluster.names)
    clients = [cluster.join(next(homes), **options).node for _ in range(players)]
    cluster.expect_whole(15)
    cluster.run(1)
    return cluster, *clients


def frames(cluster, count):
    """Each is a sixtieth of a second, after which the clients are polled as by a game's loop."""
    for frame in range(count):
        cluster.run(FRAME)
        for host in cluster.players:
            if host.running:
                cluster.network.poll(host)
        yield frame


def pictures(cluster, client, count):
    return [client.picture() for _ in frames(cluster, count)]


def truth(cluster, mirror="a"):
    return cluster.match(mirror).state.timeline


def largest_move(places):
    return max(abs(after - before) for before, after in itertools.pairwise(places))


@pytest.mark.parametrize("mirrors", [1, 3])
def test_ones_own_move_push_shot_and_action_show_in_the_next_frame(mirrors):
    cluster, ada = seated(mirrors=mirrors)
    pictures(cluster, ada, 5)
    ada.act(Warp(45))
    assert pictures(cluster, ada, 1)[0].world.places[ada.me] == 45

    ada.command(Input(move=1, fire=True))
    [picture] = pictures(cluster, ada, 1)
    assert picture.world.places[ada.me] > 45
    assert picture.world.crate > 50
    assert picture.bodies[ada.me].body == Input(move=1, fire=True)
    assert [cue.type for cue in ada.cues()] == ["shot"]
    assert list(picture.scenery.values()) == [Wall(48)] == picture.scenery.near((48, 0, 48, 0, 1))
    assert (ada.nearby.world.crate, len(ada.nearby.scenery)) == (50, 0)

    pictures(cluster, ada, 90)
    assert list(ada.nearby.scenery.values()) == list(truth(cluster).scenery.values())
    assert ada.cues() == []


@pytest.mark.parametrize("mirrors", [pytest.param(1, marks=pytest.mark.slow), 3])
def test_others_glide_and_each_cue_comes_once(mirrors):
    cluster, ada, bob = seated(mirrors=mirrors, players=2)
    places, cues = [], {ada: [], bob: []}
    for frame in frames(cluster, 360):
        if frame % 10 == 0 and frame < 240:
            ada.command(Input(move=1 if frame % 60 < 30 else -1, fire=frame % 20 == 0))
        places.append(bob.picture().poses[ada.me].x)
        ada.picture()
        for client, heard in cues.items():
            heard += client.cues()
    assert bob.figures.rollbacks > 10
    assert largest_move(places) < 4 * SPEED  # a turn is heard of some 100 units late
    assert len(cues[ada]) == len(cues[bob]) == truth(cluster).world.shots == 12


def test_a_teleport_is_not_smoothed():
    cluster, ada, bob = seated(players=2)
    pictures(cluster, bob, 5)
    ada.act(Warp(1000))
    assert {picture.poses[ada.me].x for picture in pictures(cluster, bob, 60)} == {0, 1000}


def test_no_input_is_lost_in_one_tick_or_in_a_stall():
    cluster, ada = seated()
    marks = itertools.count(1)
    for _ in range(10):
        ada.command(Input(mark=next(marks)))
    cluster.run(0.5)
    cluster.network.change("p1", "a", both=False, up=False)
    for _ in frames(cluster, 20):
        ada.command(Input(mark=next(marks)))
    cluster.heal()
    cluster.run(2)
    assert truth(cluster).world.marks[ada.me] == list(range(1, 31))


@pytest.mark.parametrize("fault", ["kill", pytest.param("drain", marks=pytest.mark.slow)])
def test_no_input_is_lost_or_repeated_in_a_failover(fault):
    cluster, ada = seated(mirrors=3)
    shots = 0
    for frame in frames(cluster, 420):
        if frame < 240:
            ada.command(Input(mark=frame + 1, fire=frame % 40 == 10))
        if frame == 60:
            getattr(cluster, fault)("a")
        ada.picture()
        shots += len(ada.cues())
    cluster.run(2)
    assert ada.figures.mirror != "a"
    assert truth(cluster, "b").world.marks[ada.me] == list(range(1, 241))
    assert shots == truth(cluster, "b").world.shots == 6
    cluster.check()


def test_an_input_given_before_the_seat_is_held_and_outlasts_a_restart():
    cluster = Cluster(Shove(), 1)
    ada = cluster.join("a").node
    ada.command(Input(mark=7))
    cluster.run(1)
    assert ada.nearby.world.marks[ada.me] == [7]
    cluster.admin("a", "restart")
    cluster.run(0.3)
    assert ada.nearby.world.steps < 30
    assert ada.nearby.world.marks[ada.me] == [7]


def test_a_mouse_that_moves_faster_than_the_ticks_delays_no_press():
    cluster, ada = seated(conditions=SOUND)
    for frame in frames(cluster, 120):
        for part in range(4):
            ada.command(Input(aim=1 + frame + part / 4))
    ada.command(Input(aim=500.0, fire=True))
    assert pictures(cluster, ada, 2)[-1].world.shots == 1


def test_input_delay_puts_ones_own_input_off():
    class Delayed(Shove):
        input_delay = 4

    cluster, ada = seated(Delayed())
    ada.command(Input(move=1))
    places = [picture.world.places[ada.me] for picture in pictures(cluster, ada, 6)]
    assert places[:2] == [0, 0]
    assert 0 < places[-1] <= 4 * SPEED


INPUTS = st.builds(Input, move=st.integers(-1, 1), fire=st.booleans(), mark=st.integers(0, 3))


@settings(max_examples=6, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.lists(st.lists(INPUTS, max_size=3), min_size=10, max_size=40), st.integers(0, 99))
def test_alone_and_with_nothing_hidden_the_prediction_is_what_is_settled(script, seed):
    cluster, ada = seated(conditions=SOUND, seed=seed)
    predicted, settled = {}, {}
    for frame in frames(cluster, len(script) + 60):
        for held in script[frame] if frame < len(script) else ():
            ada.command(held)
        world = ada.picture().world
        predicted[world.steps] = world
        settled[ada.nearby.world.steps] = ada.nearby.world
    both = predicted.keys() & settled.keys()
    assert len(both) > 10
    assert all(predicted[tick] == settled[tick] for tick in both)
    assert ada.figures.rollbacks == 0


class Lucky(Shove):
    def step(self, world, step):
        super().step(world, step)
        if step.tick % 7 == 0:
            world.luck = world.dice.randrange(1000)
            step.cue("luck", luck=world.luck)


def test_secret_dice_never_make_the_settled_world_wrong():
    cluster, ada = seated(Lucky())
    true, seen = {}, {}
    for _ in frames(cluster, 120):
        true[truth(cluster).world.steps] = truth(cluster).world.luck
        seen[ada.nearby.world.steps] = ada.nearby.world.luck
    both = true.keys() & seen.keys()
    assert len({seen[tick] for tick in both}) > 10
    assert all(true[tick] == seen[tick] for tick in both)
    assert all(cue.details["luck"] in true.values() for cue in ada.cues()[-10:])


def test_a_client_whose_steps_differ_is_corrected_and_then_sent_worlds():
    own = Shove()

    def step(world, step):
        Shove.step(own, world, step)
        world.crate += 0.001

    cluster, ada = seated(games=lambda _: own)
    own.step = step
    crates = {ada.nearby.world.crate for _ in frames(cluster, 180)}
    assert len(crates) > 1
    assert {ada.nearby.world.crate for _ in frames(cluster, 60)} == {50}


class Masked(Shove):
    def view(self, world, viewer):
        world.marks = {}
        return world

    def step(self, world, step):
        world.marks = world.marks or {player: [] for player in world.places if world.steps < 9}
        super().step(world, step)


def test_an_error_in_a_predicted_step_only_ends_the_prediction():
    cluster, ada = seated(Masked())
    pictures(cluster, ada, 5)
    ada.command(Input(move=1, mark=1))  # the step needs `marks`, which the view lacks
    assert pictures(cluster, ada, 2)[-1].world.places[ada.me] == 0
    picture = pictures(cluster, ada, 60)[-1]
    assert ada.status is Status.PLAYING
    assert picture.world.places[ada.me] > ada.nearby.world.places[ada.me] > 0


@pytest.mark.parametrize("step_seconds", [0.002, pytest.param(0.02, marks=pytest.mark.slow)])
def test_a_slow_client_predicts_less_and_never_stalls(step_seconds):
    own, spent = Shove(), [0.0]

    def step(world, step):
        spent[0] += step_seconds
        Shove.step(own, world, step)

    own.step = step
    options = {"games": lambda _: own, "work_clock": lambda: spent[0]}
    cluster, ada = seated(mirrors=3, bots=1, **options)
    pictures(cluster, ada, 60)
    work, ticks = [spent[0]], []
    for _ in frames(cluster, 120):
        ticks.append(ada.picture().world.steps)
        work.append(spent[0])
    assert ticks == sorted(ticks)
    assert ticks[-1] - ticks[0] > 105
    assert ada.figures.rollback_ticks < 14  # of the 25 that a quick client replays
    assert largest_move(work) <= max(2 * FRAME, 5 * step_seconds)


@dataclass
class Table:
    steps: int = 0
    played: list[int] = field(default_factory=list)
    rang: int = 0
    deadline: int = 0


class Turns(Simulation[Table, None]):
    action_type = Warp

    def start(self, rules, seed):
        return Table()

    def step(self, world, step):
        world.steps += 1
        for _, card in step.actions:
            world.played.append(card.x)
            world.deadline = step.tick + TICK_RATE
        if step.tick == world.deadline:
            world.rang += 1
        step.sleep(world.deadline if step.tick < world.deadline else None)


def test_a_sleeping_game_steps_only_for_an_action_or_its_tick():
    cluster, ada = seated(Turns(), mirrors=3)
    before = truth(cluster).world.steps
    assert pictures(cluster, ada, 60)[-1].world.steps == truth(cluster).world.steps == before

    ada.act(Warp(7))
    assert pictures(cluster, ada, 1)[0].world.played == [7]
    cluster.run(3)
    assert ada.picture().world == truth(cluster).world
    assert (truth(cluster).world.steps, truth(cluster).world.rang) == (before + 2, 1)


def test_an_input_without_defaults_is_refused_by_name():
    with pytest.raises(TypeError, match=r"input of Bad .* a default for each field"):

        class Bad(Simulation[World, Warp]):
            pass


@pytest.mark.slow
def test_a_story_of_faults_holds_and_finds_a_lost_input(monkeypatch):
    assert simulate(Shove(), 1, mirrors=3, conditions=FAR, faults=2).violation is None

    monkeypatch.setattr("gameod.protocol.inputs.input_queue.same_presses", lambda *_: True)
    monkeypatch.setattr(Shove, "think", lambda _, bot, __: Input(mark=bot.body.mark + 1))
    lossy = Conditions(latency=0.02, loss=0.2, burst=3)
    assert "lost the input" in simulate(Shove(), 1, mirrors=2, conditions=lossy, faults=0).violation


def test_a_round_that_the_operator_holds_is_not_predicted():
    class Rounds(Shove):
        def step(self, world, step):
            world.luck += not step.held

    cluster, ada = seated(Rounds(), conditions=SOUND)
    cluster.admin("a", "hold")
    cluster.run(0.5)
    assert pictures(cluster, ada, 3)[-1].world.luck == truth(cluster).world.luck


def test_bots_think_about_the_present():
    lags = []

    class Watched(Shove):
        def step(self, world, step):
            world.luck = step.tick

        def think(self, bot, nearby):
            lags.append(nearby.tick - nearby.world.luck)

    cluster, _ = seated(Watched(), mirrors=2, bots=1, conditions=SOUND, skill=1)
    lags.clear()
    cluster.run(0.5)
    assert set(lags) == {0, 1}  # a client's bot has seen this tick, and a mirror's the last


def test_a_games_cues_come_once_when_they_are_settled():
    class Bell(Game[Table, Wall, Wall]):
        def start(self, rules, seed):
            return Table()

        def step(self, world, step):
            if step.tick % 10 == 0:
                step.cue("ring", pitch=step.tick)

        def control(self, body, command, nearby):
            return body

        def advance(self, body, ticks):
            return body

        def pose(self, body):
            return Pose(body.x, 0)

    cluster, ada = seated(Bell())
    pitches = [cue.details["pitch"] for _ in frames(cluster, 60) for cue in ada.cues()]
    assert len(pitches) >= 6
    assert pitches == list(range(pitches[0], pitches[-1] + 1, 10))
    assert ada.picture().world == Table()
    assert cluster.log("a") == []
