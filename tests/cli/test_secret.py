"""`gameod secret`."""

import os

import pytest

from gameod.cli.main import main
from gameod.runtime.arguments import secret_file


def test_each_secret_is_new_and_for_its_user_alone(tmp_path, capsys):
    one, other = tmp_path / "one.txt", tmp_path / "другой секрет"
    assert (main(["secret", str(one)]), main(["secret", str(other)])) == (0, 0)
    assert secret_file(str(one)) != secret_file(str(other))
    assert capsys.readouterr() == ("", "")
    if os.name == "posix":
        assert one.stat().st_mode & 0o777 == 0o600


def test_a_file_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "secret").write_text("in use")
    assert main(["secret", str(tmp_path / "secret")]) == 1
    assert "exists already" in capsys.readouterr().err
    assert (tmp_path / "secret").read_text() == "in use"


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "secret").symlink_to(tmp_path / "elsewhere")
    assert main(["secret", str(tmp_path / "secret")]) == 1
    assert not (tmp_path / "elsewhere").exists()


def test_a_missing_folder_gets_one_line(tmp_path, capsys):
    assert main(["secret", str(tmp_path / "missing" / "secret")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "cannot write" in line
