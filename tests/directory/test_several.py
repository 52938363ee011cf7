"""Several directories, their secret, and the records that they share."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.directory import shared
from gameod.directory.credentials import fleet_key, make_credentials
from gameod.directory.directories import Directories
from gameod.directory.directory import Directory
from gameod.directory.listed import Publicity
from gameod.directory.messages import LEASE_SECONDS, Register, RelayClaim, wrap
from gameod.directory.registry import Registration
from gameod.directory.shared import SharedRegistry
from gameod.net.address import Address
from tests.directory.fleets import DIRECTORY, SECRET, Fleet, programme
from tests.directory.test_leases import warnings
from tests.directory.test_limits import DOOR, figures

BOTH = Directories([DIRECTORY, Address("e")])


def entry(key="0", source="x"):
    return Registration(source, DOOR, figures(key))


def listed(registry):
    return [each for group in registry.groups("") for each in group]


@pytest.mark.parametrize("machine", [False, True])
def test_whichever_directory_answers_is_used(machine):
    fleet = Fleet()
    other = fleet.start("e", Directory)
    fleet.server("a", publicity=Publicity(directory=BOTH))
    browser = fleet.browser(directory=BOTH).node
    fleet.run(4)
    fleet.network.stop(fleet.directory, machine)
    newcomer = fleet.browser(directory=BOTH).node
    assert fleet.network.run_until(lambda: newcomer.entries, 1.5)
    assert not fleet.network.run_until(lambda: browser.problem or not browser.entries, 20)

    fleet.network.stop(other)
    assert fleet.network.run_until(lambda: browser.problem, 14)
    assert "cannot list d:" in browser.problem
    assert "cannot list e:" in browser.problem
    fleet.start_directory()
    assert fleet.network.run_until(lambda: browser.entries and not browser.problem, 9)


def test_only_those_with_the_secret_register_and_anyone_browses():
    fleet = Fleet(key=fleet_key(SECRET))
    servers = [
        fleet.server(name, publicity=Publicity(directory=Directories([DIRECTORY], s), title=name))
        for name, s in (("a", SECRET), ("b", ""), ("c", SECRET.upper()))
    ]
    fleet.run(2)
    assert [each.title for each in fleet.look()] == ["a"]
    none, (lacking,), (wrong,) = map(warnings, servers)
    assert none == []
    assert "give --directory-secret-file" in lacking
    assert "not the one in --directory-secret-file" in wrong


@pytest.mark.parametrize("key", [b"", b"the fleet's"])
def test_a_warrant_is_good_on_its_own_connection_alone(key):
    fleet, shown = Fleet(key=key), []

    def register(title):
        def words(binding):
            shown.append(make_credentials(bytes(32), key, binding))
            claim = RelayClaim(programme(title=title), 0, 1, 1)
            return [wrap(Register(shown[0], DOOR, claim))]

        script = fleet.script("x", words)
        fleet.run(0.1)
        return script

    owner, copier = register("Mine"), register("Replaced")
    assert (owner.farewell, copier.answers) == (None, [])
    assert ("secret" if key else "no proof of owning") in copier.farewell
    assert [each.title for each in fleet.look()] == ["Mine"]


def test_a_new_directory_answers_once_it_has_the_fleets_records_and_counts_them_once():
    fleet = Fleet()
    fleet.network.stop(fleet.directory)
    registry = SharedRegistry(b"", 1e9)
    fleet.start_directory(registry=registry, most_per_address=1)
    browser = fleet.browser().node
    fleet.run(1)
    assert not browser.settled
    lease = make_credentials(fleet._count.to_bytes(32), b"", b"").owner.hex()
    registry.learn({lease: entry()}, fleet.directory.now)
    assert fleet.network.run_until(lambda: browser.entries, 0.5)
    same = fleet.pretend("x", programme())
    another = fleet.pretend("x", programme(1))
    fleet.run(0.1)
    assert (same.farewell, registry.count()) == (None, 1)
    assert "one address may register 1" in another.farewell


def test_a_record_counts_only_under_its_own_name_and_secret():
    registry = SharedRegistry(b"ours", 0)
    registry.put("a", entry(), 0)
    record = registry.records["a"]
    assert registry.open("a", record) == entry()
    assert registry.open("b", record) is registry.open("a", record[:-1]) is None
    assert SharedRegistry(b"", 0).open("a", record) is None


def test_the_fleets_records_outlast_its_silence_by_a_lease_and_never_overfill(monkeypatch):
    monkeypatch.setattr(shared, "MAX_REGISTRATIONS", 2)
    registry = SharedRegistry(b"", 0)
    others = {name: entry(name) for name in "abc"}
    registry.learn(others, 0)
    assert listed(registry) == [entry("a"), entry("b")]
    del others["a"]
    registry.learn(others, 0)
    registry.put("b", entry("b"), 9)
    registry.expire(LEASE_SECONDS)
    assert listed(registry) == [entry("b"), entry("c")]
    registry.expire(LEASE_SECONDS + 1)
    assert listed(registry) == [entry("b")]


_leases, _entries = st.sampled_from("abc"), st.builds(entry, st.sampled_from("012"), st.text("xy"))


@settings(max_examples=40)
@given(st.lists(_leases | st.tuples(_leases, _entries) | st.dictionaries(_leases, _entries)))
def test_the_list_is_its_own_registrations_over_the_fleets(steps):
    registry, own, others = SharedRegistry(b"", 0), {}, {}
    for step in steps:
        if isinstance(step, dict):
            registry.learn(others := step, 0)
        elif isinstance(step, tuple):
            registry.put(*step, 0)
            own[step[0]] = step[1]
        else:
            registry.remove(step)
            own.pop(step, None)
        assert sorted(listed(registry), key=repr) == sorted((others | own).values(), key=repr)
        assert {lease: registry.open(lease, r) for lease, r in registry.records.items()} == own
