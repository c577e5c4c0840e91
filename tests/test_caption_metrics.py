import gzip
import json
import shutil

import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

import sightword
from sightword.cli.main import main
from sightword.evaluation.cider import cider
from sightword.evaluation.objects import ObjectFinder
from sightword.evaluation.overlap import bleu, rouge_l
from sightword.evaluation.style import style
from sightword.evaluation.words import toolkit_words


def save(path, content):
    path.write_text(json.dumps(content))
    return path


def coco(references, **more):
    return {
        "images": [
            {"id": i, "file_name": f"{i}.jpg", **{key: x[i] for key, x in more.items()}}
            for i in range(len(references))
        ],
        "annotations": [
            {"image_id": i, "caption": x} for i, texts in enumerate(references) for x in texts
        ],
    }


def results(captions):
    return [{"image_id": float(i), "caption": x} for i, x in enumerate(captions)]  # as from pandas


@pytest.mark.parametrize("seed", range(20))
def test_bleu_rouge_and_cider_equal_the_coco_toolkit(seed):
    random = np.random.default_rng(seed)

    def caption(longest):
        return list(random.choice(list("abcdef"), random.integers(1, longest)))

    candidates = [caption(4 + seed) for _ in range(8)]
    references = [[caption(14) for _ in range(random.integers(1, 6))] for _ in candidates]
    theirs = {i: [" ".join(x) for x in captions] for i, captions in enumerate(references)}
    ours = {i: [" ".join(x)] for i, x in enumerate(candidates)}
    for metric, oracle in ((bleu, Bleu(4)), (rouge_l, Rouge()), (cider, Cider())):
        expected = oracle.compute_score(theirs, ours)[0]
        assert metric(candidates, references) == pytest.approx(expected, abs=1e-9)


def test_nocaps_rows_match_the_scores_that_the_toolkit_logged(data, tmp_path):
    log = json.loads(gzip.decompress((data / "eval/metrics/nocaps-viecap.json.gz").read_bytes()))
    domains, rows = zip(*((name, x) for name in log for x in log[name]["rows"]), strict=True)
    references = save(
        tmp_path / "nocaps.json", coco([x["references"] for x in rows], domain=domains)
    )
    predictions = save(tmp_path / "results.json", results(x["prediction"] for x in rows))
    (figures,) = sightword.evaluate(references=references, predictions=predictions).values()
    for domain, subset in log.items():
        for ours, theirs in (("bleu_4", "Bleu_4"), ("rouge_l", "ROUGE_L"), ("cider", "CIDEr")):
            logged = subset["reported"][theirs]
            assert figures[f"{domain}/{ours}"] / 100 == pytest.approx(logged, abs=0.003)


def test_words_are_split_as_the_toolkit_does():
    caption = "A man's T-shirt isn't \"red\", it costs $3.50..."
    assert " ".join(toolkit_words(caption)) == "a man 's t-shirt is n't red it costs $ 3.50"
    assert toolkit_words("Cafe\N{COMBINING ACUTE ACCENT}") == ["café"]


def test_style_on_a_worked_example():
    captions = ["A box on a box lid.", "A box on a table with", "Some cake with some cake.", "Tea."]
    expected = {"words": 4.5, "repeats": 0.25, "unfinished": 0.25, "commonest_opening": 0.5}
    assert style(captions) == expected


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("Two women and a beagle on sofas.", {"person", "dog", "couch"}),
        ("A hot dog near a teddy bear.", {"hot dog"}),
        ("An orange cat at a train station.", {"cat"}),
        ("A baby elephant eats an orange.", {"orange"}),
        ("People with bikes and mice.", {"person", "bicycle", "mouse"}),
    ],
)
def test_objects_go_by_their_forms_and_narrower_terms(vocabulary, caption, expected):
    classes = "person|dog|couch|hot dog|bear|orange|cat|train|bicycle|motorcycle|mouse".split("|")
    assert ObjectFinder(classes, vocabulary)(caption) == expected


def test_invented_objects_and_novel_f1_on_a_worked_example(tmp_path):
    captions = coco([["A zebra."], ["A zebra and a dog."], ["A bus."]])
    boxes = [{"image_id": i, "category_id": x} for i, x in ((0, 1), (1, 1), (2, 2))]
    classes = [{"id": i, "name": x} for i, x in enumerate(["dog", "zebra", "bus"])]
    save(tmp_path / "captions.json", captions)
    save(tmp_path / "instances.json", captions | {"annotations": boxes, "categories": classes})
    said = save(tmp_path / "said.json", results(["Zebras.", "A puppy.", "A zebra on a bus."]))
    (figures,) = sightword.evaluate(tmp_path, predictions=said).values()
    assert (figures["chair_s"], figures["chair_i"]) == (1 / 3, 1 / 4)
    assert figures["novel_f1"] == (0.5 + 1) / 2
    assert sightword.evaluate(tmp_path, predictions=said, objects="Bus")[str(said)]["novel_f1"] == 1
    with pytest.raises(sightword.DataError, match="okapi"):
        sightword.evaluate(tmp_path, predictions=said, objects="okapi")


def test_results_are_written_for_a_test_set_and_replace_no_file(tmp_path, examples, model, capsys):
    listed = save(tmp_path / "test.json", {"images": [{"id": 7, "file_name": "cat.jpg"}]})
    output = tmp_path / "results.json"
    call = ["evaluate", str(examples), "--references", str(listed), "--results", str(output)]
    assert main(call) == 0
    expected = [{"image_id": 7, "caption": model.describe(examples / "cat.jpg").caption}]
    assert json.loads(output.read_text()) == expected
    assert main(call) == 1
    assert "must be a new file" in capsys.readouterr().err


def test_meteor_runs_through_the_toolkit_or_says_what_it_needs(tmp_path):
    references = save(tmp_path / "a.json", coco([["a dog runs on the grass"], ["two red buses"]]))
    files = [
        save(tmp_path / "same.json", results(["A dog runs on the grass.", "Two red buses."])),
        save(tmp_path / "other.json", results(["A dog running.", "Nothing."])),
    ]
    if not shutil.which("java"):
        with pytest.raises(sightword.SightwordError, match="needs Java"):
            sightword.evaluate(references=references, predictions=files, meteor=True)
        return
    same, other = sightword.evaluate(references=references, predictions=files, meteor=True).values()
    assert same["meteor"] == 100 > other["meteor"] > 0


def test_instances_are_taken_from_beside_the_references_alone(tmp_path, monkeypatch):
    (tmp_path / "set").mkdir()
    references = save(tmp_path / "set" / "a.json", coco([["a dog runs"], ["two red buses"]]))
    predictions = save(tmp_path / "b.json", results(["a dog", "a bus"]))
    (tmp_path / "instances.json").write_text("another set's")
    monkeypatch.chdir(tmp_path)
    (figures,) = sightword.evaluate(references=references, predictions=predictions).values()
    assert "chair_s" not in figures
    with pytest.raises(sightword.DataError, match="this is a COCO data set"):
        sightword.evaluate(references=references, predictions=references)
