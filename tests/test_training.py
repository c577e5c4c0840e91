import numpy as np
import pytest
import torch

from sightword import Tag
from sightword.training import loop
from sightword.training.balance import balance
from sightword.training.data import Photo, Text
from sightword.training.examples import Example, Swapper, phrases
from sightword.training.imagine import Imaginer
from sightword.training.mixture import fit_logistic
from sightword.training.nouns import NounFinder, caption_words
from sightword.training.store import SHARD, VectorStore
from sightword.vocabulary.entries import Entry
from sightword.vocabulary.vocabulary import Vocabulary

THINGS = ["sink", "orange", "ride", "room", "living room", "horse", "zebra"]
ENTRIES = [Entry(x, x + "s", "thing", x, "") for x in THINGS]
ENTRIES += [Entry("man", "men", "person", "man", "")]
VOCABULARY = Vocabulary(ENTRIES, np.eye(len(ENTRIES)), np.zeros((len(ENTRIES), 0)), np.ones(1))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path))


def test_a_stopped_run_resumes_exactly(tmp_path):
    def run(name, stop=None):
        torch.manual_seed(0)
        network, steps = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(4, 1)), []

        def loss(step, random):
            if step == stop:
                raise KeyboardInterrupt
            steps.append(step)
            return (network(torch.tensor(random.random((8, 4))).float()) - 1).square().mean()

        loop.fit(network, range(loop.SAVE_EVERY + 30), loss, 0.01, tmp_path / name)
        return network[1].weight, steps

    with pytest.raises(KeyboardInterrupt):
        run("broken", stop=loop.SAVE_EVERY + 10)
    resumed, steps = run("broken")
    assert steps[0] == loop.SAVE_EVERY
    assert torch.equal(resumed, run("whole")[0])


def test_examples_come_as_often_as_their_weights_say():
    sizes = np.random.default_rng(0).integers(1, 50, 300).tolist()
    batches = loop.similar_batches(sizes, [0.5, 1.5] * 150, 200, epochs=2)
    assert sorted(i for batch in batches for i in batch) == sorted(
        [*range(300), *range(1, 300, 2), *range(1, 300, 2)]
    )


def test_the_store_computes_only_what_it_lacks():
    keys, computed = [str(i) for i in range(SHARD + 5)], []

    def compute(key):
        computed.append(key)
        return np.array([int(key)])

    VectorStore("test").fill(keys[:-2], compute)
    VectorStore("test").fill(keys, compute)
    assert sorted(computed) == sorted(keys)
    store = VectorStore("test")
    assert [store[key][0] for key in keys] == list(range(len(keys)))


@pytest.mark.parametrize(
    ("caption", "labels"),
    [
        ("A man rides a horse.", ["man", "horse"]),
        ("Two men and an orange in the living room", ["man", "orange", "living room"]),
        ("An orange horse by a sink", ["horse", "sink"]),
    ],
)
def test_nouns(caption, labels):
    assert [x.label for x in NounFinder(ENTRIES)(caption_words(caption))] == labels


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("An Asian man with black horses.", ["a", "man", "with", "black", "horse", "[PLURAL]"]),
        ("In a living room,", ["in", "a", "living room"]),
        ("A homeless man.", []),
    ],
)
def test_training_captions_make_no_guess_about_a_person(caption, expected):
    assert phrases(caption, NounFinder(ENTRIES), VOCABULARY) == expected


def test_a_swap_changes_tags_caption_and_regions_together():
    example = Example(
        np.eye(8)[[5]], [Tag("man", 0.9), Tag("horse", 0.8)], [["man", "on", "horse"]]
    )
    swapped = Swapper(VOCABULARY)(example, np.random.default_rng(0))
    new = swapped.tags[1].label
    assert new in set(THINGS) - {"horse"}
    assert swapped.captions == [["man", "on", new]]
    assert swapped.regions[0].argmax() == THINGS.index(new)


def test_the_mixture_recovers_known_chances():
    random = np.random.default_rng(0)
    evidence = (random.normal(size=(8000, 2)) * [1, 50] + 7).astype(np.float32)
    chance = 1 / (1 + np.exp(7 - evidence[:, 0] - (evidence[:, 1] - 7) / 25))
    mixture = fit_logistic(evidence, random.random(8000) < chance)
    assert np.abs(mixture(evidence) - chance).mean() < 0.03


def test_imagined_regions_follow_the_words_in_new_combinations():
    random = np.random.default_rng(0)
    words = [{"cat"}, {"dog"}, {"sofa"}] * 200
    regions = np.tile(np.eye(3), (200, 1))[:, None] + 0.01 * random.normal(size=(600, 1, 3))
    imagine = Imaginer([*words, {"cat", "sofa"}], regions.astype(np.float32))
    np.testing.assert_allclose(imagine(1, random), regions[1], rtol=1e-6)
    cat, dog, sofa = imagine(600, random)[0]
    assert min(cat, sofa) > 0.4 > 0.1 > dog
    assert not np.array_equal(imagine(600, random), imagine(600, random))


def test_balancing_favours_scarce_tags_and_lends_captions_that_fit():
    texts = [Text(["a zebra in a room", "a zebra by a sink"], ["zebra"]), Text(["a man"], ["man"])]
    photos = [Photo(str(i), b"", ("a man",), ("man",)) for i in range(9)]
    photos.append(Photo("9", b"", (), ("zebra",)))
    store = {"9": np.array([[1.0, 0, 0, 0, 0, 0, 1, 0]])}  # looks like a sink and a zebra
    *men, zebra = balance(photos, texts, store, VOCABULARY)
    assert zebra.captions[0] == "a zebra by a sink"
    assert zebra.weight > 1 > men[0].weight
    assert men[0].captions == ("a man",)
