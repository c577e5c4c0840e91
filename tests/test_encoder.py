import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from safetensors.numpy import load_file, save_file
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from sightword import ModelError
from sightword.checkpoint import SHIPPED
from sightword.encoder import hub
from sightword.encoder.prepare import IDENTITY, prepared
from sightword.encoder.text import TEMPLATE
from sightword.encoder.tokens import LONGEST, token_ids
from sightword.encoder.vision import ImageEncoder
from sightword.encoder.windows import region_boxes, window_mask
from sightword.inputs.images import read_picture
from sightword.vocabulary.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def snapshot():
    patterns = ["*.json", "model.safetensors"]
    return Path(snapshot_download(hub.REPOSITORY, revision=hub.REVISION, allow_patterns=patterns))


@pytest.fixture(scope="module")
def siglip(snapshot):
    return AutoModel.from_pretrained(snapshot).requires_grad_(False)


@pytest.fixture(scope="module")
def encoder():
    return ImageEncoder()


def cosines(paths, encoder, siglip, snapshot):
    """[photos, regions], from the files on, against float32 in `transformers`."""
    images = [Image.open(path).convert("RGB") for path in paths]
    pixels = AutoImageProcessor.from_pretrained(snapshot)(images, return_tensors="pt")
    output = siglip.vision_model(**pixels)
    windows = [siglip.vision_model.head(output.last_hidden_state[:, x]) for x in window_mask()[1:]]
    theirs = torch.stack([output.pooler_output, *windows], dim=1)
    ours = torch.tensor(np.stack([encoder(read_picture(path).pixels) for path in paths]))
    return torch.cosine_similarity(ours, theirs, dim=-1)


def test_int8_matches_transformers_on_the_examples(examples, encoder, siglip, snapshot):
    found = cosines(sorted(examples.glob("*.jpg")), encoder, siglip, snapshot)
    assert found[:, 0].min() >= 0.99
    assert found.mean() >= 0.99


def test_int8_matches_transformers_on_other_photos(data, encoder, siglip, snapshot):
    paths = sorted(data.glob("eval/*/images/*.jpg"))[::55]
    assert cosines(paths, encoder, siglip, snapshot)[:, 0].min() >= 0.99


def test_the_shipped_vocabulary_holds_the_text_towers_embeddings(siglip, snapshot):
    vocabulary, labels = Vocabulary.load(SHIPPED / "vocabulary"), ["dog", "accordion", "sunset"]
    tokens = AutoTokenizer.from_pretrained(snapshot)(
        [TEMPLATE.format(x) for x in labels], padding="max_length", max_length=64
    )
    theirs = siglip.text_model(torch.tensor(tokens.input_ids)).pooler_output
    theirs = torch.nn.functional.normalize(theirs)
    ours = torch.tensor(vocabulary.vectors[[vocabulary.index[x] for x in labels]])
    # Ours are centred, so compare the differences between labels.
    assert torch.cosine_similarity(ours.diff(dim=0), theirs.diff(dim=0)).min() > 0.97


def test_boxes_describe_their_windows():
    boxes, mask = region_boxes(), window_mask()
    assert mask.shape == (50, 196)
    np.testing.assert_allclose(boxes[:, 4] * boxes[:, 5], mask.mean(axis=1), rtol=1e-6)
    for start, end in ((0, 1), (1, 5), (5, 14), (14, 50)):
        assert mask[start:end].any(axis=0).all()


def test_two_processes_prepare_once_from_a_folder_after_an_interruption(tmp_path, snapshot):
    environment = os.environ | {
        "SIGHTWORD_CACHE": str(tmp_path),
        "SIGHTWORD_ENCODER": str(snapshot),
        "HF_HUB_OFFLINE": "1",
    }
    prepare = "from sightword.encoder import hub, prepare; {}prepare.prepared('vision')"
    die = "import os; hub.tqdm.update = lambda *_: os._exit(9); "
    assert subprocess.run([sys.executable, "-c", prepare.format(die)], env=environment).returncode
    assert (tmp_path / IDENTITY / "vision.download").stat().st_size > 0

    command = [sys.executable, "-c", prepare.format("")]
    runs = [subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) for _ in range(2)]
    assert sorted(b"Fetching" in run.communicate()[1] for run in runs) == [False, True]
    assert [run.returncode for run in runs] == [0, 0]
    np.testing.assert_equal(
        load_file(tmp_path / IDENTITY / "vision.safetensors"), prepared("vision")
    )
    assert not (tmp_path / IDENTITY / "vision.download").exists()


def test_a_folder_with_other_weights_or_none_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SIGHTWORD_ENCODER", str(tmp_path))
    with pytest.raises(ModelError, match=r"holds no model\.safetensors"):
        prepared("vision")
    save_file({"vision_model.x": np.ones(4, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="is not that of google/siglip2"):
        prepared("vision")
    assert [path.suffix for path in (tmp_path / "cache").rglob("vision*")] in ([], [".lock"])


def test_texts_are_split_as_the_published_tokenizer_splits_them(snapshot):
    theirs, draw = AutoTokenizer.from_pretrained(snapshot), random.Random(0)
    pieces = sorted(theirs.get_vocab().keys() - theirs.get_added_vocab().keys())
    texts = [
        " ".join("".join(draw.choices(pieces, k=8)).replace("▁", " ").split()) for _ in range(300)
    ]
    texts += ["", "a photo of a dog.", "猫と犬", "\U0010ffff \"'%", "a" * 200, "ab " * 70]
    texts = [text.lower() for text in texts]
    wanted = theirs(texts, padding="max_length", max_length=64, truncation=True).input_ids
    assert [token_ids(text) for text in texts] == wanted
    assert max(map(len, theirs.get_vocab())) == LONGEST
    assert token_ids("a <eos> b").count(theirs.eos_token_id) == 1


@pytest.mark.parametrize("kept", [0, 5, 500, -1])
def test_a_cached_encoder_that_is_cut_short_is_named(tmp_path, monkeypatch, kept):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path))
    (path := tmp_path / IDENTITY / "vision.safetensors").parent.mkdir()
    save_file({"a": np.ones((20, 20), np.float32), "b": np.ones((9, 9), np.int8)}, path)
    np.testing.assert_equal(prepared("vision"), load_file(path))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match="the cached encoder is damaged"):
        prepared("vision")
