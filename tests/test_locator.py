"""The locator's network and training, on random features."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pycocotools import mask

from sightword import DataError
from sightword.encoder.vision import Features
from sightword.locator import locator
from sightword.locator.blocks import cell_centres
from sightword.locator.network import WARY, Locator, Shape
from sightword.settings import LocatorSettings
from sightword.training.locator import labels, train
from sightword.training.locator.geometry import overlap
from sightword.training.locator.lessons import Lessons, with_found, without
from sightword.training.locator.objective import Objective, box_losses
from sightword.training.locator.teacher import Found
from sightword.training.train import train_locator

TINY = Shape(width=32, shared=1, deep=1, narrow=16, each=1)
LEFT, RIGHT = [0.0, 0.2, 0.4, 0.8], [0.6, 0.2, 1.0, 0.8]


def toy_lessons(photos=8, count=6):
    """Even photos have label 0 on the left, and odd ones label 1 on the right."""
    which = torch.arange(photos)[:, None] % 2
    return Lessons(
        visits=torch.ones(photos),
        complete=torch.ones(photos, dtype=torch.bool),
        likely=which,
        chances=torch.ones(photos, 1),
        boxed=which,
        boxes=torch.tensor([LEFT, RIGHT])[which][:, :, None],
        trust=torch.ones(photos, 1),
        vectors=0.02 * torch.randn(count, 768),
        centre=0.03 * torch.randn(768),
        names=torch.arange(count)[:, None],
        classes=torch.tensor([0, 1]),
        things=torch.ones(count, dtype=torch.bool),
        taught=torch.ones(count, dtype=torch.bool),
    )


def toy_features(photos=8):
    regions, patches = 0.03 * torch.randn(photos, 50, 768), torch.randn(photos, 196, 768)
    return lambda rows: (regions[list(rows)], patches[list(rows)])


def test_overlap_is_pycocotools_and_the_generalised_one_subtracts_the_empty_hull():
    sized = torch.rand(30, 4, dtype=torch.float64)
    boxes = torch.cat([sized[:, :2], sized[:, :2] + sized[:, 2:]], dim=1)
    wanted = mask.iou(sized.numpy(), sized.numpy(), [0] * 30)
    np.testing.assert_allclose(overlap(boxes[:, None], boxes), wanted, atol=1e-5)
    assert overlap(torch.tensor(LEFT), torch.tensor(RIGHT), True).item() == pytest.approx(-0.2)


def test_the_loss_is_least_when_each_patch_draws_its_own_thing():
    cells = cell_centres().repeat(1, 2)
    truth = torch.tensor([[LEFT, RIGHT, [0.0] * 4]])
    right = truth[:, (cells[:, 0] > 0.5).long()]
    sure = torch.full((1, 196), 20.0)
    assert box_losses(right, sure, truth, cells).item() < 1e-4
    assert box_losses(right.flip(1), sure, truth, cells).item() > 1
    assert box_losses(right, -sure, truth, cells).item() > 1
    assert box_losses(right, -sure, truth * 0, cells).item() < 1e-4  # "not here"


def test_a_trained_locator_learns_its_lessons_and_runs_the_same_in_int8(tmp_path, monkeypatch):
    monkeypatch.setattr(train, "Shape", lambda: TINY)
    lessons, features = toy_lessons(), toy_features()
    settings = LocatorSettings(epochs=120, batch=8, rate=4e-3)
    network = train.train_locator(lessons, features, settings, tmp_path / "run")
    train.save_locator(network, ["beach"], tmp_path / "locator")
    saved, vectors = locator.Locator(tmp_path / "locator"), lessons.vectors
    assert saved.unbounded == {"beach"}
    for photo, box in enumerate((LEFT, RIGHT)):
        regions, patches = features([photo])
        seen = Features(regions[0].numpy(), patches[0].numpy())
        chances = saved.presence(seen, saved.ask(vectors.numpy()))
        with torch.no_grad():
            wanted = network.score(patches, regions, *network.ask_warily(vectors))
        np.testing.assert_allclose(chances, wanted, atol=0.03)
        assert np.flatnonzero(chances > 0.5).tolist() == [photo]
        best, chance = next(list(saved.locate(seen, vectors.numpy()))[photo])
        assert overlap(torch.tensor(best), torch.tensor(box)) > 0.7 and chance > 0.5


def test_a_label_in_a_batch_is_located_as_it_is_alone():
    network, vectors = Locator(TINY).eval(), 0.02 * torch.randn(3, 768)
    regions, patches = toy_features(2)([0, 1])
    pictures = torch.tensor([1, 0, 1])
    together = network.boxes(network.see(patches, regions), network.ask_warily(vectors), pictures)[
        1
    ]
    for i, photo in enumerate(pictures):
        _, alone = network.locate(patches[photo, None], regions[photo, None], vectors[i, None])
        torch.testing.assert_close(alone[0], together[i].sigmoid(), atol=1e-5, rtol=0)


def test_learned_matches_count_in_full_only_for_labels_that_were_taught():
    lessons = without(toy_lessons(), [1], [])
    network = train.started(TINY, lessons, toy_features())
    wary, plain = (ask(lessons.vectors[:2]).queries for ask in (network.ask_warily, network.ask))
    torch.testing.assert_close(wary, plain * torch.tensor([[1], [WARY]]))


def found_in_every_photo(*rows):
    """Each row is a label, its box and its score."""
    parts = (torch.tensor([x] * 8) for x in zip(*rows, strict=True))
    label, box, score = parts
    return Found(label, box[:, :, None], score[..., None])


def test_the_detector_adds_only_what_people_have_not_settled():
    near = [0.02, 0.2, 0.4, 0.8]
    found = found_in_every_photo((1, LEFT, 0.9), (2, near, 0.9), (3, RIGHT, 0.05), (4, RIGHT, 0.05))
    lessons = with_found(labels.with_tags(toy_lessons(), [{1: 0.9, 4: 0.9}] * 8), found)
    assert lessons.boxed[0].tolist() == [0, -1, 2, -1, 4]
    assert (lessons.dense(slice(1))[0, :-1] > 0.5).tolist() == [1, 0, 1, 0, 1, 0]
    torch.testing.assert_close(lessons.boxes[:2, 2, 0], torch.tensor([LEFT, near]))  # snapped once


def test_nothing_about_a_withheld_class_reaches_the_loss():
    lessons = with_found(toy_lessons(), found_in_every_photo((2, RIGHT, 0.9), (3, LEFT, 0.9)))
    network, (regions, patches) = Locator(TINY).eval(), toy_features()(range(8))

    def loss(lessons):
        torch.manual_seed(1)
        return Objective(network, lessons)(torch.arange(8), network.see(patches, regions)).item()

    def changed(lessons):  # its embedding, its relative's, and its boxes under both names
        vectors, boxes = lessons.vectors.clone(), lessons.boxes.clone()
        vectors[[1, 5]] *= -1
        boxes[1::2, :2] *= 0.9
        return replace(lessons, vectors=vectors, boxes=boxes)

    withheld = without(lessons, [1], [0, 5])
    assert withheld.taught.tolist() == [1, 0, 1, 1, 1, 0]
    assert loss(changed(withheld)) == loss(withheld)
    assert loss(changed(lessons)) != loss(lessons)


def test_labels_bring_their_broader_terms_and_their_relatives(vocabulary):
    chances = {"beagle": 0.9, "dog": 0.3, "mouse": 0.8, "girl": 0.7, "no such label": 1.0}
    found = {
        vocabulary.entries[i].label: x for i, x in labels.likeliest(chances, vocabulary).items()
    }
    assert (found["dog"], found["animal"], found["person"]) == (0.9, 0.9, 0.7)
    assert "rodent" not in found
    near = {
        vocabulary.entries[i].label for i in labels.relatives([vocabulary.index["cat"]], vocabulary)
    }
    assert {"kitten", "tabby", "black cat"} <= near and "bus" not in near


def test_other_data_than_the_recipes_is_refused(examples, tmp_path):
    with pytest.raises(DataError, match="recipe's data"):
        train_locator([examples], tmp_path / "model")
