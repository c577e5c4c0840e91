"""Imports that only an extra provides."""

from collections.abc import Iterator
from contextlib import contextmanager

from sightword.errors import SightwordError


@contextmanager
def needs(extra: str, job: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SightwordError(
            f"{job} needs the '{extra}' extra ({error.name} is missing). "
            f"In Sightword's folder, run: pip install '.[{extra}]'"
        ) from error
