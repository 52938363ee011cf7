"""A real browser stays in a match through whatever happens to its tab and its servers."""

import signal

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.gateway.homes import daemon
from tests.ports import free_ports
from tests.processes import SECRET, TAG, until
from tests.web.browsers import LAN_HOST, link_of, web_mirrors, web_server
from tests.web.screens import SMALL, assert_quiet, hold_until, native_player, shown
from tests.web.test_noise import identity_with
from tests.web.traffic import CountingProxy

pytestmark = pytest.mark.slow

FIRST_VISIT_BYTES, SECOND_VISIT_BYTES = 8_000_000, 100_000
RIGHT, LEFT = r"ada has .*dx=1,", r"ada has .*dx=-1,"


def test_a_reload_is_small_and_returns_to_the_seat_and_closing_frees_it(machine, visit):
    server = web_server(machine, "--max-players", 2)
    native = native_player(machine, server, TAG)
    with CountingProxy(server.port) as proxy:
        link = link_of(server, "ada").replace(server.address, f"{LAN_HOST}:{proxy.port}")
        tab = shown(visit(link, **SMALL)).wait_for("playing")
        assert 1_000_000 < proxy.take_count() <= FIRST_VISIT_BYTES
        hold_until(tab, "ArrowRight", native, RIGHT)

        tab.page.reload()
        shown(tab).wait_for("playing")
        assert 0 < proxy.take_count() < SECOND_VISIT_BYTES
        hold_until(tab, "ArrowLeft", native, LEFT)  # not `ada 2`, who would find no seat either
        assert_quiet(tab)

        departures = server.out.count("player 'ada' has left")
        tab.page.close()
        until(lambda: server.out.count("player 'ada' has left") > departures, lambda: server.out)
    assert "timed out" not in server.out


def test_a_browser_outlives_its_mirror(machine, visit):
    first, *others = web_mirrors(machine)
    native = native_player(machine, others[0], TAG)
    tab = shown(visit(link_of(first, "ada"), **SMALL)).wait_for("playing")
    hold_until(tab, "ArrowRight", native, RIGHT)

    def visits(mirrors):
        return sum(each.out.count("player 'ada' has connected") for each in mirrors)

    home = next((each for each in others if visits([each])), first)  # one may have seemed nearer
    survivors = [each for each in (first, *others) if each is not home]
    before = visits(survivors)
    home.end(signal.SIGKILL)
    until(lambda: visits(survivors) > before)
    tab.wait_for("playing")
    hold_until(tab, "ArrowLeft", native, LEFT)


def certificate(machine, key):
    identity = identity_with(key)
    (machine.folder / "chain.pem").write_bytes(identity.chain)
    (machine.folder / "key.pem").write_bytes(identity.key)
    return "--certificate", "chain.pem", "--key", "key.pem"


def test_https_with_the_operators_certificate(machine, visit):
    server = web_server(machine, *certificate(machine, rsa.generate_private_key(65537, 2048)))
    link = link_of(server, "ada")
    assert link.startswith("https://")
    visit(link, ignore_https_errors=True, **SMALL).wait_for("playing")


def test_https_through_a_gateway_which_serves_the_runtime(machine, visit):
    (machine.folder / "secret").write_text(SECRET)
    own, lent = free_ports(2)
    options = "--port", own, "--ports", lent, "--interface", "127.0.0.1", "--secret-file", "secret"
    key = ec.generate_private_key(ec.SECP256R1())
    daemon(machine, "gateway", *options, *certificate(machine, key))
    server = web_server(machine, "--gateway", f"127.0.0.1:{own}", "--gateway-secret-file", "secret")
    native, link = native_player(machine, server, TAG), link_of(server, "ada")
    assert link.startswith(f"https://127.0.0.1:{lent}/")
    tab = shown(visit(link, ignore_https_errors=True, **SMALL)).wait_for("playing")
    hold_until(tab, "ArrowRight", native, RIGHT)
    urls = tab.page.evaluate("() => performance.getEntriesByType('resource').map((e) => e.name)")
    (interpreter,) = [url for url in urls if url.endswith("/interpreter")]
    assert interpreter.startswith(f"https://127.0.0.1:{own}/")
    assert_quiet(tab)


def test_a_link_of_another_server_is_refused_in_words(machine, visit):
    link = link_of(web_server(machine), "ada").partition("#")[0] + "#" + "0" * 64
    tab = visit(link).wait_for("closed")
    assert "certificate is not the one in the link" in tab.page.inner_text("body")


def test_a_relay_that_is_not_on_the_air_is_waited_for(machine, visit):
    (machine.folder / "secret").write_text(SECRET)
    (port,) = free_ports(1)
    place = "--port", 0, "--interface", "127.0.0.1", "--server", f"127.0.0.1:{port}"
    relay = daemon(machine, "relay", "--web", *place, "--secret-file", "secret", "--game", TAG)
    tab = visit(link_of(relay))
    assert "Nothing is on the air yet" in tab.page.inner_text("body")
    with tab.page.expect_request(lambda request: request.is_navigation_request()):
        pass
