"""Captions, mentions and alignment, with the shipped weights."""

import json
import re

import numpy as np
import pytest
from PIL import Image

import sightword
from sightword.cli.main import main
from sightword.training.tags import synthetic


@pytest.fixture(scope="module")
def cat(model, examples):
    return model.see(examples / "cat.jpg")


@pytest.mark.parametrize("search", ["greedy", "beam", "constrained"])
def test_every_search_writes_a_sentence_about_the_subject(model, cat, search):
    assert re.fullmatch(
        r"[A-Z][a-z ,']*\b(cat|tabby)\b[a-z ,']*\.", model.describe(cat, search=search).caption
    )


@pytest.mark.parametrize(
    ("mention", "patterns"),
    [
        ("okapi", ["okapis?"]),
        ("whiskers", ["whiskers"]),
        ("mice", ["mice"]),
        ("sleepy", ["sleepy"]),
        ("  Zoë ", ["Zoë"]),
        ("New York", ["New York"]),
        ("O'Malley's t-shirt", ["O'Malley's t-shirt"]),
        ("bye bye", ["bye bye"]),
        ("next to", ["next to"]),
        ("1984", ["1984"]),
        (["red collar", "red bell", "Tom"], ["red collars?", "red bells?", "Tom"]),
    ],
)
def test_a_caption_holds_each_mention_as_typed(model, cat, mention, patterns):
    result = model.describe(cat, mention=mention)
    for pattern in patterns:
        assert re.search(rf"\b({pattern}|^{pattern.capitalize()})\b", result.caption)
    assert re.fullmatch(r"[^a-z#\[][^#\[]*\.", result.caption)
    assert result.tags == model.describe(cat).tags


def test_words_on_a_screen_are_not_captioned_as_things(model):
    screen = synthetic.screenshot(np.random.default_rng(1234), ["zebra giraffe pizza"])
    assert model.describe(screen).caption == "A screenshot of a software interface."


def test_a_blank_picture_gets_its_mention_too(model):
    assert (
        "snow"
        in model.describe(Image.new("RGB", (64, 64), "white"), mention="snow").caption.lower()
    )


@pytest.mark.parametrize(
    "wrong",
    [["--mention", x] for x in ("", "?!", "猫", "a " * 16)]
    + [["--mention", "cat", "--no-caption"], ["--beam", "0"], [f"--mention={x}" for x in "bcdefg"]],
)
def test_a_mention_that_no_caption_could_hold_is_a_wrong_call(examples, wrong):
    with pytest.raises(SystemExit) as stopped:
        main(["describe", str(examples), *wrong])
    assert stopped.value.code == 2


def test_a_mention_that_cannot_be_met_fails_the_picture(examples, capsys):
    call = ["describe", str(examples / "cat.jpg"), "--format", "jsonl", "--mention", "qz" * 40]
    assert main(call) == 1
    record = json.loads(capsys.readouterr().out)
    assert record["caption"] is None
    assert "no caption that mentions" in record["error"]


def test_a_tag_aligns_with_the_half_that_shows_it(model, examples):
    cat, cup = (
        np.array(Image.open(examples / x).resize((224, 224))) for x in ("cat.jpg", "coffee.jpg")
    )
    for pair, side in (([cat, cup], -1), ([cup, cat], 1)):
        alignment = model.alignment(np.hstack(pair), ["cat", "cup"])
        preference = alignment.similarities["cat"] - alignment.similarities["cup"]
        assert side * np.corrcoef(preference, alignment.boxes[:, ::2].sum(axis=1))[0, 1] > 0.5


def test_the_command_draws_each_picture_and_reports_the_rest(examples, tmp_path, capsys):
    call = ["align", str(examples / "cat.jpg"), "absent.jpg", "-o", str(tmp_path / "out")]
    assert main([*call, "--tag", "cat", "--tag", "Whiskers"]) == 1
    printed = capsys.readouterr()
    assert Image.open(printed.out.strip()).width == 3 * 256
    assert "absent.jpg" in printed.err


def test_tsne_draws_a_panel_for_each_checkpoint(examples, tmp_path):
    shares = sightword.tsne(examples, tmp_path / "tsne.png")
    assert list(shares) == ["random", "bert", "shipped"]
    assert shares["shipped"] > shares["random"]
    assert Image.open(tmp_path / "tsne.png").size == (1440, 480)
