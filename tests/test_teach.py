import json
import threading

import numpy as np
import pytest
from PIL import Image, ImageOps
from safetensors import safe_open
from safetensors.numpy import save_file

import sightword
from sightword import DataError
from sightword.cli.main import main
from sightword.datasets.shards import parquet_rows
from sightword.words import taught
from sightword.words.recogniser import Prototype, Sketch


@pytest.fixture
def cats(tmp_path, examples):
    """Two views of the example cat, neither of them the photo itself."""
    (folder := tmp_path / "cats").mkdir()
    with Image.open(examples / "cat.jpg") as photo:
        ImageOps.mirror(photo).save(folder / "a.jpg")
        photo.rotate(8).crop((30, 20, 420, 280)).save(folder / "b.jpg")
    return folder


def labels(result):
    return [tag.label for tag in result.tags]


def files(home):
    return {path.name: path.read_bytes() for path in home.rglob("*.safetensors")}


def test_a_taught_word_is_in_tags_caption_and_boxes_until_it_is_forgotten(cats, examples, capsys):
    def describe(*more):
        assert main(["describe", str(examples), "--boxes", "--format", "jsonl", *more]) == 0
        return capsys.readouterr().out.splitlines()

    before = describe()
    assert main(["teach", "Zoë's moggy", str(cats)]) == main(["teach", "--list"]) == 0
    assert capsys.readouterr().out == "Zoë's moggy\t2 photos\n"
    astronaut, cat, coffee = describe()
    assert [astronaut, coffee] == before[::2]
    assert "Zoë's moggy" in json.loads(cat)["caption"]
    assert {tag["label"]: tag["boxes"] for tag in json.loads(cat)["tags"]}["Zoë's moggy"]
    assert describe("--no-taught") == before
    assert main(["forget", " ZOË'S MOGGY"]) == 0
    assert describe() == before and sightword.taught() == {}
    assert main(["forget", "Zoë's moggy"]) == 1


def test_flamingos_are_told_from_ibises(model, data):
    rows = [row for _, row in parquet_rows(data / "train" / "tagged.parquet")]
    flamingos, ibises = (
        [x["image"] for x in rows if x["tags"] == [y]] for y in ("flamingo", "ibis")
    )
    model.teach("zorblat", flamingos[:5])
    results = list(model.describe_many(flamingos[5:10]))
    assert all("zorblat" in labels(x) and "zorblat" in x.caption.lower() for x in results)
    assert sum("zorblat" in labels(x) for x in model.describe_many(ibises, caption=False)) <= 1


def test_a_taught_word_obeys_labels_and_block(model, cats, examples):
    model.teach("猫ちゃん", cats)
    cat, coffee = (model.see(examples / name) for name in ("cat.jpg", "coffee.jpg"))
    assert labels(model.describe(cat, labels=["cat", "bus"])) == ["cat"]
    assert labels(model.describe(cat, labels=["猫ちゃん", "bus"], boxes=True)) == ["猫ちゃん"]
    (absent,) = model.describe(coffee, labels=["猫ちゃん"], min_score=0, boxes=True).tags
    assert absent.score < 0.05
    assert model.describe(cat, block=["猫ちゃん"]) == model.describe(cat, taught=False)
    assert "cat" in model.describe(cat, mention="cat").caption


def test_teaching_again_adds_photos_and_repeats_none(model, cats, examples, home):
    model.teach("../moggy", (cats / "a.jpg").read_bytes())
    threads = [
        threading.Thread(target=model.teach, args=("../Moggy", x))
        for x in (cats, examples / "cat.jpg")
    ]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sightword.taught() == {"../Moggy": 3}
    assert home.stat().st_mode & 0o077 == 0


def test_teaching_from_no_readable_photo_changes_nothing(cats, tmp_path, home, capsys):
    (bad := tmp_path / "bad.jpg").write_text("not a photo")
    assert main(["teach", "moggy", str(bad), str(tmp_path / "gone.jpg")]) == 1
    assert "no readable photo" in capsys.readouterr().err and not home.exists()
    assert main(["teach", "moggy", str(cats), str(bad)]) == 1
    assert "bad.jpg" in capsys.readouterr().err and sightword.taught() == {"moggy": 2}
    before = files(home)
    assert main(["teach", "moggy", str(bad)]) == 1
    for wrong in (["moggy"], [" ", str(cats)], ["?!", str(cats)], [str(bad), str(cats)]):
        with pytest.raises(SystemExit, match="2"):
            main(["teach", *wrong])
    with pytest.raises(DataError, match="1000 photos at most"):
        sightword.teach("moggy", [bad] * 1001)
    assert files(home) == before


def test_a_full_disk_leaves_the_word_as_it_was(model, cats, examples, home, monkeypatch):
    model.teach("moggy", cats)
    before = files(home)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(DataError, match="No space left"):
        model.teach("moggy", examples / "cat.jpg")
    assert files(home) == before


def rewrite(home, **changes):
    (path,) = home.rglob("*.safetensors")
    with safe_open(path, "np") as file:
        notes, pixels, images = file.metadata(), *map(file.get_tensor, ("pixels", "images"))
    save_file({"pixels": pixels, "images": images[:, :5] * 0}, path, notes | changes)
    return path


def test_a_word_survives_another_encoder(model, cats, examples, home):
    model.teach("moggy", cats)
    before = model.describe(examples / "cat.jpg")
    rewrite(home, encoder="an earlier one")
    assert "moggy" in labels(before) and model.describe(examples / "cat.jpg") == before


def test_a_later_or_damaged_word_is_named_and_left_alone(model, cats, examples, home):
    model.teach("moggy", cats)
    path = rewrite(home, format="2")
    for cause in ("later Sightword", path.name):
        before = files(home)
        for call in (
            lambda: model.describe(examples / "cat.jpg"),
            lambda: model.teach("moggy", cats),
        ):
            with pytest.raises(DataError, match=cause):
                call()
        assert files(home) == before
        path.write_bytes(path.read_bytes()[:999])
    taught.forget("moggy")
    assert not files(home)


def test_the_examples_own_likeness_is_the_mean_over_their_pairs():
    vectors = np.abs(np.random.default_rng(0).standard_normal((6, 3, 9)))
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    pairs = [np.vecdot(vectors[i], vectors[j]) for i in range(6) for j in range(i)]
    evidence = Prototype.of(Sketch(vectors[:, 0], vectors[:, 1:])).evidence(np.ones((1, 3)))
    np.testing.assert_allclose(evidence[0, -4:-1], np.mean(pairs, axis=0), rtol=1e-5)
