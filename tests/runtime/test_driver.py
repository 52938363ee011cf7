"""The driver keeps the promises of gameod.net.node, over real sockets."""

import contextlib
import errno
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from twisted.logger import capturedLogs, formatEvent

from gameod.net.node import Close, Datagram, Dial, LogLine, Write
from gameod.runtime.datagrams import READS_PER_WAKE, RECEIVE_BUFFER
from gameod.runtime.reactor import run_reactor, steady_reactor
from tests.ports import free_ports
from tests.runtime.nodes import issue, needs_ipv6, turn_until

HERE = "127.0.0.1"


def dial(client, server, host=HERE, stream=1):
    known = len(server.security)
    client.do(Dial(stream, host, server.port))
    turn_until(lambda: stream in client.security and len(server.security) > known)
    return client.security[stream]


def beside_the_reactor(blocking):
    with ThreadPoolExecutor() as pool:
        future = pool.submit(blocking)
        turn_until(future.done)
        return future.result()


def trusting_anyone():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def test_both_ends_share_a_binding_that_is_fresh_for_each_stream(network):
    server, client = network.recorder(HERE), network.recorder()
    first, second = dial(client, server), dial(client, server, stream=2)
    assert [first.binding, second.binding] == [s.binding for s in server.security.values()]
    assert len(first.binding) == 32
    assert first.binding != second.binding
    assert first[1:4] == (HERE, server.identity.fingerprint, False)


@needs_ipv6
@pytest.mark.parametrize(
    ("dialled", "seen"), [(HERE, HERE), ("::1", "::1"), ("::ffff:127.0.0.1", HERE)]
)
def test_one_port_serves_tcp_and_udp_on_both_families(network, dialled, seen):
    server, client = network.recorder(""), network.recorder()
    assert dial(client, server, dialled).host == server.security[100].host == seen
    client.do(Datagram(b"ping", (seen, server.port)))
    ((_, source),) = turn_until(lambda: server.datagrams)
    server.do(Datagram(b"pong", source))
    assert turn_until(lambda: client.datagrams) == [(b"pong", (seen, server.port))]


@pytest.mark.parametrize("listening", [HERE, pytest.param("::1", marks=needs_ipv6)])
def test_a_name_with_two_families_reaches_whichever_listens(network, monkeypatch, listening):
    def both(host, port, *_):
        return [
            (socket.AF_INET6, socket.SOCK_STREAM, 6, "", ("::1", port, 0, 0)),
            (socket.AF_INET, socket.SOCK_STREAM, 6, "", (HERE, port)),
        ]

    server, client = network.recorder(listening), network.recorder()
    monkeypatch.setattr(steady_reactor().nameResolver, "_getaddrinfo", both)
    assert dial(client, server, "my-server.test").host == listening


def test_a_machine_without_ipv6_serves_ipv4(network, monkeypatch):
    class OnlyIPv4(socket.socket):
        def __init__(self, family=socket.AF_INET, *rest, **named):
            if family == socket.AF_INET6:
                raise OSError(errno.EAFNOSUPPORT, "Address family not supported by protocol")
            super().__init__(family, *rest, **named)

    monkeypatch.setattr(socket, "socket", OnlyIPv4)
    server, client = network.recorder(""), network.recorder()
    client.do(Datagram(b"lost", ("::1", server.port)), Dial(2, "::1", server.port))
    assert dial(client, server).host == HERE
    assert "not supported" in turn_until(lambda: client.reasons)[2]


@pytest.mark.parametrize(
    ("name", "signed", "days", "dialled", "certified"),
    [
        ("localhost", True, 1, "localhost", True),
        ("localhost", True, 1, HERE, False),
        ("elsewhere.test", True, 1, "localhost", False),
        ("localhost", True, -1, "localhost", False),
        ("localhost", False, 1, "localhost", False),
    ],
)
def test_certified_needs_a_trusted_chain_in_date_for_the_dialled_name(
    network, authority, name, signed, days, dialled, certified
):
    server = network.recorder(HERE, issue(name, authority if signed else None, days=days))
    assert dial(network.recorder(), server, dialled).certified is certified


def test_older_tls_is_refused_and_no_session_is_resumed(network):
    server, context = network.recorder(HERE), trusting_anyone()

    def visit(session=None):
        plain = socket.create_connection((HERE, server.port), timeout=30)
        with context.wrap_socket(plain, session=session) as stream:
            stream.recv(1)  # any ticket comes before this
            return (stream.version(), stream.session_reused), stream.session

    server.secured = lambda stream, security, now: server.do(Write(stream, b"x"))
    _, session = beside_the_reactor(visit)
    assert beside_the_reactor(lambda: visit(session))[0] == ("TLSv1.3", False)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        beside_the_reactor(visit)


def test_what_was_written_arrives_before_the_close(network):
    server, client = network.recorder(HERE), network.recorder()
    dial(client, server)
    client.do(Write(1, b"a" * 200_000), Write(1, b"end"), Close(1), Write(1, b"late"), Close(9))
    assert turn_until(lambda: server.reasons) == {100: "the connection was closed"}
    assert server.data[100] == b"a" * 200_000 + b"end"
    assert client.reasons == {}


def test_a_full_stream_pushes_back_and_loses_nothing(network):
    server, client = network.recorder(HERE), network.recorder()
    dial(client, server)
    writes = [number.to_bytes(4) * 250 for number in range(5000)]
    waits = 0
    for data in writes:
        if client.full.get(1):
            waits += 1
            turn_until(lambda: not client.full[1])
        client.do(Write(1, data))
    turn_until(lambda: len(server.data.get(100, b"")) == 5_000_000)
    assert server.data[100] == b"".join(writes)
    assert waits


def test_a_stream_is_closed_if_its_writer_ignores_the_backpressure(network):
    server, client = network.recorder(HERE), network.recorder()
    dial(client, server)
    writes = [number.to_bytes(4) * 250 for number in range(5000)]
    client.do(*(Write(1, data) for data in writes))
    assert turn_until(lambda: client.reasons) == {1: "the other end does not read what it is sent"}
    turn_until(lambda: server.reasons)
    assert b"".join(writes).startswith(server.data.get(100, b""))


def test_a_stream_whose_reader_has_stalled_still_closes(network):
    server = network.recorder(HERE)
    plain = socket.create_connection((HERE, server.port), timeout=30)
    with beside_the_reactor(lambda: trusting_anyone().wrap_socket(plain)):
        turn_until(lambda: server.security)
        for _ in range(1000):
            if not server.full.get(100):
                server.do(Write(100, bytes(200_000)))
            run_reactor(0)
        stopped = server.driver.stop()
        assert not stopped.called
        turn_until(lambda: stopped.called)


def test_a_failed_dial_says_why_and_an_abandoned_one_says_nothing(network, monkeypatch):
    def nowhere(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    server, client = network.recorder(HERE), network.recorder()
    monkeypatch.setattr(steady_reactor().nameResolver, "_getaddrinfo", nowhere)
    client.do(Dial(1, HERE, server.port), Close(1), Dial(2, "a.test", 1), Close(2))
    client.do(Dial(3, HERE, free_ports(1)[0]), Dial(4, "a.test", 1), Dial(5, "a..b", 1))
    turn_until(lambda: len(client.reasons) >= 3)
    assert client.reasons == {3: "connection refused", 4: "no such host", 5: "no such host"}
    assert client.security == {}


def test_failed_sends_and_icmp_errors_are_only_losses(network):
    server, client = network.recorder(HERE), network.recorder()
    closed = (HERE, free_ports(1)[0])
    too_long, no_port = Datagram(bytes(70_000), closed), Datagram(b"x", (HERE, 0))
    for node in (server, client):
        node.do(too_long, no_port, *[Datagram(b"x", closed)] * 100)
    client.do(Datagram(b"still here", (HERE, server.port)))
    assert turn_until(lambda: server.datagrams)[0][0] == b"still here"


def test_a_burst_of_2000_datagrams_is_kept_and_read_in_turns_before_each_tick(network):
    with contextlib.suppress(OSError):
        if int(Path("/proc/sys/net/core/rmem_max").read_text()) < RECEIVE_BUFFER // 2:
            pytest.skip("net.core.rmem_max allows no buffer of this size")
    server, client = network.recorder(HERE), network.recorder()
    burst = [number.to_bytes(2) * 50 for number in range(2000)]
    client.do(*(Datagram(data, (HERE, server.port)) for data in burst))
    server.driver.tick()
    assert server.ticks[-1] == READS_PER_WAKE
    turn_until(lambda: len(server.datagrams) == 2000)
    assert [data for data, _ in server.datagrams] == burst


def test_a_fault_in_a_node_is_logged_and_stops_neither_ticks_nor_datagrams(network):
    server, client = network.recorder(HERE), network.recorder()
    server.tick = server.datagram = lambda *_: 1 / 0
    with capturedLogs() as events:
        client.do(Datagram(b"first", (HERE, server.port)))
        turn_until(lambda: sum("log_failure" in event for event in events) >= 2)
    del server.tick, server.datagram
    server.ticks.clear()
    client.do(Datagram(b"second", (HERE, server.port)))
    turn_until(lambda: server.ticks and server.datagrams)
    assert server.datagrams[0][0] == b"second"


@needs_ipv6
def test_the_log_tells_the_two_families_apart(network):
    with capturedLogs() as events:
        port = network.recorder("").port
    assert sorted(map(formatEvent, events)) == [
        f"TCP over IPv4 starting on {port}",
        f"TCP over IPv6 starting on {port}",
    ]


def test_a_note_stays_one_line_of_text(network):
    with capturedLogs() as events:
        network.recorder().do(LogLine("{log_time} %s\n\x1b[2J", warning=True))
    assert [(formatEvent(e), e["log_level"].name) for e in events] == [
        ("{log_time} %s??[2J", "warn")
    ]
