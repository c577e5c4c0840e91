"""The labels worth scoring for a picture, with the evidence for each."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from sightword.search.step import best_indices
from sightword.vocabulary.vocabulary import Vocabulary, softmax

FROM_VOCABULARY = 24
FLOOR = 1e-4  # added to the decoder's probabilities, which end where its branches do


def candidates(
    regions: np.ndarray, decoded: Mapping[str, float], vocabulary: Vocabulary
) -> tuple[list[str], np.ndarray]:
    """Labels, and their evidence [labels, kinds of evidence].

    No column says which label it is about, so the mixture also serves labels that it never saw.
    """
    written: dict[int, float] = defaultdict(float)
    for label, probability in decoded.items():
        if label in vocabulary.index:  # the vocabulary is screened; what a decoder spells is not
            written[vocabulary.heads[vocabulary.index[label]]] += probability
    matched = vocabulary.probabilities(regions[0])
    ids = np.array(sorted({*written, *best_indices(matched, FROM_VOCABULARY)}))
    entries = [vocabulary.entries[i] for i in ids]
    labels = [entry.label for entry in entries]
    by_decoder, by_vocabulary = np.array([written[i] for i in ids]), matched[ids]

    # A label's narrower terms speak for it: likely beagles make a dog likely.
    narrower = dict.fromkeys(labels, 0.0)
    for label, probability in zip(labels, by_vocabulary, strict=True):
        for term in narrower.keys() & set(vocabulary.broader(label)):
            narrower[term] += probability

    matches = vocabulary.matches(regions, ids)
    # Each window shares itself out among the labels, which finds things that fill only a corner.
    shares = softmax((matches[1:] + vocabulary.prior[ids]) / 2)
    likeness = vocabulary.likeness(labels) - np.eye(len(labels))
    columns = (
        np.log(by_decoder + FLOOR),
        np.log(by_vocabulary + 1e-9),
        np.sqrt(by_vocabulary),
        np.sqrt(list(narrower.values())),
        matches[0],
        matches[1:].max(axis=0),
        matches[1:].mean(axis=0),
        likeness @ by_decoder,  # support from similar labels, or their rivalry
        likeness @ by_vocabulary,
        np.log(shares.mean(axis=0) + 1e-6),
        np.log(shares.max(axis=0) + 1e-6),
        *vocabulary.traits[ids].T,
        [entry.is_animal for entry in entries],
        [entry.kind == "person" for entry in entries],
        [" " in label for label in labels],
        np.sqrt(by_decoder * by_vocabulary).sum(),  # low where the decoder is out of its depth
        by_decoder.sum(),
    )
    return labels, np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)
