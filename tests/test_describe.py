"""End to end, with the shipped weights."""

import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import sightword
from sightword.cli.main import main


def labels(result):
    return [tag.label for tag in result.tags]


def command(*arguments, **environment):
    call = [sys.executable, *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize("name", ["cat", "coffee", "astronaut"])
def test_the_examples_are_named(model, examples, name):
    result = model.describe(examples / f"{name}.jpg")
    assert name in labels(result)[:5]
    assert result.caption[0].isupper()
    assert result.caption.endswith(".")
    assert any(label in result.caption.lower() for label in labels(result)[:3])
    scores = [tag.score for tag in result.tags]
    assert scores == sorted(scores, reverse=True)
    assert 0 < scores[-1] <= scores[0] <= 1


def test_every_kind_of_input_gives_the_same_answer(examples):
    path = examples / "cat.jpg"
    with Image.open(path) as image:
        sources = [path, str(path), path.read_bytes(), image, np.asarray(image)]
        results = [sightword.describe(source) for source in sources]
    assert len({(x.caption, x.tags, x.width, x.height) for x in results}) == 1
    assert [x.path for x in results] == [str(path), str(path), None, None, None]


def test_a_result_does_not_depend_on_its_neighbours(model, examples):
    paths = sorted(examples.glob("*.jpg"))
    alone = [model.describe(path) for path in paths]
    assert list(model.describe_many(examples)) == alone
    assert list(model.describe_many(paths[::-1] * 2)) == alone[::-1] * 2


def test_options_only_cut(model, examples):
    path = examples / "coffee.jpg"
    full = model.describe(path, top_k=10, min_score=0)
    assert len(set(labels(full))) == 10
    few = model.describe(path, top_k=2, min_score=0)
    assert (few.tags, few.caption) == (full.tags[:2], full.caption)
    sure = model.describe(path, min_score=full.tags[3].score, caption=False)
    assert (sure.tags, sure.caption) == (full.tags[:4], None)
    many = model.describe(path, top_k=100, min_score=0)
    assert (many.tags[:10], many.caption, len(set(labels(many)))) == (full.tags, full.caption, 100)
    assert model.describe(path, all_nouns=True, source="decoder").caption == full.caption


def test_an_endless_stream_is_read_lazily(model):
    results = model.describe_many(itertools.repeat(b""))
    assert [x.error for x in itertools.islice(results, 3)] == ["the file is empty"] * 3


def test_bad_files_get_rows_and_the_rest_keep_their_names(tmp_path, examples, capsys):
    cat = (examples / "cat.jpg").read_bytes()
    files = {"empty.jpg": b"", "cut.jpg": cat[:3000], "text.jpg": b"hello", "good.jpg": cat}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    paths = [str(x) for x in (tmp_path / "gone.jpg", examples / "coffee.jpg")]
    paths += [str(tmp_path / name) for name in files]
    assert main(["describe", *paths, "--format", "jsonl"]) == 1
    output = capsys.readouterr()
    rows = [json.loads(line) for line in output.out.splitlines()]
    assert [row["path"] for row in rows] == paths
    for i, cause in ((0, "no such file"), (2, "empty"), (3, "cut short"), (4, "not an image")):
        assert cause in rows[i]["error"]
    for i, label in ((1, "coffee"), (5, "cat")):
        assert label in [tag["label"] for tag in rows[i]["tags"]]
    assert (rows[5]["width"], rows[5]["height"], rows[5]["error"]) == (451, 300, None)
    assert "4 of 6" in output.err


def test_a_table_shows_odd_names_as_text(tmp_path, examples, capsys):
    (tmp_path / "a\x1b[2J\n.jpg").write_bytes((examples / "cat.jpg").read_bytes())
    assert main(["describe", str(tmp_path)]) == 0
    table = capsys.readouterr().out
    assert r"a\x1b[2J\n.jpg" in table
    assert "cat 0." in table


@pytest.mark.parametrize("name", ["out.jsonl", "out.txt"])
def test_output_replaces_earlier_results_and_nothing_else(tmp_path, examples, name):
    out = tmp_path / name
    call = ["describe", str(examples / "cat.jpg"), "--no-caption", "-o", str(out)]
    assert main(call) == 0
    first = out.read_text()
    assert first.startswith("{") == name.endswith("jsonl")
    assert main(call) == 0
    assert out.read_text() == first
    out.write_text('{"path": "mine.jpg", "note": "my own"}\n')
    with pytest.raises(SystemExit, match="2"):
        main(call)
    assert "my own" in out.read_text()


@pytest.mark.parametrize(
    "option", [["--top-k", "0"], ["--min-score", "50"], ["--min-score", "nan"]]
)
def test_a_wrong_call_exits_with_two(option):
    with pytest.raises(SystemExit, match="2"):
        main(["describe", "a.jpg", *option])


def test_later_runs_need_no_network_and_no_heavy_library(model, examples):
    script = "import sightword, sys; sightword.describe(sys.argv[1]); print(*sys.modules)"
    run = command("-c", script, examples / "cat.jpg", HF_HUB_OFFLINE="1")
    assert run.returncode == 0, run.stderr
    unwanted = {"torch", "transformers", "onnx", "huggingface_hub", "pyarrow", "ray"}
    assert not set(run.stdout.split()) & (unwanted | {"sightword.training", "sightword.evaluation"})


def test_with_no_network_and_no_cache_the_message_says_what_to_do(tmp_path, examples):
    run = command(
        "-m",
        "sightword",
        "describe",
        examples,
        SIGHTWORD_CACHE=str(tmp_path),
        SIGHTWORD_ENCODER="",
        HF_HUB_OFFLINE="1",
    )
    assert (run.returncode, run.stdout) == (1, "")
    assert "Connect to the internet" in run.stderr
    assert "SIGHTWORD_ENCODER" in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("call", ["train a -o b", "nouns cat", "tables a -o b --photos c"])
def test_a_missing_extra_is_named(call):
    script = "import sys; from sightword.cli.main import main; sys.modules.update(torch=None, "
    script += "lemminflect=None, matplotlib=None); sys.exit(main())"
    run = command("-c", script, *call.split())
    assert run.returncode == 1
    assert "pip install '.[train]'" in run.stderr


@pytest.mark.parametrize(("option", "extra"), [("--ray", "ray"), ("--format=parquet", "parquet")])
def test_describing_names_its_missing_extras(examples, option, extra):
    script = "import sys; from sightword.cli.main import main; "
    script += "sys.modules.update(ray=None, pyarrow=None); sys.exit(main())"
    run = command("-c", script, "describe", examples / "cat.jpg", option)
    assert (run.returncode, run.stdout) == (1, "")
    assert f"pip install '.[{extra}]'" in run.stderr


def test_a_rerun_that_fails_at_the_start_keeps_earlier_results(tmp_path, examples):
    call = ["describe", str(examples / "cat.jpg"), "-o", str(out := tmp_path / "out.csv")]
    assert main(call) == 0
    first = out.read_bytes()
    assert b'"451","300"' in first
    assert main([*call, "--model", str(tmp_path)]) == 1
    assert (list(tmp_path.iterdir()), out.read_bytes()) == ([out], first)
