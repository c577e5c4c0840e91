"""`sightword train` and `sightword tables`, from a user's files to a model in use."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pyarrow
import pytest
import torch
import transformers
from conftest import ROOT
from PIL import Image
from pyarrow import parquet
from safetensors.numpy import load_file
from toys import save_encoder, save_llama

import sightword
from sightword import DataError
from sightword.checkpoint import SHIPPED
from sightword.cli.main import main
from sightword.describing.heads import PARTS
from sightword.encoder.patches import PatchEncoder
from sightword.encoder.prepare import prepared
from sightword.encoder.vision import ImageEncoder
from sightword.experiments import tables
from sightword.inputs.images import read_picture
from sightword.nxtp.network import Network
from sightword.nxtp.prompts import PROMPTS
from sightword.runtime.graph import Graph
from sightword.settings import LocatorSettings, Settings
from sightword.training import adapters, recipe
from sightword.training.locator import corpus, names, teacher
from sightword.training.locator import recipe as locator_recipe
from sightword.training.nxtp import train as nxtp
from sightword.training.nxtp.truncate import truncate
from sightword.training.tags import media
from sightword.training.vivo import shipped

PAPER = ROOT / "configs" / "nxtp-1.78b.toml"
CAPTIONS = {
    "cat": "A zorblax on top of a rug.",
    "coffee": "A cup in a living room.",
    "astronaut": "A woman with a flag.",
}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    torch.manual_seed(0)
    return str(save_llama(tmp_path_factory.mktemp("llama")))


@pytest.fixture
def photos(tmp_path, examples):
    folder = tmp_path / "images"
    folder.mkdir()
    for name, caption in CAPTIONS.items():
        shutil.copy(examples / f"{name}.jpg", folder)
        (folder / f"{name}.txt").write_text(caption)
    return folder


def state(folder):
    return torch.load(folder / "runs" / "decoder" / "state.pt", weights_only=True)["network"]


def labels(result):
    return {tag.label for tag in result.tags}


def test_a_trained_folder_tags_with_the_users_words(tmp_path, photos, llama, capsys, monkeypatch):
    prompts, prefix, folder = set(), Network.prefix, tmp_path / "model"

    def spy(network, features, prompt, noise=None):
        if network.training:
            assert (prompt == prompt[0]).all()
            prompts.add(tuple(prompt[0].tolist()))
        return prefix(network, features, prompt, noise)

    monkeypatch.setattr(Network, "prefix", spy)
    options = ["--language-model", llama, "--epochs", "250", "--rate", "0.01", "--mixup", "0"]
    assert main(["train", str(photos), "-o", str(folder), *options]) == 0
    assert len(prompts) == len(PROMPTS)
    with (folder / "runs" / "decoder" / "loss.csv").open() as file:
        losses = [float(row["loss"]) for row in csv.DictReader(file)]
    assert len(losses) == 250
    assert losses[-1] < losses[0] / 4
    assert Image.open(folder / "runs" / "decoder" / "loss.png").width > 100

    assert main(["describe", str(photos / "cat.jpg"), "--model", str(folder)]) == 0
    assert "zorblax" in capsys.readouterr().out
    model = sightword.load(folder)
    assert labels(model.describe(photos / "cat.jpg")) == {"zorblax", "rug"}
    assert labels(model.describe(photos / "cat.jpg", all_nouns=True)) == {"zorblax", "top", "rug"}
    assert labels(model.describe(photos / "coffee.jpg", top_k=2)) == {"cup", "living room"}

    before = (folder / "decoder" / "weights.safetensors").read_bytes()
    with pytest.raises(DataError, match="other data or settings"):
        sightword.train(photos, folder, language_model=llama, epochs=1)
    shutil.rmtree(folder / "runs")
    with pytest.raises(DataError, match="holds a model already"):
        sightword.train(photos, folder, language_model=llama, epochs=1)
    with pytest.raises(DataError, match="not a model's"):
        sightword.train(photos, photos, language_model=llama)
    assert (folder / "decoder" / "weights.safetensors").read_bytes() == before


def test_a_damaged_photo_is_refused_before_training(tmp_path, photos, llama, capsys):
    (photos / "coffee.jpg").write_bytes((photos / "coffee.jpg").read_bytes()[:2000])
    (photos / "list.csv").write_text("file,caption\ncat.jpg,A cat\ncoffee.jpg,A cup\n")
    call = ["train", str(photos / "list.csv"), "-o", str(tmp_path / "model")]
    assert main([*call, "--language-model", llama]) == 1
    assert "list.csv, line 3: the image is damaged" in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    "option", [["--depth", "0"], ["--rate", "nan"], ["--trainable-blocks", "2"]]
)
def test_a_wrong_setting_is_a_wrong_call(option):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "data", "-o", "model", *option])


def test_a_misspelled_setting_is_named(tmp_path):
    (tmp_path / "a.toml").write_text("Warm-Up = 5\nepoch = 3\n")
    with pytest.raises(DataError, match="epoch is not one of"):
        Settings().changed(tmp_path / "a.toml")


def test_the_papers_config_has_the_papers_size():
    settings = Settings().changed(PAPER)
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 16}
    vit = transformers.CLIPVisionConfig(**sizes, num_hidden_layers=24, patch_size=14)
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig())  # the defaults are 7B's
        decoder = truncate(model, range(32_000), 1024, settings.depth, settings.glance)
        parts = (decoder, transformers.CLIPVisionModel(vit))
    assert round(sum(x.numel() for part in parts for x in part.parameters()) / 1e9, 2) == 1.78


def test_the_papers_config_trains_just_what_the_paper_trains(tmp_path, photos, llama):
    clip, folder = str(save_encoder(tmp_path / "clip")), tmp_path / "model"
    sightword.train(photos, folder, config=PAPER, language_model=llama, encoder=clip)
    trained = state(folder)
    changed = {
        name.removeprefix("tower.")
        for name, tensor in PatchEncoder(clip).state_dict().items()
        if not torch.equal(tensor, trained[f"1.{name}"])
    }
    blocks = {name.split(".")[2] for name in changed if name.startswith("encoder.")}
    assert blocks == set("123456")
    assert {name.split(".")[0] for name in changed} == {"encoder", "post_layernorm"}
    original = transformers.AutoModelForCausalLM.from_pretrained(llama)
    assert torch.equal(trained["0.tokens.table"], original.model.embed_tokens.weight)
    assert not torch.equal(trained["0.output.weight"], original.lm_head.weight)
    assert "0.blocks.5.out.weight" in trained
    assert "0.blocks.6.out.weight" not in trained

    shutil.rmtree(clip)  # the folder holds its own encoder
    model = sightword.load(folder)
    assert len(model.labels(photos / "cat.jpg", ["cup", "rug"]).tags) == 2
    assert model.attention(photos / "cat.jpg", ["rug"]).maps["rug"].shape == (6, 4, 4, 4)


@pytest.mark.parametrize("kind", ["CLIP", "Siglip"])
@torch.no_grad()
def test_patches_are_the_encoders_own(tmp_path, examples, kind):
    folder = save_encoder(tmp_path, kind)
    picture = read_picture(examples / "cat.jpg")
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(
        picture.upright, return_tensors="pt"
    )
    tower = transformers.AutoModel.from_pretrained(folder).vision_model
    states = tower(**pixels).last_hidden_state[0]
    expected = tower.post_layernorm(states[1:]) if kind == "CLIP" else states
    ours = torch.tensor(PatchEncoder(str(folder)).encode(picture))
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)


def test_two_processes_match_one(tmp_path, photos, llama, monkeypatch):
    """Batches of two and one photos, so one process is at times left with none."""
    monkeypatch.setattr(nxtp, "save_decoder", lambda *_: None)  # slow, and the two processes do it
    options = [str(photos), "--language-model", llama, "--epochs", "6", "--batch", "2", "-o"]
    assert main(["train", *options, str(tmp_path / "one")]) == 0
    launch = ["-m", "torch.distributed.run", "--nproc-per-node", "2", "--nnodes", "1"]
    launch += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    launch += ["--local-addr", "127.0.0.1", "-m", "sightword", "train"]
    run = subprocess.run(
        [sys.executable, *launch, *options, tmp_path / "two"],
        capture_output=True,
        text=True,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert run.returncode == 0, run.stderr
    one, two = state(tmp_path / "one"), state(tmp_path / "two")
    torch.testing.assert_close(two, one, atol=2e-5, rtol=0)
    assert one["0.img_token"].abs().max() > 1e-3  # far more than the tolerance
    assert (tmp_path / "two" / "decoder" / "config.json").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_run_killed_in_mid_save_resumes_exactly(tmp_path):
    script = """
        import os, signal, sys, torch
        from pathlib import Path
        from sightword.training import loop

        def dying(state, path, save=torch.save):
            save(state, path)
            if (path.parent.name, len(state["curve"])) == (sys.argv[1], 20):
                os.truncate(path, path.stat().st_size // 2)
                os.kill(os.getpid(), signal.SIGKILL)

        def loss(visits, shared):
            print(visits[0][0])
            x = torch.tensor(visits[0][1].random((8, 4)) + shared.random()).float()
            return (network(x) - 1).square().mean()

        torch.save, loop.SAVE_EVERY = dying, 10
        for name in sys.argv[2:]:
            torch.manual_seed(0)
            network = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(4, 1))
            batches = [[i] for i in range(25)]
            loop.fit(network, batches, loss, loop.Schedule(0.01, 2), Path(name), "")
    """

    def run(*names, fatal=""):
        call = [sys.executable, "-c", textwrap.dedent(script), fatal, *names]
        return subprocess.run(call, capture_output=True, text=True, cwd=tmp_path)

    assert run("whole", "killed", fatal="killed").returncode == -signal.SIGKILL
    assert run("killed").stdout.split() == [str(step) for step in range(10, 25)]
    killed, whole = (torch.load(tmp_path / x / "state.pt") for x in ("killed", "whole"))
    torch.testing.assert_close(killed["network"], whole["network"], atol=0, rtol=0)
    assert killed["curve"] == whole["curve"]
    assert sorted(os.listdir(tmp_path / "killed")) == ["loss.csv", "loss.png", "state.pt"]


def test_the_tables_come_from_one_command(tmp_path, photos, llama, capsys, monkeypatch):
    monkeypatch.setattr(tables, "DEPTHS", (1,))
    monkeypatch.setattr(tables, "EPOCHS", (1, 100))
    nouns = {f"{name}.jpg": sightword.nouns(caption) for name, caption in CAPTIONS.items()}
    (tmp_path / "nouns.json").write_text(json.dumps(nouns))
    call = ["tables", str(photos), "--photos", str(tmp_path), "-o", str(tmp_path / "out")]
    by_heart = ["--rate", "0.01", "--noise", "0", "--mixup", "0", "--spelled", "0"]
    assert main([*call, "--language-model", llama, *by_heart]) == 0
    blocks = [block.splitlines() for block in capsys.readouterr().out.split("\n\n")]
    cells = [[line.strip("| ").split(" | ") for line in block] for block in blocks]
    found = {rows[0][0]: {row[0]: row[1:] for row in rows[2:]} for rows in cells}
    assert list(found) == ["Source", "Sampling", "Ranking", "Depth", "Epochs"]
    assert list(found["Sampling"]) == ["one-shot", "greedy", "beam"]
    assert float(found["Epochs"]["100"][0]) == 1 > float(found["Epochs"]["1"][0])
    figures = sightword.evaluate(tmp_path, all_nouns=True)["sightword"]
    assert found["Source"]["mixture, all nouns"][5] == f"{figures['tag_f1']:.3f}"


def found_everywhere(pixels, asked):
    """In place of the detector, which is a 600 MB download."""
    boxes = torch.tensor([0.1, 0.1, 0.9, 0.9]).repeat(*asked.shape, 1, 1)
    return teacher.Found(asked.clone(), boxes, torch.full((*asked.shape, 1), 0.5))


def test_the_whole_recipe_runs_on_a_few_photos(tmp_path, data, examples, llama, monkeypatch):
    small, folder = tmp_path / "data", tmp_path / "model"
    for name in ("train", "text"):
        (small / name).mkdir(parents=True)
    (small / "vocab").symlink_to(data / "vocab")
    sizes = {"train/tagged": 12, "train/coco-0": 80, "train/coco-1": 10, "text/coco-captions": 200}
    for name, rows in sizes.items():
        table = parquet.read_table(data / f"{name}.parquet")
        chairs = [i for i, x in enumerate(table["tags"].to_pylist()) if x == ["windsor chair"]]
        parquet.write_table(table.take([*range(rows), *chairs]), small / f"{name}.parquet")
    shutil.copytree(SHIPPED / "vocabulary", folder / "vocabulary")  # compiling it needs WordNet
    monkeypatch.setattr(recipe, "FILES", ("tagged", "coco-0"))
    monkeypatch.setattr(recipe, "MORE", "coco-1")
    (small / "imagined.txt").write_text("a red anvil on a stump\na hand holding a key\n")
    monkeypatch.setattr(shipped, "IMAGINED", small / "imagined.txt")
    monkeypatch.setattr(media, "EACH", 1)
    monkeypatch.setattr(recipe, "CAPTIONER", recipe.CAPTIONER.changed(epochs=1, scst_epochs=0.3))
    monkeypatch.setattr(recipe, "LocatorSettings", lambda: LocatorSettings(0.5, detected=3))
    monkeypatch.setattr(locator_recipe, "FILES", recipe.FILES)
    monkeypatch.setattr(corpus, "is_thing", lambda x, boxed: x.label in boxed)  # WordNet too
    monkeypatch.setattr(names, "read_written", lambda _: {"cat": ("Katze",)})
    monkeypatch.setattr(teacher, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(teacher, "Detector", lambda *_: found_everywhere)
    sightword.train(small, folder, images=small, language_model=llama, epochs=2, rarest=3)
    assert {x.name for x in folder.iterdir()} == {"runs", *PARTS}
    result = sightword.load(folder).describe(examples / "cat.jpg", min_score=0, boxes=True)
    assert len(result.tags) == 10 and any(tag.boxes for tag in result.tags)
    assert any("cat" in tag.label for tag in result.tags)


def test_adapters_are_trained_exported_and_run(tmp_path, examples, monkeypatch):
    (tmp_path / "train").mkdir()
    content = (examples / "cat.jpg").read_bytes()
    parquet.write_table(pyarrow.table({"image": [content] * 3}), tmp_path / "train" / "a.parquet")
    monkeypatch.setattr(adapters, "FILES", ["a"])
    monkeypatch.setattr(adapters, "BATCH", 1)
    adapters.make_adapters(tmp_path, tmp_path)
    trained, pixels = load_file(tmp_path / "vision-fast.safetensors"), read_picture(content).pixels
    untrained = {name: 0 * w for name, w in trained.items()}
    graphs = (
        Graph(tmp_path / "vision-fast.onnx", prepared("vision") | x) for x in (trained, untrained)
    )
    after, before = (np.vdot(x(pixels[None])[0], ImageEncoder()(pixels)) for x in graphs)
    assert after > before
