from importlib.resources import files

import pytest

from gameod.broadcast.director.taste import read_taste
from gameod.daemons.relay import Options, makeService

SHIPPED = (files("gameod.broadcast.director") / "taste.toml").read_bytes()


def test_a_file_changes_only_what_it_names_however_it_was_saved():
    taste = read_taste(b"\xef\xbb\xbf[cuts]\r\nlongest = 9\r\n")
    assert (taste.cuts.longest, taste.cuts.shortest, taste.calm) == (9, 2, read_taste().calm)
    assert read_taste(SHIPPED) == read_taste()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"[cuts]\nshortes = 3", "[cuts] unknown key 'shortes'; did you mean shortest?"),
        (b"[calm]\ntwo-shot = 3", "did you mean two_shot?"),
        (b"[Cuts]", "unknown table 'Cuts'; did you mean cuts?"),
        (b"[cuts]\nzzz = 1", "the keys are shortest, longest"),
        (b"speed = 0.5", "speed belongs under [replays]"),
        (b"[replay]\nspeed = 0.5", "speed belongs under [replays]"),
        (b"[cuts]\nversion = 1", "version belongs at the top"),
        (b"cuts = 3", "write [cuts]"),
        (b"[cuts]\nshortest = '3'", "a number from 0.4 to 10, without quotes, not '3'"),
        (b"[cuts]\nshortest = nan", "not nan"),
        (b"[cuts]\nshortest = true", "not true"),
        (b"[cuts]\nkeep_line = 1", "must be true or false"),
        (b"[cuts]\nshortest = 8", "longest (6) must be at least shortest (8)"),
        (b"[replays]\nspeed = 0,5", "line 2"),
        (b"[action]\nchase=0\ntwo_shot=0\nfixed=0\ndolly=0\nzoom=0\norbit=0", "at least one"),
        (b"version = 2", "reads version = 1, without quotes, not 2"),
        ("[cuts]".encode("utf-16"), "save it as UTF-8"),
        pytest.param(b"a = " + b"[" * 5000, "nested too deeply", id="deep"),
        pytest.param(b"#" * 70_000, "at most 64 KiB", id="large"),
    ],
)
def test_a_mistake_gets_one_line_with_the_fix(text, complaint):
    with pytest.raises(ValueError) as error:
        read_taste(text)
    assert complaint in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--taste=bad.toml"], "bad.toml: [cuts] unknown key 'longst'; did you mean longest?"),
        (["--taste=none.toml"], "cannot read none.toml"),
        (["--game=no.such:Game"], "cannot load 'no.such:Game'"),
        (["--upstream=127.0.0.1:1", "--taste=good.toml"], "--taste is for the master relay alone"),
    ],
)
def test_the_relay_refuses_bad_options(options, complaint, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.toml").write_text("[cuts]\nlongst = 3")
    (tmp_path / "good.toml").write_bytes(SHIPPED)
    with pytest.raises(SystemExit) as stop:
        (parsed := Options()).parseOptions(["--port=0", "--interface=127.0.0.1", *options])
        makeService(parsed)
    assert complaint in f"{stop.value}{capsys.readouterr().err}"
