"""What each head is made from and how it is trained."""

import math
import tomllib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from sightword.errors import DataError
from sightword.pretrained import LANGUAGE_MODEL, MINILM
from sightword.text import decoded


def _setting(
    default: Any, meaning: str, least: float = 0, most: float = math.inf, among: str = ""
) -> Any:
    bounds = {"least": least, "most": most, "among": among.split()}
    return field(default=default, metadata={"meaning": meaning, **bounds})


@dataclass(frozen=True)
class Checked:
    def __post_init__(self) -> None:
        for setting in fields(self):
            name, value, kind = setting.name, getattr(self, setting.name), type(setting.default)
            least, most, among = (setting.metadata[x] for x in ("least", "most", "among"))
            if type(value) is not kind and (type(value), kind) != (int, float):
                raise ValueError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if kind is not str and not value >= least:
                raise ValueError(f"{name} must be {least} or more, not {value}")
            if kind is not str and (value > most or math.isinf(value)):
                raise ValueError(f"{name} must be finite and {most} or less, not {value}")
            if among and value not in among:
                raise ValueError(f"{name} must be one of {', '.join(among)}, not {value!r}")
            if name.endswith("rate") and not value:
                raise ValueError(f"{name} must be above 0")

    def changed(self, config: Path | None = None, **changes: Any) -> Self:
        """With the values in a TOML file, and then the `changes`."""
        return replace(self, **{**(self._read(config) if config else {}), **changes})

    def _read(self, config: Path) -> dict[str, Any]:
        try:
            table = tomllib.loads(decoded(config.read_bytes(), str(config)))
        except tomllib.TOMLDecodeError as error:
            raise DataError(f"{config} is not valid TOML: {error}") from error
        values = {name.lower().replace("-", "_"): value for name, value in table.items()}
        if unknown := values.keys() - vars(self).keys():
            known = ", ".join(vars(self))
            raise DataError(f"{config}: {min(unknown)} is not one of the settings: {known}")
        return values


@dataclass(frozen=True)
class Settings(Checked):
    """The decoder's."""

    language_model: str = _setting(LANGUAGE_MODEL, "a LLaMA-family checkpoint: hub name or folder")
    depth: int = _setting(1, "how many of its first blocks to keep", 1)
    all_tokens: bool = _setting(False, "keep its whole token table, not only what labels need")
    glance: bool = _setting(True, "add a summary of the image to the last prefix position")
    encoder: str = _setting("", "a SigLIP or CLIP checkpoint to read patches from, not regions")
    trainable_blocks: int = _setting(0, "how many of that encoder's last blocks to train")
    compounds: bool = _setting(True, "learn compound nouns beside the paper's single ones")
    rarest: int = _setting(1, "learn labels that this many photos have", 1)
    epochs: int = _setting(14, "passes over the data", 1)
    batch: int = _setting(256, "photos in a step, over all processes", 1)
    rate: float = _setting(1.5e-3, "the peak learning rate")
    warm_up: int = _setting(200, "steps up to that rate, but a tenth of the run at most")
    clip: float = _setting(1.0, "the gradient's largest norm, or 0 for no limit")
    noise: float = _setting(0.6, "added to image features at each visit, in standard deviations")
    mixup: float = _setting(0.5, "the most that another photo is blended in at each visit", 0, 1)
    spelled: int = _setting(1, "labels trained past their first token at a visit, or 0 for all")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trainable_blocks and not self.encoder:
            raise ValueError("trainable_blocks needs an encoder: the built-in one is frozen")


@dataclass(frozen=True)
class CaptionerSettings(Checked):
    bert: str = _setting(MINILM, "an uncased BERT checkpoint: hub name or folder")
    depth: int = _setting(3, "how many of its first layers to keep", 1)
    random_start: bool = _setting(False, "take only its shape and pieces, not its weights")
    all_pieces: bool = _setting(False, "write any of its pieces, not only the captions' words")
    rarest: int = _setting(2, "else, write words that come this often in an epoch", 1)
    regions: int = _setting(14, "the most regions that it reads", 1, 100)
    pointer: bool = _setting(True, "let it copy from the tags")
    matches: bool = _setting(True, "add the encoder's match of each word to its logit")
    dropout: float = _setting(0.1, "inside its layers; twice as much on the regions", 0, 0.45)

    pretraining_epochs: float = _setting(1.0, "passes over the tags, or 0 for no pre-training")
    pretraining_batch: int = _setting(48, "photos in a step of pre-training", 1)
    masking: str = _setting(
        "matching",
        "15% of tags, with or without matching, or one piece",
        among="matching fixed one",
    )
    corrupt: bool = _setting(
        False, "as BERT does, replace a tenth of those pieces, and keep a tenth"
    )
    tag_set: int = _setting(0, "pre-train on only so many of the commonest tags, or 0 for all")
    predicted_tags: bool = _setting(True, "pre-train on predicted tags as well as true ones")

    epochs: float = _setting(2.0, "passes over the captions")
    batch: int = _setting(16, "photos in a step of fine-tuning, on average", 1)
    rate: float = _setting(5e-4, "the peak learning rate of pre-training and fine-tuning")
    warm_up: int = _setting(300, "steps up to a peak rate, but a tenth of a stage at most")
    true_tags: bool = _setting(False, "fine-tune on true tags as well as predicted ones")
    swap: float = _setting(0.15, "the chance that a visit renames a thing to a rarer one", 0, 1)

    scst_epochs: float = _setting(0.0, "passes of SCST over the photos with several captions")
    scst_batch: int = _setting(16, "photos in a step of SCST", 1)
    scst_rate: float = _setting(4e-5, "its peak learning rate")
    scst_samples: int = _setting(5, "captions that it draws for a photo", 2)
    scst_baseline: str = _setting(
        "greedy", "the greedy caption's reward, or the other samples' mean", among="greedy mean"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scst_epochs and not self.epochs:
            raise ValueError("SCST needs fine-tuning first: epochs must be above 0")


@dataclass(frozen=True)
class LocatorSettings(Checked):
    epochs: float = _setting(2.5, "passes over the photos", 1e-3)
    batch: int = _setting(24, "photos in a step, over all processes", 1)
    rate: float = _setting(1.5e-3, "the peak learning rate")
    warm_up: int = _setting(80, "steps up to that rate, but a tenth of the run at most")
    detected: int = _setting(1400, "photos in which a large detector finds other labels", 1)
    withheld: str = _setting("", "COCO classes to leave out, with commas between them")
