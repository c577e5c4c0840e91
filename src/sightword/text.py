"""Text as users save and type it."""

from sightword.errors import DataError


def decoded(content: bytes, where: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DataError(f"{where}, line {line}: not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:  # valid UTF-8 by accident
        raise DataError(f"{where}: not UTF-8 text; save it as UTF-8")
    return text


def lowered(label: str) -> str:
    """In lower case, with single spaces."""
    return " ".join(label.lower().split())
