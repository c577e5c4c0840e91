"""Labels of the user's own, added words and blocked ones."""

import json
import re
import unicodedata

import pytest

import sightword
from sightword import DataError
from sightword.cli.main import main
from sightword.describing.heads import Heads
from sightword.words import embeddings
from sightword.words.blocking import Blocked
from sightword.words.lists import checked_words
from sightword.words.naming import renamed
from sightword.words.spotting import Spotted

CLEAN = ("cat", "crème brûlée", "traffic light")


@pytest.fixture(scope="module")
def cat(model, examples):
    return model.see(examples / "cat.jpg")


@pytest.fixture(scope="module")
def coffee(model, examples):
    return model.see(examples / "coffee.jpg")


def scores(result):
    return {tag.label: tag.score for tag in result.tags}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffcat\r\ncrème brûlée\r\ntraffic light\r\n",
        "cat\rcrème brûlée\rtraffic light",
        "\n  cat \n\n\ncrème\xa0brûlée\t\n traffic   light\n \n",
        unicodedata.normalize("NFD", "cat\ncrème brûlée\ntraffic light"),
        "cat\nCAT\ncrème brûlée\nCat\nCrème Brûlée\ntraffic light\n",
        '"cat",,\n,,\ncrème brûlée;\n"traffic light"\n',
        "# Things to find\ncat\ncrème brûlée\n#\ntraffic light\n",
    ],
)
def test_a_list_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (path := tmp_path / "labels.txt").write_bytes(text.encode())
    assert checked_words(path) == checked_words(str(path)) == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no labels"),
        (b"\xef\xbb\xbf \r\n\r\n", "holds no labels"),
        ("cat\ndog".encode("utf-16"), "UTF-8"),
        ("cat\ncrème".encode("cp1252"), "line 2: not UTF-8"),
        (b"cat, dog, bird\n", "one on each line"),
        (b"1\tcat\n2\tdog\n", "one on each line"),
        (b"cat\n" + b"x" * 201, "200 characters"),
        (b"cat\n\x1b[2Jdog", "not text"),
        (b"\n".join(b"%d" % i for i in range(100_001)), "100,000 labels"),
    ],
    ids=range(9),
)
def test_a_list_that_cannot_be_read_says_why(tmp_path, content, cause):
    (path := tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        checked_words(path)


def test_an_empty_label_file_is_a_wrong_call_that_changes_nothing(tmp_path, examples, home, capsys):
    (labels := tmp_path / "labels.txt").touch()
    with pytest.raises(SystemExit, match="2"):
        main(["describe", str(examples), "--labels", str(labels), "-o", str(tmp_path / "o.csv")])
    assert "holds no labels" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [labels] and not home.exists()


def test_labels_are_scored_exactly_as_given(tmp_path, examples, capsys):
    given = ["Cat", "dog", "cups", *"bus tree sky boat fork bed horse kite sofa".split()]
    (path := tmp_path / "labels.txt").write_text("\n".join(given))
    call = ["describe", str(examples / "cat.jpg"), "--labels", str(path), "--format", "jsonl"]
    assert main([*call, "--min-score", "0"]) == main(call) == 0
    every, likely = (json.loads(line) for line in capsys.readouterr().out.splitlines())
    assert sorted(tag["label"] for tag in every["tags"]) == sorted(given)
    assert [tag["label"] for tag in likely["tags"]] == ["Cat"]
    assert "cat" in likely["caption"]


def test_a_score_depends_on_neither_the_other_labels_nor_capitals(model, coffee, vocabulary):
    many = list(vocabulary.index)[:5000]
    among = scores(model.describe(coffee, labels=many, min_score=0, caption=False))
    assert len(among) == 5000 and among["spoon"] > 0.5 > among["zebra"]
    for label in ("spoon", "zebra", many[-1]):
        (alone,) = model.describe(coffee, labels=[label.upper()], min_score=0, caption=False).tags
        assert alone.score == pytest.approx(among[label], abs=2e-4)


def test_labels_may_be_in_other_languages(model, cat):
    cats, dogs = ["gatto", "kot", "고양이"], ["cane", "pies", "개"]  # none of which training had
    found = scores(model.describe(cat, labels=cats + dogs, min_score=0, caption=False))
    assert min(found[x] for x in cats) > max(found[x] for x in dogs)
    assert max(found[x] for x in cats) > 0.5 > max(found[x] for x in dogs)


def test_the_text_tower_is_loaded_only_for_labels_that_are_not_cached(tmp_path, monkeypatch):
    heads, loads, tower = Heads(), [], embeddings.TextEncoder
    monkeypatch.setattr(embeddings, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(embeddings, "TextEncoder", lambda: loads.append(1) or tower())

    def embed(*labels):
        return embeddings.Embeddings(heads.vocabulary, heads.locator.centre)(labels)

    embed("Dog", "wine glasses")
    assert not loads
    first, again = embed("a small dog", "dog"), embed("A small dog", "dog")
    assert loads == [1] and (first == again).all()
    assert heads.vocabulary.nearness(first[0])[heads.vocabulary.index["dog"]] > 0.5


def test_once_the_text_tower_is_cached_a_new_label_needs_no_network(monkeypatch):
    wanted = embeddings.TextEncoder()("a new label")
    monkeypatch.setattr("sightword.encoder.hub.open_file", None)
    assert (embeddings.TextEncoder()("a new label") == wanted).all()


def test_an_added_word_is_a_tag_where_it_is_and_nowhere_else(model, cat, coffee):
    added = {"add": ["Italian espresso", "fire truck"]}
    result = model.describe(coffee, **added, boxes=True)
    assert scores(result).keys() - scores(model.describe(coffee)).keys() == {"Italian espresso"}
    assert "Italian espresso" in result.caption
    assert next(tag for tag in result.tags if tag.label == "Italian espresso").boxes
    assert model.describe(cat, **added) == model.describe(cat)


def test_no_word_of_a_caption_survives_being_blocked(model, cat, coffee):
    for sight in (cat, coffee):
        for word in re.findall(r"\w{3,}", model.describe(sight).caption):
            result = model.describe(sight, block=[word.upper()], top_k=10, min_score=0)
            said = " ".join([result.caption, *scores(result)]).lower()
            assert not re.search(rf"\b{word}s?\b", said)
            assert len(result.tags) == 10 and len(result.caption.split()) >= 3


def test_blocking_is_by_whole_words_in_either_number(vocabulary):
    blocked = Blocked(["Men", "café", "hot dog"], vocabulary)
    assert not any(map(blocked.allows, ["man", "old men", "a man's hat", "CAFE", "hot dogs"]))
    assert all(map(blocked.allows, ["woman", "mango", "dog", "hot tub"]))
    assert blocked.removed("a hot man dog and a cup".split()) == "a and a cup".split()


def test_options_that_contradict_each_other_are_refused(model, cat):
    for options in (
        {"mention": "cat", "block": ["cats"]},
        {"labels": ["cat"], "block": ["cat"]},
        {"labels": [" "]},
        {"labels": ["cat"], "all_nouns": True},
    ):
        with pytest.raises(ValueError):
            model.describe(cat, **options)
    with pytest.raises(DataError, match="cannot read the labels in cat"):
        sightword.describe(cat, labels="cat")


@pytest.mark.parametrize(
    ("caption", "name", "kept", "wanted"),
    [
        ("two beagles on a couch", "zorb", (), "two zorbs on a couch"),
        ("a man with a dog", "Rex", (), "a man with a Rex"),
        ("a brown dog on grass", "brown zorb", (), "a brown zorb on grass"),
        ("a man on a couch", "zorb", (), None),
        ("a beagle on a couch", "zorb", ("beagle",), None),
    ],
)
def test_a_word_takes_the_place_of_what_the_caption_called_it(
    vocabulary, caption, name, kept, wanted
):
    word = Spotted(name, 0.9, vocabulary.vectors[vocabulary.index["beagle"]], taught=True)
    words = renamed(caption.split(), word, "beagle", vocabulary, kept)
    assert (words and " ".join(words)) == wanted
