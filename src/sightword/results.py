"""What Sightword says about a picture."""

from dataclasses import asdict, dataclass
from typing import Any

TOP_K = 10
MIN_SCORE = 0.2


@dataclass(frozen=True)
class Options:
    """What to report: at most `top_k` tags, each scoring `min_score` or more, and a caption."""

    top_k: int
    min_score: float
    caption: bool

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise ValueError(f"the number of tags must be 1 or more, not {self.top_k}")
        if not 0 <= self.min_score <= 1:
            raise ValueError(f"the lowest score must be from 0 to 1, not {self.min_score}")


@dataclass(frozen=True)
class Tag:
    label: str
    score: float  # an estimate of the chance that the thing is in the picture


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
        return {**asdict(self), "tags": [asdict(tag) for tag in self.tags]}
