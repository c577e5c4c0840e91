"""Train NXTP's decoder on the nouns of captions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

from sightword.encoder.windows import COARSE
from sightword.nxtp.decoder import DELIMITER, STAGE
from sightword.nxtp.network import Network, Shape
from sightword.training.data import Photo, Text
from sightword.training.export import save_network
from sightword.training.imagine import Imaginer
from sightword.training.loop import fit, pack, padded, similar_batches
from sightword.training.nouns import NounFinder, caption_labels, keywords
from sightword.training.store import VectorStore
from sightword.vocabulary.vocabulary import Vocabulary

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
PROMPT = "The objects in the image are"
DEPTH = 1
DROPOUT = 0.2
RATE = 1e-3
BATCH = 160
SPELLED = 64  # rows of a batch in which two labels are trained past their first token
TEXT_WEIGHT = 0.5
RAREST = 6  # photos; the vocabulary is better at rarer names than the decoder could be

Labels = Sequence[Sequence[int]]


def train_decoder(
    photos: Sequence[Photo],
    texts: Sequence[Text],
    store: VectorStore,
    vocabulary: Vocabulary,
    epochs: int,
    folder: Path,
) -> None:
    """`texts` have no photos, so their regions are imagined afresh at each visit."""
    finder = NounFinder(vocabulary.entries)
    sources: list[Photo | Text] = [*photos, *texts]
    labels = [keywords(caption_labels(x.captions, finder), vocabulary) for x in sources]
    counts = Counter(label for row in labels for label in row)
    kept, tokens, prompt, ids = _cut_tokens([x for x in counts if counts[x] >= RAREST])
    targets = [[ids[label] for label in row if label in ids] for row in labels]
    words = [
        {*filter(ids.__contains__, row), *(f"tag {tag}" for tag in x.tags if counts[tag] >= RAREST)}
        for row, x in zip(labels, sources, strict=True)
    ]
    real = np.stack([store[photo.id][:COARSE] for photo in photos], dtype=np.float32)
    imagine = Imaginer(words, real)

    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, revision=REVISION)
    network, shape = truncate(model, kept, real.shape[-1], DEPTH, DROPOUT)
    network.image.standardise(torch.from_numpy(real))
    firsts = np.bincount([x[0] for row in targets for x in row], minlength=len(kept)) + 1.0
    network.output.bias.data = torch.tensor(np.log(firsts / firsts.mean()), dtype=torch.float32)

    def loss(batch: list[int], random: np.random.Generator) -> Tensor:
        regions = np.stack([imagine(i, random) for i in batch])
        found = [targets[i] for i in batch]
        spelled = [[x[i] for i in random.permutation(len(x))[:2]] for x in found[:SPELLED]]
        return label_loss(network, torch.tensor(regions), prompt, found, spelled, ids[DELIMITER][0])

    # More captions give a fuller list of labels, which is worth more visits.
    weights = np.array([photo.weight for photo in photos] + [TEXT_WEIGHT] * len(texts))
    weights *= np.sqrt([len(x.captions) / 3 for x in sources]) * [bool(row) for row in targets]
    batches = similar_batches([1] * len(sources), weights.tolist(), BATCH, epochs)
    fit(network, batches, loss, RATE, folder)
    save_decoder(network, shape, torch.from_numpy(real[:1]), tokens, prompt, folder)


def _cut_tokens(
    labels: Sequence[str],
) -> tuple[list[int], list[str], list[int], dict[str, list[int]]]:
    """The language model's tokens that are needed, their texts, and the prompt and the labels
    spelled in that shorter table.
    """
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL, revision=REVISION)
    texts = {x: f" {x}" for x in labels} | {PROMPT: PROMPT, DELIMITER: DELIMITER}
    theirs = {x: tokenizer.encode(text, add_special_tokens=False) for x, text in texts.items()}
    kept = sorted({tokenizer.bos_token_id, *(token for ids in theirs.values() for token in ids)})
    ours = {token: i for i, token in enumerate(kept)}
    ids = {x: [ours[token] for token in tokens] for x, tokens in theirs.items()}
    prompt = [ours[tokenizer.bos_token_id], *ids.pop(PROMPT)]
    return kept, tokenizer.batch_decode([[token] for token in kept]), prompt, ids


def label_loss(
    network: Network,
    regions: Tensor,
    prompt: Sequence[int],
    labels: Sequence[Labels],
    spelled: Sequence[Labels],
    delimiter: int,
) -> Tensor:
    """The paper's objective, per label: every first token is predicted from the prefix alone.

    First tokens cost nothing, so all count. The rest is estimated from the `spelled` labels,
    which belong to the first rows.
    """
    first, past = network.prefix(regions, torch.tensor([prompt] * len(regions)))
    openings = padded([[label[0] for label in row] for row in labels], -1)
    opening = first.gather(1, openings.clamp(min=0))[openings >= 0].mean()
    past = past[: len(spelled)]
    context = torch.ones(len(spelled), past.shape[2], dtype=torch.bool)
    tokens, offsets, mask, targets = pack(spelled, delimiter, context)
    log_probs, _ = network.step(tokens, past.shape[2] + offsets, mask, past)
    rest = log_probs.gather(2, targets.clamp(min=0)[..., None])[targets >= 0].sum()
    return -opening - rest / sum(map(len, spelled))


def truncate(
    model: Any, kept: Sequence[int], features: int, depth: int, dropout: float
) -> tuple[Network, Shape]:
    """The first `depth` blocks of a LLaMA-family model, with only the `kept` tokens, untied."""
    config, theirs = model.config, {k: v.float() for k, v in model.state_dict().items()}
    shape = Shape(
        len(kept),
        features,
        depth,
        config.hidden_size,
        config.num_attention_heads,
        config.num_key_value_heads,
        config.intermediate_size,
        config.rope_parameters["rope_theta"],
        dropout,
    )
    sources = {
        "attention_norm": ["input_layernorm"],
        "query": ["self_attn.q_proj"],
        "kv": ["self_attn.k_proj", "self_attn.v_proj"],
        "out": ["self_attn.o_proj"],
        "mlp_norm": ["post_attention_layernorm"],
        "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
        "down": ["mlp.down_proj"],
    }
    weights = {
        f"blocks.{i}.{name}.weight": torch.cat(
            [theirs[f"model.layers.{i}.{x}.weight"] for x in parts]
        )
        for i in range(depth)
        for name, parts in sources.items()
    }
    weights["tokens.table"] = theirs["model.embed_tokens.weight"][list(kept)]
    weights["output.weight"] = theirs["lm_head.weight"][list(kept)]
    weights["output.bias"] = torch.zeros(len(kept))
    weights["norm.weight"] = theirs["model.norm.weight"]
    network = Network(shape)
    network.load_state_dict(network.state_dict() | weights)
    return network, shape


def save_decoder(
    network: Network,
    shape: Shape,
    regions: Tensor,
    tokens: list[str],
    prompt: list[int],
    folder: Path,
) -> None:
    prefix = (regions, torch.tensor([prompt]))
    past = network.prefix(*prefix)[1].detach()
    ids, offsets, mask, _ = pack([[[0], [0]]], 0, torch.ones(1, past.shape[2], dtype=torch.bool))
    examples = {
        "prefix": (prefix, ((), ())),
        "step": ((ids, offsets, mask, past), ((1,), (1,), (1, 2), (2,))),
    }
    settings = {"shape": asdict(shape), "prompt": prompt, "tokens": tokens}
    save_network(network, folder, examples, STAGE, settings)
