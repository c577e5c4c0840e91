import math
import re

import numpy as np
import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from sightword.checkpoint import load_checkpoint
from sightword.layers import on_arrays
from sightword.nxtp.decoder import STAGE, Decoder
from sightword.search.step import CachedStep
from sightword.training.decoder import label_loss, save_decoder, truncate
from sightword.training.loop import fit, pack

TOKENS = [",", " cat", " dog", " coffee", " table", "fish", "The", " are"]
COMMA, PROMPT = 0, [6, 7]


def llama(depth):
    config = LlamaConfig(
        vocab_size=len(TOKENS),
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=depth,
        num_attention_heads=4,
        num_key_value_heads=2,
        rms_norm_eps=1e-5,
        initializer_range=0.2,
    )
    return LlamaForCausalLM(config).eval()


def tiny(model=None, depth=2):
    network, shape = truncate(model or llama(3), range(len(TOKENS)), 12, depth, 0.0)
    return network.eval(), shape


def packed_log_probs(network, regions, labels):
    _, past = network.prefix(regions, torch.tensor([PROMPT]))
    tokens, offsets, mask, _ = pack([labels], COMMA, torch.ones(1, past.shape[2], dtype=bool))
    return network.step(tokens, past.shape[2] + offsets, mask, past)[0][0]


@torch.no_grad()
def test_a_truncated_decoder_is_the_first_blocks_of_the_language_model():
    model, regions = llama(3), torch.randn(1, 5, 12)
    network, _ = tiny(model, depth=2)
    network.glance.weight.zero_()  # our one addition to the paper's network
    text = network.tokens(torch.tensor([[*PROMPT, 3, 4]]))
    row = torch.cat([network.image(regions), network.img_token.expand(1, 1, -1), text], dim=1)
    mask = torch.ones(10, 10, dtype=bool).tril()
    mask[:5, :5] = True
    states = model(inputs_embeds=row, attention_mask=mask[None, None], output_hidden_states=True)
    expected = model.lm_head(model.model.norm(states.hidden_states[2])).log_softmax(-1)[0]

    first, _ = network.prefix(regions, torch.tensor([PROMPT]))
    torch.testing.assert_close(first[0], expected[-3], atol=1e-4, rtol=0)
    ours = packed_log_probs(network, regions, [[3, 4]])
    torch.testing.assert_close(ours, expected[-2:], atol=1e-4, rtol=0)


def test_labels_are_independent():
    (network, _), regions = tiny(), torch.randn(1, 5, 12)
    labels = [[3, 4], [1], [2, 5, 4]]
    alone = torch.cat([packed_log_probs(network, regions, [label]) for label in labels])
    torch.testing.assert_close(packed_log_probs(network, regions, labels), alone)
    forward, backward = (
        label_loss(network, regions, PROMPT, [x], [x], COMMA) for x in (labels, labels[::-1])
    )
    torch.testing.assert_close(forward, backward)


def test_image_tokens_see_each_other_and_no_text():
    (network, _), regions = tiny(), torch.randn(1, 5, 12)
    states = network.prefix(regions, torch.tensor([[6, 7]]))[1][0, 1, :5]
    torch.testing.assert_close(network.prefix(regions, torch.tensor([[1, 2]]))[1][0, 1, :5], states)
    regions[0, -1] += 1
    assert not torch.allclose(
        network.prefix(regions, torch.tensor([[6, 7]]))[1][0, 1, 0], states[0]
    )


def test_a_sampled_label_has_the_probability_that_training_gives_it():
    (network, _), regions = tiny(), torch.randn(1, 5, 12)
    decoder = Decoder(on_arrays(network.prefix), on_arrays(network.step), TOKENS, PROMPT)
    labels = decoder(regions[0].numpy())
    assert any(" " in label for label in labels)
    for label in labels:
        row = [[[TOKENS.index(x) for x in re.findall("|".join(TOKENS), f" {label}")]]]
        loss = label_loss(network, regions, PROMPT, row, row, COMMA).item()
        assert labels[label] == pytest.approx(math.exp(-loss), rel=1e-3)


def test_it_learns_and_exports(tmp_path, monkeypatch):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path))
    (network, shape), regions = tiny(), torch.randn(2, 5, 12)
    labels, embeddings = [[[1], [3], [3, 4]], [[2, 5]]], network.tokens.table.clone()

    def loss(*_):
        return label_loss(network, regions, PROMPT, labels, labels, COMMA)

    fit(network, range(120), loss, 0.01, tmp_path)
    assert torch.equal(network.tokens.table, embeddings)
    save_decoder(network, shape, regions[:1], TOKENS, PROMPT, tmp_path / "decoder")
    decoder = Decoder.load(tmp_path / "decoder")
    assert set(list(decoder(regions[0].numpy()))[:3]) == {"cat", "coffee", "coffee table"}
    assert decoder(regions[1].numpy())["dogfish"] > 0.9

    past = on_arrays(network.prefix)(regions[:1].numpy(), np.array([PROMPT]))[1]
    graph = load_checkpoint(tmp_path / "decoder", STAGE).graph("step")
    ours, theirs = (CachedStep(step, past, 8) for step in (graph, on_arrays(network.step)))
    for call in (([0, 0, 0], [1, 2, 3]), ([2], [4])):
        np.testing.assert_allclose(np.exp(ours(*call)), np.exp(theirs(*call)), atol=0.05)
