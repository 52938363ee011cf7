"""A real server with two real masters, each the other's standby."""

import json
import urllib.request

from tests.daemons.test_broadcast import RULES
from tests.ports import free_ports
from tests.processes import FOREGROUND, SECRET, until


class Masters:
    """The two are numbered 0 and 1."""

    def __init__(self, machine, *options, server_options=("--bots", 4), rules=RULES):
        (machine.folder / "secret").write_text(SECRET)
        self.server = machine.server("--secret-file", "secret", *server_options, rules=rules)
        self._machine, self._options = machine, options
        ports = free_ports(4)
        self._ports, self._http_ports = ports[:2], ports[2:]
        self.addresses = [f"127.0.0.1:{port}" for port in self._ports]
        self.processes = {}
        for number in (0, 1):
            self.start(number)

    def start(self, number):
        self.processes[number] = self._machine.run(
            *(*FOREGROUND, "gameod-relay", "--interface", "127.0.0.1"),
            *("--port", self._ports[number], "--http-port", self._http_ports[number]),
            *("--state-dir", f"master-{number}", "--record", f"master-{number}.rec"),
            *("--server", self.server.address, "--secret-file", "secret"),
            *("--standby", self.addresses[1 - number], *self._options),
        )

    def status(self, number):
        url = f"http://127.0.0.1:{self._http_ports[number]}/status.json"
        try:
            with urllib.request.urlopen(url, timeout=10) as answer:
                return json.load(answer)
        except OSError:
            return {}

    def in_step(self):
        """Wait until the standby could take over. Returns the number of the one on the air."""

        def on_air():
            statuses = [self.status(number) for number in (0, 1)]
            if not all(status.get("lag") is not None for status in statuses):
                return None
            roles = [status["pairing"] for status in statuses]
            if not any(role.startswith("standby for") for role in roles):
                return None
            return [n for n, role in enumerate(roles) if role.startswith("master, with a standby")]

        return until(on_air, lambda: "\n".join(each.out for each in self.processes.values()))[0]
