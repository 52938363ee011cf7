"""Newcomers to a large match, in real processes, where a long pause gets a mirror cut."""

import re

import pytest

from tests.ports import free_ports
from tests.processes import FOREGROUND, Machine, posix_only, until
from tests.server import hoard


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("rule", ["items=50000", "world_bytes=4000000"])
def test_a_mirror_a_player_and_a_master_join_a_large_match_and_nobody_is_cut(tmp_path, rule):
    ports = free_ports(3)
    with Machine(tmp_path) as machine:

        def start(port):
            rules = [rule, "items_per_tick=200"]
            return machine.mirror(port, ports, "--game", hoard.__file__, rules=rules)

        first, _ = start(ports[0]), start(ports[1])
        for seconds in 8, 16:  # until the scenery is made
            until(lambda seconds=seconds: len(first.lines()) >= seconds)
        before = len(first.out)
        late = start(ports[2])
        until(late.lines, lambda: first.out + late.out)
        bot = machine.bots(late.address, "--game", hoard.__file__)
        master = machine.run(
            *(*FOREGROUND, "gameod-relay", "--port", free_ports(1)[0], "--interface", "127.0.0.1"),
            *("--state-dir", "relay", "--server", first.address, "--game", hoard.__file__),
            *("--secret-file", f"secret-{ports[0]}", "--delay", 0),
        )
        master.expect("following mirror")
        until(lambda: late.outcomes()[-1]["places"], lambda: bot.err + late.out)
        assert bot.running
        assert re.findall(r"view \d+: (.*)", first.out[before:]) == ["a, b, c"], first.out
        assert "lost the mirror" not in master.out
