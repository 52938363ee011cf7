"""What every built program must do, on any system."""

import json
import zipfile

BUILD_SECONDS = 1200
"""It only ends a hang."""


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
    """`run` starts the program. Another copy joins it, and so does a bot that runs from source."""
    host = run("--host", "--port", 7460, "--bots", 1, "--name", "ada")
    invite = host.expect(r"invite: (gameod://\S+)")[1]
    guest = run(invite, "--seconds", 8, "--json", "--name", "bo", "--screenshot", "guest.png")
    assert guest.report()["frames"] > 0
    assert (machine.folder / "guest.png").exists()
    machine.bots(invite, "--game", game, "--count", 1, "--seconds", 2).report()
    assert host.running, host.err
    assert "Traceback" not in host.err + guest.err
    return guest.report()
