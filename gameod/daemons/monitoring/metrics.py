"""A daemon's figures as Prometheus metrics. No label holds anything that a player chose."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

Figures = dict[str, Any]
_CONTENT = "Written on content channels"


def gauge(name: str, about: str, value: float | None) -> Metric:
    """Without a value it has no sample, which is truer than a zero."""
    return GaugeMetricFamily(f"gameod_{name}", about, value)


def _gauges(name: str, about: str, label: str, values: Mapping[str, float | None]) -> Metric:
    family = GaugeMetricFamily(f"gameod_{name}", about, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], value)
    return family


def _counter(name: str, about: str, value: int) -> Metric:
    return CounterMetricFamily(f"gameod_{name}", about, value)


def _server(figures: Figures) -> Iterator[Metric]:
    rooms, mirrors = figures["rooms"], figures["mirrors"]

    def total(key: str) -> int:
        return sum(room.get(key, 0) for room in rooms)

    def by_mirror(name: str, about: str, key: str) -> Metric:
        return _gauges(name, about, "mirror", {each["name"]: each[key] for each in mirrors})

    kinds = {"open": len(rooms) - total("private"), "private": total("private")}
    seated = {"person": total("players"), "bot": total("bots")}
    yield gauge("sur", "Scene update rate of the players here, in the worst room", figures["sur"])
    yield by_mirror("frontier_age_seconds", "Age of its events, in the worst room", "frontier_age")
    yield by_mirror("mirror_rtt_seconds", "Round trip to another mirror", "rtt")
    yield by_mirror("mirror_loss_ratio", "Recent loss of datagrams to another mirror", "loss")
    yield gauge("player_loss_ratio", "Mean recent loss to the players", figures["player_loss"])
    yield gauge("mirrors", "Members of the main room's match", _members(figures))
    yield gauge("load_ratio", "Share of the time at work, or waiting for a core", figures["load"])
    about = "Work shed: 0 none, 1 bots' thoughts, 2 batched changes, 3 a slowed clock"
    yield _gauges("overloaded", about, "room", figures["shedding"])
    slowest = min((room["speed"] for room in rooms), default=None)
    yield gauge("game_speed_ratio", "Game time over real time, in the slowest room", slowest)
    yield _gauges("rooms", "Rooms at this mirror", "kind", kinds)
    yield gauge("rooms_stalled", "Rooms without a majority", len(rooms) - total("working"))
    yield _gauges("players", "Seats taken, over all mirrors", "kind", seated)
    yield gauge("players_connected", "Players who are linked to this mirror", total("players_here"))
    yield gauge("master_relays", "Master relays that follow this mirror", total("master_relays"))
    yield _counter("events_offered", "Events due to other mirrors", figures["events_offered"])
    yield _counter("events_pruned", "Those of them that were dropped", figures["events_pruned"])
    yield _counter("room_faults", "Rooms that an exception has ended", figures["faults"])
    yield _counter("content_bytes", _CONTENT, figures["content_bytes"])


def _members(figures: Figures) -> int:
    main_room = figures["main_room"]
    return sum(len(room["mirrors"]) for room in figures["rooms"] if room["room"] == main_room)


def _relay(figures: Figures) -> Iterator[Metric]:
    tree, recoveries = figures["tree"], figures["fec_recoveries"]
    yield gauge("spectators", "Spectators with a lease at this relay", figures["spectators"])
    yield gauge("spectators_below", "Spectators of all the relays below", tree["spectators"])
    yield gauge("relays_below", "Relays below this one, at any depth", tree["relays"])
    yield gauge("broadcast_delay_seconds", "The master's delay", figures["delay"])
    yield gauge("broadcast_lag_seconds", "How overdue the next chunk is", figures["lag"])
    yield _counter("broadcast_bytes", "Sent by unicast", figures["sent_bytes"])
    yield _counter("repairs", "Packets sent again, to those who missed them", figures["repairs"])
    yield _counter("fec_recoveries", "Shards that spectators restored from parity", recoveries)
    yield _counter("content_bytes", _CONTENT, figures["content_bytes"])


def _directory(figures: Figures) -> Iterator[Metric]:
    for name, key, about in (
        ("listings", "entries", "Matches to join and broadcasts to watch"),
        ("registrations", "endpoints", "Their mirrors and relays"),
        ("listed_people", "people", "Their players and spectators, without bots"),
    ):
        yield _gauges(name, about, "kind", {kind: n[key] for kind, n in figures["counts"].items()})
    yield gauge("etcd_up", "Whether the list is being shared through etcd", figures["etcd"])


def _gateway(figures: Figures) -> Iterator[Metric]:
    yield gauge("gateway_hosts", "Hosts that hold a port", figures["hosts"])
    yield gauge("gateway_ports", "Ports that may be lent", figures["ports"])
    yield gauge("gateway_open_connections", "Visitors' TCP streams", figures["open_connections"])
    yield gauge("gateway_flows", "UDP addresses heard in the last 30 s", figures["flows"])
    for name, about in (
        ("connections", "TCP connections that were joined to their host"),
        ("datagrams", "Datagrams forwarded"),
        ("bytes", "Forwarded, as the quota counts them"),
        ("strays", "Datagrams dropped because they were from or to a stranger"),
        ("over_quota", "Datagrams dropped by --max-rate"),
        ("refused_connections", "TCP connections that a quota refused"),
        ("refused_leases", "Requests for a port that were refused"),
    ):
        yield _counter(f"gateway_{name}", about, figures[name])


METRICS: dict[str, Callable[[Figures], Iterator[Metric]]] = {
    "gameod-server": _server,
    "gameod-relay": _relay,
    "gameod-directory": _directory,
    "gameod-gateway": _gateway,
}
