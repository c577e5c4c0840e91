"""Failures that the user can act on. Each message names the cause."""


class SightwordError(Exception):
    """The base of every error that Sightword raises on purpose."""


class ImageError(SightwordError):
    """An input is missing, damaged or not a picture."""


class ModelError(SightwordError):
    """Weights cannot be fetched, or do not fit together."""


class MentionError(SightwordError):
    """No caption could be found with the words that it must mention."""


class DataError(SightwordError):
    """A training or evaluation file is missing or malformed."""


def cause_of(error: object, otherwise: str) -> str:
    """The system's own words for an error, if it has any, as they read after a colon."""
    words = getattr(error, "strerror", None)
    return words[0].lower() + words[1:] if words else otherwise.rstrip()
