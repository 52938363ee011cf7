import contextlib
import signal

import pytest

from gameod.daemons.storage import recording_file
from gameod.daemons.storage.recording_file import RecordingFile
from gameod.runtime.files import disk

resource = pytest.importorskip("resource")


@contextlib.contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture(autouse=True)
def notes(monkeypatch):
    monkeypatch.setattr(disk, "failures", {})
    monkeypatch.setattr(recording_file, "note", lambda text: None)
    monkeypatch.setattr(recording_file, "warn", lambda text: None)


def test_a_recording_outlasts_a_full_disk_and_says_that_it_is_failing(tmp_path):
    file = RecordingFile(tmp_path / "final.rec")
    with room_for(4):
        file.write(b"the first ")
        file.write(b"and the last")
    assert "cannot write the recording" in disk.trouble()
    disk.retry()
    assert (disk.trouble(), file.path.read_bytes()) == (None, b"the first and the last")
    file.close()


def test_one_that_has_lost_a_part_gets_no_seal(tmp_path, monkeypatch):
    monkeypatch.setattr(recording_file, "MAX_UNWRITTEN", 5)
    file = RecordingFile(tmp_path / "final.rec")
    with room_for(4):
        file.write(b"the first part")
    file.write(b"seal")
    file.close()
    assert (bool(disk.trouble()), file.path.read_bytes()) == (True, b"the ")
