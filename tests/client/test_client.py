import math
from itertools import pairwise

import pytest

from gameod.client.picture import Status
from gameod.game import Outcome
from gameod.games.racing.crossings import Staged
from gameod.games.racing.state import ACCELERATION, MAX_IDLE, MAX_SPEED, TURN_LOSS, Drive
from gameod.net.message import encode
from gameod.protocol.mirror_player import Commands
from gameod.testing import Conditions
from tests.clusters import ROOMY, assert_one_log, car, cluster, driving, lines
from tests.games.staging import aimed
from tests.server.test_connections import link_of


def frame(c, host):
    c.run(1 / 60)
    c.network.poll(host)
    return host.node.picture()


def alone(latency=0.005):
    c = cluster(1, rules=ROOMY, conditions=Conditions(latency=latency))
    host = c.join("a")
    driving(c, host)
    return c, host


@pytest.mark.parametrize("ping", [0.002, 0.1, 0.4, 1.0])
def test_the_own_car_answers_in_the_next_frame_and_the_home_agrees(ping):
    c, host = alone(ping / 2)
    client, corners = host.node, []
    for turn in (90, -30, -45, 1, 20):
        heading = frame(c, host).bodies[client.me].facing
        client.command(Drive(turn, 1))
        shown = frame(c, host).bodies[client.me]
        assert shown.facing == (heading + turn) % 360
        corners.append(shown.body.line)
        c.run(0.1)
    c.run(ping + 0.5)
    walls = [wall.line for wall in client.nearby.scenery.values()]
    assert [*walls[1:], car(c, "a", host).line] == corners
    assert client.figures.ping_ms == pytest.approx(1000 * ping, abs=3)


def test_two_taps_within_one_tick_both_count():
    c, host = alone()
    heading = car(c, "a", host).heading
    host.node.command(Drive(90))
    host.node.command(Drive(90))
    c.run(0.5)
    assert (car(c, "a", host).corners, car(c, "a", host).heading) == (2, (heading + 180) % 360)


def test_after_100_taps_control_returns_at_once():
    c, host = alone()
    for _ in range(100):
        host.node.command(Drive(1))
    c.run(0.1)
    heading = frame(c, host).bodies[host.node.me].facing
    host.node.command(Drive(90))
    assert frame(c, host).bodies[host.node.me].facing == (heading + 90) % 360
    c.run(0.5)
    assert car(c, "a", host).heading == (heading + 90) % 360
    assert car(c, "a", host).corners <= 7


@pytest.mark.parametrize("shift", [-(10**9), -30, 10**9])
def test_commands_stamped_in_the_past_or_future_rewrite_nothing_and_gain_no_speed(shift):
    c, host = alone()
    published, start = c.match("a").frontier, car(c, "a", host)
    pushes = [(n, published + shift + n, encode((0, 1))) for n in range(1, 60)]
    link_of(host).send_message(Commands(1, 0, [*pushes, (60, published + shift, encode((90, 0)))]))
    c.run(1.2)
    now = car(c, "a", host)
    [wall] = c.match("a").state.timeline.scenery.values()
    assert wall.length >= start.distance
    ticks = c.settled("a") - published
    assert now.speed <= start.speed + ACCELERATION * (ticks + MAX_IDLE) - 90 * TURN_LOSS
    assert wall.length + now.distance <= start.distance + (ticks + 1) * (now.speed + 90 * TURN_LOSS)


def test_a_player_at_400_ms_cuts_off_one_at_20_ms_with_no_wall_in_published_time():
    cars = [aimed(0, 40_000), aimed(0, 46_000, at=(200_000_000, 203_000_000))]
    c = cluster(2, rules=[*ROOMY, "min_players=2"], game=Staged(cars))
    c.network.change("p1", "a", latency=0.2)
    far = c.join("a", "far")
    c.run(3)
    near = c.join("b", "near")
    driving(c, far, near)
    c.network.poll(far)
    far.node.command(Drive(90))
    published, turn_tick = c.match("a").frontier, far.node.own_tick
    assert c.network.run_until(
        lambda: near.node.nearby.tracks[far.node.me].states[-1][1].corners, 1, 0.005
    )
    assert near.node.nearby.tracks[far.node.me].states[-1][0] == turn_tick > published
    c.run(1)
    [crash] = lines(c, "b", "crash")
    assert (crash["player"], crash["wall_of"]) == ("near", "far")
    assert_one_log(c)


@pytest.mark.parametrize("stalled", ["client", "home", "other mirror"])
def test_at_top_speed_a_500_ms_stall_tunnels_through_nothing(stalled):
    cars = [aimed(90, 1000, MAX_SPEED), aimed(0, 32_000, MAX_SPEED)]
    c = cluster(2, rules=[*ROOMY, "min_players=2"], game=Staged(cars))
    wall = c.join("a", "wall")
    c.run(1)
    runner = c.join("b", "runner")
    driving(c, wall, runner)
    c.network.pause({"client": runner, "home": c.mirrors["b"]}.get(stalled, c.mirrors["a"]), 0.5)
    c.run(2)
    [crash] = lines(c, "a", "crash")
    assert (crash["player"], crash["wall_of"], crash["at"]) == ("runner", "wall", [200, 200])


def test_a_loop_that_stops_for_5_seconds_resumes_without_a_burst_or_a_lost_seat():
    c = cluster(1, rules=ROOMY, bots=2)
    host, other = c.join("a"), c.join("a")
    driving(c, host, other)
    c.network.pause(host, 5)
    c.run(4.99)
    sent = c.network.bytes_sent(host.name, "a")
    c.run(0.25)
    assert c.network.bytes_sent(host.name, "a") - sent < 8 * 80
    host.node.command(Drive(90))
    c.run(0.5)
    assert (host.node.status, host.node.figures.failovers) == (Status.PLAYING, 0)
    assert car(c, "a", host).corners == 1
    assert abs(host.node.own_tick - other.node.own_tick) <= 1
    assert other.node.figures.longest_gap_ms < 60


def test_other_cars_glide_through_corrections():
    c = cluster(2, rules=ROOMY, conditions=Conditions(latency=0.04, jitter=0.02, loss=0.1))
    c.expect_whole(5)
    driver, watcher = c.join("a"), c.join("b", ready=True)
    driving(c, driver, watcher)
    seen = []
    for number in range(300):
        if number % 40 == 0 and number < 200:
            driver.node.command(Drive(90 if number % 80 else -90))
        picture = frame(c, watcher)
        seen.append(picture.bodies[driver.node.me])
    steps = [math.dist((a.x, a.y), (b.x, b.y)) for a, b in pairwise(seen)]
    assert max(steps) < 2 * MAX_SPEED * 1000
    assert seen[-1].tick == pytest.approx(picture.tick)
    assert math.dist((seen[-1].x, seen[-1].y), seen[-1].body.position) < 1000 * seen[-1].body.speed
    assert seen[-1].body.corners == 5


def test_every_player_sees_the_same_race_as_the_log_whatever_their_mirror():
    c = cluster(bots=2, conditions=Conditions(latency=0.02, jitter=0.02, loss=0.1))
    c.expect_whole(5)
    hosts = [c.join(name, skill=2) for name in "abc"]
    c.run(6)
    c.drain("b")
    c.run(6)
    logged = [(line["type"], line["tick"], line.get("player")) for line in c.log("a")]
    for host in hosts:
        news = [n for n in host.node.news() if isinstance(n, Outcome)]
        seen = [(n.type, n.tick, n.details.get("player")) for n in news][:-3]
        start = logged.index(seen[0])
        assert len(seen) > 10
        assert seen == logged[start : start + len(seen)]


def test_a_client_gives_up_with_one_line_when_every_mirror_is_gone():
    c, host = alone()
    c.kill("a")
    c.run(1)
    assert host.node.status is Status.MOVING
    c.run(21)
    assert "the connection is lost" in host.node.problem
