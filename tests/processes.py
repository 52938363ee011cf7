"""Real servers and bots in processes of their own, on loopback or in a network namespace."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.ports import free_ports

TWISTD = (sys.executable, "-c", "from twisted.scripts.twistd import run; run()")
FOREGROUND = (*TWISTD, "-n", *(["--pidfile="] if os.name == "posix" else []))
GAMEOD = (sys.executable, "-m", "gameod")
TAG = str(Path(__file__).parents[1] / "clients" / "tag.py")
SECRET = "a secret that only the mirrors of this test know"
SHORT_ROUNDS = ("round_seconds=3", "countdown_seconds=0", "pause_seconds=0", "lobby_seconds=0")
PATIENCE = 60
"""Seconds after which a wait fails. It only ends a hang: no test depends on speed."""

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def until(condition, what="", pause=time.sleep):
    """The first true value of `condition()`. `what` may be a function that describes a failure."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {what() if callable(what) else what}"
        pause(0.02)
    return value


class Process:
    """Its output goes to files, so that it never waits for a reader."""

    def __init__(self, command, stem, env=(), **options):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        env = {**os.environ, "GAMEOD_HOME": str(stem.parent / "home"), **dict(env)}
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                [str(word) for word in command],
                stdout=out,
                stderr=err,
                env=env,
                cwd=stem.parent,
                **options,
            )

    @property
    def out(self):
        return self._out.read_text(encoding="utf-8", errors="replace")

    @property
    def err(self):
        return self._err.read_text(encoding="utf-8", errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def expect(self, pattern):
        """Wait until its output matches."""
        until(lambda: not self.running or re.search(pattern, self.out), lambda: self.out + self.err)
        found = re.search(pattern, self.out)
        assert found, f"ended without {pattern!r}:\n{self.out}{self.err}"
        return found

    def wait(self):
        return self.popen.wait(PATIENCE)

    def end(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.wait()

    def report(self):
        """What it printed with --json."""
        assert self.wait() == 0, self.err
        return json.loads(self.out)

    def complaint(self):
        """The one line with which it failed."""
        assert self.wait() != 0
        assert self.out == ""
        (line,) = self.err.splitlines()
        return line


class Mirror(Process):
    def __init__(self, command, stem, host, port, log):
        super().__init__(command, stem)
        self.port, self.log = port, log
        self.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    @property
    def invite(self):
        return self.expect(r"invite: (gameod://\S+#[0-9a-f]{64})")[1]

    def expect_members(self, count):
        """Wait until its newest view has so many mirrors."""

        def members():
            views = re.findall(r"view \d+: (.*)", self.out)
            return len(views[-1].split(", ")) if views else 0

        until(lambda: members() == count, lambda: self.out + self.err)

    def lines(self):
        text = self.log.read_text(encoding="utf-8") if self.log.exists() else ""
        return text.split("\n")[:-1]

    def outcomes(self, kind=None):
        return [line for line in map(json.loads, self.lines()) if kind in (None, line["type"])]


class Machine(contextlib.ExitStack):
    """Starts processes in one folder, and at its end kills those that still run."""

    def __init__(self, folder):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self._prefix = ()
        self._started = 0

    def isolate(self, *drops, setup="true"):
        """Run all that follows in a new network namespace that drops these packets on arrival."""
        if missing := [n for n in ("unshare", "nsenter", "ip", "nft") if not shutil.which(n)]:
            pytest.skip(f"a test network needs {', '.join(missing)}")
        chain = "add table inet t; add chain inet t c { type filter hook input priority 0; }"
        rules = "; ".join([chain, *(f"add rule inet t c {drop} counter drop" for drop in drops)])
        script = f"ip link set lo up && {setup} && nft '{rules}' && echo made && exec cat"
        holder = self.run("unshare", "-rn", "sh", "-c", script, stdin=subprocess.PIPE)
        self.callback(holder.popen.stdin.close)
        until(lambda: holder.out or not holder.running)
        if not holder.out:
            pytest.skip(f"cannot make a test network here: {holder.err.strip()}")
        self.enter(holder.popen.pid)

    def behind_nat(self, number):
        """Another machine, whose router in between masquerades and lets nothing in unasked."""
        router, inner = (self.nested(f"{kind}{number}") for kind in ("router", "home"))
        outer, lan = f"10.0.{number}", f"192.168.{number}"
        for near, far, net in ((self, router, outer), (router, inner, lan)):
            name = f"down{number}"
            near.shell(
                f"ip link add {name} type veth peer name wan netns {far.pid} && "
                f"ip addr add {net}.1/24 dev {name} && ip link set {name} up"
            )
            far.shell(
                f"ip addr add {net}.2/24 dev wan && ip link set wan up && "
                f"ip route add default via {net}.1"
            )
        router.shell(
            "echo 1 > /proc/sys/net/ipv4/ip_forward && nft 'add table ip n; "
            "add chain ip n p { type nat hook postrouting priority 100; }; "
            "add rule ip n p oifname wan masquerade; "
            "add chain ip n i { type filter hook input priority 0; policy drop; }'"
        )
        return inner

    def nested(self, name):
        other = self.enter_context(Machine(self.folder / name))
        script = "ip link set lo up && echo made && exec cat"
        holder = self.run("unshare", "-n", "sh", "-c", script, stdin=subprocess.PIPE)
        self.callback(holder.popen.stdin.close)
        holder.expect("made")
        other.enter(holder.popen.pid)
        return other

    def shell(self, script):
        process = self.run("sh", "-c", script)
        if process.wait():
            pytest.skip(f"this system's test networks cannot do that: {process.err.strip()}")

    def enter(self, pid):
        self.pid = pid
        self._prefix = ("nsenter", "-t", pid, "-U", "-n", "--preserve-credentials")

    def dropped(self):
        """How many packets the namespace has dropped."""
        listing = self.run("nft", "list", "ruleset")
        listing.wait()
        return sum(map(int, re.findall(r"packets (\d+)", listing.out)))

    def _stem(self, kind):
        self._started += 1
        return self.folder / f"{self._started}-{kind}"

    def _own(self, process):
        self.callback(process.popen.wait)
        self.callback(process.popen.kill)
        return process

    def run(self, *command, **options):
        return self._own(Process([*self._prefix, *command], self._stem("run"), **options))

    def bots(self, *arguments, **options):
        return self.run(*GAMEOD, "bots", "--json", *arguments, **options)

    def server(self, *options, port=0, host="127.0.0.1", rules=SHORT_ROUNDS, twistd=FOREGROUND):
        port = port or free_ports(1)[0]
        log = self.folder / f"{port}.jsonl"
        command = [*self._prefix, *twistd, "gameod-server", "--port", port, "--interface", host]
        command += ["--state-dir", "state", "--match-log", log, *(f"--set={r}" for r in rules)]
        command += ["--content", "none"]
        return self._own(Mirror([*command, *options], self._stem("server"), host, port, log))

    def mirror(self, port, ports, *options, host="127.0.0.1", **how):
        """One of the mirrors on `ports`, named a, b, c in their order."""
        (self.folder / f"secret-{port}").write_text(SECRET)
        literal = f"[{host}]" if ":" in host else host
        own = ["--name", "abcdefg"[ports.index(port)], "--secret-file", f"secret-{port}"]
        own += [f"--peer={literal}:{other}" for other in ports if other != port]
        return self.server(*own, *options, port=port, host=host, **how)

    def mirrors(self, *options, count=3, **how):
        ports = free_ports(count)
        return [self.mirror(port, ports, *options, **how) for port in ports]


def agreed_lines(mirrors):
    """The lines that all have by now, which must be the same, with none missing or repeated."""
    logs = [mirror.lines() for mirror in mirrors]
    shared = min(map(len, logs))
    for log in logs[1:]:
        assert log[:shared] == logs[0][:shared]
    lines = [json.loads(line) for line in logs[0][:shared]]
    assert [line["seq"] for line in lines] == list(range(1, shared + 1))
    assert len({line["match"] for line in lines}) <= 1
    return lines
