"""A broadcast goes on from its standby master, and the two never air at once."""

from random import Random

import pytest

from gameod.broadcast.director.director import make_director
from gameod.broadcast.format.cues import CameraShot, Framing
from gameod.broadcast.format.director_orders import CutTo
from gameod.broadcast.format.frames import CHUNK_SECONDS
from gameod.broadcast.relay.status import relay_trouble
from gameod.content.delivery.library import Library
from gameod.net.address import Address
from gameod.testing import Conditions, Network
from tests.broadcast.consoles import DIRECTOR, aired, cues, seated
from tests.broadcast.pairs import OTHER, Pair
from tests.broadcast.shows import GROUP, assert_saw_the_log, watching
from tests.content.scenes import crowd

slow = pytest.mark.slow


def audience(pair, **options):
    """One of each kind, by name. All have come by way of `m`."""
    c = pair.cluster
    c.relay("r", "m")
    pair.run(pair.hosts["m"].node.programme.delay + 5)
    hosts = {"direct": watching(c, **options), "below a relay": watching(c, "r", **options)}
    hosts["sharer"] = watching(c, upload=50_000, multicast=False, **options)
    hosts["behind a peer"] = watching(c, peers=True, multicast=False, **options)
    pair.network.browsers.add(f"s{len(c.spectators) + 1}")
    hosts["browser"] = watching(c, multicast=False, **options)
    return hosts


def assert_can_rewind_to_the_start(host):
    [run] = host.node.playhead().frame_store.runs()
    assert run.start * CHUNK_SECONDS < 10


@pytest.mark.parametrize(
    ("how", "delay"),
    [
        ("power", 0),
        pytest.param("kill", 0, marks=slow),
        pytest.param("stop", 4, marks=slow),
        pytest.param("power", 4, marks=slow),
    ],
)
def test_every_kind_of_spectator_goes_on_from_the_standby_without_a_frozen_frame(how, delay):
    pair = Pair(delay=delay, group=GROUP, password="sesame")
    hosts = audience(pair, password="sesame")
    invite = Address(*GROUP, fingerprint=pair.hosts["m"].node.programme.key.hex())
    hosts["multicast alone"] = pair.cluster.watch(invite, password="sesame")
    pair.run(4)
    assert hosts["behind a peer"].node.fed_by_peer
    pair.end("m", how)
    pair.run(delay + 8)
    assert pair.on_air() == ["n"]
    for host in hosts.values():
        assert_saw_the_log(pair.cluster, host, at_least=3)
        assert_can_rewind_to_the_start(host)
    assert len(pair.assert_recorded_the_log("n", "sesame").broadcasts) == 1


@slow
def test_a_master_that_comes_back_stands_by_and_can_take_over_in_turn():
    pair = Pair(delay=4, director=make_director, cluster_options={"content": crowd(2, 2)})
    host = pair.cluster.watch("m")
    pair.run(8)
    for dead in "mnm":
        pair.end(dead, "kill")
        pair.start(dead, delay=0)
        pair.expect_in_step()
        pair.run(4)
        assert pair.on_air() == [OTHER[dead]]
    assert_saw_the_log(pair.cluster, host)
    assert len({cue.shot for cue in [*cues(host).values()][-40:]}) > 1
    newcomer = watching(pair.cluster, "m", content=Library())
    assert pair.network.run_until(lambda: len(newcomer.node.content.things) == 2, 5)


@slow
def test_no_chunk_airs_before_its_time_and_the_standby_keeps_the_masters_delay():
    pair = Pair(delay=6, paired=False)
    pair.cluster.relay("r", "m")
    pair.start("n", delay=0)
    pair.cluster.relay("q", "n")
    pair.run(12)
    pair.end("m", "kill")
    pair.run(12)
    offsets = {chunk: at - chunk * CHUNK_SECONDS for (_, chunk), at in pair.first_sent.items()}
    usual = min(offset for chunk, offset in offsets.items() if chunk < 25)
    assert usual - 0.06 < min(offsets.values()) <= offsets[max(offsets)] < usual + 0.1


@slow
def test_a_master_that_is_alive_stays_on_the_air_when_the_two_are_cut_apart():
    pair = Pair()
    pair.run(5)
    at_master, at_standby = watching(pair.cluster), watching(pair.cluster, "n")
    pair.cut("m", "n")
    pair.run(8)
    assert pair.on_air() == ["m"]
    assert "waiting for the master" in relay_trouble(pair.hosts["n"].node, pair.hosts["n"].now)
    pair.cut("m", "n", up=True)
    pair.expect_in_step(15)
    pair.run(2)
    assert pair.on_air() == ["m"]
    for host in (at_master, at_standby):
        assert_saw_the_log(pair.cluster, host, at_least=3)


@slow
@pytest.mark.parametrize("fault", ["suspended", "cut off"])
def test_a_master_that_was_only_away_airs_nothing_more_and_stands_by(fault):
    pair = Pair(3, delay=8)
    pair.run(12)
    host = watching(pair.cluster)
    if fault == "suspended":
        pair.network.pause(pair.hosts["m"], 5)
    else:
        pair.cut("m", "nabc")
    pair.run(5.1)
    pair.cut("m", "nabc", up=True)
    pair.run(1)
    pair.expect_in_step(15)
    pair.run(12)
    assert pair.on_air() == ["n"]
    assert_saw_the_log(pair.cluster, host)
    assert len(pair.assert_recorded_the_log("m").broadcasts) == 1


@slow
def test_the_masters_machine_may_take_its_mirror_with_it():
    pair = Pair(3, delay=4)
    pair.run(9)
    host = watching(pair.cluster)
    pair.end("m", "power")
    pair.cluster.kill("a", machine=True)
    pair.run(14)
    assert_saw_the_log(pair.cluster, host)


@slow
def test_with_no_mirror_two_that_find_each_other_again_air_the_ending():
    pair = Pair(delay=10)
    pair.run(14)
    host = watching(pair.cluster)
    last = pair.cluster.log("a")[-1]["seq"]
    pair.cluster.kill("a")
    pair.cut("m", "n")
    pair.run(1.5)
    assert pair.on_air() == []
    pair.cut("m", "n", up=True)
    pair.run(16)
    seqs = [outcome.line["seq"] for outcome in host.node.news()]
    assert (pair.on_air(), seqs) == (["m"], [*range(seqs[0], last + 1)])


@slow
def test_a_mirror_that_has_restarted_cannot_elect_a_second_master():
    pair = Pair()
    pair.run(3)
    key = pair.hosts["m"].node.programme.key
    pair.cut("n", "ma")
    pair.run(3)
    pair.cluster.kill("a")
    pair.cluster.start("a")
    pair.cut("n", "a", up=True)
    pair.run(20)
    assert pair.on_air() == ["m"]
    pair.run(15)
    assert pair.hosts["n"].node.programme.key != key
    pair.cut("n", "m", up=True)
    pair.expect_in_step(15)
    assert (pair.on_air(), pair.hosts["n"].node.programme.key) == (["m"], key)


@slow
@pytest.mark.parametrize(("apart", "winner"), [(0, "n"), (10, "m"), (65, "m")])
def test_mirrors_that_joined_by_naming_one_member_elect_one_master(apart, winner):
    """Mirror a names no other, so by itself it soon founds a match, which master m then airs."""
    pair = Pair(paired=False, cluster_options={"bots": 0})
    for name in "bc":
        pair.cluster.start(name, peers=(Address("a"),))
    pair.run(4)
    assert len(pair.cluster.match("a").view.members) == 3
    pair.start("n")
    pair.expect_in_step()
    pair.run(1)
    pair.cut("a", "bcn")
    pair.cut("m", "bc")
    pair.run(apart)
    pair.cut("m", "n")
    pair.run(5)
    assert pair.on_air() == [winner]


@slow
def test_two_masters_that_follow_different_servers_elect_one():
    pair = Pair(paired=False)
    pair.cluster.start("z", peers=())
    pair.start("n", servers=(Address("z"),))
    pair.expect_in_step()
    pair.run(1)
    pair.cut("m", "n")
    pair.run(5)
    assert pair.on_air() == ["m"]


@slow
def test_a_third_master_is_never_taken_for_the_standby():
    pair = Pair()
    master = pair.hosts["m"].node
    pair.end("n", "kill")
    third = pair.cluster.relay("t", standby=Address("m"), director=None)
    pair.run(6)
    assert master.pairing.contact.fingerprint == Network.fingerprint("n")
    assert third.node.programme is None
    assert "does not reach this master" in third.node.pairing.complaint
    pair.start("n")
    pair.expect_in_step()


@slow
def test_the_master_keeps_its_buffer_if_the_standby_dies_after_the_room_has_closed():
    pair = Pair(paired=False, cluster_options={"bots": 0})
    pair.end("m", "kill")
    den = Address("a", room="den")
    player = pair.cluster.join(den)
    for name in "mn":
        pair.start(name, servers=(den,), delay=120)
        pair.run(4)
    pair.expect_in_step()
    key = pair.hosts["m"].node.programme.key
    player.node.leave()
    rooms = pair.cluster.mirrors["a"].node.rooms
    assert pair.network.run_until(lambda: not rooms.named("den"), 90)
    pair.end("n", "kill")
    pair.run(3)
    assert pair.on_air() == ["m"]
    assert pair.hosts["m"].node.master.delay_buffers[0].programme.key == key


@slow
def test_the_standby_keeps_the_masters_title_in_its_next_broadcast():
    pair = Pair(paired=False, title="The final")
    standby = pair.start("n", title="").node
    pair.expect_in_step()
    pair.end("m", "stop")
    pair.run(1)
    pair.cluster.admin("n", "delay", "1")
    assert pair.network.run_until(lambda: standby.programme.delay == 1, 15)
    assert standby.programme.title == "The final"


@slow
def test_the_audience_learns_of_a_later_standby_and_follows_it_into_its_next_broadcast():
    pair = Pair(paired=False)
    hosts = audience(pair)
    pair.start("n")
    pair.run(6)
    pair.end("m", "power")
    pair.run(6)
    for host in hosts.values():
        assert_saw_the_log(pair.cluster, host, at_least=3)
    pair.cluster.admin("n", "delay", "1")
    assert pair.network.run_until(lambda: all(h.node.delay == 5 for h in hosts.values()), 45)


@slow
def test_a_change_of_delay_that_is_still_in_the_buffer_survives():
    pair = Pair(delay=5)
    host = pair.cluster.watch("m")
    pair.run(10)
    with pytest.raises(ValueError, match="on the air"):
        pair.cluster.admin("n", "delay", "6")
    pair.cluster.admin("m", "delay", "6")
    pair.run(1)
    pair.end("m", "kill")
    pair.run(30)
    assert host.node.delay == 10
    assert_saw_the_log(pair.cluster, host, frozen=host.node.frozen_frames)
    pair.assert_recorded_the_log("n")


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"secret": "x" * 32}, "wrong secret"),
        ({"password": ""}, "the same --password-file"),
        ({"servers": (Address("a", room="other"),)}, "another room"),
    ],
)
def test_one_that_does_not_suit_gets_nothing_and_airs_nothing(wrong, complaint):
    pair = Pair(paired=False, password="sesame")
    stranger = pair.start("n", **wrong).node
    pair.run(4)
    assert complaint in pair.said("n")
    assert stranger.programme is None
    assert pair.hosts["m"].node.lineage[1:] == []


def test_two_that_start_together_make_one_broadcast():
    pair = Pair(paired=False)
    pair.end("m", "kill")
    first, second = pair.start("m").node, pair.start("n").node
    pair.expect_in_step(2)
    pair.run(1)
    assert len(pair.on_air()) == 1
    assert first.programme == second.programme is not None


@slow
def test_orders_and_speech_that_wait_still_air_and_the_console_moves_to_the_standby():
    pair = Pair(delay=12, director_secret=DIRECTOR)
    host = pair.cluster.watch("n")
    pair.run(14)
    console = seated(pair.cluster, back=2).node
    chunk, shot = int(console.position), CameraShot(Framing.ORBIT, (1,))
    console.order(CutTo(chunk, shot))
    console.speak(chunk, b"\1a")
    pair.run(0.5)
    pair.end("m", "kill")
    pair.run(1)
    assert pair.network.run_until(lambda: console.rolling, 3)
    later = int(console.position)
    console.speak(later, b"\1b")
    pair.run(14)
    assert cues(host)[chunk].shot == shot != cues(host)[chunk + 12].shot
    voices = {number: layers.voice for number, layers in aired(host).items() if layers.voice}
    assert voices == {chunk: b"\0\1a", later: b"\0\1b"}


@slow
def test_the_standby_passes_on_its_audiences_chat_and_sends_a_console_to_the_master():
    pair = Pair(director_secret=DIRECTOR)
    pair.run(5)
    host = watching(pair.cluster, "n")
    host.node.say("ada", "hello")
    console = pair.cluster.console("d", "n", DIRECTOR).node
    pair.run(3)
    remarks = [remark.text for layers in aired(host).values() for remark in layers.remarks]
    assert (remarks, console.rolling) == (["hello"], True)


@slow
def test_a_console_stays_with_a_master_that_is_alive():
    pair = Pair(paired=False, director_secret=DIRECTOR)
    pair.start("n", director_secret="")
    console = seated(pair.cluster).node
    pair.run(2)
    pair.cut("d", "m")
    pair.run(7)
    pair.cut("d", "m", up=True)
    assert pair.network.run_until(lambda: console.rolling, 5)
    pair.end("n", "power")
    pair.cluster.admin("m", "delay", "1")
    assert pair.network.run_until(lambda: console.rolling and console.buffer.programme.delay, 6)


def strike(pair, random):
    """One fault of the masters, and its repair."""
    name = random.choice("mn")
    fault = random.choice(["kill", "power", "stop", "pause", "apart", "alone"])
    seconds = random.uniform(0, 4)
    cut_from = {"apart": OTHER[name], "alone": OTHER[name] + "abc"}.get(fault, "")
    if fault == "pause":
        pair.network.pause(pair.hosts[name], seconds)
    elif not cut_from:
        pair.end(name, fault)
    pair.cut(name, cut_from)
    pair.run(seconds)
    pair.cut(name, cut_from, up=True)
    if name not in pair.hosts:
        pair.start(name)
    pair.run(2)
    pair.expect_in_step(20)


def survives_faults(seed):
    random = Random(seed)
    lossy = Conditions(latency=random.uniform(0.002, 0.04), jitter=0.01, loss=0.02)
    options = {"seed": seed, "conditions": lossy, "drift": 1e-4}
    pair = Pair(random.choice([1, 3]), options, delay=random.choice([0, 2, 6]))
    pair.cluster.relay("r", "m")
    pair.run(10)
    pair.network.browsers.add("s3")
    hosts = [pair.cluster.watch(name) for name in "mrm"]
    pair.run(4)
    frozen_on_joining = [host.node.frozen_frames for host in hosts]  # until a lost packet is resent
    assert max(frozen_on_joining) <= 15
    for _ in range(3):
        strike(pair, random)
        pair.run(random.uniform(2, 4))
    pair.run(12)
    assert len(pair.on_air()) == 1
    for host, frozen in zip(hosts, frozen_on_joining, strict=True):
        assert_saw_the_log(pair.cluster, host, frozen=frozen)
        assert len(list(host.node.playhead().frame_store.runs())) == 1
    pair.assert_recorded_the_log(pair.on_air()[0])


@slow
@pytest.mark.parametrize("seed", [0, 933, 1474])
def test_no_outcome_is_lost_or_repeated_through_any_faults_of_the_masters(seed):
    survives_faults(seed)
