import csv
import re

import pytest

from tests.processes import GAMEOD, SECRET, Machine, posix_only, until

ADMIN = "a secret that only the operator of this test knows"
NAME = "=[red]<b>é"


@posix_only
@pytest.mark.slow
def test_an_operator_runs_a_real_server_whose_bans_outlast_it(tmp_path):
    (tmp_path / "admin").write_text(ADMIN)
    (tmp_path / "wrong").write_text(SECRET)
    options = "--name", "a", "--admin-file", "admin"
    with Machine(tmp_path) as machine:

        def admin(*words, file="admin"):
            return machine.run(*GAMEOD, "admin", "--admin-file", file, server.address, *words)

        server = machine.server(*options, "--bots", 1)
        server.expect_members(1)
        bot = machine.bots(server.address, "--name", NAME)
        until(lambda: any(len(line["players"]) == 2 for line in server.outcomes("round_start")))
        wrong, players = admin("status", file="wrong"), admin("players")
        assert admin("standings", "-o", "table.csv").wait() == players.wait() == 0
        assert "wrong secret" in wrong.complaint()
        assert re.search(rf"{re.escape(NAME)}1 +no .* 127.0.0.1", players.out)
        with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
            assert {row["name"] for row in csv.DictReader(file)} == {f"'{NAME}1", "Vega"}
        assert admin("ban", "--room", "main", f"{NAME}1", "no", "formulas").wait() == 0
        bot.wait()
        assert "banned you: no formulas" in bot.err
        assert admin("drain").wait() == server.wait() == 0
        assert ADMIN not in server.out
        server = machine.server(*options, port=server.port)
        server.expect_members(1)
        assert "you are banned" in machine.bots(server.address).complaint()
