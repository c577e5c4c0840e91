import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tarfile
import time
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import sightword
from sightword.checkpoint import SHIPPED
from sightword.cli.main import main
from sightword.encoder.vision import ImageEncoder
from sightword.store import editions, search, store, tables


@pytest.fixture
def album(tmp_path, examples, monkeypatch):
    monkeypatch.setattr(store, "SETTLED", 0)
    return shutil.copytree(examples, tmp_path / "album")


@pytest.fixture
def looks(monkeypatch):
    """Call it for the number of pictures that have been encoded since the last call."""
    calls, features = [], ImageEncoder.features
    monkeypatch.setattr(ImageEncoder, "features", lambda *x: calls.append(1) or features(*x))
    return lambda: (len(calls), calls.clear())[0]


def test_a_second_run_gives_the_same_and_looks_at_nothing(album, looks, capsys, monkeypatch):
    (album / "bad.jpg").write_text("no")
    call = ["describe", str(album), "--boxes", "--format", "jsonl"]
    outputs, counts = [], []
    for more in ([], [], ["--no-store"]):
        assert main(call + more) == 1
        outputs.append(capsys.readouterr().out)
        counts.append(looks())
    assert outputs == outputs[:1] * 3 and counts == [3, 0, 3]
    monkeypatch.setenv("SIGHTWORD_STORE", "off")
    assert main(call) == 1 and looks() == 3


def test_a_moved_photo_is_known_and_keeps_the_path_that_it_was_given(album, looks, monkeypatch):
    model = sightword.load(store=True)
    first = model.describe(album / "cat.jpg")
    (album / "cat.jpg").rename(moved := album / os.fsdecode(b"\xff \xc3\xa9.jpg"))
    monkeypatch.chdir(album)
    second = model.describe(moved.name)
    assert (second.path, second.tags, looks()) == (moved.name, first.tags, 1)


@pytest.mark.parametrize("settled", [0, 2])
def test_a_changed_photo_with_its_old_size_and_date_is_looked_at_again(album, monkeypatch, settled):
    monkeypatch.setattr(store, "SETTLED", settled)
    if settled:  # as on a file system whose clock has not moved
        monkeypatch.setattr(store, "signature", lambda path: "the same")
    model, path = sightword.load(store=True), album / "x.bmp"
    for name in ("cat", "coffee"):
        Image.open(album / f"{name}.jpg").resize((200, 200)).save(path)
        os.utime(path, (0, 0))
        assert name in [tag.label for tag in model.describe(path, min_score=0).tags]


def test_a_photo_that_changes_while_it_is_read_is_not_stored(album, monkeypatch):
    model, path, original = (
        sightword.load(store=True),
        album / "x.jpg",
        sightword.pipeline.read_picture,
    )
    shutil.copy(album / "cat.jpg", path)
    with monkeypatch.context() as patch:
        swap = lambda x: original(shutil.copy(album / "coffee.jpg", x))  # noqa: E731
        patch.setattr("sightword.pipeline.read_picture", swap)
        model.describe(path)
    assert model.describe(album / "cat.jpg").tags[0].label == "cat"


def test_no_option_or_word_gets_a_stale_answer(album, model, tmp_path):
    keeper, cat, words = sightword.load(store=True), album / "cat.jpg", tmp_path / "words.txt"
    sight = model.see(cat)
    choices = [{}, {"top_k": 1}, {"min_score": 0.1}, {"caption": False}, {"boxes": True}]
    for options in [*choices, {"mention": "hat"}, {"all_nouns": True}]:
        assert keeper.describe(cat, **options) == model.describe(sight, **options)
    for text in ("cat", "eye\ndog"):
        words.write_text(text)
        for options in ({"labels": words}, {"block": words}):
            assert keeper.describe(cat, **options) == model.describe(sight, **options)
    for photo in ("coffee.jpg", "cat.jpg"):
        keeper.teach("moggy", album / photo)
        assert keeper.describe(cat) == model.describe(sight)
    assert "moggy" in [tag.label for tag in keeper.describe(cat).tags]


def test_a_changed_model_gets_no_stale_answer(album, tmp_path, looks):
    folder = tmp_path / "model"
    shutil.copytree(SHIPPED / "captioner", folder / "captioner")
    counts = []
    for model in (None, folder, folder, folder):
        if len(counts) == 3:
            with (folder / "captioner" / "config.json").open("a") as config:
                config.write(" ")
        sightword.load(model, store=True).describe(album / "cat.jpg")
        counts.append(looks())
    assert counts == [1, 1, 0, 1]


def test_an_edition_follows_our_code_and_weights_but_not_their_dates(tmp_path, monkeypatch):
    monkeypatch.setattr(editions, "PACKAGE", tmp_path)
    monkeypatch.setattr(editions, "SHIPPED", tmp_path / "weights")

    def after_writing(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return editions.model_edition([tmp_path / "weights" / "decoder"])

    steps = [("tags/a.py", "1"), ("tags/a.py", "2"), ("weights/decoder/w", "1")]
    found = [after_writing(*step) for step in [*steps, steps[-1], ("cli/a.py", "1")]]
    assert len(set(found[:3])) == 3 and len(set(found[2:])) == 1


def test_search_follows_the_folder_as_it_is_now(album, looks, capsys):
    def best(text):
        main(["search", text, str(album), "--format", "jsonl", "--exclude", "astro*"])
        rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        return [os.path.basename(row["path"]) for row in rows]

    main(["describe", str(album / "cat.jpg"), "--no-caption", "-o", os.devnull])
    assert (best("a cup of coffee on a saucer"), looks()) == (["coffee.jpg", "cat.jpg"], 2)
    assert (best("Katze"), looks()) == (["cat.jpg", "coffee.jpg"], 0)
    shutil.move(album / "cat.jpg", album / "coffee.jpg")
    shutil.copy(album / "astronaut.jpg", album / "new.jpg")
    assert (best("a photo of a cat"), looks()) == (["coffee.jpg", "new.jpg"], 1)
    (album / "bad.jpg").write_text("no")
    assert main(["search", "cat", str(album), "--top-k", "1"]) == 1
    printed = capsys.readouterr()
    assert printed.out.endswith("coffee.jpg\n") and "bad.jpg" in printed.err


def test_search_scores_are_the_encoders_own_in_shards_too(album, tmp_path, looks):
    with tarfile.open(shard := tmp_path / "photos.tar", "w") as archive:
        archive.add(album, "x")
    model = sightword.load(store=True)
    first, second = (model.search("cat", shard, 2) for _ in range(2))
    assert first == second and looks() == 3 and first.found[0].path == f"{shard}/x/cat.jpg"
    text = model._heads.embeddings.sentences(["a photo of a cat."])[0]
    logit = search.SCALE * model.see(album / "cat.jpg").regions[0] @ text + search.BIAS
    score = first.found[0].score
    assert np.log(score / (1 - score)) == pytest.approx(logit, abs=0.4)


def test_the_store_can_be_inspected_and_cleared_and_taught_words_stay(album, home, capsys):
    assert main(["store"]) == 0 and "photos: 0" in capsys.readouterr().out and not home.exists()
    sightword.teach("moggy", album / "cat.jpg")
    main(["describe", str(album), "-o", os.devnull])
    assert main(["store"]) == 0 and "photos: 3\nresults: 3" in capsys.readouterr().out
    assert main(["store", "--clear"]) == 0 and "photos: 0" in capsys.readouterr().out
    assert not any(b"cat.jpg" in path.read_bytes() for path in home.glob("store*"))
    assert sightword.taught() == {"moggy": 1}


@pytest.mark.parametrize("fault", ["damaged", "later", "no folder"])
def test_a_store_that_cannot_be_used_is_named_and_the_run_goes_on(
    album, home, model, caplog, fault
):
    if fault == "no folder":
        home.write_text("a file")
    else:
        with closing(tables.opened()) as database:
            database.execute("PRAGMA user_version = 99")
    if fault == "damaged":
        tables.store_file().write_bytes(b"rubbish" * 999)
    results = list(sightword.load(store=True).describe_many(album))
    assert results == list(model.describe_many(album))
    assert caplog.text.count("cannot use the store") == 1
    if fault != "no folder":
        tables.clear()
        assert tables.summary()["photos"] == 0


def test_runs_that_are_killed_or_side_by_side_end_as_an_unbroken_one(tmp_path, examples):
    (album := tmp_path / "album").mkdir()
    photos = [Image.open(path) for path in sorted(examples.glob("*.jpg"))]
    for i in range(30):
        photos[i % 3].rotate(i).resize((99, 99)).save(album / f"{i}.jpg")
    command = [sys.executable, "-m", "sightword", "describe", album, "--format", "jsonl"]
    unbroken = subprocess.run([*command, "--no-store"], capture_output=True, check=True).stdout
    lots, stored = random.Random(0), []
    for _ in range(20):
        run = subprocess.Popen(command, stdout=subprocess.PIPE)
        if lots.random() < 0.3 and len(stored) > 1:  # once it has work under way
            for _ in range(stored[-1] + 1):
                run.stdout.readline()
        time.sleep(lots.uniform(0, 0.6))
        run.kill()
        run.communicate()
        stored.append(tables.summary()["results"])
    assert stored == sorted(stored) and any(0 < count < 30 for count in stored)
    assert subprocess.run(command, capture_output=True, check=True).stdout == unbroken

    tables.store_file().unlink()
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in "ab"]
    for printed, messages in [run.communicate() for run in runs]:
        assert printed == unbroken and b"store" not in messages
    with closing(sqlite3.connect(tables.store_file())) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert tables.summary()["results"] == 30


def test_fast_results_are_kept_apart_and_cost_search_none_of_its_embeddings(album, looks):
    usual, fast = sightword.load(store=True), sightword.load(store=True, fast=True)
    cat, coffee = album / "cat.jpg", album / "coffee.jpg"
    first, second = usual.describe(cat), fast.describe(cat)
    assert first != second and (usual.describe(cat), fast.describe(cat)) == (first, second)
    fast.describe(coffee)
    assert looks() == 3
    assert len(fast.search("cat", [cat, coffee]).found) == 2 and looks() == 0
    assert usual.search("cat", cat).found and looks() == 0
    assert usual.search("cat", coffee).found and looks() == 1
