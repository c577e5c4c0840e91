"""`sightword train-captioner` and `sightword ablations`, from a user's files to a model in use."""

import base64
import json
import shutil

import numpy as np
import pytest
import torch
from conftest import ROOT
from toys import save_bert

import sightword
from sightword import DataError, ModelError
from sightword.cli.main import main
from sightword.datasets.features import Detected
from sightword.evaluation.objects import NOVEL
from sightword.experiments import ablations
from sightword.training.vivo import train
from sightword.training.vivo.corpus import Corpus, Phraser

PAPER = ROOT / "configs" / "vivo-bert-base.toml"
CAPTIONS = {"cat": "A sleepy zorblax on a rug.", "coffee": "Two saucers in a living room."}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    torch.manual_seed(0)
    return str(save_bert(tmp_path_factory.mktemp("bert")))


def save_coco(path, captions):
    images = [{"id": i, "file_name": name} for i, name in enumerate(captions, 1)]
    notes = [{"image_id": i, "caption": x} for i, x in enumerate(captions.values(), 1)]
    path.write_text(json.dumps({"images": images, "annotations": notes}))
    return images


@pytest.fixture
def listing(tmp_path, examples):
    shutil.copytree(examples, tmp_path / "images")
    rows = [
        {"file_name": f"images/{x}.jpg", "caption": y, "tags": [x]} for x, y in CAPTIONS.items()
    ]
    rows.append({"file_name": "images/astronaut.jpg", "tags": ["Astronaut", "flag"]})
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "data.jsonl"


def test_a_trained_captioner_is_used_beside_the_shipped_tagger(
    listing, bert, model, examples, monkeypatch
):
    folder, options = listing.parent / "model", {"bert": bert, "depth": 2, "rate": 0.01, "swap": 0}
    options |= {"epochs": 80, "rarest": 1, "dropout": 0}
    sightword.train_captioner(listing, folder, **options)
    trained = sightword.load(folder)
    for name, caption in CAPTIONS.items():
        result = trained.describe(examples / f"{name}.jpg")
        assert result.caption == caption
        assert result.tags == model.describe(examples / f"{name}.jpg").tags

    monkeypatch.setattr(train, "save_captioner", lambda *_: None)  # slow, and not read again
    state = folder / "runs" / "captioner" / "state.pt"
    saved = state.stat().st_mtime_ns
    sightword.train_captioner(listing, folder, **options, scst_epochs=2)
    assert state.stat().st_mtime_ns == saved  # SCST was added, and nothing was trained again
    assert (folder / "runs" / "scst" / "loss.csv").exists()
    for changes in ({"scst_epochs": 2, "epochs": 3}, {}):
        with pytest.raises(DataError, match=r"other (data or )?settings"):
            sightword.train_captioner(listing, folder, **options | changes)


def test_a_model_trained_on_tags_alone_aligns_and_writes_nothing(listing, bert, examples, capsys):
    folder = listing.parent / "model"
    call = ["train-captioner", str(listing), "-o", str(folder), "--bert", bert, "--depth", "1"]
    assert main([*call, "--epochs", "0", "--no-matches"]) == 0
    assert "Matching moved" in capsys.readouterr().err
    model = sightword.load(folder)
    assert model.alignment(examples / "cat.jpg", "cat").similarities["cat"].shape == (14,)
    with pytest.raises(ModelError, match="vivo-tags"):
        model.describe(examples / "cat.jpg")


def encoded(array):
    return base64.b64encode(np.asarray(array, "<f4").tobytes()).decode()


def test_both_layouts_of_feature_file_give_the_papers_vectors(tmp_path):
    expected = [[3, 4, 0.1, 0.2, 0.5, 1, 0.4, 0.8]]
    lines = [
        f"42\t100\t50\t1\t{encoded([10, 10, 50, 50])}\t{encoded([3, 4])}",
        f"b\t{json.dumps({'num_boxes': 1, 'features': encoded(expected)})}",
        "",
        f"bad\t100\t50\t2\t{encoded([10, 10, 50, 50])}\t{encoded([3, 4])}",
    ]
    (path := tmp_path / "features.tsv").write_text("\r\n".join(lines), "utf-8-sig")
    detected = Detected(path, path)
    for name in ("COCO_val2014_000000000042.jpg", "photos/b.jpg"):
        np.testing.assert_allclose(detected.regions(detected.key(name)), expected, atol=1e-6)
    for call, cause in ((detected.regions, "line 4"), (detected.detections, "line 4")):
        with pytest.raises(DataError, match=cause):
            call("bad")
    with pytest.raises(DataError, match=r"no regions for c\.jpg"):
        detected.key("c.jpg")


def test_the_papers_set_up_runs_at_toy_size(tmp_path, bert, examples, capsys):
    captions = {"1.jpg": "A dog on the grass.", "2.jpg": "The cat on a sofa."}
    save_coco(tmp_path / "captions.json", captions)
    random, features, detections = np.random.default_rng(0), [], []
    for i, (label, count) in enumerate((("Dog", 60), ("Cat", 11)), 1):
        boxes, vectors = random.uniform(0, 99, (count, 4)), random.random((count, 2048))
        features.append(f"{i}\t100\t100\t{count}\t{encoded(boxes)}\t{encoded(vectors)}")
        found = [{"class": x, "conf": 0.9, "rect": [0, 0, 9, 9]} for x in ("Animal", label)]
        detections.append(f"{i}\t{json.dumps(found)}")
    files = []
    for name, lines in (("features", features), ("detections", detections)):
        (tmp_path / f"{name}.tsv").write_text("\n".join(lines))
        files += [f"--{name}", str(tmp_path / f"{name}.tsv")]
    folder = tmp_path / "model"
    call = ["train-captioner", str(tmp_path / "captions.json"), "-o", str(folder), *files]
    toy = ["--bert", bert, "--depth", "2", "--rate", "0.01", "--epochs", "100", "--dropout", "0"]
    assert main([*call, "--config", str(PAPER), *toy, "--pretraining-epochs", "3"]) == 0
    saved = json.loads((folder / "captioner" / "config.json").read_text())["settings"]
    assert saved["reading"] == {"regions": 50, "features": 2054, "from_detector": True}
    assert {x.name for x in (folder / "runs").iterdir()} == {"pretraining", "captioner", "scst"}

    call = ["evaluate", str(tmp_path), "--model", str(folder), *files, "--search", "constrained"]
    assert main(call) == 0
    assert json.loads(capsys.readouterr().out)["cider"] == 1000
    with pytest.raises(ModelError, match="detector's feature file"):
        sightword.load(folder).describe(examples / "cat.jpg")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"depth": 13}, "only 12 layers"), ({"features": "a.tsv"}, "give both files")],
)
def test_what_cannot_work_is_refused_before_training(listing, bert, options, cause):
    with pytest.raises(sightword.SightwordError, match=cause):
        sightword.train_captioner(listing, listing.parent / "model", bert=bert, **options)
    assert not (listing.parent / "model").exists()


def test_held_out_objects_leave_the_captions_and_keep_their_tags(vocabulary):
    captions = ["two zebras in a field", "a man at a bus stop", "a dog on a sofa", "a cat in a box"]
    row = Phraser(vocabulary).row("a", ["zebra"], [], captions)
    (kept,) = ablations.without_novel_captions(Corpus([row], [], None, vocabulary)).rows
    assert (kept.tags, kept.captions) == (["zebra"], [["a", "cat", "in", "a", "box"]])


def test_the_ablations_come_from_one_command(listing, bert, monkeypatch, capsys):
    rows = {"VIVO": ("vivo", False, "greedy"), "SCST + CBS": ("vivo", True, "constrained")}
    monkeypatch.setattr(ablations, "TABLES", {"Held out": rows})
    folder = listing.parent
    images = save_coco(folder / "captions.json", {f"{x}.jpg": y for x, y in CAPTIONS.items()})
    classes = [{"id": i, "name": name} for i, name in enumerate(NOVEL)]
    instances = {"images": images, "annotations": [], "categories": classes}
    (folder / "instances.json").write_text(json.dumps(instances))
    call = ["ablations", str(listing), "--photos", str(folder), "-o", str(folder / "out")]
    toy = "--depth 1 --rate 0.02 --epochs 150 --rarest 1 --dropout 0".split()
    assert main([*call, "--bert", bert, *toy]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "| Held out | BLEU-4 | CIDEr | Novel F1 |"
    assert lines[2] == "| VIVO | 100.0 | 1000.0 | 0.0 |"
    assert lines[3].startswith("| SCST + CBS | ")
