"""Who gets which port, on the simulated network."""

from random import Random

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from gameod.gateway.client import GatewayAccess
from gameod.gateway.gateway import MAX_GUESTS
from gameod.gateway.reservations import KEPT_PER_LEASE, Reservation, Reservations
from gameod.net.endpoint import EndpointNode
from gameod.protocol.handshake import new_endpoint
from gameod.testing import Network
from gameod.testing.gateway import GATEWAY, SimulatedGateway

SECRET = "the secret of this gateway"


class Site:
    """A gateway, and hosts that do nothing but hold their leases."""

    def __init__(self, **settings):
        self.network = Network()
        self.gateway = SimulatedGateway(self.network, **settings)
        self.hosts = {}

    def start(self, machine, port=1, access=None, seed=None):
        def build(now):
            return EndpointNode(new_endpoint(lambda now: now + 0.05, None, Random(1), now))

        host = self.hosts[machine, port] = self.network.start(machine, port, build)
        lease = self.gateway.attach(host, access, seed)
        self.network.run(0.5)
        return lease

    def stop(self, machine, port=1, power_cut=False):
        self.network.stop(self.hosts.pop((machine, port)), power_cut)
        self.network.run(0.1)

    def restart_gateway(self):
        self.gateway.kill()
        self.gateway.start()


def port_of(lease):
    assert lease.problem is None
    return lease.granted.port


def test_a_port_stays_its_hosts_when_either_end_restarts():
    site = Site(ports=range(7500, 7503))
    first = {name: port_of(site.start(name)) for name in "ab"}
    site.stop("a")
    site.stop("b", power_cut=True)
    assert port_of(site.start("b")) == first["b"], "before the old lease has run out"
    site.restart_gateway()
    assert port_of(site.start("c")) not in first.values()
    assert port_of(site.start("a")) == first["a"]


def test_a_running_host_gets_its_port_again_from_a_gateway_that_has_lost_its_file():
    site = Site()
    lease = site.start("a")
    port, token = port_of(lease), lease.granted.token
    site.gateway.reservations = []
    site.restart_gateway()
    site.network.run(1)
    assert (port_of(lease), lease.granted.token != token) == (port, True)


def test_two_machines_with_one_key_end_up_with_a_port_each():
    site = Site()
    first = site.start("a")
    twin = site.start("b", seed=repr(("a", 1)))
    site.network.run(2)
    assert port_of(first) != port_of(twin)


def test_a_silent_hosts_port_is_lent_to_another_when_none_is_free():
    site = Site(ports=range(7500, 7501))
    site.start("a")
    waiting = site.start("b")
    assert waiting.problem == "it has no free port"
    site.stop("a", power_cut=True)
    site.network.run(25)
    assert port_of(waiting) == 7500


@pytest.mark.parametrize(
    ("secret", "problem"),
    [("", "needs its secret"), ("a guess", "is not the one in --gateway-secret-file")],
)
def test_a_host_without_the_secret_is_told_so_once(secret, problem):
    site = Site(secret=SECRET)
    lease = site.start("a", access=evolve(site.gateway.access(), secret=secret))
    site.network.run(30)
    (line,) = site.hosts["a", 1].notes
    assert problem in lease.problem and problem in line.text
    assert site.gateway.host.node.figures(0)["hosts"] == 0


def test_one_address_has_a_limited_number_of_ports():
    site = Site(max_per_address=2)
    leases = [site.start("a", port) for port in (1, 2, 3)]
    assert [lease.problem for lease in leases[:2]] == [None, None]
    assert "limit of 2 ports" in leases[2].problem
    assert site.start("b").problem is None


@pytest.mark.parametrize("secret", ["", SECRET])
def test_a_chosen_port_is_taken_from_an_absent_host_only_by_one_with_the_secret(secret):
    site = Site(secret=secret)
    assert port_of(site.start("a", access=site.gateway.access(7777))) == 7777
    assert site.start("b", access=site.gateway.access(7777)).problem == "port 7777 is taken"
    assert "7500 to 7999, and not 80" in site.start("c", access=site.gateway.access(80)).problem
    site.stop("a")
    assert (site.start("d", access=site.gateway.access(7777)).problem is None) == bool(secret)


def test_guests_take_a_few_ports_without_the_secret_until_the_party_is_over(monkeypatch):
    site = Site(secret=SECRET)
    access = site.start("host").for_guests()
    assert SECRET not in (access.secret, repr(access))
    site.restart_gateway()
    guests = [site.start(f"guest{number}", access=access) for number in range(MAX_GUESTS + 1)]
    assert [guest.problem is None for guest in guests] == [True] * MAX_GUESTS + [False]
    as_host = GatewayAccess(address=access.address, secret=access.secret)
    assert "is not the one" in site.start("other", access=as_host).problem
    site.stop("host")
    site.start("host")
    site.network.run(2)
    assert guests[0].problem is None, "the guests play on without their host"
    monkeypatch.setattr("gameod.gateway.gateway.PARTY_SECONDS", 1.5)
    site.network.run(3)
    assert all("is over" in guest.problem for guest in guests[:MAX_GUESTS])


def test_a_lease_outlasts_a_short_outage_and_is_taken_again_after_a_long_one():
    site = Site()
    lease = site.start("a")
    port = port_of(lease)
    for seconds, problem in (3, None), (12, "no answer"):
        site.network.change("a", GATEWAY, up=False)
        site.network.run(seconds)
        assert lease.problem == problem
        site.network.change("a", GATEWAY, up=True)
        site.network.run(3)
        assert port_of(lease) == port


@given(st.lists(st.tuples(st.integers(0, 11), st.sampled_from("xyz")), max_size=40))
def test_reservations_give_a_key_one_port_and_an_address_its_share(requests):
    kept = []
    reservations = Reservations(range(1, 9), 1, [], kept.append, Random(1))
    for key, source in requests:
        before = {each.key: each.port for each in reservations}
        port = reservations.choices(str(key), 0)[0]
        assert port == before[str(key)] if str(key) in before else port not in before.values()
        reservations.reserve(Reservation(port, str(key), source), in_use=lambda _: False)
        assert {each.port for each in kept[-1]} == {each.port for each in reservations}
        assert len({each.key for each in reservations}) == len(list(reservations))
        assert sum(each.source == source for each in reservations) <= KEPT_PER_LEASE
