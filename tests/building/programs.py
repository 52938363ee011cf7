"""What every built program must do, on any system."""

import json
import sys
import zipfile

BUILD_SECONDS = 1200
"""It only ends a hang."""
FROM_SOURCE = """
import sys
from gameod.catalog import games_with
from gameod.online import connect

with connect(sys.argv[1], name="cy", games=games_with(sys.argv[2])) as connection:
    connection.seated()
"""


def finished(process):
    assert process.popen.wait(BUILD_SECONDS) == 0, process.out + process.err
    return process


def unzipped(build, folder):
    """The zip that a `gameod build --json` made, as a friend gets it. Returns its files' names."""
    made = json.loads(finished(build).out)
    with zipfile.ZipFile(folder / made["zip"].replace("\\", "/")) as archive:
        archive.extractall(folder / "friend")
        for entry in archive.infolist():
            (folder / "friend" / entry.filename).chmod(entry.external_attr >> 16 or 0o644)
        return made, archive.namelist()


def host_and_join(machine, run, game):
    """`run` starts the program. Another copy joins it, and so does one that runs from source."""
    host = run("--host", "--port", 7460, "--bots", 1, "--name", "ada")
    invite = host.expect(r"invite: (gameod://\S+)")[1]
    guest = run(invite, "--seconds", 8, "--json", "--name", "bo", "--screenshot", "guest.png")
    assert guest.report()["frames"] > 0
    assert (machine.folder / "guest.png").exists()
    from_source = machine.run(sys.executable, "-c", FROM_SOURCE, invite, game)
    assert from_source.wait() == 0, from_source.err
    assert host.running, host.err
    assert "Traceback" not in host.err + guest.err
    return guest.report()
