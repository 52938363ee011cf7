"""`gameod key`."""

import json
import sys

from gameod.cli.main import main


def key(capsys, monkeypatch, home, *words):
    monkeypatch.setenv("GAMEOD_HOME", str(home))
    code = main(["key", *map(str, words), "--json"])
    out, err = capsys.readouterr()
    return err if code else json.loads(out)["key"]


def test_a_key_moves_to_another_machine_whose_own_is_kept(tmp_path, capsys, monkeypatch):
    one, other, file = tmp_path / "one", tmp_path / "other", tmp_path / "ada.json"
    first, second = key(capsys, monkeypatch, one), key(capsys, monkeypatch, other)
    assert first != second
    assert key(capsys, monkeypatch, one, "export", file) == first
    assert "exists already" in key(capsys, monkeypatch, other, "export", file)
    assert key(capsys, monkeypatch, other, "import", file) == first
    assert key(capsys, monkeypatch, other, "import", other / "player_key.old1.json") == second
    for path in (file, *one.iterdir(), *other.iterdir()) if sys.platform != "win32" else ():
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_file_of_format_1_opens_and_others_are_left_alone(tmp_path, capsys, monkeypatch):
    file = tmp_path / "player_key.json"
    for text, expected in (
        (f'{{"version": 1, "seed": "{"00" * 32}"}}', "139e3940e64b5491722088d9"),
        ('{"version": 1, "seed": "12"}', "is damaged"),
        ('{"version": 2}', "upgrade gameod"),
    ):
        file.write_text(text)
        assert expected in key(capsys, monkeypatch, tmp_path)
        assert file.read_text() == text
