import statistics
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gameod.client.picture import Status
from gameod.content.codecs.unit import Kind, Unit
from gameod.content.delivery.library import Library
from gameod.content.delivery.messages import Got, Look, Want
from gameod.content.delivery.pack_index import PackIndex
from gameod.content.delivery.pack_server import THINGS, THINGS_AT_ONCE, PackServer
from gameod.content.delivery.schedule import Method
from gameod.content.delivery.viewer_scope import BROADBAND as FULL_SPEED
from gameod.content.delivery.viewer_scope import Region, optimal, sight
from gameod.content.pack.file import Pack
from gameod.content.pack.scene import Key, Thing
from gameod.games.racing.state import Drive
from gameod.net.framing import frame
from gameod.net.message import Malformed, encode
from gameod.testing import Conditions
from tests.clusters import car, cluster, driving
from tests.content.scenes import BROADBAND, LAN, MODEM, SCOPE, Draft, crowd, serving, viewer


class Shelf:
    """A store in memory, which also notes what is saved and in what order."""

    def __init__(self):
        self.records, self.saved = {}, []

    @property
    def empty(self):
        return not self.records

    def load(self, name):
        return list(self.records.get(name, ()))

    def save(self, name, index, offset, record):
        self.records.setdefault(name, [])[index:] = [record]
        self.saved.append((name, index))


def held(library, unit):
    return library.units[unit].count if unit in library.units else 0


@pytest.mark.parametrize("returning", [False, True])
def test_bases_in_sight_come_first_by_angle_then_distance_and_prefetching_last(returning):
    draft, shelf = Draft(), Shelf()
    shelf.records = {b"of another server": []} if returning else {}
    places = [(180, 90), (100, 20), (0, 90), (35, 10), (2, 50), (-5, 20), (0, 101)]
    behind_far, aside, ahead_far, edge, centre_far, centre, outside = [
        draft.thing(*place) for place in places
    ]
    c = serving(draft.pack())
    _, library = viewer(c, LAN, shelf)
    c.run(2)
    shapes = [each for each in shelf.saved if library.units[each[0]].kind is Kind.MESH]
    first, second = [centre, centre_far, edge], [ahead_far, aside]
    assert shapes[:8] == [(u, 0) for u in first + second] + [(u, 1) for u in first]
    regions = [1 + (u in second) + 2 * (u == behind_far) for u, _ in shapes[5:]]
    assert regions == sorted(regions)
    assert (held(library, behind_far) > 1, held(library, outside), len(library.things)) == (1, 0, 6)


def test_turning_round_changes_the_order_at_once():
    draft = Draft()
    ahead, behind = (draft.thing(bearing, 20, records=200) for bearing in (0, 180))
    c = serving(draft.pack())
    _, library = viewer(c)
    c.run(0.6)
    assert held(library, ahead) > 10 * held(library, behind) == 10
    library.look(0, 0, 180)
    c.run(0.2)
    before = held(library, ahead)
    c.run(0.5)
    assert (held(library, ahead), held(library, behind) > 40) == (before, True)


def test_what_is_sent_grows_with_bandwidth_capacity_and_nearness():
    def records(link=LAN, capacity=1, metres=5, bearing=0):
        draft = Draft()
        shape = draft.thing(bearing, metres, records=21)
        c = serving(draft.pack())
        _, library = viewer(c, link)
        library.look(0, 0, 0, capacity=capacity)
        c.run(15 if link is MODEM else 3)
        return held(library, shape)

    assert records() == 21
    assert records(capacity=0) == records(link=MODEM) == 16
    assert (records(metres=95), records(bearing=180)) == (17, 16)


def test_an_idle_link_finishes_the_textures_in_view():
    draft = Draft()
    texture = draft.noise(21, Kind.TEXTURE)
    shape = draft.thing(0, 50, texture=texture, records=21)
    c = serving(draft.pack())
    _, library = viewer(c, LAN)
    library.look(0, 0, 0, capacity=0)
    c.run(2)
    assert held(library, shape) < held(library, texture) == 21


def test_a_shared_unit_is_sent_once():
    draft = Draft()
    texture, shape = draft.noise(4, Kind.TEXTURE), draft.noise(4)
    for number in range(20):
        draft.thing(number, 5, shape if number % 2 else None, texture, records=4)
    c = serving(pack := draft.pack())
    _, library = viewer(c)
    c.run(2)
    assert library.bytes_received == sum(len(r) for u in pack.units.values() for r in u.records)


def test_a_moving_thing_comes_when_it_enters_the_scope():
    draft = Draft()
    keys = Key(0, (100_000, 0, 0)), Key(10_000, (0, 0, 0))
    shape = draft.thing(0, 1000, keys=keys)
    c = serving(draft.pack())
    _, library = viewer(c)
    c.run(8)
    assert held(library, shape) == 0
    c.run(2.2)
    assert held(library, shape) > 0


places = st.integers(-200_000, 200_000)


@given(st.lists(st.tuples(places, places, st.integers(0, 150_000)), max_size=30), places, places)
def test_the_grid_finds_exactly_the_things_whose_scopes_meet_the_viewers(spots, x, y):
    draft = Draft()
    draft.things = [Thing(bytes(16), (a, b, 0), scope, 0) for a, b, scope in spots]
    found = sorted(index for _, index in PackIndex(draft.pack()).seen(Look(x, y, 0), 0))
    reach = [abs(complex(a - x, b - y)) <= scope + 100 * SCOPE for a, b, scope in spots]
    assert found == [index for index, near in enumerate(reach) if near]


def test_a_large_thing_counts_as_visible_when_only_its_edge_is():
    small, large = (Thing(bytes(16), (0, 2000, 0), 0, radius) for radius in (100, 1900))
    regions = [sight(Look(0, 0, 0), 10_000, t, 0, 2000).region for t in (small, large)]
    assert regions == [Region.POTENTIAL, Region.VISIBLE]
    assert optimal(101, sight(Look(0, 2000, 0), 10_000, large, 0, 2000), FULL_SPEED, 1) == 101


def test_a_game_gets_any_file_by_name_byte_for_byte():
    draft, data = Draft(), bytes(range(256)) * 400
    draft.file("maps/Łódź.bin", data)
    c = serving(draft.pack())
    _, library = viewer(c)
    assert (library.file("maps/Łódź.bin"), library.file("absent")) == (None, None)
    c.run(1)
    assert library.file("maps/Łódź.bin") == data
    with pytest.raises(KeyError):
        library.file("absent")


def test_units_that_end_alike_both_arrive():
    draft = Draft()
    for name in "xy":
        draft.preload[name] = draft.unit(Kind.FILE, [name.encode(), b"same", b"end"])
    c = serving(draft.pack())
    _, library = viewer(c)
    c.run(1)
    assert [library.named(name).bodies[1:] for name in "xy"] == [[b"same", b"end"]] * 2


def test_a_server_without_content_says_so_and_a_bot_is_sent_none():
    c = serving(None)
    _, library = viewer(c)
    c.run(0.5)
    assert (library.covered, library.setting) == (True, None)
    with pytest.raises(KeyError):
        library.named("floor")
    c = serving(crowd())
    c.join("a")
    c.run(2)
    assert c.network.bytes_sent("a", "p1") < 6000


def test_a_returning_player_downloads_only_what_is_missing_or_damaged():
    c, shelf = serving(crowd(12, 6)), Shelf()
    host, first = viewer(c, store=shelf)
    c.run(0.5)
    c.network.stop(host)
    assert 0 < first.bytes_received < 80_000
    viewer(c, store=shelf)
    c.run(3)
    assert len(shelf.saved) == len(set(shelf.saved))
    _, third = viewer(c, store=shelf)
    c.run(2)
    assert (third.covered, len(third.things), third.bytes_received) == (True, 12, 0)
    name = max(shelf.records, key=lambda name: len(shelf.records[name]))
    whole = list(shelf.records[name])
    shelf.records[name][2] = b"rot" + whole[2][3:]
    _, fourth = viewer(c, store=shelf)
    c.run(2)
    assert (shelf.records[name], fourth.bytes_received) == (whole, sum(map(len, whole[2:])))


def test_two_clients_may_fill_one_empty_store_at_once():
    c, shelf = serving(crowd(12, 6)), Shelf()
    players = [viewer(c, link, shelf) for link in (BROADBAND, Conditions(0.1, rate=100_000))]
    c.run(4)
    assert all(host.node.status is Status.PLAYING and lib.covered for host, lib in players)


@pytest.mark.parametrize("end", ["kill", "drain"])
def test_a_download_resumes_on_another_mirror(end):
    draft = Draft()
    draft.preload["big"] = draft.noise(300)
    c = serving(pack := draft.pack(), 3)
    host, library = viewer(c)
    c.run(1)
    assert 0 < library.named("big").count < 200
    getattr(c, end)("a")
    c.run(4)
    [unit] = pack.units.values()
    assert (library.named("big").bodies, host.node.figures.failovers) == (unit.bodies(), 1)
    assert library.bytes_received == sum(map(len, unit.records))


def test_content_goes_on_after_its_stream_alone_is_lost():
    draft = Draft()
    draft.preload["big"] = draft.noise(300)
    c = serving(draft.pack())
    host, library = viewer(c, ready=False)
    c.run(1)
    for machine in (host, c.mirrors["a"]):
        [stream] = machine.ends
        machine.node.closed(stream, "connection reset", machine.now)
    c.run(4)
    assert (library.named("big").complete, host.node.status) == (True, Status.PLAYING)


def test_content_fills_a_link_and_delays_play_by_under_20_ms():
    def play(pack):
        c = serving(pack, bots=3)
        host, library = viewer(c, skill=2)
        c.run(1)
        pings, before = [], library.bytes_received
        for _ in range(70):
            c.run(0.1)
            pings.append(host.node.figures.ping_ms)
        return statistics.mean(pings), (library.bytes_received - before) / 7

    (quiet, _), (loaded, rate) = play(None), play(crowd())
    assert rate > 0.85 * BROADBAND.rate
    assert loaded - quiet < 20


def test_a_long_round_trip_does_not_leave_the_link_idle():
    c = serving(crowd())
    _, library = viewer(c, Conditions(latency=0.15, rate=BROADBAND.rate))
    c.run(4)
    before = library.bytes_received
    c.run(3)
    assert (library.bytes_received - before) / 3 > 0.75 * BROADBAND.rate


def test_on_a_modem_content_takes_what_play_leaves_and_keeps_the_queue_short():
    c = serving(crowd(), bots=3)
    host, library = viewer(c, MODEM)
    assert c.network.run_until(lambda: library.covered, 7)
    c.run(2)
    pings, before = [], c.network.bytes_sent("a", host.name)
    for _ in range(40):
        c.run(0.1)
        pings.append(host.node.figures.ping_ms)
    assert (c.network.bytes_sent("a", host.name) - before) / 4 > 0.85 * MODEM.rate
    assert max(pings) < 260


def test_on_a_modem_play_makes_room_for_the_first_view_and_then_takes_it_back():
    c = cluster(1, ["countdown_seconds=0"], content=crowd(320, 4), bots=7)
    c.run(5)
    (host, library), updates = viewer(c, MODEM), []
    c.network.tamper = lambda data, source, _: updates.append(source[0]) or data

    def datagrams_in_a_second():
        updates.clear()
        c.run(1)
        return updates.count("a")

    c.run(2.5)
    assert (4 < datagrams_in_a_second() < 15, library.covered) == (True, False)
    assert c.network.run_until(lambda: library.covered, 6)
    c.run(1)
    assert (datagrams_in_a_second() >= 19, host.node.figures.failovers) == (True, 0)


def test_on_a_modem_play_goes_on_while_the_scene_comes():
    c = serving(crowd(), bots=15)
    host, library = viewer(c, MODEM)
    assert c.network.run_until(lambda: library.covered, 7)
    driving(c, host)
    host.node.command(Drive(90))
    c.run(3)
    assert car(c, "a", host).corners == 1
    figures = host.node.figures
    assert (figures.failovers, figures.transport, figures.longest_gap_ms < 600) == (0, "udp", True)


@pytest.mark.parametrize(
    ("method", "counts"),
    [(Method.WHOLE_OBJECTS, (0, 40)), (Method.UNORDERED, (13, 13)), (Method.BASES_ONLY, (1, 1))],
)
def test_the_papers_other_methods_differ_as_it_says(method, counts):
    draft, shelf = Draft(), Shelf()
    shapes = [draft.thing(bearing, 20, records=40) for bearing in (180, 0)]
    c = serving(draft.pack(), make_pack_server=partial(PackServer, method=method))
    viewer(c, store=shelf)
    c.run(2)
    early = [name for name, _ in shelf.saved if name in shapes][: sum(counts)]
    assert tuple(map(early.count, shapes)) == counts
    assert (len(shelf.saved) == 4) == (method is Method.BASES_ONLY)


def test_whole_objects_are_finished_once_begun_and_the_narrow_c_sends_only_what_is_in_view():
    def counts(method):
        draft = Draft()
        shapes = [draft.thing(bearing, 20, records=200) for bearing in (0, 180)]
        c = serving(draft.pack(), make_pack_server=partial(PackServer, method=method))
        _, library = viewer(c)
        c.run(0.6)
        early = held(library, shapes[1])
        library.look(0, 0, 180)
        c.run(1.5)
        return early, held(library, shapes[0]) == 200

    assert counts(Method.WHOLE_OBJECTS) == (0, True)
    assert counts(Method.UNORDERED_IN_VIEW) == (0, False)


def test_a_damaged_record_is_refused_in_one_line():
    pack = crowd(1)
    shape = next(unit for unit in pack.units.values() if unit.kind is Kind.MESH)
    forged = Unit(shape.name, shape.kind, [shape.records[0], b"forged", *shape.records[2:]])
    c = serving(Pack(pack.scene, {**pack.units, shape.name: forged}))
    host, library = viewer(c)
    c.run(0.5)
    assert host.node.problem.endswith("a record of content is damaged")
    assert held(library, shape.name) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (frame(encode(Got(10**9))), "never sent"),
        (b"\xff\xff\xff\xff", "over the limit"),
        (frame(b"\xc1"), "bad input"),
        (frame(encode(Want("x"))) * 5000, "asked for by name"),
    ],
    ids=["credit", "size", "noise", "flood"],
)
def test_bad_input_on_the_channel_closes_that_connection_alone(data, cause):
    c = serving(crowd(4))
    (bad, _), (good, library) = viewer(c), viewer(c)
    c.run(0.5)
    bad.node._endpoint.write_content(bad.node._failover.home.connection, data)
    c.run(1)
    assert cause in bad.node.problem
    assert (good.node.status, library.covered) == (Status.PLAYING, True)


@given(st.lists(st.binary(max_size=60), max_size=4))
def test_arbitrary_messages_never_crash_a_library(messages):
    library = Library()
    try:
        for message in messages:
            library.received(frame(message), 0)
    except Malformed:
        return
    assert library.bytes_received == 0


def test_restless_viewers_take_turns_to_be_planned_for_and_a_newcomer_goes_first(monkeypatch):
    draft = Draft()
    for bearing in range(0, 360, 3):
        draft.thing(bearing, 30, records=1)
    c, looked_at, seen = serving(draft.pack()), [], PackIndex.seen
    restless = [viewer(c, LAN)[1] for _ in range(16)]
    c.run(1)
    monkeypatch.setattr(
        PackIndex, "seen", lambda *given: looked_at.append(given[1]) or seen(*given)
    )
    for step in range(20):
        for number, library in enumerate(restless):
            library.look(number, 0, 10 * step)
        if step == 15:
            _, newcomer = viewer(c, LAN)
        c.run(0.1)
    assert THINGS < 120 * len(looked_at) < 2 * THINGS + THINGS_AT_ONCE
    assert {look.x for look in looked_at[-40:]} == {100 * number for number in range(16)}
    assert newcomer.covered
