"""Folders, lists of paths and shards give each picture once, in order, under a stable path."""

import argparse
import gzip
import io
import os
import sys
import tarfile
import tracemalloc

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from sightword import ImageError, SightwordError
from sightword.cli import sources
from sightword.inputs.files import Unreadable, expand
from sightword.inputs.images import Member, read_picture
from sightword.inputs.lists import read_paths


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        open(name, "wb").close()


def write(name, content):
    with open(name, "wb") as file:
        file.write(content)


def archive(*members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


def called(*arguments):
    parser = argparse.ArgumentParser()
    sources.add_paths(parser)
    found, total = sources.pictures(parser.parse_args(arguments))
    return list(found), total


def test_folders_are_searched_in_order_without_clutter_or_loops():
    pictures = ["p/a.png", "p/b/x.NEF", "p/b.JPG", "p/é/c.webp", os.fsdecode(b"p/\xff.jpg")]
    clutter = ["._a.png", "@eaDir/a.jpg", "#recycle/a.jpg", "$RECYCLE.BIN/a.jpg", "notes.txt"]
    touch(*pictures, *(f"p/{x}" for x in clutter), "p/none/x.xmp", "p/backup.tar")
    os.symlink("..", "p/é/loop")
    os.symlink("self", "p/self")
    empty = Unreadable("p/none", "the folder holds no images")
    assert list(expand(["x.txt", "p", "p/none"])) == ["x.txt", *pictures, empty]


def test_a_url_and_a_folder_that_is_all_excluded_are_named_as_such():
    touch("p/a.jpg")
    (url, folder), _ = called("https://example.invalid/a.jpg", "p", "--exclude", "p/*.jpg")
    assert "a URL" in url.cause
    assert folder.cause == "the folder holds no images that are not excluded"


def test_pipes_devices_and_broken_links_are_errors_and_never_opened():
    touch("p/z.jpg")
    os.mkfifo("p/a.jpg")
    os.mkfifo("s.tar")
    os.symlink(os.devnull, "p/b.jpg")
    os.symlink("gone", "p/c.jpg")
    *bad, good = expand(["s.tar", "p"])
    assert [x.path for x in bad] == ["s.tar", "p/a.jpg", "p/b.jpg", "p/c.jpg"] and good == "p/z.jpg"
    assert ["pipe" in x.cause for x in bad] == [True, True, True, False]
    with pytest.raises(ImageError, match="pipe"):
        read_picture("p/a.jpg")


FILES = ["p/2019/rejects/a.jpg", "p/Cafe\u0301 [old]/b.jpg", "p/c.PNG", "p/rejects/d.jpg"]


@pytest.mark.parametrize(
    ("pattern", "gone"),
    [
        ("*.png", [2]),
        ("rejects", [0, 3]),
        ("rejects/", [0, 3]),
        ("**/rejects/**", [0, 3]),
        ("2019/rejects", [0]),
        ("./p/rejects", [3]),
        ("café [old]", [1]),
        ("reject", []),
        ("", []),
    ],
)
def test_a_pattern_excludes_the_same_in_folders_lists_and_shards(pattern, gone):
    touch(*FILES)
    write("s.tar", archive(*((name, b"") for name in FILES)))
    kept = [name for i, name in enumerate(FILES) if i not in gone]
    assert called("p", "--exclude", pattern) == (kept, len(kept))
    assert called(*FILES, "--exclude", pattern) == (kept, len(kept))
    assert called("s.tar", "--exclude", pattern) == (
        [Member(f"s.tar/{x}", b"") for x in kept],
        None,
    )


class Trickle(io.BytesIO):
    def read1(self, _):
        return self.read(1)


@pytest.mark.parametrize("stream", [io.BytesIO, Trickle])
@pytest.mark.parametrize(
    "text",
    [
        "a b.jpg\né.png\n",
        "a b.jpg\0é.png\0",
        "\ufeffa b.jpg\r\n\r\né.png",
        ' "a b.jpg" \r \ré.png\t\r',
    ],
)
def test_lists_as_people_save_them(text, stream):
    assert list(read_paths(stream(text.encode()))) == ["a b.jpg", "é.png"]


def test_odd_names_survive_a_list():
    names = ["a\nb.jpg", " c.jpg", os.fsdecode(b"\xff.jpg")]
    touch(*names)
    assert list(read_paths(io.BytesIO(b"\0".join(map(os.fsencode, names))))) == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.jpg\n".encode("utf-16"), "UTF-16"),
        (b"\xff\xd8\xff\0", "content"),
        (b"a" * 10**6, "long"),
    ],
    ids=range(3),
)
def test_what_is_not_a_list_is_refused(content, cause):
    with pytest.raises(SightwordError, match=cause):
        list(read_paths(io.BytesIO(content)))


def test_a_dash_stands_for_the_paths_on_standard_input(monkeypatch):
    touch("p/b.jpg")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"p\nc.jpg\n")))
    assert called("a.jpg", "-", "d.jpg") == (["a.jpg", "p/b.jpg", "c.jpg", "d.jpg"], None)


@pytest.mark.parametrize(("name", "pack"), [("s.tar", bytes), ("s.TAR.GZ", gzip.compress)])
def test_each_image_in_an_archive_gets_a_path_of_its_own(name, pack):
    names = ["./a.v1.jpg", "a.v1.json", "a.v2.PNG", "._a.jpg", "__MACOSX/b.jpg", "a.v1.jpg"]
    write(name, pack(archive(*((x, bytes([i])) for i, x in enumerate(names)))))
    expected = {"a.v1.jpg": b"\0", "a.v2.PNG": b"\2", "a.v1.jpg#2": b"\5"}
    assert list(expand([name])) == [Member(f"{name}/{key}", x) for key, x in expected.items()]


@pytest.mark.parametrize("kept", [1024, 1100, 1600])
def test_a_cut_archive_gives_its_good_images_and_then_an_error(kept):
    write("s.tar", archive(("a.jpg", b"a"), ("b.jpg", b"b" * 500))[:kept])
    good, bad, after = expand(["s.tar", "next.jpg"])
    assert good == Member("s.tar/a.jpg", b"a") and after == "next.jpg"
    assert bad.path == "s.tar" and "cut short" in bad.cause


def test_a_wrong_checksum_is_reported():
    write("s.tgz", gzip.compress(archive(("a.jpg", b"a")))[:-8] + bytes(8))
    assert "damaged" in list(expand(["s.tgz"]))[-1].cause


@pytest.mark.parametrize(
    "columns",
    [
        {"hash": [b"x"] * 3, "Image": [b"a", None, b"c"]},
        {"path": ["x"] * 3, "front": [{"bytes": x, "path": None} for x in (b"a", None, b"c")]},
        {"content": pyarrow.array([b"a", None, b"c"], pyarrow.large_binary())},
    ],
)
def test_each_row_of_a_table_is_one_picture(columns):
    parquet.write_table(pyarrow.table(columns), "t.parquet", row_group_size=2)
    assert list(expand(["t.parquet"])) == [
        Member("t.parquet/0", b"a"),
        Unreadable("t.parquet/1", "the row holds no image"),
        Member("t.parquet/2", b"c"),
    ]


@pytest.mark.parametrize(
    "columns",
    [
        {"name": ["x", "y"], "hash": [b"x", b"y"], "file_name": ["a.jpg", "/b.jpg"]},
        {"image": [{"bytes": None, "path": x} for x in ("a.jpg", "/b.jpg")]},
    ],
)
def test_paths_in_a_table_start_from_its_folder(columns):
    os.mkdir("set")
    parquet.write_table(pyarrow.table(columns), "set/t.parquet")
    assert list(expand(["set/t.parquet"])) == ["set/a.jpg", "/b.jpg"]


def test_a_damaged_table_gives_its_good_rows_and_then_an_error():
    table = pyarrow.table({"image": [b"a", b"b"]})
    parquet.write_table(table, "t.parquet", row_group_size=1, use_dictionary=False)
    with open("t.parquet", "r+b") as file:
        file.seek(parquet.read_metadata("t.parquet").row_group(1).column(0).data_page_offset)
        file.write(b"\xff" * 16)
    good, bad = expand(["t.parquet"])
    assert good == Member("t.parquet/0", b"a") and "damaged" in bad.cause


def test_a_shard_that_gives_nothing_says_why(monkeypatch):
    write("text.tar", archive(("a.txt", b"a")))
    write("junk.tar", b"junk")
    write("junk.parquet", b"junk")
    parquet.write_table(pyarrow.table({"url": ["a"]}), "urls.parquet")
    parquet.write_table(pyarrow.table({"left": [b"a"], "right": [b"b"]}), "two.parquet")
    causes = {"text.tar": "no images", "junk.tar": "damaged", "junk.parquet": "damaged"}
    causes |= {"urls.parquet": "no column", "two.parquet": "left or right", "x.tar": "no such file"}
    for found, (name, cause) in zip(expand(causes), causes.items(), strict=True):
        assert found.path == name and cause in found.cause
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "'parquet' extra" in next(expand(["two.parquet"])).cause


def test_a_folder_of_shards_is_a_data_set():
    touch("set/0.parquet")  # img2dataset's metadata
    write("set/0.tar", archive(("a.jpg", b"a")))
    assert list(expand(["set"])) == [Member("set/0.tar/a.jpg", b"a")]


@pytest.mark.parametrize("name", ["s.tar", "t.parquet"])
def test_a_shard_is_never_held_whole(name):
    images = [np.random.default_rng(i).bytes(100_000) for i in range(400)]
    write("s.tar", archive(*((f"{i}.jpg", x) for i, x in enumerate(images))))
    table = pyarrow.table({"image": images})
    parquet.write_table(table, "t.parquet", write_batch_size=8, use_dictionary=False)
    before = pyarrow.total_allocated_bytes()
    tracemalloc.start()
    arrow = [pyarrow.total_allocated_bytes() - before for _ in expand([name])]
    python = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(arrow) == 400 and max(arrow) + python < 15_000_000  # of 40 MB


def test_the_model_describes_a_shard_as_it_does_the_file(model, examples):
    write("s.tar", archive(("bad.jpg", b"x"), ("cat.jpg", (examples / "cat.jpg").read_bytes())))
    bad, cat, file = model.describe_many(["s.tar", examples / "cat.jpg"], caption=False)
    assert (bad.path, cat.path) == ("s.tar/bad.jpg", "s.tar/cat.jpg")
    assert bad.error and cat.tags and cat.tags == file.tags
