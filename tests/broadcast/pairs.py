"""A simulated broadcast with two masters, `m` and `n`, and what must be true of it."""

import io

from gameod.broadcast.format.packets import PacketKind, check
from gameod.broadcast.format.recording import Recorder, read_recording
from gameod.net.address import Address
from tests.broadcast.shows import public_log
from tests.clusters import cluster

OTHER = {"m": "n", "n": "m"}


class Pair:
    """It checks each signed packet that either master sends to anyone."""

    def __init__(self, mirrors=1, cluster_options=(), paired=True, **settings):
        self.cluster = cluster(mirrors, **{"bots": 3 // mirrors, **dict(cluster_options)})
        self.network, self.run = self.cluster.network, self.cluster.run
        self.cluster.expect_whole(10)
        self._settings = {"director": None, **settings}
        self.hosts, self.files = {}, {}
        self.first_sent = {}
        """When each chunk first left a master, by its broadcast's key and its number."""
        self._signed = {}
        self.network.tamper = self._check
        self.start("m")
        assert self.network.run_until(lambda: self.hosts["m"].node.programme, 10)
        if paired:
            self.start("n")
            self.expect_in_step()

    def start(self, name, **settings):
        self.files[name] = io.BytesIO()
        own = {"standby": Address(OTHER[name]), "recorder": Recorder(self.files[name].write)}
        self.hosts[name] = self.cluster.relay(name, **{**self._settings, **own, **settings})
        return self.hosts[name]

    def end(self, name, how):
        host = self.hosts[name]
        if how == "stop":
            host.node.close(host.now)
            self.network.poll(host)
        self.network.stop(host, machine=how == "power")
        del self.hosts[name]

    def cut(self, name, others, up=False):
        for other in others:
            self.network.change(name, other, up=up)

    def on_air(self):
        return [name for name, host in self.hosts.items() if host.node.pairing.is_on_air]

    def expect_in_step(self, seconds=10):
        def in_step():
            return all(host.node.pairing.is_in_step for host in self.hosts.values())

        assert self.network.run_until(in_step, seconds), self.network.notes

    def said(self, name):
        return "\n".join(note.text for note in self.hosts[name].notes)

    def assert_recorded_the_log(self, name, password=""):
        """It stops that master. The file has one unbroken stretch, up to near the log's end."""
        self.end(name, "stop")
        recording = read_recording(io.BytesIO(self.files[name].getvalue()), password)
        seen, log = list(recording.lines()), public_log(self.cluster, max(self.cluster.mirrors))
        assert recording.flaw == ""
        assert seen == log[seen[0]["seq"] - 1 : seen[-1]["seq"]]
        assert log[-1]["tick"] - seen[-1]["tick"] < 60 or len(log) - seen[-1]["seq"] <= 4
        return recording

    def _check(self, data, source, target):
        """Two contents under one number would be a split show, and a nonce used twice."""
        master = self.hosts.get(source[0])
        programme = master and master.node.programme
        packet = programme and check(programme.key, data)
        if packet and packet.kind in (PacketKind.KEYFRAME, PacketKind.CHUNK):
            place = programme.key, packet.kind, packet.chunk, packet.part
            assert self._signed.setdefault(place, data) == data
            self.first_sent.setdefault((programme.key, packet.chunk), self.network.now)
        return data
