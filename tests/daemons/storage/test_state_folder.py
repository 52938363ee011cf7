"""Bans and results outlast a server, whatever its name or port."""

import shutil
from pathlib import Path

import pytest

from gameod.daemons.mirror_service import wall_clock
from gameod.daemons.storage.bans import BanFile
from gameod.runtime.files import disk
from gameod.server.bans import Bans
from tests.processes import GAMEOD, SHORT_ROUNDS, Machine, posix_only, until

RELEASED = Path(__file__).parents[2] / "formats/server-1/bans-a.json"


@pytest.fixture(autouse=True)
def healthy_disk(monkeypatch):
    monkeypatch.setattr(disk, "failures", {})


def started(folder, name):
    file = BanFile(folder, name)
    return Bans(file.read(), file.write, wall_clock)


def subjects(bans):
    return {ban.subject for ban in bans.active}


def test_a_mirror_of_another_name_has_the_released_bans_and_can_lift_them(tmp_path):
    shutil.copy(RELEASED, tmp_path)
    bans = started(tmp_path, "b")
    assert subjects(bans) == {"name mallory"}
    bans.lift("mallory")
    assert not subjects(started(tmp_path, "a"))


def test_servers_that_share_a_folder_at_once_lose_no_ban(tmp_path):
    one, other = started(tmp_path, "one"), started(tmp_path, "other")
    one.add(["name eve", "name zoe"])
    one.lift("zoe")
    lifted = max(ban.version for ban in one.shared.bans)
    until(lambda: wall_clock() > lifted)
    other.add(["name zoe"])
    assert subjects(started(tmp_path, "third")) == {"name eve", "name zoe"}


def test_what_could_not_be_written_is_reported_and_written_later(tmp_path):
    folder = tmp_path / "state"
    bans = started(folder, "a")
    folder.write_text("a file where the folder should be")
    with pytest.raises(ValueError, match="cannot store it"):
        bans.add(["name eve"])
    disk.retry()
    assert set(disk.failures) == {"bans"}
    folder.unlink()
    disk.retry()
    assert disk.trouble() is None
    assert subjects(started(folder, "a")) == {"name eve"}


@pytest.mark.slow
@posix_only
def test_bans_and_the_result_outlast_sigterm_and_a_change_of_port(tmp_path):
    (tmp_path / "admin").write_text("a secret that only the operator of this test knows")
    options = "--admin-file", "admin", "--bots", 3
    with Machine(tmp_path) as machine:

        def admin(*words):
            command = "admin", "--json", "--admin-file", "admin", server.address, *words
            return machine.run(*GAMEOD, *command).report()

        server = machine.server(
            *options, rules=[*SHORT_ROUNDS, "match_points=9999", "min_people=0"]
        )
        until(lambda: any(line["winner"] for line in server.outcomes("round_end")))
        admin("ban", "mallory")
        server.end()
        (line,) = server.outcomes("match_result")
        assert line["reason"] == "stopped"
        assert line["standings"][0]["score"] > 0
        server = machine.server("--admin-file", "admin")
        server.expect_members(1)
        assert admin("bans") == {"bans": [{"banned": "name mallory", "reason": ""}]}
        assert admin("standings")["standings"] == line["standings"]
        (stored,) = admin("results")["results"]
        assert stored["standings"] == line["standings"]
