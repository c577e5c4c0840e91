"""What Sightword says about a picture, and the options that choose it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from sightword.vivo.mentions import checked_mentions
from sightword.words.lists import Words, checked_words

if TYPE_CHECKING:
    from PIL import Image

TOP_K = 10
MIN_SCORE = 0.5  # likelier there than not
MOST_LABELS = 1000
MATCHES = 20
PENALTY = 1.2
BEAM = 3
WIDEST_BEAM = 20

File = str | os.PathLike[str]
Device = Literal["cpu", "cuda"]
TagSource = Literal["mixture", "decoder", "vocabulary"]
Search = Literal["greedy", "beam", "constrained"]
Sampling = Literal["one-shot", "greedy", "beam"]
Ranking = Literal["probability", "perplexity", "similarity", "clip", "none"]


@dataclass(frozen=True)
class Options:
    """What to report: at most `top_k` tags, each scoring `min_score` or more, and a caption."""

    top_k: int | None = None  # TOP_K, or all of the `labels`
    min_score: float = MIN_SCORE
    caption: bool = True
    all_nouns: bool = False
    source: TagSource | None = None
    mention: Sequence[str] = ()  # what the caption must use; one string is one mention
    search: Search = "beam"
    beam: int = BEAM
    boxes: bool = False
    # Each of these is a list, or the path of a file with one on each line.
    labels: Words | None = None  # the only ones to score
    add: Words = ()
    block: Words = ()
    taught: bool = True  # whether to look for the words that the user has taught

    def __post_init__(self) -> None:
        if self.top_k is not None and self.top_k < 1:
            raise ValueError(f"the number of tags must be 1 or more, not {self.top_k}")
        if not 0 <= self.min_score <= 1:
            raise ValueError(f"the lowest score must be from 0 to 1, not {self.min_score}")
        check_choice("source", self.source or "mixture", TagSource)
        check_choice("search", self.search, Search)
        if not 1 <= self.beam <= WIDEST_BEAM:
            raise ValueError(f"the beam's width must be 1 to {WIDEST_BEAM}, not {self.beam}")
        object.__setattr__(self, "mention", checked_mentions(self.mention))
        if self.mention and not self.caption:
            raise ValueError("a mention needs a caption")
        for name in ("labels", "add", "block"):
            if (words := vars(self)[name]) is not None:
                object.__setattr__(self, name, checked_words(words))
        if self.labels == ():
            raise ValueError("there are no labels to score")
        if self.labels and (self.all_nouns or self.source):
            raise ValueError("all_nouns and source choose Sightword's labels, not a list of yours")


@dataclass(frozen=True)
class LabelOptions:
    """How the decoder's own labels are sampled and ranked."""

    top_k: int = TOP_K
    sampling: Sampling = "one-shot"
    rank: Ranking = "probability"
    penalty: float = PENALTY

    def __post_init__(self) -> None:
        if not 1 <= self.top_k <= MOST_LABELS:
            raise ValueError(f"the number of labels must be 1 to {MOST_LABELS}, not {self.top_k}")
        if not 1 <= self.penalty <= 1000:
            raise ValueError(f"the penalty must be from 1 to 1000, not {self.penalty}")
        check_choice("sampling", self.sampling, Sampling)
        check_choice("rank", self.rank, Ranking)


@dataclass(frozen=True)
class Box:
    box: tuple[int, int, int, int]  # x1, y1, x2, y2 in pixels of the upright picture
    score: float  # the chance that the thing is in the picture, and there


@dataclass(frozen=True)
class Tag:
    label: str
    score: float  # the chance that the thing is in the picture; from `labels`, what ranked it
    boxes: tuple[Box, ...] | None = None  # best first, if they were asked for

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {"label": self.label, "score": self.score}
        if self.boxes is not None:
            record["boxes"] = [{"box": list(x.box), "score": x.score} for x in self.boxes]
        return record

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Tag":
        boxes = record.get("boxes")
        found = None if boxes is None else tuple(Box(tuple(x["box"]), x["score"]) for x in boxes)
        return cls(record["label"], record["score"], found)


@dataclass(frozen=True)
class Result:
    """`path` is None for a picture that came from memory. A failed input has only an `error`."""

    path: str | None
    width: int | None = None
    height: int | None = None
    caption: str | None = None
    tags: tuple[Tag, ...] = ()
    error: str | None = None
    # A small JPEG of a picture that has no file, for drawing it later.
    preview: bytes | None = field(default=None, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format jsonl` writes."""
        record = {name: value for name, value in vars(self).items() if name != "preview"}
        return record | {"tags": [tag.to_dict() for tag in self.tags]}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> "Result":
        fields: dict[str, Any] = record | {"tags": tuple(map(Tag.from_dict, record["tags"]))}
        return cls(**fields)

    def draw(self, file: File | None = None) -> "Image.Image":
        """The picture with its boxes, also saved as a PNG if a file is named."""
        from sightword.outputs import picture

        return picture.draw(self, file)

    def _repr_html_(self) -> str:
        from sightword.outputs import picture

        return picture.card(self)


@dataclass(frozen=True)
class Match:
    path: str | None
    score: float  # the encoder's own, from 0 to 1. It is for ranking, and runs low.


@dataclass(frozen=True)
class Matches:
    found: tuple[Match, ...]  # best first
    failed: tuple[Result, ...]  # the inputs that could not be read


def check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")
