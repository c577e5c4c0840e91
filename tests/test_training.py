import numpy as np
import pytest

from sightword import Tag
from sightword.training.batches import similar_batches
from sightword.training.data.balance import balance
from sightword.training.data.nouns import caption_words, noun_spans
from sightword.training.data.photos import Photo, Text
from sightword.training.nxtp.completion import Said, completed, smoothed
from sightword.training.store import SHARD, VectorStore
from sightword.training.tags.mixture import fit_calibration, fit_weigher
from sightword.training.vivo import imagine
from sightword.training.vivo.corpus import Phraser
from sightword.training.vivo.examples import Example, Swapper
from sightword.vocabulary.entries import Entry
from sightword.vocabulary.vocabulary import Vocabulary

THINGS = ["sink", "orange", "ride", "room", "living room", "horse", "zebra"]
ENTRIES = [Entry(x, x + "s", "thing", x, "") for x in THINGS]
ENTRIES += [Entry("man", "men", "person", "man", "")]
VOCABULARY = Vocabulary(ENTRIES, np.eye(len(ENTRIES)), np.zeros((len(ENTRIES), 0)), np.ones(1))


def test_examples_come_as_often_as_their_weights_say():
    sizes = np.random.default_rng(0).integers(1, 50, 300).tolist()
    batches = similar_batches(sizes, [0.5, 1.5] * 150, 200, epochs=2)
    assert sorted(i for batch in batches for i in batch) == sorted(
        [*range(300), *range(1, 300, 2), *range(1, 300, 2)]
    )


def test_the_store_computes_only_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path))
    keys, computed = [str(i) for i in range(SHARD + 5)], []

    def compute(key):
        computed.append(key)
        return np.array([int(key)])

    for some in (keys[:-2], keys + keys):
        VectorStore("test").fill(((key, key) for key in some), compute, len(some))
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
    assert [x.label for x in noun_spans(caption_words(caption), VOCABULARY)] == labels


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("An Asian man with black horses.", ["a", "man", "with", "black", "horse", "[PLURAL]"]),
        ("In a living room,", ["in", "a", "living room"]),
        ("A homeless man.", []),
    ],
)
def test_training_captions_make_no_guess_about_a_person(caption, expected):
    assert Phraser(VOCABULARY).phrases(caption) == expected


def test_a_swap_changes_tags_caption_and_regions_together():
    example = Example(
        np.eye(8)[[5]], [Tag("man", 0.9), Tag("horse", 0.8)], [["man", "on", "horse"]]
    )
    swapped = Swapper(VOCABULARY)(example, np.random.default_rng(0))
    new = swapped.tags[1].label
    assert new in set(THINGS) - {"horse"}
    assert swapped.captions == [["man", "on", new]]
    assert swapped.regions[0].argmax() == THINGS.index(new)


def test_imagined_regions_follow_the_map_from_captions_to_photos(monkeypatch):
    random = np.random.default_rng(0)
    texts, turn = random.normal(size=(300, 8)), random.normal(size=(8, 8))
    texts -= texts.mean(axis=0)
    photos = {str(i): np.stack([x @ turn, x @ turn / 2]) for i, x in enumerate(texts)}
    monkeypatch.setattr(imagine, "sentence_vectors", lambda xs: texts[[int(x) for x in xs]])
    imaginer = imagine.Imaginer({key: key for key in list(photos)[1:]}, photos)
    (key,) = imaginer.add(["0"])
    assert np.all(imaginer(key) @ photos["0"][0] > 0.99 * np.linalg.norm(photos["0"][0]))
    assert imaginer("1") is photos["1"]


def test_the_mixture_recovers_known_chances():
    random = np.random.default_rng(0)
    evidence = (random.normal(size=(8000, 2)) * [1, 50] + 7).astype(np.float32)
    chance = 1 / (1 + np.exp(7 - evidence[:, 0] - (evidence[:, 1] - 7) / 25))
    mixture = fit_weigher(evidence, random.random(8000) < chance)
    assert np.abs(mixture(evidence) - chance).mean() < 0.03


def test_balancing_favours_scarce_tags_and_lends_captions_that_fit():
    texts = [Text(["a zebra in a room", "a zebra by a sink"], ["zebra"]), Text(["a man"], ["man"])]
    photos = [Photo(str(i), str(i), ("a man",), ("man",)) for i in range(9)]
    photos.append(Photo("9", "9", (), ("zebra",)))
    store = {"9": np.array([[1.0, 0, 0, 0, 0, 0, 1, 0]])}  # looks like a sink and a zebra
    *men, zebra = balance(photos, texts, store, VOCABULARY)
    assert zebra.captions[0] == "a zebra by a sink"
    assert zebra.weight > 1 > men[0].weight
    assert men[0].captions == ("a man",)


def test_calibration_recovers_a_known_line():
    random = np.random.default_rng(0)
    mention = random.uniform(0.01, 0.99, 20_000)
    present = random.random(20_000) < 1 / (1 + np.exp(-1.5 * np.log(mention / (1 - mention)) - 2))
    np.testing.assert_allclose(fit_calibration(mention, present), [1.5, 2], atol=0.1)


def test_one_caption_is_completed_with_what_usually_goes_with_it(tmp_path):
    surfer, wave, plate, fork, beach = range(5)  # the last is a tag
    texts = [Said([[surfer], [wave]] * 3, [beach]), Said([[plate], [fork]] * 3, [])] * 400
    one, five = completed([Said([[surfer]], [beach]), texts[1]], texts, 4, 1, tmp_path)
    assert one[surfer] == 1.5
    assert one[wave] > 0.45 > 0.05 > one[fork]
    assert five.tolist() == [0, 0, 1, 1]


def test_smoothing_lends_weight_only_to_like_meanings():
    bike, bicycle, pizza, compound = smoothed(
        np.eye(4)[:1], ["bike", "bicycle", "pizza", "bike rack"]
    )[0]
    assert bike == 1 > bicycle > 0 == pizza == compound
