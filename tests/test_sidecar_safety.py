"""Kills, full disks, links and other programs."""

import errno
import os
import random
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest
from albums import actions, files, photo, saying, undo, write, xmp
from PIL import Image

from sightword.runtime import cache
from sightword.sidecars import disk, text

resource = pytest.importorskip("resource")  # and with it, fork and links
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def album(folder):
    for name in ("a.jpg", "b.png", "c.png", "d.png"):
        photo(folder / name)
    for name in ("b.png.xmp", "c.png.xmp"):
        (folder / name).write_text(xmp())
    os.link(folder / "c.png.xmp", folder / "backup")
    write(folder / "a.jpg", "txt", saying(caption="Earlier."))
    return folder


def write_all(folder):
    return write(folder, "txt") + write(folder, "digikam", embed=True)


def forked(job):
    if not (child := os.fork()):
        status = 1
        try:
            status = int(not job())
        finally:
            os._exit(status)
    return child


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def traced(job, folder, fatal=None):
    """Count the lines that run in the code that touches files, and die at the `fatal` one."""
    lines, earlier = [], sys.gettrace()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in (cache.__file__, disk.__file__, text.__file__):
            return None
        if len(lines) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        if frame.f_code.co_name not in ("_sweep", "read"):
            lines.append(event)
        return trace

    sys.settrace(trace)
    try:
        job(folder)
    finally:
        sys.settrace(earlier)
    return len(lines)


@pytest.mark.parametrize("job", [write_all, undo])
def test_killed_at_20_moments_and_run_again(tmp_path, job):
    def prepared(name):
        folder = album(tmp_path / name)
        if job is undo:
            write_all(folder)
        return folder

    before = files(unbroken := prepared("unbroken"))
    length = traced(job, unbroken)
    after = files(unbroken)
    for moment in random.Random(0).sample(range(length), 20):
        folder = prepared(str(moment))
        assert status_of(forked(lambda f=folder, m=moment: traced(job, f, m))) == -signal.SIGKILL
        for name, data in files(folder).items():
            if not name.startswith(".") and name not in ("c.png.xmp", "backup"):
                assert data in (before.get(name), after.get(name))
        assert not [change for change in job(folder) if change.error]
        assert files(folder) == after


@pytest.mark.parametrize("edited", [False, True])
def test_a_rewrite_in_place_that_was_cut_short_is_finished_unless_edited(tmp_path, edited):
    def die_halfway(descriptor, at, data):
        os.pwrite(descriptor, data if at else data[: len(data) // 8], at)
        return at or os._exit(0)

    def job():
        disk._write = die_halfway
        write(tmp_path / "c.png")

    album(tmp_path)
    assert status_of(forked(job)) == 0
    assert len(list(tmp_path.glob(".*.journal"))) == 1
    if edited:
        (tmp_path / "backup").write_text(xmp("<dc:a/>"))
    undo(tmp_path / "c.png")
    assert (tmp_path / "c.png.xmp").read_text() == xmp("<dc:a/>" * edited)
    assert not list(tmp_path.glob(".*.journal"))


def test_a_full_disk_is_reported_and_loses_nothing(tmp_path):
    def job():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))
        long = saying("cat", caption="A cat. " * 30)
        changes = write(tmp_path, "txt", long) + write(tmp_path, "digikam", long, embed=True)
        return actions(changes) == ["file too large"] * 8

    before = files(album(tmp_path))
    assert status_of(forked(job)) == 0
    assert files(tmp_path) == before


def test_no_room_to_grow_a_hard_linked_file_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor, at, data):
        os.pwrite(descriptor, data[:10], at)
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files(album(tmp_path))
    monkeypatch.setattr(disk, "_write", full)
    assert actions(write(tmp_path / "c.png")) == ["no space left on device"]
    assert files(tmp_path) == before


def test_a_read_only_folder_or_file_is_reported(tmp_path, monkeypatch):
    def refuse(path, mode="r", *arguments, **options):
        if "x" in mode:
            raise OSError(errno.EROFS, "Read-only file system")
        return usual(path, mode, *arguments, **options)

    before, usual = files(album(tmp_path)), Path.open
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        assert actions(write_all(tmp_path)) == ["read-only file system"] * 8
    (tmp_path / "b.png.xmp").chmod(0o444)
    assert actions(write(tmp_path / "b.png")) == ["it is read-only"]
    assert files(tmp_path) == before


def test_modes_owners_and_links_survive(tmp_path):
    real, link = album(tmp_path) / "b.png.xmp", tmp_path / "d.png.xmp"
    real = real.rename(tmp_path / "elsewhere")
    link.symlink_to(real)
    real.chmod(0o640)
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(real, *owner)
    os.utime(real, (0, 0))
    write(tmp_path)
    assert link.is_symlink()
    assert (real.stat().st_uid, real.stat().st_gid, real.stat().st_mode & 0o777) == (*owner, 0o640)
    assert real.stat().st_mtime > 0  # programs look for changed sidecars by their time
    assert (tmp_path / "backup").samefile(tmp_path / "c.png.xmp")
    assert "sofa" in real.read_text()
    assert "sofa" in (tmp_path / "backup").read_text()
    undo(tmp_path)
    assert real.read_text() == (tmp_path / "backup").read_text() == xmp()


@pytest.mark.parametrize("name", ["b.png", "c.png", "d.png"])
def test_a_change_by_another_program_meanwhile_is_not_overwritten(tmp_path, monkeypatch, name):
    sidecar = album(tmp_path) / f"{name}.xmp"
    monkeypatch.setattr(os, "fsync", lambda _: sidecar.write_text("theirs"))
    assert "another program" in write(tmp_path / name)[0].error
    assert sidecar.read_text() == "theirs"
    assert not list(tmp_path.glob(".sightword-*"))


def test_runs_at_once_give_what_one_does(tmp_path):
    alone, shared = album(tmp_path / "alone"), album(tmp_path / "shared")
    write_all(alone)
    children = [forked(lambda: not any(x.error for x in write_all(shared))) for _ in range(4)]
    assert list(map(status_of, children)) == [0] * 4
    assert files(shared) == files(alone)


def test_no_damage_to_a_file_ends_the_run_or_outlasts_undo(tmp_path):
    chance, exif = random.Random(0), Image.Exif()
    exif[0x010E], packet = (
        "SONY DSC",
        xmp("<dc:subject><rdf:Bag><rdf:li>a</rdf:li></rdf:Bag></dc:subject>"),
    )
    for number in range(300):
        suffix = chance.choice(["jpg", "jpg", "png", "tif", "webp", "xmp", "xmp"])
        path = photo(
            tmp_path / f"{number}.{suffix.replace('xmp', 'nef')}", exif=exif, xmp=packet.encode()
        )
        if suffix == "xmp":
            (path := path.with_suffix(".xmp")).write_text(packet)
        data = bytearray(path.read_bytes())
        data[chance.randrange(min(len(data), 500))] = chance.randrange(256)
        path.write_bytes(data)
    before = files(tmp_path)
    done = Counter(change.action for change in write(tmp_path, "immich", embed=True))
    assert done.total() == 300
    assert min(done["failed"], done["created"], done["updated"]) > 10
    undo(tmp_path)
    assert files(tmp_path) == before
