"""What requests and answers hold, which is also what the OpenAPI description says."""

from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from sightword.results import BEAM, MIN_SCORE, TOP_K, WIDEST_BEAM, Search, TagSource
from sightword.words.lists import typed_lines

MOST_WORDS = 10_000  # in a list; each new one takes a thirtieth of a second

Lines = Annotated[list[str], Field(description="One on each line, or repeat the field.")]


class Describing(BaseModel):
    """The options are those of `sightword describe`."""

    model_config = ConfigDict(extra="forbid")

    image: UploadFile
    top_k: int | None = Field(None, ge=1, description=f"{TOP_K}, or all of the labels.")
    min_score: float = Field(MIN_SCORE, ge=0, le=1)
    caption: bool = True
    boxes: bool = False
    labels: Lines = []
    add: Lines = []
    block: Lines = []
    taught: bool = True
    mention: Lines = []
    all_nouns: bool = False
    source: TagSource | None = None
    search: Search = "beam"
    beam: int = Field(BEAM, ge=1, le=WIDEST_BEAM)
    preview: bool = Field(False, description="Also return a small upright JPEG, as a data URL.")

    def options(self) -> dict[str, Any]:
        """Words stay in lists, because the model would take a lone string for a file's path."""
        given = {name: value for name, value in self if name not in ("image", "preview")}
        for name in ("labels", "add", "block", "mention"):
            lines = "\n".join(given[name])
            given[name] = (
                [*filter(str.strip, lines.splitlines())]
                if name == "mention"
                else typed_lines(lines)
            )
            if len(given[name]) > MOST_WORDS:
                raise ValueError(f"{name} can have {MOST_WORDS:,} lines at most")
        return given | {"labels": given["labels"] if self.labels else None}


class Teaching(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    images: list[UploadFile]


class Box(BaseModel):
    box: list[int] = Field(description="x1, y1, x2, y2 in pixels of the upright picture.")
    score: float


class Tag(BaseModel):
    label: str
    score: float = Field(description="The chance that the thing is in the picture.")
    boxes: list[Box] = Field([], description="Only if they were asked for.")


class Result(BaseModel):
    path: str | None = Field(description="The name that the upload came with.")
    width: int | None
    height: int | None
    caption: str | None
    tags: list[Tag]
    error: str | None
    preview: str = Field("", description="Only if it was asked for.")


class Word(BaseModel):
    name: str
    photos: int


class Health(BaseModel):
    status: str
    version: str


class Problem(BaseModel):
    error: str
