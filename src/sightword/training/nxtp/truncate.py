"""From a LLaMA-family checkpoint to NXTP's decoder: its first blocks, and the tokens needed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from sightword.errors import ModelError
from sightword.nxtp.network import Network, Shape
from sightword.nxtp.prompts import PROMPTS
from sightword.nxtp.spelling import DELIMITER, Spelling
from sightword.pretrained import pretrained

FAMILY = ("llama", "mistral", "qwen2")
BLOCK = {
    "attention_norm": ["input_layernorm"],
    "query": ["self_attn.q_proj"],
    "kv": ["self_attn.k_proj", "self_attn.v_proj"],
    "out": ["self_attn.o_proj"],
    "mlp_norm": ["post_attention_layernorm"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}


@dataclass(frozen=True)
class TokenTable:
    kept: list[int]  # the language model's id for each row
    spelling: Spelling
    prompts: list[list[int]]


def language_config(name: str, depth: int) -> Any:
    config = pretrained(AutoConfig, name)
    biased = getattr(config, "attention_bias", False) or getattr(config, "mlp_bias", False)
    if config.model_type not in FAMILY or config.hidden_act != "silu" or biased:
        raise ModelError(
            f"{name} does not have the blocks of the LLaMA family: {', '.join(FAMILY)}"
        )
    if depth > config.num_hidden_layers:
        raise ModelError(f"{name} has only {config.num_hidden_layers} blocks, not {depth}")
    config.num_hidden_layers = depth
    return config


def first_blocks(name: str, depth: int) -> Any:
    """The language model, without its later blocks ever being loaded."""
    config = language_config(name, depth)
    return pretrained(AutoModelForCausalLM, name, config=config, dtype=torch.float32)


def cut_tokens(name: str, labels: Sequence[str], keep_all: bool) -> TokenTable:
    """Single letters are kept too, so that any other label can still be spelled and ranked."""
    tokenizer = pretrained(AutoTokenizer, name)

    def encoded(texts: Sequence[str]) -> list[list[int]]:
        return list(tokenizer(list(texts), add_special_tokens=False)["input_ids"])

    # Tokenizers differ over a text's first space, so everything is read and written after this.
    (lead,) = encoded([f"a{DELIMITER}"])
    spelled = [ids[len(lead) :] for ids in encoded([f"a{DELIMITER} {x}" for x in labels])]
    start = [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]
    prompts = [start + ids for ids in encoded(PROMPTS)]
    following = tokenizer.batch_decode([[*lead, token] for token in range(len(tokenizer))])
    texts = [text[len(tokenizer.decode(lead)) :] for text in following]
    letters = [i for i, text in enumerate(texts) if re.fullmatch(" | ?[a-z-]", text)]
    needed = {lead[-1], *letters, *(token for ids in spelled + prompts for token in ids)}
    kept = list(range(len(texts))) if keep_all else sorted(needed)
    ours = {token: i for i, token in enumerate(kept)}
    # A byte that falls back to a token of its own can look like the delimiter.
    rows = ["" if texts[i] == DELIMITER and i != lead[-1] else texts[i] for i in kept]
    spellings = {x: [ours[token] for token in ids] for x, ids in zip(labels, spelled, strict=True)}
    prompts = [[ours[token] for token in ids] for ids in prompts]
    return TokenTable(kept, Spelling(rows, spellings), prompts)


def truncate(model: Any, kept: Sequence[int], features: int, depth: int, glance: bool) -> Network:
    """The first `depth` blocks of a LLaMA-family model, with only the `kept` tokens, untied."""
    config, theirs = model.config, model.state_dict()
    frequencies = model.model.rotary_emb.inv_freq  # as the checkpoint scales them
    shape = Shape(
        len(kept),
        features,
        depth,
        config.hidden_size,
        config.num_attention_heads,
        config.num_key_value_heads,
        2 * len(frequencies),
        config.intermediate_size,
        config.rms_norm_eps,
        "model.layers.0.self_attn.q_proj.bias" in theirs,
        glance,
    )
    weights = {
        f"blocks.{i}.{name}.{kind}": torch.cat(
            [theirs[f"model.layers.{i}.{x}.{kind}"] for x in parts]
        )
        for i in range(depth)
        for name, parts in BLOCK.items()
        for kind in ("weight", "bias")
        if f"model.layers.{i}.{parts[0]}.{kind}" in theirs
    }
    weights |= {f"blocks.{i}.frequencies": frequencies for i in range(depth)}
    weights["tokens.table"] = theirs["model.embed_tokens.weight"][list(kept)]
    weights["output.weight"] = theirs["lm_head.weight"][list(kept)]
    weights["output.bias"] = torch.zeros(len(kept))
    weights["norm.weight"] = theirs["model.norm.weight"]
    network = Network(shape)
    network.load_state_dict(network.state_dict() | weights)
    return network
