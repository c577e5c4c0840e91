"""The command line as people type it."""

from importlib import metadata

import pytest
from albums import photo, write

from sightword.cli.main import COMMANDS, main


def ended(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main(arguments)
    return end.value.code, *capsys.readouterr()


def test_the_version(capsys):
    assert ended(capsys, "--version") == (0, f"sightword {metadata.version('sightword')}\n", "")


def test_no_command_lists_them_all(capsys):
    status, _, listed = ended(capsys)
    assert (status, listed) == (2, ended(capsys, "--help")[1])
    assert set(COMMANDS) <= set(listed.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(capsys, command):
    status, text, _ = ended(capsys, command, "--help")
    assert (status, text.split()[:3]) == (0, ["usage:", "sightword", command])


def test_an_unknown_option_shows_the_commands_own(capsys):
    status, _, message = ended(capsys, "describe", "a.jpg", "--topk", "3")
    assert status == 2
    assert "[--top-k N]" in message and "unrecognized arguments: --topk" in message


@pytest.mark.parametrize("call", ["a.jpg --dry-run ./-b.jpg", "--dry-run -- a.jpg -b.jpg"])
def test_options_may_come_between_paths_and_a_double_dash_ends_them(
    tmp_path, monkeypatch, capsys, call
):
    monkeypatch.chdir(tmp_path)
    write([photo(tmp_path / "a.jpg"), photo(tmp_path / "-b.jpg")])
    assert main(["undo", *call.split()]) == 0
    assert "2 removed (dry run)" in capsys.readouterr().err


def test_teach_without_a_name(tmp_path, capsys, home):
    assert main(["teach"]) == 0
    assert "no word has been taught" in capsys.readouterr().err
    first, second = (photo(tmp_path / name / "a.jpg").parent for name in "ab")
    status, _, message = ended(capsys, "teach", str(first), str(second))
    assert (status, home.exists()) == (2, False)
    assert "give the NAME first" in message
