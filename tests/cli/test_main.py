"""The `gameod` command: one line for each failure, and an exit code."""

import sys
import types

import pytest

from gameod.cli.failure import Failure
from gameod.cli.main import COMMANDS, main
from gameod.errors import ServiceError


def test_help_lists_every_command(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    listed = capsys.readouterr().out
    assert all(f"\n    {name}" in listed for name in COMMANDS)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("race", "invalid choice: 'race'"),
        ("bots", "required: ADDRESS"),
        ("bots 127.0.0.1:x", "'127.0.0.1:x' is not an address"),
        ("bots 127.0.0.1:1 --count 0", "--count: must be a whole number from 1"),
        ("bots 127.0.0.1:1 --seconds nan", "--seconds: must be a number above 0"),
        ("bots 127.0.0.1:1 --password-file /", "cannot read /"),
    ],
)
def test_bad_arguments_give_one_line(capsys, words, cause):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("raised", "code", "said"),
    [
        (Failure("no\nluck \x1b[2J"), 1, "gameod: no luck ?[2J\n"),
        (ServiceError("port in use"), 1, "gameod: port in use\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_whatever_ends_the_menu_leaves_no_traceback(monkeypatch, capsys, raised, code, said):
    def menu(game):
        raise raised

    monkeypatch.setitem(sys.modules, "gameod.cli.commands.play", types.SimpleNamespace(menu=menu))
    assert (main([]), capsys.readouterr().err) == (code, said)
