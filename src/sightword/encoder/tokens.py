"""SigLIP 2's byte-pair encoding, with its 256,000 pieces left on disk.

The `tokenizers` library takes over a second and 360 MB to load them all. Here only the pieces that
occur in a text are read. Marks such as <eos> are text like any other.
"""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from sightword.encoder import hub
from sightword.encoder.convert import TEXT_LENGTH
from sightword.encoder.prepare import cached, damaged
from sightword.runtime.cache import atomic

PAD, END = 0, 1
LONGEST = 31  # characters in a piece
SCHEMA = "CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER, merges TEXT) WITHOUT ROWID"


def token_ids(text: str) -> list[int]:
    """Padded, since the tower reads its last position, and less padding ruins the vector."""
    text = text.replace(" ", "▁")
    parts = {text[i : i + n + 1] for i in range(len(text)) for n in range(LONGEST)}
    rows = _rows(parts.union(_bytes(text)))
    ids = {piece: number for piece, number, _ in rows}
    ranks = {(x[:cut], x[cut:]): rank for x, _, ways in rows for rank, cut in json.loads(ways)}
    pieces = [piece for x in text for piece in ([x] if x in ids else _bytes(x))]
    while pairs := [(ranks[x], i) for i, x in enumerate(pairwise(pieces)) if x in ranks]:
        _, i = min(pairs)
        pieces[i : i + 2] = [pieces[i] + pieces[i + 1]]
    found = [ids[piece] for piece in pieces[: TEXT_LENGTH - 1]] + [END]
    return found + [PAD] * (TEXT_LENGTH - len(found))


def _bytes(text: str) -> list[str]:
    return [f"<0x{byte:02X}>" for byte in text.encode()]


def _rows(pieces: set[str]) -> list[tuple[str, int, str]]:
    path = cached("tokenizer.sqlite", _index)
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as index:
            query = "SELECT * FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
            return index.execute(query, [json.dumps([*pieces], ensure_ascii=False)]).fetchall()
    except sqlite3.Error as error:
        raise damaged(path) from error


def _index(path: Path) -> None:
    """Each piece, with the rank and the cut of every merge that makes it."""
    with hub.open_file("tokenizer.json") as file:
        model = json.load(file)["model"]
    ways = defaultdict(list)
    for rank, (left, right) in enumerate(model["merges"]):
        ways[left + right].append((rank, len(left)))
    with atomic(path) as draft, closing(sqlite3.connect(draft)) as index, index:
        index.execute(SCHEMA)
        rows = ((x, i, json.dumps(ways.get(x, []))) for x, i in sorted(model["vocab"].items()))
        index.executemany("INSERT INTO pieces VALUES (?, ?, ?)", rows)
