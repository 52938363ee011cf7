"""The match log's file has each line once and whole, whatever happened to the last writer."""

import json
import signal

import pytest
from twisted.logger import capturedLogs, formatEvent

from gameod.daemons.storage import match_log
from gameod.daemons.storage.match_log import MatchLogFile
from gameod.errors import ServiceError
from gameod.net.node import MatchLogEntry


def entry(match, number):
    line = json.dumps({"player": "Żaneta", "match": match, "seq": number}, ensure_ascii=False)
    return MatchLogEntry(match, number, line.encode())


ENTRIES = [entry("old", 1), entry("old", 2), entry("new", 1), entry("new", 2)]
WHOLE = b"".join(each.line + b"\n" for each in ENTRIES)


def test_a_file_cut_at_any_byte_is_completed_without_a_repeat(tmp_path):
    path = tmp_path / "log"
    for cut in range(len(WHOLE) + 1):
        path.write_bytes(WHOLE[:cut])
        log = MatchLogFile(path)
        for each in ENTRIES * 2:
            log.append(each)
        log.close()
        assert path.read_bytes() == WHOLE, cut


def test_ended_matches_are_forgotten_and_one_that_goes_on_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(match_log, "MAX_MATCHES", 3)
    path, entries = tmp_path / "log", []
    for number in range(1, 11):
        entries += entry("lasting", number), entry(f"brief-{number}", 1)
    for some in entries, entries[-4:]:
        log = MatchLogFile(path)
        for each in *some, entry("lasting", 1):
            log.append(each)
        log.close()
        assert len(log._newest) == 3
    assert path.read_bytes().splitlines() == [each.line for each in entries]


def test_a_line_is_in_the_file_at_once(tmp_path):
    log = MatchLogFile(tmp_path / "log")
    log.append(ENTRIES[0])
    assert (tmp_path / "log").read_bytes() == ENTRIES[0].line + b"\n"
    log.close()


@pytest.mark.parametrize("content", [b"a secret, with no newline", b'{"version": 1}', b"{\n}\n"])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(ServiceError, match="is not a match log"):
        MatchLogFile(tmp_path / "log")
    assert (tmp_path / "log").read_bytes() == content


def test_lines_wait_for_a_full_disk_with_one_warning(tmp_path):
    resource = pytest.importorskip("resource")
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    log, limits = MatchLogFile(tmp_path / "log"), resource.getrlimit(resource.RLIMIT_FSIZE)
    with capturedLogs() as events:
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(ENTRIES[0].line) + 9, limits[1]))
        try:
            for each in ENTRIES[:3]:
                log.append(each)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        log.append(ENTRIES[3])
        log.close()
    assert (tmp_path / "log").read_bytes() == WHOLE
    warning, relief = map(formatEvent, events)
    assert "cannot write" in warning
    assert "written again" in relief
