"""One JSON object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sightword.results import Result

SUFFIX = ".jsonl"
BINARY = False
START = b'{"path": '


def render(results: Iterable[Result]) -> Iterator[bytes]:
    return (f"{json.dumps(result.to_dict())}\n".encode() for result in results)


def wrote(file: BinaryIO) -> bool:
    if file.read(len(START)) != START:
        return False
    file.seek(0)
    keys = Result(None).to_dict().keys()
    try:
        return all(line.startswith(START) and json.loads(line).keys() == keys for line in file)
    except (ValueError, RecursionError):
        return False
