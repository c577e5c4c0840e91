"""The whole recipe for the shipped weights. A part that the folder already holds is kept."""

from collections.abc import Callable, Sequence
from pathlib import Path

from sightword.nxtp.decoder import Decoder
from sightword.settings import CaptionerSettings, LocatorSettings, Settings
from sightword.tags.tagger import Proposer
from sightword.training.data.balance import balance
from sightword.training.data.photos import FILES, MORE, Text, by_source, read_photos, read_texts
from sightword.training.locator.recipe import make_locator
from sightword.training.loop import processes
from sightword.training.nxtp.lessons import recipe_lessons
from sightword.training.nxtp.train import train_decoder
from sightword.training.recogniser import fit_recogniser
from sightword.training.tags.media import fit_media
from sightword.training.tags.mixture import fit_mixture
from sightword.training.vivo.shipped import recipe_corpus
from sightword.training.vivo.train import train_stages
from sightword.training.vocabulary.compile import compile_vocabulary
from sightword.vocabulary.vocabulary import Vocabulary

TAGGER = ("vocabulary", "decoder", "mixture", "media", "recogniser")
DECODER = Settings(rarest=12)  # the vocabulary is better at rarer names than a decoder could be
CAPTIONER = CaptionerSettings(rarest=10, epochs=2.5)


def run_recipe(data: Path, images: Path | None, settings: Settings, folder: Path) -> None:
    if any(_lacks(folder, part) for part in TAGGER):
        _make_tagger(data, images, read_texts(data), settings, folder)
    if _lacks(folder, "captioner"):
        make_captioner(data, folder, CAPTIONER, folder)
    if _lacks(folder, "locator"):
        make_locator(data, None, folder, LocatorSettings(), folder)


def make_captioner(data: Path, tagger: Path, settings: CaptionerSettings, folder: Path) -> None:
    photos, store = read_photos(data, FILES)
    train_stages(recipe_corpus(photos, read_texts(data), store, tagger), settings, folder)


def _make_tagger(
    data: Path, images: Path | None, texts: Sequence[Text], settings: Settings, folder: Path
) -> None:
    def make(part: str, save: Callable[[Path], None]) -> None:
        """For the parts that are fitted in one process."""
        with processes().main_process_first():
            if _lacks(folder, part):
                save(folder / part)

    photos, store = read_photos(data, (*FILES, MORE), images)
    coco, others = by_source([photo for photo in photos if not photo.held_out])
    held_out = [photo for photo in photos if photo.held_out and photo.captions]

    make("vocabulary", lambda path: compile_vocabulary(data, others, texts, store).save(path))
    vocabulary = Vocabulary.load(folder / "vocabulary")
    seen = balance(coco, texts, store, vocabulary) + [x for x in others if x.captions]
    if _lacks(folder, "decoder"):
        runs = folder / "runs"
        lessons = recipe_lessons(seen, held_out, texts, store, vocabulary, settings, runs)
        train_decoder(lessons, settings, folder)
    proposer = Proposer(Decoder.load(folder / "decoder"), vocabulary)
    make("mixture", lambda path: fit_mixture(held_out, store, proposer).save(path))
    make("media", lambda path: fit_media(seen, store).save(path))
    make("recogniser", lambda path: fit_recogniser(photos, store, vocabulary).save(path))


def _lacks(folder: Path, part: str) -> bool:
    return not (folder / part / "config.json").exists()  # the last file to be written
