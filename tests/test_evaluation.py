import json
import shutil

import numpy as np
import pytest
from pycocoevalcap.cider.cider import Cider

from sightword import DataError
from sightword.cli.main import main
from sightword.evaluation.cider import cider
from sightword.evaluation.names import hit, named
from sightword.evaluation.semantic import LabelEmbedder, semantic_scores
from sightword.evaluation.suite import Suite


@pytest.mark.parametrize("seed", range(10))
def test_cider_equals_the_coco_toolkit(seed):
    random = np.random.default_rng(seed)

    def caption():
        return list(random.choice(list("abcdefghij"), random.integers(1, 14)))

    candidates = [caption() for _ in range(8)]
    references = [[caption() for _ in range(random.integers(1, 6))] for _ in candidates]
    expected, _ = Cider().compute_score(
        {i: [" ".join(x) for x in captions] for i, captions in enumerate(references)},
        {i: [" ".join(x)] for i, x in enumerate(candidates)},
    )
    assert cider(candidates, references) == pytest.approx(expected, abs=1e-9)


def test_semantic_scores_on_a_worked_example():
    vectors = {"a": np.array([1.0, 0]), "b": np.array([0.6, 0.8]), "c": np.array([-1.0, 0])}
    assert semantic_scores(["b", "a"], ["a", "b"], vectors) == pytest.approx((1, 1, 1))
    assert semantic_scores(["a"], ["a", "b"], vectors) == pytest.approx((0.8, 1, 1.6 / 1.8))
    assert semantic_scores(["a", "b"], ["a"], vectors) == pytest.approx((1, 0.8, 1.6 / 1.8))
    assert semantic_scores(["a", "c"], ["a"], vectors) == pytest.approx((1, 0, 0))  # no clamping


def test_a_labels_embedding_ignores_padding_and_follows_meaning():
    embed = LabelEmbedder()
    vectors = embed(["dog", "puppy", "a rather long name for a teapot"])
    np.testing.assert_allclose(vectors["dog"], embed(["dog"])["dog"], atol=1e-5)
    assert vectors["dog"] @ vectors["puppy"] > 0.7
    assert vectors["dog"] @ vectors["a rather long name for a teapot"] < 0.4


def test_names_match_as_whole_words_in_either_number():
    assert hit(["tree", "berries"], ["berry"])
    assert not hit(["blueberry", "berry pie"], ["berry"])
    assert named("Two music boxes.", ["music box"])
    assert not named("A catfish.", ["cat"])


def test_the_command_reports_what_the_references_allow(tmp_path, examples, model, capsys):
    shutil.copytree(examples, tmp_path / "images")
    files = ["cat.jpg", "coffee.jpg"]
    results = [model.describe(examples / name, min_score=0) for name in files]
    references = {
        "nouns": {x: [tag.label for tag in y.tags] for x, y in zip(files, results, strict=True)},
        "labels": {"cat.jpg": ["cat"], "coffee.jpg": ["okapi"]},
        "captions": {
            "images": [{"id": i, "file_name": name} for i, name in enumerate(files)],
            "annotations": [{"image_id": i, "caption": x.caption} for i, x in enumerate(results)],
        },
    }
    for name, content in references.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content), "utf-8-sig")
    assert main(["evaluate", str(tmp_path)]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["tag_f1"], figures["cider"], figures["hit@10"]) == (1, 1000, 0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "no references"),
        ("{", "not JSON"),
        ('{"a": "cat"}', "list"),
        ('{"a": ["x"]}', "lacks"),
    ],
)
def test_bad_references_are_refused(tmp_path, text, cause):
    (tmp_path / "nouns.json").write_text(text)
    with pytest.raises(DataError, match=cause):
        Suite.read(tmp_path)
