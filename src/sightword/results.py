"""What Sightword says about a picture, and the options that choose it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sightword.vivo.mentions import checked_mentions

TOP_K = 10
MIN_SCORE = 0.5  # likelier there than not
MOST_LABELS = 1000
PENALTY = 1.2
BEAM = 3
WIDEST_BEAM = 20

File = str | os.PathLike[str]
TagSource = Literal["mixture", "decoder", "vocabulary"]
Search = Literal["greedy", "beam", "constrained"]
Sampling = Literal["one-shot", "greedy", "beam"]
Ranking = Literal["probability", "perplexity", "similarity", "clip", "none"]


@dataclass(frozen=True)
class Options:
    """What to report: at most `top_k` tags, each scoring `min_score` or more, and a caption."""

    top_k: int = TOP_K
    min_score: float = MIN_SCORE
    caption: bool = True
    all_nouns: bool = False
    source: TagSource | None = None
    mention: Sequence[str] = ()  # what the caption must use; one string is one mention
    search: Search = "beam"
    beam: int = BEAM

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise ValueError(f"the number of tags must be 1 or more, not {self.top_k}")
        if not 0 <= self.min_score <= 1:
            raise ValueError(f"the lowest score must be from 0 to 1, not {self.min_score}")
        _check_choice("source", self.source or "mixture", TagSource)
        _check_choice("search", self.search, Search)
        if not 1 <= self.beam <= WIDEST_BEAM:
            raise ValueError(f"the beam's width must be 1 to {WIDEST_BEAM}, not {self.beam}")
        object.__setattr__(self, "mention", checked_mentions(self.mention))
        if self.mention and not self.caption:
            raise ValueError("a mention needs a caption")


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
        _check_choice("sampling", self.sampling, Sampling)
        _check_choice("rank", self.rank, Ranking)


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


@dataclass(frozen=True)
class Result:
    """`path` is None for a picture that came from memory. A failed input has only an `error`."""

    path: str | None
    width: int | None = None
    height: int | None = None
    caption: str | None = None
    tags: tuple[Tag, ...] = ()
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format jsonl` writes."""
        return {**vars(self), "tags": [tag.to_dict() for tag in self.tags]}


def _check_choice(name: str, value: str, choices: Any) -> None:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")
