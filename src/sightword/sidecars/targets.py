"""Where words can be written, and the report on each file. Light enough for `--help`."""

from dataclasses import dataclass
from typing import Literal, get_args

from sightword.errors import cause_of

Target = Literal["txt", "lightroom", "digikam", "darktable", "immich"]
Action = Literal["created", "updated", "removed", "unchanged", "kept", "failed"]


@dataclass(frozen=True)
class Change:
    """What happened to a file or, in a dry run, would. A kept file is a person's own `.txt`."""

    path: str  # the picture
    file: str | None  # its sidecar, or itself; None if it failed before one was chosen
    action: Action
    added: str = ""  # Sightword's words in a file that was created or updated
    error: str | None = None


def failure(path: str, file: str | None, error: Exception | str) -> Change:
    return Change(path, file, "failed", error=cause_of(error, str(error)))


def check_target(to: str, embed: bool) -> None:
    if to not in get_args(Target):
        raise ValueError(f"the target must be one of {', '.join(get_args(Target))}, not {to!r}")
    if embed and to == "txt":
        raise ValueError("only XMP can be embedded, not txt")
