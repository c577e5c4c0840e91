"""Each format, read back by the program that its users have."""

import csv
import json
import random
import textwrap
import tracemalloc
from importlib import metadata

import pandas
import pyarrow.parquet as pq
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sightword import Box, Result, Tag
from sightword.outputs import arrow, table
from sightword.outputs.files import save
from sightword.outputs.formats import FORMATS, is_replaceable

CATS = Tag("cat", 0.97, (Box((10, 20, 110, 220), 0.88), Box((300, 5, 400, 50), 0.4)))
ODD = ("salt, pepper", 'a 12" record', " 猫; ねこ", "two\r\nlines", "Zoë 🐈")
RESULTS = [
    Result("a/Zoë, 猫.jpg", 480, 640, 'A "cat".', (CATS, Tag("rug", 0.6, ()))),
    Result("b.jpg", error="the file is empty"),
    Result("c\n.jpg", 1, 2, None, tuple(Tag(label, 0.5) for label in ODD)),
    Result(None, 3, 4, "Noise."),
]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_lines_hold_each_result(tmp_path):
    save(RESULTS, out := tmp_path / "out.JSONL")
    assert list(map(json.loads, out.read_text().splitlines())) == [x.to_dict() for x in RESULTS]


def test_csv_gives_back_every_value(tmp_path):
    save(RESULTS, out := tmp_path / "out.Csv")
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    cat, failed, odd, plain = rows(out)
    assert list(cat.values())[:6] == [
        *("a/Zoë, 猫.jpg", "480", "640", 'A "cat".', "cat, rug", "0.97, 0.6")
    ]
    assert json.loads(cat["boxes"]) == [[[10, 20, 110, 220, 0.88], [300, 5, 400, 50, 0.4]], []]
    assert list(failed.values())[:-1] == ["b.jpg", *[""] * 6, "the file is empty"]
    assert (odd["path"], odd["boxes"], plain["tags"]) == ("c\n.jpg", "", "")
    assert tuple(next(csv.reader([odd["tags"]], skipinitialspace=True))) == ODD
    assert list(pandas.read_csv(out)["path"][:3]) == [x.path for x in RESULTS[:3]]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t=1", "\uff1d1", "'90s"])
def test_formulas_stay_text(tmp_path, text):
    save([Result(text, 1, 1, text, (Tag(text, 1.0),), text)], out := tmp_path / "out.csv")
    (row,) = rows(out)
    assert {row[name] for name in ("path", "caption", "tags", "error")} == {f"'{text}"}


def test_parquet_is_nested_and_says_what_made_it(tmp_path):
    save(RESULTS, out := tmp_path / "out.PARQUET")
    read, expected = pq.read_table(out), [x.to_dict() for x in RESULTS]
    for tag in expected[2]["tags"]:
        tag["boxes"] = None
    assert read.to_pylist() == expected
    assert list(arrow.from_table(read)) == RESULTS
    notes = pq.read_metadata(out).metadata
    assert notes[b"sightword.format"] == b"1"
    assert notes[b"sightword.version"].decode() == metadata.version("sightword")


@pytest.mark.parametrize(("count", "groups"), [(0, []), (1, [1]), (2500, [1000, 1000, 500])])
def test_parquet_has_one_schema_and_bounded_groups(tmp_path, count, groups):
    save((Result(str(i), error="no") for i in range(count)), out := tmp_path / "out.parquet")
    footer, read = pq.read_metadata(out), pq.read_table(out)
    assert [footer.row_group(i).num_rows for i in range(footer.num_row_groups)] == groups
    assert read.schema == arrow.SCHEMA
    assert read["path"].to_pylist() == list(map(str, range(count)))
    assert is_replaceable(out)


def test_pycocotools_loads_coco(tmp_path):
    save(RESULTS, out := tmp_path / "out.json")
    coco = COCO(out)
    assert {i: (x["file_name"], x["width"], x["height"]) for i, x in coco.imgs.items()} == {
        1: ("a/Zoë, 猫.jpg", 480, 640),
        3: ("c\n.jpg", 1, 2),
        4: (None, 3, 4),
    }
    assert coco.imgs[1]["caption"] == 'A "cat".'
    assert tuple(coco.cats[x["category_id"]]["name"] for x in coco.imgs[3]["tags"]) == ODD
    cats = coco.loadAnns(coco.getAnnIds(1, coco.getCatIds(["cat"]), iscrowd=False))
    assert [(x["bbox"], x["area"], x["score"]) for x in cats] == [
        ([10, 20, 100, 200], 20000, 0.88),
        ([300, 5, 100, 45], 4500, 0.4),
    ]
    assert coco.dataset["failures"] == [{"id": 2, "file_name": "b.jpg", "error": RESULTS[1].error}]


def test_cocoeval_scores_the_boxes(tmp_path):
    save(RESULTS, out := tmp_path / "out.json")
    truth = COCO()
    cat = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [300, 5, 100, 45], "area": 4500}
    truth.dataset = {"images": [{"id": 1}], "categories": [{"id": 1}]}
    truth.dataset["annotations"] = [cat | {"iscrowd": 0}]
    truth.createIndex()
    scorer = COCOeval(truth, COCO(out), "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[0] == pytest.approx(0.5)  # the right box is the second of two


@pytest.mark.parametrize("count", [0, 6000])
def test_coco_is_whole_with_nothing_in_it_and_past_its_buffers(tmp_path, count):
    save([RESULTS[1], RESULTS[0]] * count, out := tmp_path / "out.json")
    coco = COCO(out)
    assert list(coco.imgs) == [2 * i + 2 for i in range(count)]
    assert (len(coco.anns), len(coco.dataset["failures"])) == (2 * count, count)
    assert is_replaceable(out)


def test_a_table_wraps_as_textwrap_does():
    draw = random.Random(0)
    for _ in range(200):
        caption = " ".join("x" * draw.randint(1, 52) for _ in range(draw.randint(1, 12)))
        _, row = table.rows([Result("a.jpg", 1, 1, caption)], 80)
        assert [x[28:] for x in row.splitlines()] == [*textwrap.wrap(caption, 52), "(no tags)"]
    _, row = table.rows([Result("a.jpg", 1, 1, None, (Tag("x" * 60 + "\x1b", 1),))], 80)
    assert "".join(x[28:] for x in row.splitlines()) == "x" * 60 + r"\x1b 1.00"


@pytest.mark.parametrize("name", FORMATS)
def test_a_name_that_is_not_utf8_is_spelled_out(tmp_path, name):
    save([Result("caf\udce9.jpg", error="no caf\udce9.jpg")], out := tmp_path / "out", name)
    text = pq.read_table(out)["path"][0].as_py() if name == "parquet" else out.read_text("utf-8")
    assert r"caf\udce9.jpg" in text


@pytest.mark.parametrize("name", FORMATS)
def test_two_runs_give_the_same_bytes(tmp_path, name, monkeypatch):
    save(RESULTS, tmp_path / "a", name)
    monkeypatch.setenv("COLUMNS", "70")
    save([Result("other.jpg")], tmp_path / "b", name)
    save(iter(RESULTS), tmp_path / "b", name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("name", FORMATS)
def test_memory_is_flat(tmp_path, name):
    def peak(count):
        results = (Result(f"{i}.jpg", 1, 1, f"{i:500}.", (CATS,)) for i in range(count))
        tracemalloc.start()
        save(results, tmp_path / str(count), name)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)  # imports
    few = 6000 if name == "coco" else 1000  # enough to fill its buffers
    assert peak(few + 5000) < peak(few) + 1_500_000


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    with pytest.raises(ValueError, match="jsonl, csv"):
        save(RESULTS, tmp_path / "out", "xlsx")
