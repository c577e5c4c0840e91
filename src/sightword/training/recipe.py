"""Every step from public data to a model folder. A part that the folder already holds is kept."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from sightword.nxtp.decoder import Decoder
from sightword.runtime.parallel import ordered_map
from sightword.tags.tagger import Tagger
from sightword.training.balance import balance
from sightword.training.captioner import train_captioner
from sightword.training.data import encode_photos, read_photos, read_texts
from sightword.training.decoder import train_decoder
from sightword.training.mixture import fit_mixture
from sightword.training.vocabulary import compile_vocabulary
from sightword.vocabulary.vocabulary import Vocabulary

DECODER_EPOCHS = 7
CAPTIONER_EPOCHS = 3


def train(data: Path, folder: Path) -> None:
    photos, texts = read_photos(data), read_texts(data)
    store = encode_photos(photos)
    coco = [photo for photo in photos if photo.is_coco and not photo.held_out]
    others = [photo for photo in photos if not photo.is_coco and not photo.held_out]

    def lacks(part: str) -> bool:
        return not (folder / part / "config.json").exists()  # the last file to be written

    if lacks("vocabulary"):
        compile_vocabulary(data, others, texts, store).save(folder / "vocabulary")
    vocabulary = Vocabulary.load(folder / "vocabulary")
    seen = balance(coco, texts, store, vocabulary)
    seen += [photo for photo in others if photo.captions]
    if lacks("decoder"):
        train_decoder(seen, texts, store, vocabulary, DECODER_EPOCHS, folder / "decoder")
    if lacks("mixture"):
        held_out = [photo for photo in photos if photo.held_out and photo.captions]
        decoder = Decoder.load(folder / "decoder")
        fit_mixture(held_out, store, decoder, vocabulary).save(folder / "mixture")
    if lacks("captioner"):
        tagger = Tagger.load(folder)
        tagged = ordered_map(lambda photo: tagger(store[photo.id].astype(np.float32)), seen)
        tags = dict(zip(seen, tqdm(tagged, "Tagging", len(seen)), strict=True))
        train_captioner(tags, store, vocabulary, CAPTIONER_EPOCHS, folder / "captioner")
