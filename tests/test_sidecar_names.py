"""Which file gets a picture's words, caption files, and the two commands."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from albums import CAPTION, actions, files, photo, saying, times, undo, write, xmp

from sightword import Result
from sightword.cli.main import main


def album(folder, names):
    for name in names.split():
        if name.lower().endswith(".xmp"):
            (folder / name).write_text(xmp())
        else:
            photo(folder / name)


@pytest.mark.parametrize(
    ("names", "to", "embed", "expected"),
    [
        ("a.jpeg b.c.JPG", "txt", False, "a.txt b.c.txt"),
        ("a.nef a.jpg", "txt", False, "a.txt"),
        ("a.NEF", "lightroom", False, "a.xmp"),
        ("a.nef a.jpg", "lightroom", False, "a.xmp"),
        ("a.nef a.jpg", "lightroom", True, "a.jpg a.xmp"),
        ("a.nef a.XMP", "lightroom", False, "a.XMP"),
        ("a.avif", "lightroom", True, "a.xmp"),
        ("a.nef a.jpg a.png", "darktable", False, "a.jpg.xmp a.nef.xmp a.png.xmp"),
        ("a.nef a.jpg a.xmp", "digikam", False, "a.xmp"),
        ("a.nef a.tif a.dng a.xmp", "immich", False, "a.dng.xmp a.tif.xmp a.xmp"),
        ("a.nef a.xmp a.nef.xmp", "darktable", False, "a.nef.xmp"),
        ("a.nef a.xmp a.nef.xmp", "immich", False, "a.nef.xmp a.xmp"),
        ("a.JPG a.JPG.XMP", "digikam", False, "a.JPG.XMP"),
        ("a.jpg b.avif", "digikam", True, "a.jpg b.avif.xmp"),
        ("a.jpg a.jpg.xmp", "digikam", True, "a.jpg a.jpg.xmp"),
    ],
)
def test_each_program_gets_the_file_that_it_reads(tmp_path, names, to, embed, expected):
    album(tmp_path, names)
    before = files(tmp_path)
    changes = write(tmp_path, to, embed=embed)
    assert sorted(Path(change.file).name for change in changes) == expected.split()
    changed = {x for x, data in files(tmp_path).items() if data != before.get(x) and x[0] != "."}
    assert changed == set(expected.split())
    undo(tmp_path)
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("names", "to", "embed", "cause"),
    [
        ("a.jpg a.png", "txt", False, "a.jpg and a.png would share a.txt"),
        ("A.jpg a.png", "txt", False, "would share"),
        ("é.jpg e\u0301.png", "txt", False, "would share"),
        ("a.cr2 a.nef", "lightroom", False, "a.cr2 and a.nef would share a.xmp"),
        ("a.jpg a.png a.xmp", "immich", False, "would share a.xmp"),
        ("a.jpg", "lightroom", False, "add --embed"),
        ("a.dng b.tif c.png", "lightroom", True, "only a JPEG can be embedded in"),
    ],
)
def test_names_are_refused_before_anything_is_described(tmp_path, names, to, embed, cause):
    album(tmp_path, names)
    before = files(tmp_path)
    changes = write(tmp_path, to, pytest.fail, embed=embed)
    assert len(changes) == len(names.replace("a.xmp", "").split())
    assert all(cause in change.error for change in changes)
    assert files(tmp_path) == before


def test_a_picture_that_is_not_named_still_clashes(tmp_path):
    album(tmp_path, "a.jpg a.png")
    assert "would share" in write(tmp_path / "a.jpg", "txt")[0].error


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_two_pictures_whose_sidecars_are_one_file_clash(tmp_path, link):
    album(tmp_path, "a.jpg b.jpg a.jpg.xmp")
    link(tmp_path / "a.jpg.xmp", tmp_path / "b.jpg.xmp")
    assert ["through a link" in x.error for x in write(tmp_path)] == [True, True]
    assert (tmp_path / "a.jpg.xmp").read_text() == xmp()


@pytest.mark.parametrize(
    ("to", "embed"), [("txt", False), ("lightroom", False), ("lightroom", True)]
)
def test_a_pair_is_described_once_by_its_jpeg(tmp_path, to, embed):
    album(tmp_path, "a.cr2 a.jpg")
    changes = write([tmp_path, tmp_path / "a.cr2"], to, embed=embed)
    assert [change.path for change in changes] == [str(tmp_path / "a.jpg")] * (1 + embed)


def test_a_shard_is_refused_once_and_stays_closed(tmp_path, capsys):
    (shard := tmp_path / "a.tar").write_bytes(b"damage that reading would report")
    assert main(["write", str(shard), "--to", "txt"]) == 1
    assert "no place for sidecars" in capsys.readouterr().err


def test_bad_inputs_do_not_end_the_run(tmp_path):
    album(tmp_path, "a.jpg b.jpg c.jpg")
    (tmp_path / "b.txt").mkdir()
    (tmp_path / "notes.md").touch()

    def describe(paths):
        return [Result(paths[0], error="the file is empty"), *saying()(paths[1:])]

    inputs = [b"bytes", tmp_path / "no.jpg", tmp_path / "notes.md", tmp_path]
    assert actions(write(inputs, "txt", describe)) == [
        "not a file on disk",
        "no such file or directory",
        "not a file with a picture's extension",
        "the file is empty",
        "it is not an ordinary file, or is a link to nothing",
        "created",
    ]


def test_only_our_own_captions_are_replaced_and_removed_even_after_a_move(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    album(old, "edited.jpg ours.jpg theirs.jpg")
    (old / "theirs.txt").write_text(f"{CAPTION}\n")
    assert actions(write(old, "txt")) == ["created", "created", "kept"]
    assert (old / "ours.txt").read_bytes() == b"A cat on a sofa.\n"
    old.rename(new)
    (new / "edited.txt").write_text("Felix.")
    tags_only = saying("crème brûlée", "salt, coarse", "bus", caption=None)
    assert actions(write(new, "txt", tags_only)) == ["kept", "updated", "kept"]
    assert (new / "ours.txt").read_bytes() == "crème brûlée, salt coarse, bus\n".encode()
    assert actions(undo(new)) == ["removed"]
    left = {name: data for name, data in files(new).items() if not name.endswith(".jpg")}
    assert left == {"edited.txt": b"Felix.", "theirs.txt": f"{CAPTION}\n".encode()}


@pytest.mark.parametrize(("to", "embed"), [("txt", False), ("immich", False), ("immich", True)])
def test_a_dry_run_and_a_second_run_touch_nothing(tmp_path, to, embed):
    album(tmp_path, "a.jpg b.png b.png.xmp")
    before = times(tmp_path)
    foretold = write(tmp_path, to, embed=embed, dry_run=True)
    assert times(tmp_path) == before
    assert write(tmp_path, to, embed=embed) == foretold
    assert all(CAPTION in change.added for change in foretold)
    before = times(tmp_path)
    assert actions(write(tmp_path, to, embed=embed)) == ["unchanged"] * 2
    foretold = undo(tmp_path, dry_run=True)
    assert times(tmp_path) == before
    assert undo(tmp_path) == foretold
    assert len(foretold) == 2


def test_the_commands(tmp_path, examples, capsys):
    (path := tmp_path / "cat.jpg").write_bytes((examples / "cat.jpg").read_bytes())
    assert main(["write", str(tmp_path), "--to", "Lightroom"]) == 1
    assert f"{path}: Lightroom reads no sidecar for a JPEG" in capsys.readouterr().err
    assert main(["write", str(tmp_path), "--to", "immich", "--top-k", "1", "--no-caption"]) == 0
    assert capsys.readouterr().out == f"created {path}.xmp: [cat]\n"
    assert main(["undo", str(tmp_path), "--dry-run"]) == 0
    assert capsys.readouterr().out == f"would be removed {path}.xmp\n"
    assert main(["undo", str(tmp_path)]) == 0
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(SystemExit, match="2"):
        main(["write", str(tmp_path), "--to", "txt", "--embed"])


def test_any_name_is_reported_to_a_stream_that_cannot_spell_it(tmp_path):
    write(photo(tmp_path / "猫\n.jpg"), "txt")
    call = [sys.executable, "-m", "sightword", "undo", tmp_path]
    done = subprocess.run(call, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0
    assert done.stdout.strip().endswith(rb"\u732b\n.txt")
