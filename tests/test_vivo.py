import shutil
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from toys import FEATURES, OWN, PIECES, toy_captioner, toy_vocabulary

from sightword import MentionError, ModelError, Tag
from sightword.layers import on_arrays
from sightword.results import Options
from sightword.search.beam import beam_search
from sightword.search.step import PREFIX, CachedStep
from sightword.training.batches import pack
from sightword.training.loop import Schedule, fit
from sightword.training.vivo import pretraining, scst
from sightword.training.vivo.corpus import Row
from sightword.training.vivo.examples import Example, context_inputs
from sightword.training.vivo.finetuning import caption_loss
from sightword.training.vivo.train import save_captioner
from sightword.vivo import grammar
from sightword.vivo.alignment import Aligner
from sightword.vivo.captioner import Captioner
from sightword.vivo.constraints import Detection, constraint_labels
from sightword.vivo.doubt import doubts
from sightword.vivo.echoes import Echoes
from sightword.vivo.network import TAG_POSITION
from sightword.vivo.pieces import CLS, MASK, PLURAL, SEP, SPECIAL, Pieces, sentence, words
from sightword.vivo.saved import CAPTIONS, TAGS_ONLY, Reading
from sightword.vivo.wording import Wording

REGIONS = np.random.default_rng(0).normal(size=(4, FEATURES)).astype(np.float32)


def tag_row(*labels):
    return PIECES.tag_row([Tag(label, 0.9) for label in labels])


def run(network, rows, regions, captions):
    inputs = context_inputs(network, rows, regions)
    context = network.context(*inputs)
    return network.step(*pack(captions, SEP, inputs[2])[:3], *context)[0][0], context


def bert_row(bert, network, tags, caption=()):
    text = bert.embeddings(
        input_ids=torch.tensor([[*tags, *caption]]),
        token_type_ids=torch.tensor([[1] * len(tags) + [0] * len(caption)]),
        position_ids=torch.tensor(
            [[*range(TAG_POSITION, TAG_POSITION + len(tags)), *range(len(caption))]]
        ),
    )
    return torch.cat([network.regions(torch.tensor(REGIONS)[None]), text], dim=1)


@torch.no_grad()
def test_each_prediction_is_berts_at_a_mask_under_the_papers_attention():
    bert, network = toy_captioner()
    tags, caption = tag_row("okapi"), [CLS, 6, 10, 7]
    ours = run(network, [tags], [REGIONS], [[caption]])[0][:, : len(OWN)].log_softmax(-1)
    for length in range(1, len(caption) + 1):
        row = bert_row(bert, network, tags.pieces, [*caption[:length], MASK])
        mask = torch.ones(row.shape[1], row.shape[1], dtype=bool).tril()
        mask[:, :7] = True  # everything sees regions and tags, which see no caption
        state = bert.encoder(row, attention_mask=mask[None, None]).last_hidden_state[0, -1]
        expected = network.output(state).log_softmax(-1)
        torch.testing.assert_close(ours[length - 1], expected, atol=1e-4, rtol=0)


@torch.no_grad()
def test_alignment_is_the_cosine_of_berts_last_layer():
    bert, network = toy_captioner()
    row = bert_row(bert, network, tag_row("okapi", "lute").pieces)
    regions, tags = bert.encoder(row).last_hidden_state[0].split([4, 4])
    aligner = Aligner(on_arrays(network.states), PIECES, Reading(4, FEATURES))
    ours = aligner(None, REGIONS, [Tag("Okapi", 0.9), Tag("lute", 0.9)]).similarities
    for label, state in (("Okapi", tags[:2].mean(0)), ("lute", tags[2])):
        np.testing.assert_allclose(ours[label], torch.cosine_similarity(regions, state), atol=1e-5)


@pytest.mark.parametrize("matches", [False, True])
def test_region_order_padding_and_other_captions_change_nothing(matches):
    network, caption = toy_captioner(matches=matches)[1], [CLS, 6, 10]
    network.trust.data += matches
    plain = run(network, [tag_row("lute")], [REGIONS[:3]], [[caption]])[0]
    # With matches, the first region stands for the whole image.
    moved = REGIONS[[0, 2, 1] if matches else [2, 1, 0]]
    rows, captions = [tag_row("lute"), tag_row("okapi")], [[[CLS, 8], caption], [[CLS]]]
    varied = run(network, rows, [moved, REGIONS], captions)[0]
    torch.testing.assert_close(varied[2:, :-1], plain)


def test_cached_decoding_equals_full_recomputation_after_most_branches_die():
    network = toy_captioner()[1]
    full, context = run(network, [tag_row("lute")], [REGIONS], [[[CLS, 6, 10], [CLS, 8, 9]]])
    past, *rest = (x.detach().numpy() for x in context)
    step = CachedStep(on_arrays(network.step), past, 0, *rest)
    step([PREFIX], [CLS])
    step([0] * 22, [7] * 20 + [6, 8])
    np.testing.assert_allclose(step([21, 20], [9, 10]), full[[5, 2]].detach(), atol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_matching_equals_brute_force_over_orders_that_keep_tags_whole(seed):
    random = np.random.default_rng(seed)
    tags = [random.integers(6, size=random.integers(1, 3)).tolist() for _ in range(5)]
    chances = random.dirichlet(np.ones(6), sum(map(len, tags)))

    def cost(order):
        return sum(1 - chances[i, x] for i, x in enumerate(x for tag in order for x in tag))

    valid = [x for x in permutations(tags) if list(map(len, x)) == list(map(len, tags))]
    matched = pretraining.match(chances, tags)
    assert tuple(matched) in valid
    assert cost(matched) == pytest.approx(min(map(cost, valid)))
    assert cost(pretraining.match(chances, valid[-1])) == pytest.approx(cost(matched))


def test_matching_lowers_the_cost_and_may_raise_the_loss():
    chances = np.array([[0.3, 0.7], [0.01, 0.3]])
    (first,), (second,) = pretraining.match(chances, [[0], [1]])
    assert -np.log(chances[0, first] * chances[1, second]) == pytest.approx(4.96, abs=0.005)


def test_the_matching_loss_ignores_the_targets_order_and_is_plain_for_one_tag():
    network = toy_captioner()[1]

    def loss(labels, slots, matching):
        rows = [tag_row(*labels)]
        return pretraining.tag_loss(network, rows, [slots], [REGIONS], matching, Counter()).item()

    both = [range(1), range(1, 2)]
    orders = [("lute", "harp", "dog"), ("harp", "lute", "dog")]
    assert loss(orders[0], both, True) == loss(orders[1], both, True)
    assert loss(orders[0], both, False) != loss(orders[1], both, False)
    assert loss(["okapi", "dog"], [range(2)], True) == loss(["okapi", "dog"], [range(2)], False)


@pytest.mark.parametrize("seed", range(10))
def test_tags_are_masked_whole_and_never_cut_at_the_limit(seed):
    tags = [Tag(x, 1) for x in ["accordion", "okapi", "lute", "accordion"] * 3]
    row, random = PIECES.tag_row(tags, pretraining.LIMIT), np.random.default_rng(seed)
    said = words([PIECES.names[i] for i in row.pieces[:-1]], {})
    assert len(row.pieces) == 16
    assert set(said) == {"accordion", "okapi", "lute"}
    slots = pretraining.choose_slots(row, False, random)
    assert set(slots) <= set(row.spans)
    assert 3 <= sum(map(len, slots)) <= 5
    assert [len(x) for x in pretraining.choose_slots(row, True, random)] == [1]


def scst_gradient(samples, rewards, greedy=True):
    torch.manual_seed(0)
    network = toy_captioner()[1]
    inputs = context_inputs(network, [tag_row("lute")], [REGIONS])
    advantage = scst.advantages(torch.tensor([rewards]), greedy)
    scst.scst_loss(network, inputs, [samples], advantage).backward()
    return torch.cat([x.grad.flatten() for x in network.parameters() if x.grad is not None])


def test_scst_learns_nothing_from_equal_rewards_or_from_pieces_after_the_end():
    samples = [[6, 10, SEP], [8, 11, 7, 9]]
    assert not scst_gradient(samples, [0.5, 0.5, 0.5]).any()
    assert not scst_gradient(samples, [0.5, 0.5], greedy=False).any()
    gradient = scst_gradient(samples, [1.0, 0.0, 0.5])
    assert gradient.any()
    assert torch.equal(scst_gradient([[6, 10, SEP, 7, SEP], samples[1]], [1, 0, 0.5]), gradient)


def test_the_scst_loss_is_the_advantage_times_the_mean_log_probability():
    network, sample = toy_captioner()[1], [8, 11, 7]
    log_probs = run(network, [tag_row("lute")], [REGIONS], [[[CLS, *sample]]])[0]
    inputs = context_inputs(network, [tag_row("lute")], [REGIONS])
    for pieces in (sample, [*sample, SEP]):
        chosen = log_probs[range(len(pieces)), pieces]
        chosen[3:] = torch.logaddexp(chosen[3:], log_probs[3, -1])  # [SEP] can be copied too
        loss = scst.scst_loss(network, inputs, [[pieces]], torch.tensor([[2.0]]))
        torch.testing.assert_close(loss, -2 * chosen.mean())


def test_a_reward_depends_on_no_other_sample_and_counts_the_ending():
    texts = ["a dog on a table", "two man", "a lute"]
    rows = [Row("", [], [], [text.split()]) for text in texts]
    reward, whole = scst.Reward(rows, PIECES, {}), PIECES.split(texts[0])
    (alone,) = reward([[*whole, SEP]], rows[0])
    assert alone == pytest.approx(10)
    together = reward([whole, [*whole, SEP, 8], [PLURAL, SEP]], rows[0])
    assert together[0] < together[1] == alone


def test_samples_follow_the_networks_chances_and_the_last_is_greedy():
    network = toy_captioner()[1]
    rows = [tag_row("dog")]
    (drawn,) = scst.draw(network, context_inputs(network, rows, [REGIONS]), 300, True)
    log_probs = run(network, rows, [REGIONS], [[[CLS, *drawn[-1]]]])[0].detach()
    choices = torch.tensor([*range(len(OWN)), *rows[0].pieces])
    chances = torch.zeros(len(log_probs), len(OWN)).index_add(1, choices, log_probs.exp())
    assert chances.argmax(1).tolist()[:-1] == drawn[-1]
    firsts = np.bincount([x[0] for x in drawn[:-1]], minlength=len(OWN)) / 300
    np.testing.assert_allclose(firsts, chances[0], atol=0.08)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    torch.manual_seed(0)
    folder, network = tmp_path_factory.mktemp("toy"), toy_captioner()[1]
    examples = [
        Example(REGIONS, [Tag(name, 0.9)], [["a", name, "on", "a", "table"]])
        for name in ("lute", "harp", "vase", "accordion", "okapi")
    ]
    batches, schedule = [[0]] * 150, Schedule(0.005, 8)
    fit(network, batches, lambda *_: caption_loss(network, PIECES, examples), schedule, folder, "")
    save_captioner(network, PIECES, Reading(4, FEATURES), CAPTIONS, folder)
    return folder


def test_it_learns_to_copy_a_word_that_no_caption_held(trained):
    captioner = Captioner(trained, toy_vocabulary())
    for options in (Options(), Options(search="greedy")):
        assert captioner(REGIONS, [Tag("oboe", 0.9)], options) == "An oboe on a table."
        assert captioner(REGIONS, [Tag("accordion", 0.9)], options) == "An accordion on a table."


def test_constrained_search_works_in_two_of_the_tags(trained):
    tags = [Tag("lute", 0.9), Tag("vase", 0.8), Tag("harp", 0.7)]
    caption = Captioner(trained, toy_vocabulary())(REGIONS, tags, Options(search="constrained"))
    assert sum(tag.label in caption.lower() for tag in tags) >= 2


def test_a_mention_that_cannot_be_met_is_an_error(trained):
    captioner = Captioner(trained, toy_vocabulary())
    assert "Öboe" in captioner(REGIONS, [Tag("lute", 0.9)], Options(mention="Öboe"))
    for mention in ("tuba", "oka" + "pi" * grammar.LIMIT):
        with pytest.raises(MentionError, match=mention):
            captioner(REGIONS, [Tag("lute", 0.9)], Options(mention=mention))


def test_other_regions_and_a_model_that_never_saw_a_caption_are_refused(trained, tmp_path):
    with pytest.raises(ModelError, match="cannot read regions of 5"):
        Captioner(trained, toy_vocabulary())(REGIONS[:, :5], [], Options())
    config = shutil.copytree(trained, tmp_path, dirs_exist_ok=True) / "config.json"
    config.write_text(config.read_text().replace(CAPTIONS, TAGS_ONLY))
    with pytest.raises(ModelError, match="stage 'vivo-tags'"):
        Captioner(tmp_path, toy_vocabulary())
    assert Aligner.load(tmp_path).states(REGIONS, [Tag("lute", 1)])[1].shape == (4, 32)


def test_a_broader_term_yields_only_in_the_same_box(vocabulary):
    dog, animal = Detection("dog", 0.5, (0, 0, 9, 9)), Detection("animal", 0.9, (0, 0, 9, 9))
    assert constraint_labels([animal, dog], vocabulary) == ["dog"]
    apart = animal._replace(box=(5, 0, 14, 9))
    assert constraint_labels([dog, apart], vocabulary) == ["animal", "dog"]
    labels = ["woman", "human hair", "tree", "cat", "cat", "lamp", "vase"]
    found = [Detection(label, 1 - i / 10) for i, label in enumerate(labels)]
    assert constraint_labels(found, vocabulary) == ["cat", "lamp"]


@pytest.mark.parametrize("seed", range(40))
def test_any_walk_through_the_grammar_is_a_finished_sentence_of_whole_words(seed):
    random, names = np.random.default_rng(seed), PIECES.names
    masks = (np.isin(names, x) for x in (OWN[len(SPECIAL) :], [], ["a", "on"], ["table", "dog"]))
    copies = {tuple(PIECES.split(word)) for word in ("okapi", "accordion", "dog")}

    def step(parents, _):
        return np.log(random.dirichlet(np.ones(len(names)), len(parents)))

    rules = replace(grammar.Grammar(*masks), copies=copies, countable=copies)
    said = beam_search(step, CLS, SEP, rules, 5, grammar.LIMIT)
    caption = words([names[i] for i in said if i != PLURAL], {})
    content = [word for word in caption if word not in ("a", "on")]
    assert set(content) <= {"two", "table", "dog", "man", "okapi", "accordion"}
    assert len(content) == len(set(content))
    assert caption[-1] in content
    assert len(said) < grammar.LIMIT


def test_one_thing_is_not_named_twice(vocabulary):
    pieces = Pieces(
        [*SPECIAL, "a", "leaf", "leafy", "stained", "sofa", "couch", "lamp", "##-", "##x"]
    )
    tags = [Tag(label, 0.9) for label in ("sofa", "couch", "lamp", "stained-x")]
    rules = Wording(pieces, len(pieces.names) - 2, vocabulary).rules(tags, [], [])

    def following(text):
        return {pieces.names[i] for i in np.flatnonzero(rules(tuple(pieces.split(text))))}

    assert following("a leafy sofa a") == {"stained", "lamp"}
    assert following("stained a stained") == {"##-"}


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a red cello leaning against a violin", "a red cello"),
        ("a cello on top of a violin in a garden", "a cello in a garden"),
        ("a cello next to violins", "a cello"),
        ("a cello lying on the grass", "a cello lying on the grass"),
    ],
)
def test_a_phrase_that_names_the_subject_again_goes_unless_it_is_elsewhere(
    vocabulary, caption, expected
):
    echoes = Echoes(vocabulary, ())
    cello, violin, grass = (
        vocabulary.vectors[vocabulary.index[x]] for x in ("cello", "violin", "grass")
    )
    assert echoes.removed(caption.split(), np.stack([cello, grass, cello])) == expected.split()
    apart = np.stack([cello - violin, violin - cello, grass])
    assert echoes.removed(caption.split(), apart) == caption.split()


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a boy wearing a black goggles on a bus", "a boy wearing black goggles on a bus"),
        ("a pair of goggles", None),
        ("a boy wears goggles", None),
        ("a gray rhinoceros", None),
        ("a goggles case near a glass", None),
    ],
)
def test_a_plural_tag_takes_no_article(vocabulary, caption, expected):
    tags = [Tag(label, 0.9) for label in ("goggles", "bus", "glass", "rhinoceros")]
    said = Wording(PIECES, len(OWN), vocabulary).agreeing(caption.split(), tags)
    assert " ".join(said) == (expected or caption)


def test_only_a_word_that_neither_tags_nor_picture_bear_out_is_doubted():
    views = np.zeros((2, len(OWN)))
    views[:, OWN.index("man")] = 3
    content = np.isin(PIECES.names, ["table", "dog", "man"])
    costs = doubts(views, content, PIECES.split("dog"))
    assert [PIECES.names[i] for i in np.flatnonzero(costs > 0)] == ["table"]


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        ("a oka ##pi on a unicycle", "An okapi on a unicycle."),
        ("two goose [PLURAL] , a owl and a tv", "Two geese, an owl and a TV."),
        ("a man 's hand near a umbrella", "A man's hand near an umbrella."),
        ("a usb stick , a hourglass and a MRI", "A USB stick, an hourglass and an MRI."),
    ],
)
def test_pieces_become_a_sentence(pieces, expected):
    assert sentence(words(pieces.split(), {"goose": "geese"})) == expected


@pytest.mark.parametrize("text", ["a okapi", "accordion dogpi on", "accord", "okapis", "tuba"])
def test_words_split_as_in_bert(text):
    oracle = Tokenizer(WordPiece(PIECES.ids, unk_token="[UNK]"))
    assert PIECES.split(text) == [i for word in text.split() for i in oracle.encode(word).ids]


def test_corruption_masks_eight_pieces_in_ten_replaces_one_and_keeps_one():
    pieces = pretraining.corrupted(torch.full((20_000,), 999), 900)
    shares = [(pieces == x).float().mean().item() for x in (MASK, 999)]
    assert shares == pytest.approx([0.8, 0.1], abs=0.01) and len(pieces.unique()) > 700


def test_no_colour_comes_before_a_person_unless_the_user_asks(vocabulary):
    pieces = Pieces([*SPECIAL, *"a black young guy women shirt with".split()])
    wording = Wording(pieces, len(pieces.names), vocabulary)

    def allows(text, asked=()):
        *said, last = pieces.split(text)
        return wording.rules([], [], asked)(tuple(said))[last]

    assert not any(map(allows, ("a black guy", "a black young guy", "black women")))
    assert all(map(allows, ("a black shirt", "a young guy", "a black shirt with a guy")))
    assert allows("a black guy", [Tag("black guy", 1)])
