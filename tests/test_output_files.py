"""What -o does to files, links and devices, with made-up results."""

import argparse
import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sightword import Result, SightwordError, Tag
from sightword.cli import output
from sightword.cli.main import main
from sightword.outputs.files import save
from sightword.outputs.formats import FORMATS
from sightword.runtime.cache import atomic

OLD = [Result(f"{i}.jpg", 1, 2, "A cat.", (Tag("cat", 0.9),)) for i in range(3)]
NEW = [Result("new.jpg", 1, 2, "A dog.")]
LINE = json.dumps(NEW[0].to_dict()) + "\n"

# The command, with a model that makes its results up. It may stall, or be allowed only small files.
COMMAND = """
import os, resource, sys, sightword
from sightword.cli.main import main

class Model:
    def describe_many(self, pictures, **options):
        for i in range(int(os.environ.get("COUNT", 1))):
            yield sightword.Result("new.jpg", 1, 2, "A dog." + os.urandom(i and 20).hex())
        if "STALL" in os.environ:
            print("stalled", flush=True)
            sys.stdin.read()

if "FULL" in os.environ:
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
sightword.load = lambda *_, **__: Model()
sys.exit(main(["describe", "new.jpg", *sys.argv[1:]]))
"""


def start(*arguments, stdout=subprocess.PIPE, **environment):
    call = [sys.executable, "-c", COMMAND, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
    return subprocess.Popen(call, text=True, env=os.environ | environment, **pipes)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(path, capsys, cause="not Sightword's output", source="a.jpg"):
    before = contents(path.parent)
    with pytest.raises(SystemExit, match="2"):
        main(["describe", str(source), "-o", str(path)])
    assert cause in capsys.readouterr().err
    assert contents(path.parent) == before


@pytest.mark.parametrize(
    ("name", "option", "begins"),
    [
        ("a.CSV", [], '\ufeff"path"'),
        ("a.Json", [], '{"info"'),
        ("a.parquet", ["--format", "jsonl"], LINE),
        ("a.csv.txt", [], "FILE"),
    ],
)
def test_the_suffix_chooses_unless_the_option_does(tmp_path, name, option, begins):
    run = start("-o", tmp_path / name, *option)
    assert run.communicate() == ("", "")
    assert (tmp_path / name).read_text("utf-8").startswith(begins)


def test_a_suffix_of_no_format_is_remarked_on(tmp_path):
    assert ".xlsx names no format" in start("-o", tmp_path / "a.xlsx").communicate()[1]
    assert (tmp_path / "a.xlsx").read_text().startswith("FILE")


def test_a_dash_is_standard_output_and_a_slash_makes_no_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert start("-o", "-", "--format", "jsonl").communicate() == (LINE, "")
    with pytest.raises(SystemExit, match="2"):
        main(["describe", "a.jpg", "-o", "results/"])
    assert "is a folder" in capsys.readouterr().err
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", FORMATS)
def test_standard_output_gets_the_same_bytes_as_a_file(tmp_path, name):
    save(NEW, tmp_path / "file", name)
    with (tmp_path / "piped").open("w") as piped:
        start("--format", name, stdout=piped, PYTHONIOENCODING="cp1252").communicate()
    assert (tmp_path / "piped").read_bytes() == (tmp_path / "file").read_bytes()


@pytest.mark.parametrize("content", [b"path,caption\n", b"PAR1", b'{"path": ', b"\xff\xd8", b"{}"])
def test_other_files_are_refused(tmp_path, capsys, content):
    (out := tmp_path / "out.csv").write_bytes(content)
    assert_refused(out, capsys)
    with pytest.raises(SightwordError, match="not Sightword's"):
        save(NEW, out)


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_caption_corrected_in_an_editor_is_kept(tmp_path, capsys, suffix):
    save(OLD, out := tmp_path / f"out.{suffix}")
    before, _, after = out.read_bytes().rpartition(b"A cat.")
    out.write_bytes(before + b"My Tom" + after)
    assert_refused(out, capsys)


def test_a_csv_saved_by_a_spreadsheet_is_kept(tmp_path, capsys):
    save(OLD, out := tmp_path / "out.csv")
    chosen = list(csv.reader(out.read_text("utf-8-sig").splitlines()))[:-1]
    with out.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(chosen)
    assert_refused(out, capsys)


def test_parquet_changed_in_arrow_is_kept_though_it_has_our_metadata(tmp_path, capsys):
    save(OLD, out := tmp_path / "out.parquet")
    changed = pq.ParquetFile(out).read().set_column(3, "caption", pa.array(["Tom"] * 3))
    pq.write_table(changed, out)
    assert b"sightword.format" in pq.read_metadata(out).metadata
    assert_refused(out, capsys)


def test_a_note_on_a_later_json_line_is_kept(tmp_path, capsys):
    (out := tmp_path / "out.jsonl").write_text(LINE + LINE.replace("}\n", ', "keep": true}\n'))
    assert_refused(out, capsys)


def test_a_file_edited_during_the_run_is_kept(tmp_path):
    def results():
        out.write_text("mine")
        yield from NEW

    save(OLD, out := tmp_path / "out.csv")
    with pytest.raises(SightwordError, match="edited"):
        save(results(), out)
    assert contents(tmp_path) == {"out.csv": b"mine"}


def test_an_input_is_never_the_output(tmp_path, capsys):
    save(OLD, shard := tmp_path / "shard.parquet")
    (link := tmp_path / "link.parquet").symlink_to(shard)
    assert_refused(link, capsys, "one of the inputs", shard)
    assert_refused(tmp_path / "new.parquet", capsys, "one of the inputs", tmp_path)
    (empty := tmp_path / "empty.JPG").touch()
    assert_refused(empty, capsys, "one of the inputs", tmp_path)


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("s3://a/b.csv", "not a URI")])
def test_what_is_not_a_file_is_refused(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SightwordError, match=cause):
        save(NEW, name)
    assert not contents(tmp_path)


@pytest.mark.parametrize("name", FORMATS)
def test_a_killed_run_loses_nothing_and_the_next_clears_up(tmp_path, name):
    save(OLD, out := tmp_path / "out", name)
    before = out.read_bytes()
    with start("-o", out, "--format", name, COUNT="2500", STALL="1") as run:
        assert run.stdout.readline() == "stalled\n"
        assert out.read_bytes() == before
        save(OLD, out, name)
        assert len(contents(tmp_path)) == 2  # a draft that is in use is spared
        run.kill()
    assert out.read_bytes() == before
    save(OLD, out, name)
    assert contents(tmp_path) == {"out": before}


@pytest.mark.parametrize("name", FORMATS)
def test_a_full_disk_loses_nothing(tmp_path, name):
    save(OLD, out := tmp_path / "out", name)
    before = contents(tmp_path)
    run = start("-o", out, "--format", name, COUNT="2500", FULL="1")
    (message,) = run.communicate()[1].splitlines()
    assert message.startswith(f"sightword: {out} was not written")
    assert (run.returncode, contents(tmp_path)) == (1, before)


@pytest.mark.parametrize("name", ["parquet", "coco"])
def test_a_failed_stream_gets_no_ending(name):
    def results():
        yield from OLD * 500
        raise SightwordError

    pieces = []
    with pytest.raises(SightwordError):
        pieces.extend(FORMATS[name].render(results()))
    assert pieces
    with pytest.raises(ValueError, match=r"magic bytes|Expecting"):
        whole = b"".join(pieces)
        pq.read_table(pa.BufferReader(whole)) if name == "parquet" else json.loads(whole)


def test_a_run_that_describes_nothing_keeps_earlier_results(tmp_path, capsys):
    call, slip = argparse.Namespace(output=tmp_path / "out.csv", format=None), "no such file"
    assert output.write_results([Result("phtos", error=slip)], None, call) == 1
    assert output.write_results([*OLD, Result("a", error=slip)], None, call) == 1
    assert capsys.readouterr().err.endswith(f"sightword: a: {slip}\nsightword: 1 of 4 failed\n")
    before = contents(tmp_path)
    with pytest.raises(SightwordError, match="'phtos': no such file"):
        output.write_results([Result("phtos", error=slip)], 1, call)
    assert contents(tmp_path) == before


def test_a_link_stays_and_its_target_keeps_its_permissions(tmp_path):
    (link := tmp_path / "link.jsonl").symlink_to(target := tmp_path / "target")
    save(OLD, link)
    target.chmod(0o600)
    save(NEW, link)
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (LINE, 0o600)


def test_two_threads_may_write_one_file(tmp_path):
    def write(text):
        with atomic(tmp_path / "out") as draft:
            draft.write_text(text)

    with atomic(tmp_path / "out") as draft, ThreadPoolExecutor() as pool:
        draft.write_text("last")
        pool.submit(write, "first").result()
    assert contents(tmp_path) == {"out": b"last"}


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_by_name_appends_if_the_shell_does(tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (log := tmp_path / "log").write_text("mine\n")
    with log.open("a") as appended:
        start("-o", tmp_path / name, "--format", "jsonl", stdout=appended).communicate()
    assert log.read_text() == "mine\n" + LINE


def test_a_pipe_and_the_null_device_are_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")
    with ThreadPoolExecutor() as reader:
        read = reader.submit(pipe.read_text)
        assert start("-o", pipe).communicate() == ("", "")
    assert (read.result(), pipe.is_fifo()) == (LINE, True)
    (null := tmp_path / "null").symlink_to(os.devnull)
    assert start("-o", null, "--format", "parquet").communicate() == ("", "")
    assert null.is_char_device()


@pytest.mark.parametrize("option", [[], ["-o", "/dev/stdout"]])
def test_parquet_is_refused_on_a_terminal(option):
    keyboard, screen = os.openpty()
    run = start("--format", "parquet", *option, stdout=screen)
    assert "terminal" in run.communicate()[1]
    assert run.returncode == 2
    os.close(screen)
    os.close(keyboard)
