"""The decoder's invariants, on tiny random models, with `transformers` as the oracle."""

import math

import numpy as np
import pytest
import torch
from toys import language_model, save_llama
from transformers import AutoTokenizer

from sightword import ModelError
from sightword.layers import on_arrays
from sightword.nxtp.decoder import Decoder
from sightword.nxtp.prompts import PROMPTS
from sightword.nxtp.ranking import rank
from sightword.nxtp.spelling import Spelling
from sightword.pretrained import LANGUAGE_MODEL
from sightword.results import LabelOptions
from sightword.search.step import PREFIX, CachedStep
from sightword.training.batches import pack
from sightword.training.loop import Schedule, fit
from sightword.training.nxtp.objective import label_loss
from sightword.training.nxtp.train import save_decoder
from sightword.training.nxtp.truncate import TokenTable, cut_tokens, first_blocks, truncate

TOKENS = [",", " cat", " dog", " coffee", " table", "fish", "the", "are"]
COMMA, PROMPT, SPELLING = 0, [6, 7], Spelling(TOKENS, {})
LLAMA_3 = {
    "rope_type": "llama3",
    "rope_theta": 50.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 16,
}


def tiny(model=None, depth=2, glance=True):
    model = model or language_model(len(TOKENS))
    return truncate(model, range(len(TOKENS)), 12, depth, glance).eval()


def read(network, features):
    decoder = Decoder(lambda name: on_arrays(getattr(network, name)), SPELLING, PROMPT)
    return decoder.read(features[0].numpy())


def packed_logits(network, features, labels):
    _, past = network.prefix(features, torch.tensor([PROMPT]))
    tokens, offsets, mask, _ = pack([labels], COMMA, torch.ones(1, past.shape[2], dtype=bool))
    return network.step(tokens, past.shape[2] + offsets, mask, past)[0][0]


def loss(network, features, rows):
    openings = torch.zeros(len(rows), len(TOKENS))
    for opening, row in zip(openings, rows, strict=True):
        for label in row:
            opening[label[0]] += 1
    spelled = [dict.fromkeys(row, 1.0) for row in rows]
    return label_loss(network, features, PROMPT, openings, spelled, COMMA)


@torch.no_grad()
def whole_row(model, network, features, text):
    """The language model itself, with no cache, on the paper's row."""
    tokens = network.tokens(torch.tensor([[*PROMPT, *text]]))
    row = torch.cat([network.image(features), network.img_token.expand(1, 1, -1), tokens], dim=1)
    mask = torch.full((row.shape[1],) * 2, -torch.inf).triu(1)
    mask[:5, :5] = 0
    options = {"output_hidden_states": True, "output_attentions": True}
    return model(inputs_embeds=row, attention_mask=mask[None, None], **options)


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize(
    "family",
    [
        {"tie_word_embeddings": True},
        {"rope_parameters": LLAMA_3, "rms_norm_eps": 0.01},
        {"kind": "mistral", "head_dim": 12},
        {"kind": "qwen2"},
    ],
)
@torch.no_grad()
def test_a_truncated_decoder_is_the_first_blocks_of_the_language_model(family, depth):
    model, features = language_model(len(TOKENS), **family), torch.randn(1, 5, 12)
    network = tiny(model, depth, glance=False)
    full = whole_row(model, network, features, [3, 4])
    expected = model.lm_head(model.model.norm(full.hidden_states[depth]))[0]
    first, _ = network.prefix(features, torch.tensor([PROMPT]))
    torch.testing.assert_close(first[0], expected[-3], atol=2e-5, rtol=1e-5)
    ours = packed_logits(network, features, [[3, 4]])
    torch.testing.assert_close(ours, expected[-2:], atol=2e-5, rtol=1e-5)
    attention = torch.cat(full.attentions[:depth])[:, :, -2:, :5].mean(dim=2)
    np.testing.assert_allclose(read(network, features).attention("coffee table"), attention, 1e-4)


def test_other_families_and_impossible_depths_are_refused(tmp_path):
    language_model(8, kind="qwen3").save_pretrained(tmp_path / "qwen3")
    language_model(8).save_pretrained(tmp_path / "llama")
    with pytest.raises(ModelError, match="LLaMA family"):
        first_blocks(str(tmp_path / "qwen3"), 1)
    with pytest.raises(ModelError, match="only 3 blocks"):
        first_blocks(str(tmp_path / "llama"), 4)
    assert len(first_blocks(str(tmp_path / "llama"), 2).model.layers) == 2


@pytest.mark.parametrize("real", [True, False])
def test_cut_tokens_spell_as_the_language_model_does(tmp_path, real):
    name = LANGUAGE_MODEL if real else str(save_llama(tmp_path))
    labels, tokenizer = ["cat", "coffee table", "café"], AutoTokenizer.from_pretrained(name)
    table = cut_tokens(name, labels, keep_all=False)
    assert len(table.prompts) == len(set(PROMPTS)) == 10
    for label in [*labels, "okapi"]:
        ids = table.spelling.spell(label)
        theirs = [table.kept[i] for i in (*table.prompts[0][1:], *ids, table.spelling.delimiter)]
        assert tokenizer.decode(theirs) == f"The objects in the image are {label},"
        assert table.spelling.read(ids) == label
        assert table.spelling.opens[ids[0]]
    assert table.spelling.spell("猫") == ()


def test_labels_are_independent():
    network, features = tiny(), torch.randn(1, 5, 12)
    labels = [(3, 4), (1,), (2, 5, 4)]
    alone = torch.cat([packed_logits(network, features, [label]) for label in labels])
    torch.testing.assert_close(packed_logits(network, features, labels), alone)
    together = loss(network, features, [labels])
    torch.testing.assert_close(together, loss(network, features, [labels[::-1]]))
    torch.testing.assert_close(together, sum(loss(network, features, [[x]]) for x in labels))


@pytest.mark.parametrize("seed", [0, 2, 3, 4])  # the model of seed 1 never ends a label
def test_one_shot_branches_are_uncached_greedy_decoding_with_the_trained_probability(seed):
    torch.manual_seed(seed)
    model, features = language_model(len(TOKENS), depth=2), torch.randn(1, 5, 12)
    network, expected = tiny(model, glance=False), {}
    for first in range(1, 5):
        ids = (first,)
        while len(ids) <= 12 and (
            token := int(whole_row(model, network, features, ids).logits[0, -1].argmax())
        ):
            ids += (token,)
        if len(ids) <= 12:
            expected[SPELLING.read(ids)] = math.exp(-loss(network, features, [[ids]]).item())
    prefix = read(network, features)
    sampled = [prefix.one_shot(k, fork=False) for k in range(1, 5)]
    assert sampled[-1] == pytest.approx(expected, rel=1e-4)
    assert all(sampled[k].keys() <= sampled[k + 1].keys() for k in range(3))
    forked = prefix.one_shot(4)
    assert prefix.one_shot(3).keys() <= forked.keys() >= expected.keys()
    assert prefix.probabilities(list(forked)) == pytest.approx(list(forked.values()), rel=1e-4)
    assert 0 < sum(forked.values()) <= 1


def test_image_tokens_see_each_other_and_no_text():
    network, features = tiny(), torch.randn(1, 5, 12)

    def states(prompt):
        return network.prefix(features, torch.tensor([prompt]))[1][0, 1, :5]

    before = states([6, 7])
    torch.testing.assert_close(states([1, 2, 3]), before)
    features[0, -1] += 1
    assert not torch.allclose(states([6, 7])[0], before[0])


def test_a_branch_can_start_again_from_the_prefix():
    network, features = tiny(), torch.randn(1, 5, 12)
    past = on_arrays(network.prefix)(features.numpy(), np.array([PROMPT]))[1]
    step = CachedStep(on_arrays(network.step), past, past.shape[2])
    step([PREFIX, PREFIX], [1, 3])
    expected = packed_logits(network, features, [[3, 4], [2]]).detach()[1:]
    np.testing.assert_allclose(step([1, PREFIX], [4, 2]), expected, atol=1e-5)


@torch.no_grad()
def test_each_ranking_follows_its_equation():
    network, features = tiny(), torch.randn(1, 5, 12)
    labels = {"cat": (1,), "coffee table": (3, 4), "dogfish": (2, 5)}
    nll = {x: loss(network, features, [[ids]]).item() for x, ids in labels.items()}
    image, words = (
        torch.nn.functional.normalize(x) for x in (network.image(features)[0], network.tokens.table)
    )
    expected = {
        "probability": {x: math.exp(-nll[x]) * (2 if x == "cat" else 1) for x in labels},
        "perplexity": {x: math.exp(nll[x] / (len(ids) + 1)) for x, ids in labels.items()},
        "similarity": {
            x: torch.cdist(words[[*ids]], image).mean().item() for x, ids in labels.items()
        },
        "clip": {x: len(x) for x in labels},
    }
    prefix = read(network, features)
    for name, scores in expected.items():
        tags = rank([*labels, "cat"], prefix, len, LabelOptions(rank=name))
        assert {x.label: x.score for x in tags} == pytest.approx(scores, rel=1e-3)
        order = sorted(scores, key=scores.get, reverse=name in ("probability", "clip"))
        assert [x.label for x in tags] == order
        if name != "clip":
            assert rank(["?", "cat"], prefix, len, LabelOptions(rank=name))[-1].label == "?"
    assert [x.label for x in rank([*labels], prefix, len, LabelOptions(2, rank="none"))] == [
        *labels
    ][:2]


def test_it_learns_labels_that_share_a_first_token_and_exports(tmp_path):
    network, features = tiny(), torch.randn(2, 5, 12)
    labels, embeddings = [[(1,), (3,), (3, 4)], [(2, 5)]], network.tokens.table.clone()
    schedule = Schedule(0.01, 10)
    fit(network, [[0]] * 150, lambda *_: loss(network, features, labels), schedule, tmp_path, "")
    assert torch.equal(network.tokens.table, embeddings)
    assert network.img_token.any()

    details = {"labels_per_photo": 2, "filler": [], "compounds": [], "training": {"encoder": ""}}
    table = TokenTable([], SPELLING, [PROMPT])
    save_decoder(network, table, features[:1], details, tmp_path / "decoder")
    first, second = map(Decoder.load(tmp_path / "decoder").read, features.numpy())
    assert {"cat", "coffee", "coffee table"} <= first.one_shot(3).keys()
    assert not {"coffee", "coffee table"} <= first.one_shot(3, fork=False).keys()
    assert second.one_shot(3)["dogfish"] > 0.9
    assert second.sequence(6, 3, 1.0) == ["dogfish", "dogfish"]

    exact, names = read(network, features), ["cat", "coffee table"]
    np.testing.assert_allclose(first.probabilities(names), exact.probabilities(names), atol=0.05)
    np.testing.assert_allclose(first.distances(names), exact.distances(names), atol=0.02)
    np.testing.assert_allclose(first.attention(names[1]), exact.attention(names[1]), atol=0.05)
