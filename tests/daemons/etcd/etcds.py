"""Real etcd members on loopback."""

import contextlib
import http.client
import json
import shutil
import signal

import pytest

from tests.ports import free_ports
from tests.processes import until


class Member:
    def __init__(self, machine, name, port, options, tls):
        self._machine, self._name, self._port, self._tls = machine, name, port, tls
        self.url = f"https://localhost:{port}" if tls else f"http://127.0.0.1:{port}"
        listen = self.url.replace("localhost", "127.0.0.1")
        self._command = ["etcd", f"--name={name}", f"--data-dir={name}.etcd", *options]
        self._command += [f"--listen-client-urls={listen}", f"--advertise-client-urls={self.url}"]
        self.start()

    def start(self):
        self.process = self._machine.run(*self._command)

    def kill(self, wipe=False):
        self.process.end(signal.SIGKILL)
        if wipe:
            shutil.rmtree(self._machine.folder / f"{self._name}.etcd")

    def call(self, path, **request):
        if self._tls:
            link = http.client.HTTPSConnection("localhost", self._port, context=self._tls)
        else:
            link = http.client.HTTPConnection("127.0.0.1", self._port)
        link.timeout = 5
        with contextlib.closing(link):
            link.request("POST", f"/v3/{path}", json.dumps(request))
            answer = json.load(link.getresponse())
        assert "header" in answer, answer
        return answer

    def leads(self):
        assert self.process.running, self.process.err
        with contextlib.suppress(OSError):
            status = self.call("maintenance/status")
            return status.get("leader") == status["header"]["member_id"]


def cluster(machine, count, *options, tls=None):
    """The members, the leader first."""
    if not shutil.which("etcd"):
        pytest.skip("needs etcd: install Debian's etcd-server")
    ports = free_ports(2 * count)
    peers = {f"m{n}": f"http://127.0.0.1:{port}" for n, port in enumerate(ports[count:])}
    shared = ["--initial-cluster=" + ",".join(f"{name}={url}" for name, url in peers.items())]
    shared += ["--heartbeat-interval=50", "--election-timeout=500", "--bcrypt-cost=4", *options]
    members = []
    for (name, url), port in zip(peers.items(), ports, strict=False):
        own = [f"--listen-peer-urls={url}", f"--initial-advertise-peer-urls={url}"]
        members.append(Member(machine, name, port, [*shared, *own], tls))
    leader = until(lambda: next((member for member in members if member.leads()), None))
    return sorted(members, key=lambda member: member is not leader)
