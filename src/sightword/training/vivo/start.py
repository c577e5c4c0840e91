"""The captioner before any training: BERT's first layers, with the pieces that it will need."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer

from sightword.errors import ModelError
from sightword.pretrained import pretrained
from sightword.settings import CaptionerSettings
from sightword.training.data.encoding import encode_texts
from sightword.training.loop import processes
from sightword.training.vivo.corpus import Corpus
from sightword.training.wordlists import word_list
from sightword.vivo.grammar import LINKS
from sightword.vivo.network import POSITIONS, Network, Shape
from sightword.vivo.pieces import PLURAL, SEP, SPECIAL, Pieces
from sightword.vocabulary.vocabulary import Vocabulary

SAMPLE = 1500  # photos, for the regions' statistics
FIRST_GATE = (0.5, 0.2)  # logits for a standard deviation of each view's match


def bert_config(settings: CaptionerSettings) -> Any:
    config = pretrained(AutoConfig, settings.bert)
    if config.model_type != "bert" or config.max_position_embeddings < POSITIONS:
        raise ModelError(f"{settings.bert} is not a BERT with {POSITIONS} positions or more")
    if settings.depth > config.num_hidden_layers:
        raise ModelError(f"{settings.bert} has only {config.num_hidden_layers} layers")
    return config


def untrained(corpus: Corpus, settings: CaptionerSettings) -> tuple[Network, Pieces]:
    torch.manual_seed(0)
    config, tokenizer = bert_config(settings), pretrained(AutoTokenizer, settings.bert)
    full = Pieces(tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))
    counts: Counter[str] = Counter()
    for row in corpus.rows:
        for word in (word for caption in row.captions for word in " ".join(caption).split()):
            counts[word] += max(round(row.visits), 1)
    names, own = _choose_pieces(counts, corpus, full, settings)
    pieces = Pieces(names)

    bert = AutoModel.from_config(config) if settings.random_start else None
    bert = bert or pretrained(AutoModel, settings.bert)
    embeddings = bert.get_input_embeddings().weight.data
    ids = full.ids | {SPECIAL[PLURAL]: full.ids["##s"]}
    # A common word that BERT splits ("frisbee") becomes one piece, the mean of its parts.
    rows = [embeddings[[ids[x]] if x in ids else full.split(x)].mean(0) for x in names]
    keys = [row.key for row in corpus.rows if row.key]
    photos = [corpus.regions(x)[: settings.regions] for x in keys[:: len(keys) // SAMPLE + 1]]
    sample = torch.tensor(np.concatenate(photos))
    shape = Shape(
        len(names),
        own,
        sample.shape[1],
        settings.depth,
        config.hidden_size,
        config.num_attention_heads,
        config.intermediate_size,
        settings.dropout,
        settings.pointer,
        settings.matches,
    )
    network = from_bert(bert, torch.stack(rows), shape)
    network.regions.standardise(sample)

    frequency = torch.ones(len(names))
    for word, count in counts.items():
        frequency[pieces.split(word)] += count
    frequency[SEP] += sum(len(row.captions) for row in corpus.rows)
    if settings.pointer:  # else a word that only tags hold would start out unsayable
        network.output.bias.data = (frequency[:own] / frequency[:own].mean()).log()
    if settings.matches:
        _set_matches(network, names[:own], sample, corpus.vocabulary)
    return network, pieces


def _choose_pieces(
    counts: Counter[str], corpus: Corpus, full: Pieces, settings: CaptionerSettings
) -> tuple[list[str], int]:
    """BERT's pieces cut to those needed, and how many at the front it can write unaided."""
    if settings.all_pieces:
        names = list(dict.fromkeys([*SPECIAL, *full.names]))
        return names, len(names)

    def pieces_of(labels: set[str]) -> list[str]:
        return sorted({full.names[piece] for label in labels for piece in full.split(label)})

    barred = word_list("guesses") - {"black", "white", "brown"}
    common = [x for x, n in counts.most_common() if n >= settings.rarest and not x.isdigit()]
    tags = {x for row in corpus.rows for x in (*row.tags, *(tag.label for tag in row.predicted))}
    written = [*SPECIAL, *common, *([] if settings.pointer else pieces_of(tags))]
    own = [x for x in dict.fromkeys(written) if x not in barred]
    needed = pieces_of(tags | corpus.vocabulary.index.keys())
    needed += [name for name in full.names if len(name.removeprefix("##")) == 1 and name.isascii()]
    return list(dict.fromkeys(own + needed)), len(own)


def _set_matches(
    network: Network, words: list[str], sample: Tensor, vocabulary: Vocabulary
) -> None:
    """Each word's match becomes its text embedding's, in standard deviations over the photos."""
    meaningful = {x: i for i, x in enumerate(words) if x.isalpha() and x not in LINKS}
    vectors = {x: vocabulary.vectors[i] for x, i in vocabulary.index.items() if x in meaningful}
    if others := [x for x in meaningful if x not in vectors]:
        with processes().local_main_process_first():
            embedded = encode_texts("words", others)
        vectors.update(zip(others, embedded - embedded.mean(axis=0), strict=True))  # centred too
    weight = torch.zeros_like(network.match.weight)
    for word, vector in vectors.items():
        weight[meaningful[word], : len(vector)] = torch.tensor(vector)
    spread = (sample @ weight.T).std(dim=0)
    network.match.weight.data = weight * network.regions.spread / (spread[:, None] + 1e-9)
    network.trust.data.fill_(1)
    network.gate.weight.data.zero_()
    network.gate.bias.data = torch.tensor(FIRST_GATE)


def from_bert(bert: Any, table: Tensor, shape: Shape) -> Network:
    """The first layers of a BERT, with `table` for its embeddings."""
    theirs, own = bert.state_dict(), shape.words
    sources = {
        "query": ["attention.self.query"],
        "kv": ["attention.self.key", "attention.self.value"],
        "out": ["attention.output.dense"],
        "attention_norm": ["attention.output.LayerNorm"],
        "up": ["intermediate.dense"],
        "down": ["output.dense"],
        "mlp_norm": ["output.LayerNorm"],
    }
    layers = {"text_norm": ["embeddings.LayerNorm"]} | {
        f"blocks.{i}.{name}": [f"encoder.layer.{i}.{x}" for x in parts]
        for i in range(shape.depth)
        for name, parts in sources.items()
    }
    weights = {
        f"{name}.{kind}": torch.cat([theirs[f"{x}.{kind}"] for x in parts])
        for name, parts in layers.items()
        for kind in ("weight", "bias")
    }
    weights["pieces.table"] = table
    weights["output.weight"] = table[:own] - table[:own].mean(dim=0)
    weights["positions.table"] = theirs["embeddings.position_embeddings.weight"][:POSITIONS]
    weights["segments"] = theirs["embeddings.token_type_embeddings.weight"]
    network = Network(shape)
    network.load_state_dict(network.state_dict() | weights)
    return network
